"""The part of a report that needs a model and the data."""

from collections.abc import Mapping
from typing import Any

from rl_summ.common.credentials import shareable
from rl_summ.common.errors import InputError
from rl_summ.data.teacher import model_written
from rl_summ.evaluation.comparison import compare
from rl_summ.evaluation.metrics import decimals_of, headline_measures, title_of
from rl_summ.evaluation.references import with_teachers_references
from rl_summ.evaluation.report.charts import interval_charts
from rl_summ.evaluation.report.samples import Samples
from rl_summ.evaluation.tables import tables_of
from rl_summ.evaluation.training_overlap import part_to_score
from rl_summ.io.sources import READING_SETTINGS, Source, is_remote, open_source
from rl_summ.io.storage import Folder
from rl_summ.policies.stored import load_model


def scores_of(run: Folder, final: Folder, settings: Mapping[str, Any], data: str | None) -> dict[str, Any]:
    """`final` is where the finished model will be. `data` replaces the run's own source."""
    folders = {"before RL": run / "pretrained", "final model": final}
    models = {name: load_model(folder.location) for name, folder in folders.items() if folder.has("config.json")}
    if not models:
        raise InputError("The run has not saved a model yet.")
    *_, latest = models
    source = _open(settings, data)
    source, split, warnings = part_to_score(source, None if data else "validation", [run.location])
    source = with_teachers_references(source, split, [run.location])
    warnings += [model_written(source.teacher_name)] if source.teacher_name else []
    samples = Samples(latest)
    # Built-in ones only: a page about a folder must not run the code that the folder names.
    rewards = [name for name, each in settings["rewards"].items() if name != "rouge" and not each["function"]]
    result = compare(source, split, models, rewards=rewards, on_output=samples.offer)
    usual_lead = next((name for name in result["systems"] if name == "lead-1"), "lead-3")
    return {
        **result,
        "notes": shareable([*result["notes"], *warnings]),
        "latest": latest,
        "headlines": {
            name: (title_of(name), decimals_of(name)) for name in headline_measures(result["systems"][latest])
        },
        "gain": next(
            each for each in result["differences"] if (each["system"], each["baseline"]) == (latest, usual_lead)
        ),
        "charts": interval_charts(result["systems"]),
        "tables": tables_of(result),
        "samples": samples.kept,
    }


def _open(settings: Mapping[str, Any], data: str | None) -> Source:
    own = settings["data"]
    if not data and is_remote(own["source"]):
        raise InputError(f"The run's data is on another machine. If you trust it, add --data '{own['source']}'")
    rows = settings["rl"]["validation_rows"]
    limit = min(rows, own["limit"] or rows)
    reading = {name: own.get(name) for name in READING_SETTINGS - {"limit"}}
    if own.get("teacher"):
        reading["summaries"] = False
    if data:  # It may have the summaries that the run's own lacked, or lack them.
        reading["summaries"] = None
    try:
        return open_source(data or own["source"], limit=limit, **reading)
    except InputError:
        if not data:
            raise
        # Other data may have the usual names, formats and encoding instead.
        return open_source(data, summaries=None, limit=limit)
