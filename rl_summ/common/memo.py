"""Remembering a function of one word, where that is called for every word of every document."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_LONGEST_WORD = 40
_MOST_WORDS = 100_000


class _Memo(dict[str, Result]):
    def __init__(self, function: Callable[[str], Result]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Result:
        result = self._function(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = result
        return result


def remembered(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Unlike with `lru_cache`, a hit is one look-up in a dict, and a long text is never kept."""
    return _Memo(function).__getitem__
