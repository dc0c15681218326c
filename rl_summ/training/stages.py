"""The stages that a config needs. Each kind says here how it differs, so that the rest of training treats all alike."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rl_summ.common.console import say
from rl_summ.config.schema import ROUGE_MEASURES, Config, Schedule
from rl_summ.data.example import Example
from rl_summ.envs.episode import EnvContext
from rl_summ.policies.networks import Networks
from rl_summ.store.checkpoints import Progress
from rl_summ.store.stage_keys import stage_keys
from rl_summ.store.weights import Weights
from rl_summ.training.objectives.a2c import A2C
from rl_summ.training.objectives.objective import Objective
from rl_summ.training.objectives.ppo import PPO
from rl_summ.training.objectives.supervised import Supervised
from rl_summ.training.pseudo_references import with_pseudo_references
from rl_summ.training.questions import question_rows, question_sums
from rl_summ.training.random_requests import with_limits, with_random_requests
from rl_summ.training.rollout import Rollout, roll_out
from rl_summ.training.starting_policy import StartingPolicy
from rl_summ.training.validation import Sums, summary_sums, supervised_sums

ALGORITHMS = {"a2c": A2C, "ppo": PPO}
"""By `rl.algorithm`."""

_UPDATES_AN_ITERATION = 20


_ONLY_REINFORCED = tuple(
    f"manager.{part}"
    for part in ("critic.", "scorer.", "log_gain_weight", "head.markers", "head.history", "relevance.")
)
_READERS = tuple(f"manager.{part}." for part in ("encoder", "ranker", "forecaster", "gain", "relevance"))
"""What `rl.train_encoder` admits."""
_UNKNOWN_REWARD_RATE = 10
"""A planner only has to correct its forecast of ROUGE. Any other reward it must learn from nothing."""
_CRITIC_RATE_SHARE = 3
"""Its target moves with the policy, and its errors are noise in the advantages."""


@dataclass(frozen=True)
class Stage:
    name: str
    config: Config
    schedule: Schedule
    updates: int
    key: str
    """A hash of everything that shapes its result, so that runs can share it."""

    on_policy: ClassVar[bool]
    """Whether its rows come from the weights that it is training."""

    @property
    def overlaps(self) -> bool:
        """Whether the next batch is made during an update."""
        raise NotImplementedError

    @property
    def freezes_encoder(self) -> bool:
        raise NotImplementedError

    def objective(self) -> Objective:
        raise NotImplementedError

    def sample(
        self, modules: Mapping[str, Any], context: EnvContext, examples: Sequence[Example], seed: int
    ) -> Rollout:
        raise NotImplementedError

    def validate(self, networks: Networks, context: EnvContext, examples: Sequence[Example], seed: int) -> Sums:
        raise NotImplementedError

    def score(self, measures: Mapping[str, float]) -> float:
        """Of a validation. Higher is better."""
        raise NotImplementedError

    def result(self, progress: Progress) -> Weights:
        """The weights to keep at the end."""
        return progress.best

    def trains(self, weight: str) -> bool:
        raise NotImplementedError

    def learning_rate(self, weight: str) -> float:
        is_pretrained = weight.startswith("manager.encoder.words.encoder.")
        return self.config.manager.finetune_rate if is_pretrained else self.schedule.learning_rate

    def validation_steps(self) -> set[int]:
        count = self.schedule.validations
        return {math.ceil(self.updates * part / count) for part in range(1, count + 1)}

    def iteration_end(self, step: int) -> int:
        """The next step at which to log, and perhaps to validate and save."""
        regular = (step // _UPDATES_AN_ITERATION + 1) * _UPDATES_AN_ITERATION
        return min(regular, *(later for later in self.validation_steps() if later > step))

    @property
    def seed(self) -> int:
        return zlib.crc32(f"{self.config.seed} {self.name}".encode())

    def step_seed(self, *parts: int) -> int:
        """Randomness depends on the step alone, so a resumed run repeats an unbroken one."""
        return int(np.random.SeedSequence([self.seed, *parts]).generate_state(1)[0])


class SupervisedStage(Stage):
    """Trains the network of its name on labels."""

    on_policy = False
    overlaps = True  # Its rows need no weights, so making them early costs nothing.
    freezes_encoder = False

    def objective(self) -> Objective:
        return Supervised(self.config)

    def sample(
        self, modules: Mapping[str, Any], context: EnvContext, examples: Sequence[Example], seed: int
    ) -> Rollout:
        rows = modules[self.name].network.supervised_rows(examples, np.random.default_rng(seed))
        return Rollout({self.name: rows} if rows else {}, Counter())

    def validate(self, networks: Networks, context: EnvContext, examples: Sequence[Example], seed: int) -> Sums:
        return supervised_sums(networks.by_name[self.name], examples, seed)

    def score(self, measures: Mapping[str, float]) -> float:
        return -measures.get("loss", 0)

    def trains(self, weight: str) -> bool:
        return weight.startswith(f"{self.name}.") and not weight.startswith(_ONLY_REINFORCED)


class PseudoReferenceStage(SupervisedStage):
    """Trains the manager, for want of references, on the summaries that the rewards like best."""

    def sample(
        self, modules: Mapping[str, Any], context: EnvContext, examples: Sequence[Example], seed: int
    ) -> Rollout:
        return super().sample(modules, context, with_pseudo_references(examples, context, self.key), seed)

    def validate(self, networks: Networks, context: EnvContext, examples: Sequence[Example], seed: int) -> Sums:
        return super().validate(networks, context, with_pseudo_references(examples, context, self.key), seed)


class RelevanceStage(SupervisedStage):
    """Trains the manager's relevance network on the sentences that hold the rows' answers."""

    def sample(
        self, modules: Mapping[str, Any], context: EnvContext, examples: Sequence[Example], seed: int
    ) -> Rollout:
        rows = question_rows(examples, np.random.default_rng(seed))
        return Rollout({self.name: rows} if rows else {}, Counter())

    def validate(self, networks: Networks, context: EnvContext, examples: Sequence[Example], seed: int) -> Sums:
        return question_sums(networks.manager, examples, np.random.default_rng(seed))

    def trains(self, weight: str) -> bool:
        return weight.startswith("manager.relevance.")

    def validation_steps(self) -> set[int]:
        """Its start too, as a few questions can make a trained network worse."""
        return {0, *super().validation_steps()}


@dataclass(frozen=True)
class ReinforcementStage(Stage):
    """Trains the manager and the worker on episodes."""

    starting_policy: StartingPolicy | None = None
    """Under `rl.kl_weight`."""

    on_policy = True

    @property
    def overlaps(self) -> bool:
        return self.config.rl.overlap

    @property
    def freezes_encoder(self) -> bool:
        return not self.config.rl.train_encoder and not self.config.plans  # A planner needs the words too.

    @property
    def seed(self) -> int:
        return super().seed + self.config.rl.seed

    def objective(self) -> Objective:
        return ALGORITHMS[self.config.rl.algorithm](self.config)

    def sample(
        self, modules: Mapping[str, Any], context: EnvContext, examples: Sequence[Example], seed: int
    ) -> Rollout:
        examples = with_random_requests(with_limits(examples, self.config), self.config, seed)
        rollout = roll_out(modules, context, examples, seed)
        if self.starting_policy:
            rollout.rows["manager"] |= self.starting_policy.rows(modules["manager"].network, rollout.rows["manager"])
        return rollout

    def validate(self, networks: Networks, context: EnvContext, examples: Sequence[Example], seed: int) -> Sums:
        return summary_sums(networks, with_limits(examples, self.config), context)

    def score(self, measures: Mapping[str, float]) -> float:
        return measures[self.config.rl.selected_measure]

    def result(self, progress: Progress) -> Weights:
        if self.config.rl.keep == "last":
            return progress.weights
        if progress.best_score == progress.log[0][f"validation/{self.config.rl.selected_measure}"]:
            measure = "ROUGE" if self.config.rl.select_by in ROUGE_MEASURES else self.config.rl.selected_measure
            say(
                f"RL did not raise validation {measure}, so the model is the pretrained one. "
                "rl.keep=last keeps RL's weights."
            )
        return progress.best

    def trains(self, weight: str) -> bool:
        if weight.startswith(_READERS):
            return self.config.rl.train_encoder
        return weight.startswith("manager.") or (weight.startswith("worker.") and self.config.rl.train_worker)

    def learning_rate(self, weight: str) -> float:
        config, is_scorer = self.config, weight.startswith("manager.scorer.")
        haste = _UNKNOWN_REWARD_RATE if config.plans and not config.pays_only_rouge else 1
        if weight.startswith("worker."):
            return config.rl.worker_learning_rate * (haste if config.worker_is_advised else 1)
        if is_scorer and not config.plans:
            return config.rl.gate_learning_rate
        if weight.startswith(_READERS):
            return super().learning_rate(weight) * config.rl.encoder_rate_share
        return super().learning_rate(weight) * (_CRITIC_RATE_SHARE if weight.startswith("manager.critic.") else haste)

    def validation_steps(self) -> set[int]:
        """Its start too, so that it can never end worse than pretraining did."""
        return {0, *super().validation_steps()}


def plan(config: Config, documents: int, origin: str, reward_code: Mapping[str, str]) -> list[Stage]:
    keys = stage_keys(config, origin, reward_code)
    without_summaries = RelevanceStage if config.learns_answers else PseudoReferenceStage
    candidates: list[tuple[bool, type[Stage], str, Schedule]] = [
        (config.has_coherence, SupervisedStage, "coherence", config.coherence_training),
        (config.rewrites and not config.worker_is_advised, SupervisedStage, "worker", config.worker_pretraining),
        (
            True,
            SupervisedStage if config.data.summaries else without_summaries,
            "manager",
            config.manager_pretraining,
        ),
        (True, ReinforcementStage, "rl", config.rl),
    ]
    return [
        kind(name, config, schedule, _updates(schedule, documents), keys[name])
        for needed, kind, name, schedule in candidates
        if needed and schedule.epochs
    ]


def _updates(schedule: Schedule, documents: int) -> int:
    updates = schedule.epochs * math.ceil(documents / schedule.batch_size)
    return math.ceil(max(updates, min(schedule.min_updates, 10 * updates)))
