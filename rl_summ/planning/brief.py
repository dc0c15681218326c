"""A document to plan a summary of, and what the networks make of it."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rl_summ.data.example import Example
from rl_summ.planning.outline import Outline
from rl_summ.planning.stemmed import Stemmed
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary


@dataclass
class Brief:
    """Arrays have an entry for each of the example's sentences, which may be only some of the outline's."""

    example: Example
    text: Stemmed
    outline: Outline
    places: np.ndarray
    """In the outline."""
    added_words: np.ndarray
    """That are printed with it, such as a list's lead-in."""
    stays_whole: Sequence[bool]
    said: Set[int]
    """The keys of the grams that the summary has from earlier parts of the document."""

    @classmethod
    def of(cls, example: Example, vocabulary: Vocabulary) -> Brief:
        text, size = Stemmed(example.sentence_words), len(example)
        outline = Outline(text, tokenize(example.request.query or ""), vocabulary)
        return cls(example, text, outline, np.arange(size), np.zeros(size, int), [False] * size, frozenset())

    @property
    def relevance(self) -> np.ndarray:
        return self.outline.relevance[self.places]


class Reading(NamedTuple):
    salience: np.ndarray
    """[sentences] logits of being a good pick."""
    encodings: np.ndarray
    """[sentences, width]"""
    keys: np.ndarray
    """Of the grams that there is a forecast for."""
    hazards: np.ndarray
    """-log P(the reference lacks it)"""
    uses: np.ndarray
    """How many to expect."""
    length: float
    """Of the reference, in words."""
