"""Word ids and inverse document frequencies."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from rl_summ.common.memo import remembered

PAD, START, END = 0, 1, 2
# A rare word's ending still tells its part of speech, which is most of what cutting a sentence needs.
_ENDINGS = ("ing", "ed", "ly", "ion", "er", "al", "ic", "ous", "s")
_UNKNOWN = ("<unknown>", "<number>", "<mark>", *(f"<-{ending}>" for ending in _ENDINGS))
# The tokenizer splits at angle brackets, so no text can produce these.
RESERVED = ("<pad>", "<start>", "<end>", *_UNKNOWN)
FIRST_WORD = len(RESERVED)
"""Ids from END + 1 up to here stand for kinds of unknown words. The rest are in order of frequency."""
FEWEST_DOCUMENTS = 20
"""A word that fewer have may be a name, a password or an account's number, and models get shared."""


class Vocabulary:
    def __init__(self, words: list[str], idf: list[float] | np.ndarray) -> None:
        self.words = words
        self.idf = np.array(idf, np.float32)
        """From 0, for a word in every document, to 1, for an unknown one."""
        self._ids = {word: index for index, word in enumerate(words)}

    @classmethod
    def from_counts(
        cls, document_counts: Counter[str], documents: int, size: int, min_documents: int = FEWEST_DOCUMENTS
    ) -> Vocabulary:
        """Keeps the words that occur in the most documents."""
        ranked = sorted(document_counts.items(), key=lambda item: (-item[1], item[0]))
        kept = [(word, count) for word, count in ranked[: size - FIRST_WORD] if count >= min_documents]
        idf = [round(math.log(documents / count) / math.log(documents), 4) for _, count in kept]
        return cls([*RESERVED, *(word for word, _ in kept)], [1.0] * FIRST_WORD + idf)

    @classmethod
    def from_json(cls, content: bytes) -> Vocabulary:
        return cls(**json.loads(content))

    def to_json(self) -> bytes:
        return json.dumps({"words": self.words, "idf": [round(value, 4) for value in self.idf.tolist()]}).encode()

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> np.ndarray:
        ids = self._ids
        return np.array([ids.get(word) or ids[unknown_kind(word)] for word in words], np.int32)


@remembered
def unknown_kind(word: str) -> str:
    if word[0].isdigit():
        return "<number>"
    if not word[0].isalpha():
        return "<mark>"
    if word.endswith(_ENDINGS):
        return next(f"<-{ending}>" for ending in _ENDINGS if word.endswith(ending))
    return "<unknown>"
