"""HySum's reward for the worker: how well each sentence matches one sentence of the reference."""

from collections.abc import Sequence

from rl_summ.rewards.protocol import Candidate
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference


def best_match(reference: Reference, sentence: str, unused: Sequence[int]) -> tuple[float, int | None]:
    """A score and its reference sentence. Each of those pays once, or longer summaries would always earn more."""
    if not unused:
        return 0.0, None
    scores = reference.sentence_scores(sentence)
    best = max(unused, key=scores.__getitem__)
    return scores[best], best


class WorkerReward:
    """Summed over a summary's sentences, which claim their matches in the order of reading."""

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [_total(each) for each in candidates]


def _total(candidate: Candidate) -> float:
    reference = Reference(candidate.reference, candidate.tokenizer, HYSUM_WEIGHTS)
    total, unused = 0.0, list(range(len(reference.ends)))
    for sentence in candidate.summary.split("\n"):
        score, claimed = best_match(reference, sentence, unused)
        total, unused = total + score, [index for index in unused if index != claimed]
    return total
