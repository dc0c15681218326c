"""Sentences, as offsets into a text, and their length in words."""

import re
from itertools import islice

Span = tuple[int, int]

UNSPACED = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
"""The letters of Chinese and Japanese, as the inside of a character class."""
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(rf"[^\w\s]*[{UNSPACED}]{{1,2}}[^\w\s]*|[^\s{UNSPACED}]+")


def one_line(text: str) -> str:
    return " ".join(text.split())


def is_spaced(text: str) -> bool:
    return text.isascii() or not _UNSPACED_LETTER.search(text)


def count_words(text: str) -> int:
    """Words are what spaces part. In Chinese and Japanese, which have none, two characters count as a word."""
    return len(text.split() if is_spaced(text) else _WORD.findall(text))


def first_words(text: str, count: int) -> str:
    """The first `count` words, as `count_words` counts them, on one line."""
    if is_spaced(text):
        return " ".join(text.split()[:count])
    return one_line(text[: max((word.end() for word in islice(_WORD.finditer(text), count)), default=0)])
