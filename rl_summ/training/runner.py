"""The rollout worker."""

from dataclasses import dataclass, replace
from typing import Any

import ray
import torch
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from rl_summ.cluster.readers import Library, Selection
from rl_summ.data.corpus import from_arrow
from rl_summ.data.example import Example
from rl_summ.policies.rl_modules import networks_of
from rl_summ.store.weights import Weights
from rl_summ.training.memory import avoid_memory_stalls
from rl_summ.training.reachable import reachable
from rl_summ.training.sample_batches import RunnerBatch
from rl_summ.training.stages import Stage
from rl_summ.training.validation import Sums


@dataclass(frozen=True)
class Snapshot:
    version: int
    weights: "Weights | ray.ObjectRef"
    """In the object store they are `Packed`."""


@dataclass(frozen=True)
class RolloutTask:
    """All that a runner needs, so that any runner can do it, even one that has just been restarted."""

    stage: Stage
    documents: Selection
    seed: int
    snapshots: tuple[Snapshot, ...] = ()
    """To apply in order: all weights as the stage began, then the latest. Tasks may come in any order."""


class LockstepRunner(MultiAgentEnvRunner):
    """Makes the learners' rows, with their rewards, and scores validation documents."""

    def __init__(self, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        if self.worker_index:
            torch.set_num_threads(config.num_cpus_per_env_runner)
        avoid_memory_stalls()
        self.networks = networks_of(self.module, config.blueprint)
        self._context = config.context
        if self.networks.coherence and config.blueprint.config.coherence_weight:
            self._context = replace(self._context, coherence=self.networks.coherence.score)
        self._versions: list[int] = []
        self._library = Library()

    def sample(self, task: RolloutTask) -> RunnerBatch:
        self._catch_up(task)
        rollout = task.stage.sample(self.module, self._context, self._examples(task), task.seed)
        return RunnerBatch.of(rollout.rows, rollout.totals, stored=self.config.num_learners > 0)

    def validate(self, task: RolloutTask) -> Sums:
        self._catch_up(task)
        return task.stage.validate(self.networks, self._context, self._examples(task), task.seed)

    def search(self, task: RolloutTask) -> tuple[int, dict[str, float]]:
        return reachable(self._examples(task), self._context)

    def _examples(self, task: RolloutTask) -> list[Example]:
        return from_arrow(self._library.rows(task.documents))

    def _catch_up(self, task: RolloutTask) -> None:
        for index, snapshot in enumerate(task.snapshots):
            if self._versions[index : index + 1] != [snapshot.version]:
                weights = snapshot.weights
                self.networks.load(weights if isinstance(weights, dict) else ray.get(weights).unpacked())
                self._versions[index:] = [snapshot.version]
