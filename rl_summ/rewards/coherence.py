"""How well each sentence follows the one before it. `policies/coherence.py` has the network that scores a pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from rl_summ.rewards.protocol import Candidate

Pair = tuple[str | None, str]
"""A sentence after the one before it. None is RNES's χ, which stands before a text's first sentence."""
PairScorer = Callable[[Sequence[Pair]], list[float]]

# Without these caps from RNES's code, coherence would reward length.
COHERENT_SENTENCES = 6
_CAP = 3.0


def adjacent_pairs(sentences: Sequence[str]) -> list[Pair]:
    return list(zip([None, *sentences], sentences))


def capped_sum(total: float, score: float) -> float:
    return min(max(total + score, -_CAP), _CAP)


@dataclass(frozen=True)
class Coherence:
    score_pairs: PairScorer

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        pairs = [adjacent_pairs(each.summary.split("\n")[:COHERENT_SENTENCES]) for each in candidates]
        distinct = list(dict.fromkeys(pair for own in pairs for pair in own))
        scores = dict(zip(distinct, self.score_pairs(distinct)))
        return [reduce(capped_sum, (scores[pair] for pair in own), 0.0) for own in pairs]
