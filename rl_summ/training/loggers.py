"""Hands a training's log to the Tune callbacks that the settings name, such as MLflow's.

They are called from here and not by Tune. So `train` has them too, and they see each trial's settings and every line
of its log, where Tune sees only the reports that its searcher needs.
"""

import os
import pkgutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ray import tune

from rl_summ.common.console import say
from rl_summ.common.credentials import shareable
from rl_summ.common.errors import InputError
from rl_summ.config.loading import flatten
from rl_summ.config.schema import Config
from rl_summ.io.cache import key_of
from rl_summ.io.storage import Folder, cache_folder
from rl_summ.store.checkpoints import Record

_SHORT_NAMES = {
    "mlflow": "ray.air.integrations.mlflow:MLflowLoggerCallback",
    "wandb": "ray.air.integrations.wandb:WandbLoggerCallback",
}
_USUAL_VARIABLES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_EXPERIMENT_NAME": "rl-summ",
    "WANDB_PROJECT_NAME": "rl-summ",
}


@dataclass(eq=False)
class LoggedRun:
    """What Tune's callbacks read of a `Trial`."""

    name: str
    config: dict[str, Any]
    local_path: str
    experiment_dir_name: str
    trial_id: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    last_result: dict[str, Any] = field(default_factory=dict)
    status: str = "RUNNING"
    checkpoint: None = None

    def __str__(self) -> str:
        return self.name

    @property
    def evaluated_params(self) -> dict[str, Any]:
        return self.config

    @property
    def lines(self) -> int:
        return int(self.last_result.get("training_iteration", 0))

    def init_local_path(self) -> None:
        Path(self.local_path).mkdir(parents=True, exist_ok=True)


class Loggers:
    def __init__(self, config: Config, out: Folder) -> None:
        self._callbacks = [(name, _started(name, options)) for each in config.loggers for name, options in each.items()]
        self._group = PurePosixPath(out.path).name
        self._settings = dict(flatten(shareable(config.model_dump(mode="json"))))
        self._runs: list[LoggedRun] = []

    def begin(self, folder: Folder, own_settings: Mapping[str, Any] | None = None) -> LoggedRun:
        files = Path(folder.path, "loggers") if folder.is_local else cache_folder("loggers") / key_of(str(folder))
        settings = {**self._settings, **(own_settings or {})}
        run = LoggedRun(PurePosixPath(folder.path).name, settings, str(files), self._group)
        self._runs.append(run)
        if self._callbacks:
            run.init_local_path()
        self._tell("on_trial_start", iteration=0, trial=run)
        return run

    def add(self, run: LoggedRun, records: Sequence[Record]) -> None:
        """The figures have TensorBoard's names. The step counts lines, as each stage counts its updates anew."""
        for record in records:
            figures = {f"{record['stage']}/{name}": value for name, value in record.items() if name != "stage"}
            run.last_result = figures | {"training_iteration": run.lines + 1}
            self._tell("on_trial_result", iteration=run.lines, trial=run, result=dict(run.last_result))

    def end(self, run: LoggedRun, failed: bool = False) -> None:
        if run.status == "RUNNING":
            run.status = "ERROR" if failed else "TERMINATED"
            self._tell("on_trial_error" if failed else "on_trial_complete", iteration=run.lines, trial=run)

    def close(self) -> None:
        for run in self._runs:
            self.end(run, failed=True)
        self._tell("on_experiment_end")

    def _tell(self, event: str, **details: Any) -> None:
        for name, callback in list(self._callbacks):
            try:
                getattr(callback, event)(trials=self._runs, **details)
            except Exception as error:  # A tracking server that is down must not cost a training.
                self._callbacks.remove((name, callback))
                say(f"warning: the logger {name} failed, and gets no more. {type(error).__name__}: {error}")


@contextmanager
def open_loggers(config: Config, out: Folder) -> Iterator[Loggers]:
    """Needs a running Ray, in which W&B's callback starts actors. A run that has not ended by the end has failed."""
    loggers = Loggers(config, out)
    try:
        yield loggers
    finally:
        loggers.close()


def _started(name: str, options: dict[str, Any]) -> tune.Callback:
    if name not in _SHORT_NAMES and ":" not in name:
        raise InputError(f"loggers: {name} is unknown. Name {', '.join(_SHORT_NAMES)}, or a callback as module:Class.")
    for variable, value in _USUAL_VARIABLES.items():
        os.environ.setdefault(variable, value)
    try:
        kind = pkgutil.resolve_name(_SHORT_NAMES.get(name, name))
        if not (isinstance(kind, type) and issubclass(kind, tune.Callback)):
            raise TypeError("it is no subclass of ray.tune.Callback")
        callback = kind(**options)
        callback.setup()
    except Exception as error:
        raise InputError(f"loggers: cannot start {name}. {type(error).__name__}: {error}") from error
    return callback
