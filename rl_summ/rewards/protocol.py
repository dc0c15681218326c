"""What every reward is: something that scores a batch of summaries, where higher is better."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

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
    columns: Mapping[str, Any] = {}
    """Those of its row that some reward reads, and `query`."""


class Reward(Protocol):
    def score(self, candidates: Sequence[Candidate]) -> Sequence[float]: ...


@runtime_checkable
class ReadsColumns(Protocol):
    def columns(self) -> Mapping[str, bool]:
        """Their names, or `sources.EVERY_COLUMN`, and whether the data must have each."""


class Term(NamedTuple):
    name: str
    weight: float
    reward: Reward


def score_terms(terms: Iterable[Term], candidates: Sequence[Candidate]) -> dict[str, list[float]]:
    """Before the weights. Each reward is called once, and a summary that several episodes wrote is scored once."""
    keys = [(c.summary, c.document, c.reference, c.target_words, repr(c.columns)) for c in candidates]
    distinct = dict(zip(keys, candidates))
    scores = {term.name: dict(zip(distinct, term.reward.score([*distinct.values()]), strict=True)) for term in terms}
    return {name: [own[key] for key in keys] for name, own in scores.items()}
