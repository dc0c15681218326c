"""Looks inside a training run. As a script, it is `rl-summ` that kills itself: watching.py STAGE UPDATE ARGUMENTS..."""

import os
import re
import signal
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest import mock

import numpy as np
import pytest

from rl_summ.io.storage import Folder
from rl_summ.store.checkpoints import Checkpoints
from rl_summ.store.weights import digest
from rl_summ.training import pipeline
from rl_summ.training.algorithm import SummaryAlgorithm

STAGES = {
    "coherence": "coherence_training",
    "worker": "worker_pretraining",
    "manager": "manager_pretraining",
    "rl": "rl",
}


def in_every_stage(**schedule):
    return {f"{section}.{key}": value for section in STAGES.values() for key, value in schedule.items()}


# Without dropout, and with SGD, as Adam blows rounding errors up wherever a gradient is near zero.
COMPARABLE = {"manager.dropout": 0, "worker.dropout": 0, "rl.worker_learning_rate": 0.1} | in_every_stage(
    optimizer="sgd", learning_rate=0.1, cpu_bfloat16=False
)

NO_DRIFT = 1e-9
"""The `approx_kl` of log-probabilities that differ by about 5e-5."""
EVERY_STAGE = {"coherence.kind": "arc2", "worker.kind": "pointer_generator", "worker.max_tokens": 8}
"""Gives the default preset the two stages that it does without."""


@dataclass
class Watched:
    """A model may keep the weights that RL started from, so tests compare each stage's last weights instead."""

    algorithm: SummaryAlgorithm | None = None
    first: dict = field(default_factory=dict)
    last: dict = field(default_factory=dict)
    log: list = field(default_factory=list)

    def digests(self):
        return {stage: digest(weights) for stage, weights in self.last.items()}

    def changed(self, stage="rl"):
        """The names of the weights that the stage moved."""
        return {name for name, last in self.last[stage].items() if not np.array_equal(last, self.first[stage][name])}

    def movement(self, stage):
        """How far the stage moved each weight, as one vector."""
        return np.concatenate([(last - self.first[stage][name]).ravel() for name, last in self.last[stage].items()])


@contextmanager
def watching(before_save=lambda watched, stage, update: None):
    watched, begin, save = Watched(), SummaryAlgorithm.begin, Checkpoints.save

    def watched_begin(algorithm, stage, documents, weights, *rest):
        watched.algorithm = algorithm
        watched.first.setdefault(stage.name, weights)
        begin(algorithm, stage, documents, weights, *rest)

    def watched_save(checkpoints, progress):
        stage = progress.log[-1]["stage"]
        before_save(watched, stage, progress.updates)
        save(checkpoints, progress)
        watched.last[stage] = progress.weights

    with (
        mock.patch.object(SummaryAlgorithm, "begin", watched_begin),
        mock.patch.object(Checkpoints, "save", watched_save),
    ):
        yield watched


def watch(config, out, before_save=lambda *_: None, **options):
    with watching(before_save) as watched:
        watched.log = pipeline.train(config, Folder.at(out), **options)
    return watched


def _without_times(log):
    return [{name: value for name, value in record.items() if not name.startswith("seconds/")} for record in log]


def assert_same_log(actual, expected, tolerance=1e-6):
    """Apart from times. The last bit of a sampler's log-probability can depend on its process."""
    assert _without_times(actual) == [pytest.approx(record, abs=tolerance) for record in _without_times(expected)]


def kill(pid=None):
    os.kill(pid or os.getpid(), signal.SIGKILL)


def assert_quiet(said):
    """Nothing of Ray's own reached the user."""
    assert not re.search(r"Warning|WARNING|Tip|INFO|pid=|Traceback|shutdown|\.cc:\d", said), said


def heed_ctrl_c():
    """For a child process: background jobs inherit "ignore"."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def main():
    """Dies halfway through writing that checkpoint."""
    from rl_summ.cli.app import app

    def arm(_, stage, update):
        if [stage, str(update)] == sys.argv[1:3]:
            os.fsync = lambda _: kill()

    with watching(arm):
        app(sys.argv[3:], standalone_mode=False)


if __name__ == "__main__":
    main()
