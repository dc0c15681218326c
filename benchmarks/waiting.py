"""A stage, a runner and a learner that wait instead of computing. All that they fetch and send is real."""

import pickle
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from ray.rllib.policy.sample_batch import MultiAgentBatch

from rl_summ.training.learner import SummaryLearner
from rl_summ.training.objectives.objective import Objective
from rl_summ.training.rollout import Rollout
from rl_summ.training.runner import LockstepRunner, RolloutTask
from rl_summ.training.stages import ReinforcementStage


@dataclass(frozen=True, kw_only=True)
class WaitingStage(ReinforcementStage):
    rollout: Path
    """A real one, pickled, that stands for every task's."""
    sampling_seconds: float
    """For a task."""
    python_seconds: float
    """For an update of any size: the time outside torch's operations."""
    gpu_seconds: float
    """For each document in a learner's share."""

    def objective(self) -> Objective:
        return Objective(self.config)  # It has no terms to log.

    def sample(self, *_: Any) -> Rollout:
        time.sleep(self.sampling_seconds)
        return _load(self.rollout)


@cache
def _load(path: Path) -> Rollout:
    return pickle.loads(path.read_bytes())


class WaitingRunner(LockstepRunner):
    def _examples(self, task: RolloutTask) -> list[Any]:
        self._library.rows(task.documents)  # Unpacking them is part of the wait.
        return []


class WaitingLearner(SummaryLearner):
    def _take_steps(self, batch: MultiAgentBatch) -> None:
        time.sleep(self._stage.python_seconds + self._stage.gpu_seconds * len(batch["manager"]))
        if self.config.num_learners > 1:
            torch.distributed.all_reduce(torch.zeros(sum(tensor.numel() for tensor in self._trained.values())))
