"""One self-contained HTML page about a run or a search."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rl_summ.common.console import printable, say
from rl_summ.common.credentials import shareable
from rl_summ.common.errors import InputError
from rl_summ.config.loading import flatten
from rl_summ.evaluation.metrics import ROUGE_TYPES, TITLES, decimals_of
from rl_summ.evaluation.outcome import outcome_tables
from rl_summ.evaluation.report.charts import curve_chart, setting_chart
from rl_summ.evaluation.report.curves import curves_by_stage
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import RUN_FILE, SEARCH_FILE, best_trial, read_log, read_run, read_search

REPORT_FILE = "report.html"


def write_report(folder: Folder, data: str | None = None) -> None:
    search = shareable(read_search(folder))
    run_folder = best_trial(folder) or folder
    run = shareable(read_run(run_folder))
    if search is None and run is None:
        raise InputError(f"{folder} is not the --out of `train` or `tune`: it has no {RUN_FILE} or {SEARCH_FILE}.")
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html.jinja").render(
        name=PurePosixPath(folder.path).name,
        titles={name: TITLES[name] for name in ROUGE_TYPES},
        search=search and _search_part(search),
        run=run and _run_part(run, run_folder, folder, data),
    )
    folder.write(REPORT_FILE, page.encode(errors="replace"))


def _search_part(search: Mapping[str, Any]) -> dict[str, Any]:
    best = search.get("best")
    scored = [trial for trial in search["trials"] if trial["score"] is not None]
    tried = {key: [trial for trial in scored if key in trial["settings"]] for key in search["settings"]}
    ranked = sorted(scored, key=lambda trial: (trial["name"] != best, -trial["score"]))
    return {
        **search,
        "best": best,
        "decimals": decimals_of(search["metric"]),
        "points": search.get("points", []),
        "trials": ranked + [trial for trial in search["trials"] if trial["score"] is None],
        "charts": [setting_chart(key, trials, best) for key, trials in tried.items() if trials],
    }


def _run_part(run: Mapping[str, Any], run_folder: Folder, top: Folder, data: str | None) -> dict[str, Any]:
    from rl_summ.evaluation.report.scores import scores_of  # Slow to import, and a wrong DIR should fail at once.

    final = top / "model" if top.has("model/config.json") else run_folder / "model"
    is_finished = final.has("config.json")
    scores = why_no_scores = None
    try:
        scores = scores_of(run_folder, final, run["settings"], data)
    except InputError as error:
        if data and is_finished:  # What the user just asked for cannot be done.
            raise
        why_no_scores = str(error)
        say(f"warning: the page has no scores or samples. {error}")
    log = read_log(run_folder)
    return {
        "is_finished": is_finished,
        "corpus": run.get("corpus"),
        "settings": dict(flatten(run["settings"])),
        "outcome": outcome_tables(run, log) if is_finished else [],
        "stages": {title: list(map(curve_chart, curves)) for title, curves in curves_by_stage(log).items()},
        "scores": scores,
        "why_no_scores": why_no_scores,
    }


def _without_controls(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
