"""A small judge of whether a rewrite gives its amounts the right quantity, period and standing.

It is a logistic regression on each of a sentence's departures from its source. A sentence is right if all of those are,
and the weights are fitted to tell the training summaries' sentences from corrupted ones. Doubts start out refused, and
share no weight. So a word that describes an amount may go only if summaries mostly drop that very word.
"""

from __future__ import annotations

import json
import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex

from rl_summ.rewriting.claims import DOUBT, JOIN, Departure, avoided_losses, departures, has_a_fault
from rl_summ.rewriting.corruptions import corruptions
from rl_summ.rewriting.periods import Words
from rl_summ.rewriting.support import Reading, Support

_FIRST_LOGIT = 2.5
"""Of a departure, or minus that for a doubt."""
_PULL = 1.5
"""Of the weights towards zero."""
_FEWEST_LESSONS = 3
"""Documents that must show a feature."""
_KEEPING = 0.5
"""What a word that a summary keeps counts against dropping it. Summaries keep many that they could do without."""
_WORD = regex.compile(r"\S*\w\S*")


class Judged(NamedTuple):
    departures: list[Departure]
    is_true: bool
    weight: float = 1


class Verifier:
    def __init__(self, weights: Mapping[str, float] | None = None) -> None:
        self.weights = dict(weights or {})

    @classmethod
    def from_json(cls, content: bytes) -> Verifier:
        return cls({feature: float(weight) for feature, weight in json.loads(content)["weights"].items()})

    def to_json(self) -> bytes:
        return json.dumps({"weights": self.weights}, indent=0, sort_keys=True).encode()

    def score(self, statement: Words, support: Support) -> float:
        """From 0 to 1, for one sentence of a rewrite that has passed the guards: that of its worst departure."""
        found = departures(statement, support)
        return 0 if has_a_fault(found) else (1 + math.tanh(min(map(self.logit, found), default=math.inf) / 2)) / 2

    def logit(self, departure: Departure) -> float:
        return _first_logit(departure) + sum(self.weights.get(feature, 0) for feature in departure)


def _first_logit(departure: Departure) -> float:
    return -_FIRST_LOGIT if departure[0] == DOUBT else _FIRST_LOGIT


def judged_statements(reading: Reading, true: Iterable[tuple[int, Words]]) -> list[Judged]:
    """One document's lessons. `true` has sentences of its summary, each with the index of its source."""
    support_of, rng = reading.support, random.Random(0)
    right = {(index, tuple(words)) for index, words in true if support_of(index).bears_out(words)}
    wrong = {
        (source.index, tuple(each))
        for index, words in sorted(right)
        for each, source in corruptions(words, support_of(index), rng)
    }
    judged = [
        Judged(departures(words, support_of(index)), (index, words) in right) for index, words in sorted(wrong | right)
    ]
    judged += [
        Judged([each], False, _KEEPING)
        for index, words in sorted(right)
        for each in avoided_losses(words, support_of(index))
    ]
    return [each for each in judged if each.departures and not has_a_fault(each.departures)]


def learn_verifier(documents: Sequence[Sequence[Judged]], common_words: set[str]) -> Verifier:
    """It keeps no other word of the texts, as models get shared."""
    from scipy import optimize, sparse, special

    counts = Counter(each for own in documents for each in {f for found, *_ in own for one in found for f in one})
    names = sorted(
        feature
        for feature, count in counts.items()
        if count >= _FEWEST_LESSONS
        and feature not in (DOUBT, JOIN)
        and common_words.issuperset(_WORD.findall(feature.partition(": ")[2]))
    )
    if not names:
        return Verifier()
    columns = {name: column for column, name in enumerate(names)}
    judged = [each for own in documents for each in own]
    every = [departure for found, *_ in judged for departure in found]
    rows = [[columns[feature] for feature in departure if feature in columns] for departure in every]
    starts = np.cumsum([0, *map(len, rows)])
    matrix = sparse.csr_array((np.ones(starts[-1]), [*chain(*rows)], starts), (len(rows), len(names)))
    owners = np.repeat(np.arange(len(judged)), [len(found) for found, *_ in judged])
    is_true, first = np.array([each.is_true for each in judged]), np.array(list(map(_first_logit, every)))
    counted = np.array([each.weight for each in judged])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = first + matrix @ weights
        log_right = np.minimum(np.bincount(owners, special.log_expit(logits)), -1e-12)
        wrong = -np.expm1(log_right)
        loss = -counted @ np.where(is_true, log_right, np.log(wrong)) + _PULL / 2 * np.square(weights).sum()
        slopes = (counted * np.where(is_true, -1, (1 - wrong) / wrong))[owners] * special.expit(-logits)
        return loss, matrix.T @ slopes + _PULL * weights

    fitted = optimize.minimize(
        loss_and_gradient, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 200}
    )
    return Verifier(dict(zip(names, fitted.x.round(3).tolist())))
