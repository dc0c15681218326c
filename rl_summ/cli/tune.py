"""`rl-summ tune`."""

from __future__ import annotations

import json
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rl_summ.cli.options import DataOption, OutOption, SettingsArgument, overrides_from, with_absolute_paths
from rl_summ.common.console import printable, say

if TYPE_CHECKING:
    from rl_summ.tuning.ledger import Ledger

_MEASURES = ("rouge1", "rouge2", "rougeLsum", "copy_rate", "unmet_needs")


def tune(
    search_file: Annotated[str, typer.Argument(metavar="SEARCH_YAML", help="Such as those in tune_configs/.")],
    out: OutOption,
    settings: SettingsArgument = None,
    data: DataOption = None,
) -> None:
    """Search settings with Ray Tune, print the best, and leave their model in DIR/model."""
    from rl_summ.io.storage import Folder
    from rl_summ.store.run_folder import begun_in
    from rl_summ.tuning.plan import load_plan

    folder = Folder.at(out)
    plan = load_plan(search_file, overrides_from(data, settings), begun_in(folder))
    plan = replace(plan, config=with_absolute_paths(plan.config))

    from rl_summ.tuning.search import search

    with redirect_stdout(sys.stderr):  # Ray tells of a lost worker on standard output.
        ledger = search(plan, folder)
    best = ledger.ranked()[0]
    if ledger.kept(best)["update"] == 0:
        say("No trial's RL beat the best starting point, so the best model has the weights from before RL.")
    print(printable(_table(ledger)))
    if points := ledger.points():
        print(printable(f"\n{_points_table(points, ledger.metric)}\n\n{_verdict(points, ledger.metric)}"))
        print(f"The model is {best.name}'s.")
    else:
        print(printable(f"\nBest settings ({best.name}): {_as_words(best.settings)}"))
    print(folder / "model")


def _table(ledger: Ledger) -> str:
    lines = [["trial", *ledger.plan.varied, "status", "updates", f"score ({ledger.metric})", *_MEASURES]]
    for row in map(ledger.row, ledger.ranked()):
        figures = [_figure(row["score"], ledger.metric), *(_figure(row["validation"].get(n), n) for n in _MEASURES)]
        cells = [row["name"], *map(_as_word, map(row["settings"].get, ledger.plan.varied)), row["status"]]
        lines.append([*cells, str(row["updates"]), *figures])
    return _aligned(lines)


def _points_table(points: list[dict[str, Any]], metric: str) -> str:
    figures = ("mean", "spread", "lowest", "highest")
    lines = [[*points[0]["settings"], "seeds", *figures]]
    for point in points:
        seeds = f"{len(point['trials'])}{'' if point['is_complete'] else ' (others failed)'}"
        lines.append(
            [*map(_as_word, point["settings"].values()), seeds, *(_figure(point[name], metric) for name in figures)]
        )
    return _aligned(lines)


def _verdict(points: list[dict[str, Any]], metric: str) -> str:
    best, *others = points
    spread = "" if best["spread"] is None else f" ± {_figure(best['spread'], metric)}"
    score = f"{metric} {_figure(best['mean'], metric)}{spread} over {len(best['trials'])} seed(s)"
    if not best["settings"]:
        return f"Only the seed was varied, so there are no best settings: {score}."
    verdict = f"Best settings ({score}): {_as_words(best['settings'])}"
    if others and others[0]["is_complete"] and best["mean"] - others[0]["mean"] < (best["spread"] or 0):
        verdict += "\nTheir lead over the next is smaller than their spread, so it may be chance."
    return verdict


def _aligned(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines)


def _figure(value: float | None, measure: str) -> str:
    from rl_summ.evaluation.metrics import decimals_of

    return "-" if value is None else f"{value:.{decimals_of(measure)}f}"


def _as_words(settings: dict[str, Any]) -> str:
    return shlex.join(f"{key}={_as_word(value)}" for key, value in settings.items())


def _as_word(value: Any) -> str:
    """As KEY=VALUE takes it."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
