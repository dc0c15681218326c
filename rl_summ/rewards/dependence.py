"""Which sentence needs which, and what a summary pays for picking one without the other."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from rl_summ.common.iterables import chunks
from rl_summ.rewards.fragments import fragment_needs
from rl_summ.rewards.qualifiers import qualifier_needs, roles_of
from rl_summ.rewards.references import reference_needs
from rl_summ.text.tokens import tokenize
from rl_summ.text.word_kinds import tag_words

HELPERS = 6
_NEGLIGIBLE = 0.15
_READ_TOGETHER = 64
_FIRST_TOKENS, _LAST_TOKENS = 190, 10
"""That are read of a very long sentence. Its end shows whether it breaks off."""


class Needs(NamedTuple):
    """A document's needs. A sentence may have none, or several."""

    sentence: np.ndarray
    """[needs] int32: the sentence that has the need."""
    cost: np.ndarray
    """[needs] float32: of leaving it unmet. For a dangling word, about the chance that a reader is left puzzled.
    Several times that where the pick would mislead."""
    helpers: np.ndarray
    """[needs, HELPERS] int32: sentences, earlier or later, that may meet it. Padding is 0."""
    chances: np.ndarray
    """[needs, HELPERS] float32, below 1: that each does. Padding is 0."""


def find_needs(sentences: Sequence[str]) -> Needs:
    """From all of a document's sentences, in order."""
    return next(needs_of([(sentences, list(map(tokenize, sentences)))]))


def needs_of(documents: Iterable[tuple[Sequence[str], Sequence[list[str]]]]) -> Iterator[Needs]:
    """From each document's sentences and their tokens."""
    for group in chunks(((sentences, list(map(_shortened, words))) for sentences, words in documents), _READ_TOGETHER):
        roles, done = roles_of([each for _, words in group for each in words] or [[]]), 0
        for (_, words), tags in zip(group, tag_words(group)):
            yield _needs(words, tags, [each[done : done + len(words)] for each in roles])
            done += len(words)


def _shortened(words: list[str]) -> list[str]:
    return words if len(words) <= _FIRST_TOKENS + _LAST_TOKENS else words[:_FIRST_TOKENS] + words[-_LAST_TOKENS:]


def _needs(words: Sequence[list[str]], tags: Sequence[str], roles: Sequence[np.ndarray]) -> Needs:
    found = list(reference_needs(words, tags))
    points_back = np.zeros(len(words), bool)
    points_back[[need.sentence for need in found]] = True
    found += [*qualifier_needs(words, points_back, *roles), *fragment_needs(words)]
    found = [need for need in found if need.cost > _NEGLIGIBLE]
    helpers, chances = [0] * (HELPERS * len(found)), [0.0] * (HELPERS * len(found))
    for start, (_, _, own) in zip(count(0, HELPERS), found):
        for place, helper in enumerate(sorted(own, key=own.__getitem__, reverse=True)[:HELPERS], start):
            helpers[place], chances[place] = helper, own[helper]
    return Needs(
        np.array([need.sentence for need in found], np.int32),
        np.array([need.cost for need in found], np.float32),
        np.array(helpers, np.int32).reshape(-1, HELPERS),
        np.array(chances, np.float32).reshape(-1, HELPERS),
    )


def unmet(needs: Needs, picked: np.ndarray) -> np.ndarray:
    """The expected cost [...] of the needs that the summaries in `picked` [..., sentences] leave unmet."""
    missed = (1 - needs.chances * picked[..., needs.helpers]).prod(-1)
    return (picked[..., needs.sentence] * needs.cost * missed).sum(-1)
