"""Remembering a function of one word, where that is called for every word of every document."""

from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse
from typing import TypeVar

Result = TypeVar("Result")

_LONGEST_WORD = 40
_MOST_WORDS = 100_000


class _Memo(dict[str, Result]):
    def __init__(self, function: Callable[[str], Result]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Result:
        return self.keep(word, self._function(word))

    def keep(self, word: str, result: Result) -> Result:
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = result
        return result


def remembered(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Unlike with `lru_cache`, a hit is one look-up in a dict, and a long text is never kept."""
    return _Memo(function).__getitem__


def remembered_together(function: Callable[[list[str]], Iterable[Result]]) -> Callable[[Sequence[str]], list[Result]]:
    """For a function of many words that costs as much for one as for twenty, as array arithmetic does.

    A word's result must not depend on the others, or a run would depend on what its process had read before. The last
    bit of a matrix product does, so multiply a stack of single rows.
    """
    memo = _Memo(lambda word: next(iter(function([word]))))

    def results(words: Sequence[str]) -> list[Result]:
        if new := list(dict.fromkeys(filterfalse(memo.__contains__, words))):
            for word, result in zip(new, function(new)):
                memo.keep(word, result)
        return list(map(memo.__getitem__, words))

    return results
