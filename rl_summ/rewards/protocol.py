"""What every reward is: something that scores a batch of summaries, where higher is better."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from rl_summ.text.stems import RougeTokenizer


class Candidate(NamedTuple):
    """A summary, and all that a reward may know about it."""

    summary: str
    """One sentence a line."""
    document: str
    sentences: Sequence[str]
    """The document's."""
    reference: str
    """Empty where the data has none."""
    document_id: str
    target_words: int
    tokenizer: RougeTokenizer


class Reward(Protocol):
    def score(self, candidates: Sequence[Candidate]) -> Sequence[float]: ...


class Term(NamedTuple):
    name: str
    weight: float
    reward: Reward


def score_terms(terms: Iterable[Term], candidates: Sequence[Candidate]) -> dict[str, list[float]]:
    """Before the weights. Each reward is called once, and a summary that several episodes wrote is scored once."""
    keys = [(each.summary, each.document, each.reference, each.target_words) for each in candidates]
    distinct = dict(zip(keys, candidates))
    scores = {term.name: dict(zip(distinct, term.reward.score([*distinct.values()]), strict=True)) for term in terms}
    return {name: [own[key] for key in keys] for name, own in scores.items()}
