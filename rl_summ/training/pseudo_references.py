"""Pseudo-references, for want of real ones: the sentences that the rewards like best, found greedily."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from rl_summ.data.example import Example
from rl_summ.data.labels import add_labels
from rl_summ.envs.episode import EnvContext
from rl_summ.rewards.protocol import score_terms
from rl_summ.text.sentences import one_line

_SHORT_SENTENCE = 4
_CONSIDERED = 20
"""After the first pick, only about so many of the best sentences are tried again."""

_found: dict[str, dict[int, str]] = {}
"""This process's pseudo-references, by their stage's key and the hash of all that a reward sees of their row."""


class _Search:
    def __init__(self, example: Example, most_picks: int) -> None:
        self._lines, self._most_picks = list(map(one_line, example.sentence_texts)), most_picks
        self._costs = np.array([len(line.split()) + _SHORT_SENTENCE for line in self._lines])
        self._picks: list[int] = []
        self._score = 0.0
        self.example, self.options = example, list(range(len(example)))

    def summary(self, *more: int) -> str:
        return "\n".join(self._lines[index] for index in sorted([*self._picks, *more]))

    def choose(self, scores: np.ndarray) -> None:
        """Takes the option that gains the most for its length. A reward need not score an empty summary."""
        gains = (scores - (self._score if self._picks else scores.min())) / self._costs[self.options]
        best, *others = np.argsort(-gains, kind="stable")[: _CONSIDERED + self._most_picks].tolist()
        if is_taken := gains[best] > 0 or not self._picks:
            self._picks.append(self.options[best])
            self._score = scores[best]
        goes_on = is_taken and len(self._picks) < self._most_picks
        self.options = [self.options[other] for other in others] if goes_on else []


def with_pseudo_references(examples: Sequence[Example], context: EnvContext, key: str) -> list[Example]:
    """Labelled copies. `key` identifies the rewards: a small corpus is read many times, and searched once."""
    if key not in _found:
        _found.clear()
    found = _found.setdefault(key, {})
    hashes = [hash(repr(context.candidate(example, "")._replace(document_id=""))) for example in examples]
    new = {own: example for own, example in zip(hashes, examples) if own not in found}
    found.update(zip(new, best_summaries([*new.values()], context)))
    labelled = list(map(copy, examples))
    add_labels(labelled, [found[own] for own in hashes], context.rouge_tokenizer)
    return labelled


def best_summaries(examples: Sequence[Example], context: EnvContext) -> list[str]:
    """Each reward gets one batch for each round of picks."""
    terms = [term for term in context.summary_terms if term.weight]
    searches = [_Search(example, context.config.manager.max_picks or 1) for example in examples]
    while going := [search for search in searches if search.options]:
        tried = [context.candidate(each.example, each.summary(option)) for each in going for option in each.options]
        scores = score_terms(terms, tried)
        totals = np.dot([term.weight for term in terms], [scores[term.name] for term in terms])
        for search, own in zip(going, np.split(totals, np.cumsum([len(each.options) for each in going]))):
            search.choose(own)
    return [search.summary() for search in searches]
