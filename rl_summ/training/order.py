"""The order in which a stage reads the corpus."""

import math
from functools import lru_cache

import numpy as np

from rl_summ.training.stages import Stage

_BATCHES_SORTED_TOGETHER = 50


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
