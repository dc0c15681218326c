"""A draft that the manager reads before it chooses between copy and rewrite."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rl_summ.data.example import Example
from rl_summ.rewriting.amounts import is_amount
from rl_summ.text.tokens import tokenize


class Review(NamedTuple):
    document: Example
    picks: tuple[int, ...]
    """All of the summary's sentences, in the order of picking."""
    earlier: tuple[str, ...]
    """The final texts of the picks before this one."""
    draft: str

    @property
    def sentence(self) -> int:
        return self.picks[len(self.earlier)]


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """Without marks. Cached, as a document's episodes mostly pick the same sentences."""
    return tuple(word for word in tokenize(text) if word[0].isalnum())


def repeats(draft: str, earlier: Sequence[str]) -> bool:
    """Two sentences can be rewritten to the same words, which a summary should have once.

    If only their amounts differ they contradict each other, as what told them apart is lost.
    """
    wording = _wording(draft)
    return any(wording == _wording(text) for text in earlier)


def _wording(text: str) -> list[str]:
    return ["" if is_amount(word) else word for word in words_of(text)]
