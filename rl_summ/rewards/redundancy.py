"""A penalty for saying a thing twice."""

from collections.abc import Sequence
from itertools import pairwise

from rl_summ.rewards.protocol import Candidate
from rl_summ.text.stems import TOKENIZERS


class Redundancy:
    """Minus the share of a summary's word pairs that an earlier sentence of it has. From -1 to 0."""

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [_score(each) for each in candidates]


def _score(candidate: Candidate) -> float:
    earlier: set[tuple[str, str]] = set()
    repeated = total = 0
    for line in candidate.summary.split("\n"):
        pairs = list(pairwise(TOKENIZERS[candidate.tokenizer].tokenize(line)))
        repeated += sum(pair in earlier for pair in pairs)
        total += len(pairs)
        earlier.update(pairs)
    return -repeated / max(total, 1)
