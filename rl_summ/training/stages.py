"""The stages that a config needs, and the order in which each reads the corpus."""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rl_summ.config.schema import Config, Schedule
from rl_summ.formats.stage_keys import stage_keys
from rl_summ.policies.networks import Networks

RL = "rl"
_UPDATES_AN_ITERATION = 20
_BATCHES_SORTED_TOGETHER = 50
_ONLY_REINFORCED = ("manager.critic.", "manager.head.markers", "manager.head.history")


@dataclass(frozen=True)
class Stage:
    name: str
    """`rl`, or the network that it trains with supervision."""
    networks: tuple[str, ...]
    schedule: Schedule
    updates: int
    seed: int
    key: str
    """A hash of everything that shapes its result, so that runs can share it."""

    def weight_names(self, networks: Networks) -> list[str]:
        """The weights that this stage gives a value."""
        names = networks.names_in(self.networks)
        return names if self.name == RL else [name for name in names if not name.startswith(_ONLY_REINFORCED)]

    def validation_steps(self) -> set[int]:
        """RL also validates its start, so that it can never end worse than pretraining did."""
        count = self.schedule.validations
        return {math.ceil(self.updates * part / count) for part in range(self.name != RL, count + 1)}

    def iteration_end(self, step: int) -> int:
        """The next step at which to log, and perhaps to validate and save."""
        regular = (step // _UPDATES_AN_ITERATION + 1) * _UPDATES_AN_ITERATION
        return min(regular, *(later for later in self.validation_steps() if later > step))

    def step_seed(self, *parts: int) -> int:
        """Randomness depends on the step alone, so a resumed run repeats an unbroken one."""
        return int(np.random.SeedSequence([self.seed, *parts]).generate_state(1)[0])


def plan(config: Config, documents: int, origin: str, reward_code: Mapping[str, str]) -> list[Stage]:
    keys = stage_keys(config, origin, reward_code)
    policies = ("manager", "worker") if config.rewrites and config.rl.train_worker else ("manager",)
    candidates: list[tuple[bool, str, Schedule]] = [
        (config.has_coherence, "coherence", config.coherence_training),
        (config.has_fluency, "fluency", config.fluency_training),
        (config.rewrites, "worker", config.worker_pretraining),
        (True, "manager", config.manager_pretraining),
        (True, RL, config.rl),
    ]
    return [
        Stage(
            name,
            policies if name == RL else (name,),
            schedule,
            _updates(schedule, documents),
            zlib.crc32(f"{config.seed} {name}".encode()),
            keys[name],
        )
        for needed, name, schedule in candidates
        if needed and schedule.epochs
    ]


def _updates(schedule: Schedule, documents: int) -> int:
    updates = schedule.epochs * math.ceil(documents / schedule.batch_size)
    return math.ceil(max(updates, min(schedule.min_updates, 10 * updates)))


class Order:
    """Which documents each update reads: shuffled every epoch, with documents of like length in a batch."""

    def __init__(self, stage: Stage, sentence_counts: np.ndarray) -> None:
        self._stage, self._sentence_counts = stage, sentence_counts
        self._batches = math.ceil(len(sentence_counts) / stage.schedule.batch_size)
        self._epoch = lru_cache(1)(self._shuffle)

    def __getitem__(self, step: int) -> np.ndarray:
        epoch, batch = divmod(step, self._batches)
        return self._epoch(epoch)[batch]

    def _shuffle(self, epoch: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self._stage.seed, epoch])
        size = self._stage.schedule.batch_size
        order = rng.permutation(len(self._sentence_counts))
        order = order[
            np.lexsort((self._sentence_counts[order], np.arange(len(order)) // (size * _BATCHES_SORTED_TOGETHER)))
        ]
        return [order[batch * size : (batch + 1) * size] for batch in rng.permutation(self._batches)]
