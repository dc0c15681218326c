"""Runners' rows on their way to the learners. The main process deals them out by their sizes alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import ray
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from rl_summ.data.batch import Rows, join

_WORTH_SHRINKING = 50_000
"""In bytes."""


class _Shrunk(NamedTuple):
    """An array without its rows of padding, in the smallest integers that hold it. That halves what is sent."""

    values: np.ndarray
    is_filled: np.ndarray
    dtype: np.dtype

    @classmethod
    def of(cls, array: np.ndarray) -> "_Shrunk | np.ndarray":
        if array.nbytes < _WORTH_SHRINKING:
            return array
        is_filled = array.reshape(len(array), -1).view(np.uint8).max(1) > 0
        values = array if is_filled.all() else array[is_filled]
        if array.dtype.kind == "i" and array.itemsize > 2 and values.view(f"u{array.itemsize}").max(initial=0) < 2**16:
            values = values.astype(np.uint16)
        return array if values is array else cls(values, is_filled, array.dtype)


def _rows(array: "_Shrunk | np.ndarray", start: int, end: int) -> np.ndarray:
    if not isinstance(array, _Shrunk):
        return array[start:end]
    first, is_filled = np.count_nonzero(array.is_filled[:start]), array.is_filled[start:end]
    rows = np.zeros((len(is_filled), *array.values.shape[1:]), array.dtype)
    rows[is_filled] = array.values[first : first + np.count_nonzero(is_filled)]
    return rows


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
        if not stored:
            return cls(rows, sizes, targets, totals)
        shrunk = {
            name: {key: _Shrunk.of(np.ascontiguousarray(each)) for key, each in own.items()}
            for name, own in rows.items()
        }
        return cls(ray.put(shrunk), sizes, targets, totals)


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
            rows = join(
                [{key: _rows(rows, a, b) for key, rows in parts[place][name].items()} for place, a, b in pieces]
            )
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
