"""A penalty for missing the wanted length."""

from collections.abc import Sequence

from rl_summ.rewards.protocol import Candidate


class Length:
    """Minus the distance from `target_words`, as a share of it."""

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [-abs(len(each.summary.split()) - each.target_words) / each.target_words for each in candidates]
