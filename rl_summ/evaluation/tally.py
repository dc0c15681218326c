"""From each document's measures to a system's figures, intervals and differences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rl_summ.evaluation.measures import Output
from rl_summ.evaluation.metrics import ROUGE_TYPES
from rl_summ.evaluation.significance import interval, resampled_means

_WITH_INTERVALS = (*ROUGE_TYPES, "coherence", "reward/")


class Tally:
    """One system's measures so far. It keeps no text, so memory grows by a few numbers a document."""

    def __init__(self) -> None:
        self._batches: dict[str, list[np.ndarray]] = defaultdict(list)
        self.meteor_statistics: list[str] = []

    def add(self, outputs: Sequence[Output]) -> None:
        for name in outputs[0].sums:
            self._batches[name].append(np.array([output.sums[name] for output in outputs], np.float64))
        self.meteor_statistics += [output.meteor_statistics for output in outputs]

    def by_document(self) -> dict[str, np.ndarray]:
        """Each measure's totals and counts [documents, 2]."""
        return {name: np.concatenate(batches) for name, batches in self._batches.items()}

    def means(self) -> dict[str, float | None]:
        """None where there was nothing to measure, such as the copy rate of empty summaries."""
        summed = {name: sums.sum(0).tolist() for name, sums in self.by_document().items()}
        return {name: total / count if count else None for name, (total, count) in summed.items()}


class Bootstrap:
    """All the systems' scores on the same resamples."""

    def __init__(self, tallies: Mapping[str, Tally]) -> None:
        columns = {
            (system, name): sums
            for system, tally in tallies.items()
            for name, sums in tally.by_document().items()
            if name.startswith(_WITH_INTERVALS)
        }
        totals, counts = (np.stack([sums[:, side] for sums in columns.values()], axis=1) for side in (0, 1))
        self._names = list(dict.fromkeys(name for _, name in columns))
        self._means = dict(zip(columns, (totals.sum(0) / counts.sum(0)).tolist()))
        self._resampled = dict(zip(columns, resampled_means(totals, counts).T))

    def intervals(self, system: str) -> dict[str, list[float]]:
        return {name: interval(self._resampled[system, name]) for name in self._names}

    def difference(self, system: str, baseline: str) -> dict[str, Any]:
        means = {name: self._means[system, name] - self._means[baseline, name] for name in self._names}
        intervals = {name: interval(self._resampled[system, name] - self._resampled[baseline, name]) for name in means}
        return {"system": system, "baseline": baseline, **means, "intervals": intervals}
