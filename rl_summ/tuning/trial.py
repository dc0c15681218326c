"""One trial, inside the actor that Tune starts for it."""

import math
import os
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ray import tune

from rl_summ.common.credentials import without_credentials
from rl_summ.common.errors import InputError
from rl_summ.config.loading import changed
from rl_summ.evaluation.metrics import validations_of
from rl_summ.io.storage import Folder
from rl_summ.tuning.plan import Plan


def run_trial(
    params: dict[str, Any], plan: Plan, out: str, working_folder: str, environment: Mapping[str, str]
) -> dict[str, Any]:
    """Reports at each checkpoint, and returns the last report. Tune stops a trial by raising from a report."""
    os.chdir(working_folder)
    os.environ.update(environment)
    from rl_summ.training import pipeline  # Only now: libraries look for their caches as they are imported.

    metric, search = plan.config.rl.selected_measure, Folder.at(out)
    folder = search / "trials" / tune.get_context().get_trial_name()
    judged = sent = 0

    def standing(log: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """The searcher reads `score` in every report."""
        history = validations_of(log)
        return {"history": history, "score": max((validation[metric] for validation in history), default=math.nan)}

    def news(log: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """For the loggers, which the search itself runs."""
        nonlocal sent
        records, sent = log[sent:], len(log)
        return {"records": records}

    def report(log: Sequence[Mapping[str, Any]]) -> None:
        nonlocal judged
        now = standing(log)
        tune.report(now | news(log) | {"stage": log[-1]["stage"], "update": log[-1]["update"]})
        for rung in rungs_of(now["history"], metric)[judged:]:  # More than one after a resume.
            judged += 1
            tune.report(now | rung)

    try:
        log = pipeline.train(changed(plan.config, params["settings"]), folder, search / "shared", report)
    except Exception as error:
        tune.report({"score": math.nan, "error": _explained(error, folder)})
        raise
    return standing(log) | news(log) | {"finished": True}


def rungs_of(history: Sequence[Mapping[str, float]], metric: str) -> list[dict[str, float]]:
    """What ASHA judges: the best score so far, leaving out update 0, which says nothing of how a trial learns."""
    scores = [validation[metric] for validation in history if validation["update"]]
    return [{"rung": count, "learnt": max(scores[:count])} for count in range(1, len(scores) + 1)]


def _explained(error: Exception, folder: Folder) -> str:
    """One line. An unexpected error also leaves its traceback in the trial's folder."""
    if isinstance(error, InputError):
        return str(error)
    with suppress(InputError):
        folder.write("error.txt", without_credentials(traceback.format_exc()).encode())
    cause = getattr(error, "cause", None) or error  # Ray wraps a remote error in its traceback.
    return without_credentials(f"{type(cause).__name__}: {cause}")
