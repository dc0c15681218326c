"""A small judge of whether a rewrite gives its amounts the right quantity, period and standing.

It is a logistic regression on the features of `claims`, fitted to tell the training summaries' sentences from corrupted
ones. A sentence is right if all its claims are. Fitting starts from weights that refuse every doubt and is held near
them, so a verifier with few pairs, or none, is strict.
"""

from __future__ import annotations

import json
import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rl_summ.rewriting.claims import DOUBT, FAULT, JOIN, claims
from rl_summ.rewriting.corruptions import corruptions
from rl_summ.rewriting.periods import Words
from rl_summ.rewriting.support import Reading, Support
from rl_summ.text.vocabulary import FEWEST_DOCUMENTS

_BIAS = "claim"
_ODD_JOIN = "a join that few documents have"
_FIRST_BIAS = 3.0
_FIRST_DOUBT = -6.0
_CAUTION = 1.5
"""Taken from each doubt's fitted weight: summaries leave out more than a reader of their figures would accept."""
_PULL = 3.0
"""Of the weights towards their first values."""

Judged = tuple[list[list[str]], bool]
"""A statement's claims, and whether it is true."""


class Verifier:
    def __init__(self, weights: Mapping[str, float] | None = None) -> None:
        self.weights = dict(weights or {})

    @classmethod
    def from_json(cls, content: bytes) -> Verifier:
        return cls({feature: float(weight) for feature, weight in json.loads(content)["weights"].items()})

    def to_json(self) -> bytes:
        return json.dumps({"weights": self.weights}, indent=0, sort_keys=True).encode()

    def score(self, statement: Words, support: Support) -> float:
        """From 0 to 1, for one sentence of a rewrite that has passed the guards."""
        found = claims(statement, support)
        if _has_a_fault(found):
            return 0
        logits = (sum(map(self._weight, [_BIAS, *features])) for features in found)
        return math.prod((1 + math.tanh(logit / 2)) / 2 for logit in logits)

    def _weight(self, feature: str) -> float:
        name = _ODD_JOIN if feature.startswith(JOIN) and feature not in self.weights else feature
        return self.weights.get(name, _FIRST_BIAS if name == _BIAS else _FIRST_DOUBT * name.startswith(DOUBT))


def _has_a_fault(found: list[list[str]]) -> bool:
    return any(feature.startswith(FAULT) for features in found for feature in features)


def judged_statements(reading: Reading, true: Iterable[tuple[int, Words]]) -> list[Judged]:
    """One document's lessons. `true` has sentences of its summary, each with the index of its source."""
    support_of, rng = reading.support, random.Random(0)
    right = {(index, tuple(words)) for index, words in true}
    wrong = {
        (source.index, tuple(each))
        for index, words in sorted(right)
        for each, source in corruptions(words, support_of(index), rng)
    }
    passing = wrong.union((index, words) for index, words in right if support_of(index).bears_out(words))
    judged = ((claims(words, support_of(index)), (index, words) in right) for index, words in sorted(passing))
    return [(found, is_true) for found, is_true in judged if not _has_a_fault(found)]


def learn_verifier(documents: Sequence[Sequence[Judged]]) -> Verifier:
    """It keeps no feature that only a few documents have, and so no such word."""
    from scipy import optimize, sparse, special

    counts = Counter(each for own in documents for each in {f for found, _ in own for claim in found for f in claim})
    common = [feature for feature, count in counts.items() if count >= FEWEST_DOCUMENTS]
    if not common:
        return Verifier()
    names = [_BIAS, _ODD_JOIN, *sorted({*common, *(feature for feature in counts if feature.startswith(DOUBT))})]
    columns = {name: column for column, name in enumerate(names)}
    judged = [each for own in documents for each in own]
    rows = [
        [0, *(columns.get(each, 1) for each in claim if each in columns or each.startswith(JOIN))]
        for found, _ in judged
        for claim in found
    ]
    starts = np.cumsum([0, *map(len, rows)])
    matrix = sparse.csr_array((np.ones(starts[-1]), np.concatenate(rows), starts), (len(rows), len(names)))
    owners = np.repeat(np.arange(len(judged)), [len(found) for found, _ in judged])
    is_true = np.array([truth for _, truth in judged])
    first = np.array(list(map(Verifier()._weight, names)))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = matrix @ weights
        log_right = np.minimum(np.bincount(owners, special.log_expit(logits)), -1e-12)
        wrong = -np.expm1(log_right)
        loss = -np.where(is_true, log_right, np.log(wrong)).sum() + _PULL / 2 * np.square(weights - first).sum()
        slopes = np.where(is_true, -1, (1 - wrong) / wrong)[owners] * special.expit(-logits)
        return loss, matrix.T @ slopes + _PULL * (weights - first)

    fitted = optimize.minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x
    fitted -= _CAUTION * (first < 0)
    return Verifier(dict(zip(names, fitted.round(3).tolist())))
