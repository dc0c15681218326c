"""`rl-summ tune`."""

from __future__ import annotations

import json
import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rl_summ.cli.options import DataOption, OutOption, SettingsArgument, overrides_from, with_absolute_paths
from rl_summ.common.console import printable, say

if TYPE_CHECKING:
    from rl_summ.tuning.ledger import Ledger

_MEASURES = ("rouge1", "rouge2", "rougeLsum", "copy_rate")


def tune(
    search_file: Annotated[str, typer.Argument(metavar="SEARCH_YAML", help="Such as those in tune_configs/.")],
    out: OutOption,
    settings: SettingsArgument = None,
    data: DataOption = None,
) -> None:
    """Search settings with Ray Tune, print the best, and leave their model in DIR/model."""
    from rl_summ.formats.run_folder import presets_of
    from rl_summ.io.storage import Folder
    from rl_summ.tuning.plan import load_plan

    folder = Folder.at(out)
    plan = load_plan(search_file, overrides_from(data, settings), presets_of(folder))
    plan = replace(plan, config=with_absolute_paths(plan.config))

    from rl_summ.tuning.search import search

    ledger = search(plan, folder)
    best = ledger.ranked()[0]
    if ledger.kept(best)["update"] == 0:
        say("No trial's RL beat the best starting point, so the best model has the weights from before RL.")
    print(printable(_table(ledger)))
    words = (f"{key}={_as_word(value)}" for key, value in best.settings.items())
    print(printable(f"\nBest settings ({best.name}): {shlex.join(words)}"))
    print(folder / "model")


def _table(ledger: Ledger) -> str:
    lines = [["trial", *ledger.plan.space, "status", "updates", "score", *_MEASURES]]
    for row in map(ledger.row, ledger.ranked()):
        figures = [row["score"], *map(row["validation"].get, _MEASURES)]
        cells = [row["name"], *map(_as_word, map(row["settings"].get, ledger.plan.space)), row["status"]]
        lines.append([*cells, str(row["updates"]), *("-" if each is None else f"{each:.2f}" for each in figures)])
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines)


def _as_word(value: Any) -> str:
    """As KEY=VALUE takes it."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
