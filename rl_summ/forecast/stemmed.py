"""Sentences as the words and bigrams that ROUGE compares. Both are called grams, and a gram's key is one integer."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from rl_summ.text.stems import stem

FIRST_BIGRAM = 1 << 32
"""A word's key is its stem's number, which is less."""


class Grams(NamedTuple):
    """An entry for every use, in the order of their keys and then of the text."""

    keys: np.ndarray
    kind: np.ndarray
    """Its key's place among the distinct ones."""
    sentence: np.ndarray
    nth: np.ndarray
    """How many times the sentence has used it before."""
    first_token: np.ndarray
    last_token: np.ndarray


class Stemmed:
    """Texts that share `numbers` can be compared. Stems get rising numbers as they appear, and a mark is 0."""

    def __init__(self, sentences: Sequence[list[str]], numbers: dict[str, int] | None = None) -> None:
        self.numbers = numbers = numbers or {"": 0}
        stems, unused = map(stem, chain.from_iterable(sentences)), count(next(reversed(numbers.values())) + 1)
        self.stems = np.fromiter(map(numbers.setdefault, stems, unused), np.int64)
        self._tokens = np.array(list(map(len, sentences)), int)
        self.sentence = np.repeat(np.arange(len(sentences)), self._tokens)
        """Of each token."""
        self.lengths = np.bincount(self.sentence[self.stems > 0], minlength=len(sentences))
        """Without marks."""

    def __len__(self) -> int:
        return len(self.lengths)

    def within(self, max_tokens: int) -> np.ndarray | slice:
        """Which tokens the networks read."""
        if self._tokens.max() <= max_tokens:
            return slice(None)
        return np.arange(len(self.stems)) - (self._tokens.cumsum() - self._tokens)[self.sentence] < max_tokens

    @cached_property
    def grams(self) -> Grams:
        words, (left, right) = np.flatnonzero(self.stems), bigram_places(self.stems, self.sentence)
        keys = np.concatenate([self.stems[words], bigram_key(self.stems[left], self.stems[right])])
        first, last = np.concatenate([words, left]), np.concatenate([words, right])
        order = keys.argsort(kind="stable")
        keys, first, last = keys[order], first[order], last[order]
        sentence, places = self.sentence[last], np.arange(len(keys))
        is_new = np.ones(len(keys), bool)
        is_new[1:] = keys[1:] != keys[:-1]
        kind = is_new.cumsum() - 1
        is_new[1:] |= sentence[1:] != sentence[:-1]
        return Grams(keys, kind, sentence, places - np.maximum.accumulate(places * is_new), first, last)

    @cached_property
    def counts(self) -> np.ndarray:
        """The uses of each kind."""
        return np.bincount(self.grams.kind)

    @cached_property
    def kinds(self) -> np.ndarray:
        """The distinct keys, in order."""
        return self.grams.keys[self.counts.cumsum() - 1]

    def counts_of(self, keys: np.ndarray) -> np.ndarray:
        """How often it uses each of these grams."""
        return np.append(self.counts, 0)[find(self.kinds, keys)]


def bigram_key(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left.astype(np.int64) * FIRST_BIGRAM + right


def bigram_places(stems: np.ndarray, sentence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two tokens of every bigram. As in ROUGE, a mark between them does not part them."""
    counted = np.flatnonzero(stems)
    is_joined = sentence[counted[1:]] == sentence[counted[:-1]]
    return counted[:-1][is_joined], counted[1:][is_joined]


def find(kinds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's place among the sorted kinds, or `len(kinds)`."""
    places = kinds.searchsorted(keys)
    return np.where(np.append(kinds, -1)[places] == keys, places, len(kinds))
