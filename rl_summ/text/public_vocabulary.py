"""A fixed set of English words and word pieces, with frozen vectors. A model that reads it holds no user's word.

The vectors are distilled from sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0) by scripts/public_vocabulary.py.
"""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from rl_summ.common.memo import remembered_together
from rl_summ.text.vocabulary import PAD, Vocabulary

FILE = Path(__file__).with_suffix(".safetensors")
WIDTH = 128
"""Columns are principal components, so the first few are the best narrower vectors."""
STORED_AS = b'{"public": 1}'
_IN_NETWORKS = 1 / 60
_LONGEST_PIECE = 18
_MOST_PIECES = 8


class PublicVocabulary(Vocabulary):
    """Words are in order of frequency. The pieces that continue a word, such as "##ing", come last."""

    def __init__(self) -> None:
        arrays = load_file(FILE)
        super().__init__(arrays["words"].tobytes().decode().split("\n"), arrays["idf"])
        self.vectors = arrays["vectors"]
        """[words, WIDTH] signed bytes, with a standard deviation of 20."""
        self._vectors_of = remembered_together(self._summed)

    def __reduce__(self) -> tuple[object, tuple[()]]:
        return public_vocabulary, ()

    def to_json(self) -> bytes:
        return STORED_AS

    def table(self, width: int) -> np.ndarray:
        """[words, width] as a network reads them."""
        return self.vectors[:, :width] * np.float32(_IN_NETWORKS)

    def embed(self, words: Iterable[str]) -> np.ndarray:
        """[words, WIDTH] unit vectors, also of unknown words."""
        joined = b"".join(self._vectors_of(list(words)))  # The fastest way to an array.
        return np.frombuffer(joined, np.float16).reshape(-1, WIDTH).astype(np.float32)

    def _summed(self, words: list[str]) -> Iterable[bytes]:
        pieces = [self._pieces(word) or [PAD] for word in words]
        flat, starts = list(chain.from_iterable(pieces)), np.cumsum([0, *map(len, pieces[:-1])])
        weights = (self.idf[flat] + np.float32(0.01)) * np.not_equal(flat, PAD)
        vectors = np.add.reduceat(weights[:, None] * self.vectors[flat], starts)
        return map(bytes, (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)).astype(np.float16))

    def _pieces(self, word: str) -> list[int]:
        """The longest known beginning, then the longest known piece of the rest, and so on."""
        if word in self._ids:
            return [self._ids[word]]
        pieces: list[int] = []
        while word and len(pieces) < _MOST_PIECES:
            mark = "##" * bool(pieces)
            size = next((n for n in range(min(len(word), _LONGEST_PIECE), 0, -1) if mark + word[:n] in self._ids), 0)
            pieces += [self._ids[mark + word[:size]]] if size else []
            word = word[size or 1 :]
        return pieces


@cache
def public_vocabulary() -> PublicVocabulary:
    return PublicVocabulary()


def read_vocabulary(content: bytes) -> Vocabulary:
    """What either kind's `to_json` gave."""
    return public_vocabulary() if content == STORED_AS else Vocabulary.from_json(content)
