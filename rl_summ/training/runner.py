"""The rollout worker."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import ray
import torch
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from rl_summ.data.corpus import from_arrow
from rl_summ.policies.networks import Weights
from rl_summ.policies.rl_modules import networks_of
from rl_summ.training.memory import avoid_memory_stalls
from rl_summ.training.rollout import EnvPool, Rollout, roll_out
from rl_summ.training.stages import RL
from rl_summ.training.validation import Sums, summary_sums, supervised_sums


@dataclass(frozen=True)
class Snapshot:
    version: int
    weights: "Weights | ray.ObjectRef"


@dataclass(frozen=True)
class Job:
    """All that a runner needs, so that any runner can do it, even one that has just been restarted."""

    stage: str
    documents: pa.RecordBatch
    seed: int
    snapshots: tuple[Snapshot, ...] = ()
    """To apply in order: all weights as the stage began, then the latest. Jobs may come in any order."""


class LockstepRunner(MultiAgentEnvRunner):
    """Makes the learners' rows, with their rewards, and scores validation documents."""

    def __init__(self, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        if self.worker_index:
            torch.set_num_threads(config.num_cpus_per_env_runner)
        avoid_memory_stalls()
        self.networks = networks_of(self.module, config.blueprint)
        rules = config.env_config["rules"]
        if self.networks.coherence and config.blueprint.config.coherence_weight:
            rules = replace(rules, coherence=self.networks.coherence.score)
        self._envs = EnvPool(rules)
        self._versions: list[int] = []

    def sample(self, job: Job) -> Rollout:
        examples = from_arrow(job.documents)
        if job.stage == RL:
            self._catch_up(job)
            return roll_out(self.networks, self._envs, examples, job.seed)
        rows = self.networks.by_name[job.stage].supervised_rows(examples, np.random.default_rng(job.seed))
        return Rollout({job.stage: rows} if rows else {}, Counter())

    def validate(self, job: Job) -> Sums:
        self._catch_up(job)
        examples = from_arrow(job.documents)
        if job.stage == RL:
            return summary_sums(self.networks, examples, self._envs.rules.rouge_tokenizer)
        return supervised_sums(self.networks.by_name[job.stage], examples, job.seed)

    def _catch_up(self, job: Job) -> None:
        for index, snapshot in enumerate(job.snapshots):
            if self._versions[index : index + 1] != [snapshot.version]:
                weights = snapshot.weights
                self.networks.load(weights if isinstance(weights, dict) else ray.get(weights))
                self._versions[index:] = [snapshot.version]
