"""Which sentence needs which, and what a summary pays for picking one without the other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_summ.text.english import CONNECTIVES, PRONOUNS
from rl_summ.text.tokens import tokenize

HELPERS = 6
_POINTERS = PRONOUNS | CONNECTIVES | {"this", "that", "these", "those"}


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
    found = [
        (index, 0.9, {index - 1: 0.9})
        for index, sentence in enumerate(sentences)
        if index and _POINTERS.intersection(tokenize(sentence)[:3])
    ]
    helpers, chances = np.zeros((len(found), HELPERS), np.int32), np.zeros((len(found), HELPERS), np.float32)
    for row, (_, _, own) in enumerate(found):
        helpers[row, : len(own)], chances[row, : len(own)] = list(own), list(own.values())
    return Needs(
        np.array([each[0] for each in found], np.int32),
        np.array([each[1] for each in found], np.float32),
        helpers,
        chances,
    )


def unmet(needs: Needs, picked: np.ndarray) -> np.ndarray:
    """The expected cost [...] of the needs that the summaries in `picked` [..., sentences] leave unmet."""
    missed = (1 - needs.chances * picked[..., needs.helpers]).prod(-1)
    return (picked[..., needs.sentence] * needs.cost * missed).sum(-1)
