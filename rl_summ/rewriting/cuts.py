"""Sets of cuts, and the text that remains. A set of tokens is an integer with one bit for each."""

from collections.abc import Sequence
from typing import NamedTuple

from rl_summ.text.sentences import Span

MIN_WORDS = 6
_MAX_TOGETHER = 3
_MAX_COMBINATIONS = 80
_BETWEEN_WORDS = frozenset([".", ",", ";", ":", "--", "(", ")", "[", "]", '"', "'"])


class Cut(NamedTuple):
    deleted: int
    claimed: int
    """Tokens that no other cut of the same rewrite may claim."""

    @property
    def edges(self) -> int:
        """The tokens of which either they or the one before is deleted, but not both."""
        return self.deleted ^ self.deleted << 1


def bits(start: int, stop: int) -> int:
    return (1 << stop) - (1 << start)


def word_joints(words: list[str], spans: list[Span]) -> int:
    """The tokens that go on with the written word before them, as "-" and "by" do in "drive-by"."""
    return sum(
        1 << index
        for index in range(1, len(words))
        if spans[index - 1][1] == spans[index][0] and _BETWEEN_WORDS.isdisjoint(words[index - 1 : index + 1])
    )


def combine(words: list[str], cuts: Sequence[Cut]) -> list[int]:
    """The tokens deleted by each set of cuts that go together: first none, then single cuts, then pairs."""
    if not cuts:
        return [0]
    content = _content(words)
    level = [(-1, Cut(0, 0))]
    found = [0]
    for _ in range(_MAX_TOGETHER):
        level = [
            (index, Cut(together.deleted | cut.deleted, together.claimed | cut.claimed))
            for last, together in level
            for index, cut in enumerate(cuts)
            if index > last and not cut.claimed & together.claimed
        ]
        found += [cut.deleted for _, cut in level if leaves_enough(content, cut.deleted)]
    return list(dict.fromkeys(found))[:_MAX_COMBINATIONS]


def apply_cuts(text: str, spans: list[Span], deleted: int) -> str:
    """The source's own characters without the deleted tokens, starting with a capital if the source has any."""
    result = ""
    kept = ~deleted & bits(0, len(spans))
    while kept:
        first = (kept & -kept).bit_length() - 1
        following = kept + (1 << first)  # The carry clears this run of kept tokens.
        stop = (following & -following).bit_length() - 1
        piece = text[spans[first][0] : spans[stop - 1][1]]
        if result and (spans[first - 1][1] < spans[first][0] or piece[0].isalnum()):
            result += " "
        if piece != "." or not result.endswith("."):
            result += piece
        kept &= following
    if deleted & 1 and not text.islower() and result.split(maxsplit=1)[0].islower():
        result = result[0].upper() + result[1:]
    return result


def _content(words: list[str]) -> int:
    return sum(1 << index for index, word in enumerate(words) if word[0].isalnum())


def leaves_enough(content: int, deleted: int) -> bool:
    return (content & ~deleted).bit_count() >= MIN_WORDS
