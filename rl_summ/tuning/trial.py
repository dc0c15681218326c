"""One trial, inside the actor that Tune starts for it."""

import os
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ray import tune

from rl_summ.common.errors import InputError
from rl_summ.config.loading import changed
from rl_summ.config.schema import Config
from rl_summ.io.storage import Folder

_PREFIX = "validation/"


def run_trial(
    trial: dict[str, Any], common: Config, out: str, working_folder: str, environment: Mapping[str, str]
) -> dict[str, Any]:
    """Reports at each checkpoint, and returns the last report. Tune stops a trial by raising from a report."""
    os.chdir(working_folder)
    os.environ.update(environment)
    from rl_summ.training import pipeline  # Only now: libraries look for their caches as they are imported.

    metric, search = common.rl.select_by, Folder.at(out)
    folder = search / "trials" / trial["name"]
    judged = 0

    def report(log: Sequence[Mapping[str, Any]]) -> None:
        nonlocal judged
        history = validations_of(log)
        tune.report({"history": history, "stage": log[-1]["stage"], "update": log[-1]["update"]})
        for rung in rungs_of(history, metric)[judged:]:  # More than one after a resume.
            judged += 1
            tune.report(rung)

    try:
        log = pipeline.train(changed(common, dict(trial["settings"])), folder, search / "shared", report)
    except InputError as error:
        return {"status": "failed", "error": str(error)}
    except Exception as error:
        with suppress(InputError):
            folder.write("error.txt", traceback.format_exc().encode())
        cause = getattr(error, "cause", None) or error  # Ray wraps a remote error in its traceback.
        return {"status": "failed", "error": f"{type(cause).__name__}: {cause}"}
    return {"status": "finished", "history": validations_of(log)}


def validations_of(log: Sequence[Mapping[str, Any]]) -> list[dict[str, float]]:
    return [
        {"update": record["update"]} | measures
        for record in log
        if record["stage"] == "rl"
        and (measures := {key.removeprefix(_PREFIX): value for key, value in record.items() if key.startswith(_PREFIX)})
    ]


def rungs_of(history: Sequence[Mapping[str, float]], metric: str) -> list[dict[str, float]]:
    """What ASHA judges: the best score so far, leaving out update 0, which says nothing of how a trial learns."""
    scores = [validation[metric] for validation in history if validation["update"]]
    return [{"rung": count, "score": max(scores[:count])} for count in range(1, len(scores) + 1)]
