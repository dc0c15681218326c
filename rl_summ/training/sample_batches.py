"""Runners' rows on their way to the learners. The main process deals them out by their sizes alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import ray
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from rl_summ.data.batch import Rows, join, shrunk


class RunnerBatch(NamedTuple):
    rows: "dict[str, Rows] | ray.ObjectRef"
    """By network."""
    sizes: dict[str, int]
    targets: dict[str, float]
    """The sum of each network's `count` column."""
    totals: Counter[str]
    """Sums over the episodes, for the log."""

    @classmethod
    def of(cls, rows: dict[str, Rows], totals: Counter[str], stored: bool = False) -> "RunnerBatch":
        """`stored` leaves the rows in this node's object store, until a learner fetches them."""
        sizes = {name: len(each["count"]) for name, each in rows.items()}
        targets = {name: float(each["count"].sum()) for name, each in rows.items()}
        return cls(
            ray.put({name: shrunk(each) for name, each in rows.items()}) if stored else rows, sizes, targets, totals
        )


class Share(NamedTuple):
    """One learner's part of a batch."""

    parts: dict[int, Any]
    """The rows of the runners' batches that it draws on, by their place."""
    pieces: dict[str, list[tuple[int, int, int]]]
    """For each network: such a batch's place, and the start and end of the rows to take from it."""
    weights: dict[str, float]
    """Turns a sum over the whole batch's rows into a mean over their targets."""

    def batch(self) -> MultiAgentBatch:
        stored = {place: part for place, part in self.parts.items() if isinstance(part, ray.ObjectRef)}
        parts = self.parts | (dict(zip(stored, ray.get(list(stored.values())))) if stored else {})
        batches = {}
        for name, pieces in self.pieces.items():
            rows = join([{key: rows[a:b] for key, rows in parts[place][name].items()} for place, a, b in pieces])
            batches[name] = SampleBatch(rows | {"weight": np.full(len(rows["count"]), self.weights[name], np.float32)})
        return MultiAgentBatch(batches, env_steps=max(map(len, batches.values()), default=0))


def deal(batches: Sequence[RunnerBatch], learners: int) -> list[Share]:
    """Gives each learner an equal run of each network's rows."""
    shares = [Share({}, {}, {}) for _ in range(learners)]
    for name in dict.fromkeys(name for batch in batches for name, size in batch.sizes.items() if size):
        edges = np.cumsum([0, *(batch.sizes.get(name, 0) for batch in batches)]).tolist()
        weight = 1 / max(sum(batch.targets.get(name, 0) for batch in batches), 1)
        each, more = divmod(edges[-1], learners)
        for rank, share in enumerate(shares):
            start, end = (number * each + min(number, more) for number in (rank, rank + 1))
            share.weights[name] = weight
            if start == end:  # RLlib skips a network that any learner has no rows for.
                start, end, share.weights[name] = 0, 1, 0
            spans = ((place, max(start, a) - a, min(end, b) - a) for place, (a, b) in enumerate(pairwise(edges)))
            share.pieces[name] = [(place, a, b) for place, a, b in spans if a < b]
            share.parts.update((place, batches[place].rows) for place, _, _ in share.pieces[name])
    return shares
