"""Phrases that an English sentence may lose, and the text that remains.

The rules only propose: they never cut into a quotation or drop a negation or a hedge, but they do not parse.
A set of tokens is an integer with one bit for each.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rl_summ.text import english
from rl_summ.text.guards import NEGATIONS
from rl_summ.text.sentences import Span

_MIN_WORDS = 6
_MAX_CUTS = 10
_MAX_TOGETHER = 3
_MAX_COMBINATIONS = 48
_NEVER_DROPPED = NEGATIONS | english.HEDGES


class Cut(NamedTuple):
    deleted: int
    claimed: int
    """Tokens that no other cut of the same rewrite may claim."""


def find_cuts(words: list[str]) -> list[Cut]:
    sentence = _Clauses(words)
    protected = _bits_of(word in _NEVER_DROPPED for word in words)
    content = _content(words)
    proposals = (*sentence.openings(), *sentence.asides(), *sentence.endings(), *sentence.adverbs())
    allowed = [cut for cut in proposals if not cut.deleted & protected and _leaves_enough(content, cut.deleted)]
    return list(dict.fromkeys(allowed))[:_MAX_CUTS]


def combine(words: list[str], cuts: Sequence[Cut]) -> list[int]:
    """The tokens deleted by each set of cuts that go together: first none, then single cuts, then pairs."""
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
        found += [cut.deleted for _, cut in level if _leaves_enough(content, cut.deleted)]
    return list(dict.fromkeys(found))[:_MAX_COMBINATIONS]


def apply_cuts(text: str, spans: list[Span], deleted: int) -> str:
    """The source's own characters without the deleted tokens, starting with a capital if the source has any."""
    result = ""
    kept = ~deleted & _bits(0, len(spans))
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


def _bits(start: int, stop: int) -> int:
    return (1 << stop) - (1 << start)


def _bits_of(flags: Iterator[bool]) -> int:
    return sum(1 << index for index, flag in enumerate(flags) if flag)


def _content(words: list[str]) -> int:
    return _bits_of(word[0].isalnum() for word in words)


def _leaves_enough(content: int, deleted: int) -> bool:
    return (content & ~deleted).bit_count() >= _MIN_WORDS


def _span(start: int, stop: int) -> Cut:
    return Cut(_bits(start, stop), _bits(start, stop))


def _is_plain_attribution(words: Sequence[str]) -> bool:
    reports = english.REPORTING.intersection(words)
    return bool(reports) and reports <= english.PLAIN_REPORTING and not english.INSTITUTIONS.isdisjoint(words)


class _Clauses:
    """A sentence's outer structure: what stands outside quotes and brackets."""

    def __init__(self, words: list[str]) -> None:
        self.size = len(words)
        self.words = [*words, "", "", ""]  # Looking past either end finds nothing.
        self.outer: list[int] = []
        self.brackets: list[Span] = []
        closer, opened = "", 0
        for index, word in enumerate(words):
            if word == closer:
                if closer == ")":
                    self.brackets.append((opened, index + 1))
                closer = ""
            elif not closer and (word in '"(' or (word == "'" and not self.words[index - 1].endswith("s"))):
                closer, opened = ")" if word == "(" else word, index
            elif not closer:
                self.outer.append(index)
        self.balanced = not closer
        self.start = self._after_preamble()
        self.commas = [index for index in self.outer if words[index] == "," and index > self.start]
        self.dashes = [index for index in self.outer if words[index] == "--" and index > self.start]
        # The main clause cannot begin before an opening adverbial has ended.
        opens_with_clause = self.words[self.start] in english.SUBORDINATORS or self.words[self.start].endswith("ing")
        self.main = self.commas[0] + 1 if opens_with_clause and self.commas else self.start

    def _after_preamble(self) -> int:
        """Passes a dateline, a label and a connective."""
        words, start = self.words, 0
        if self.brackets and self.brackets[0][1] <= 10:
            opened, closed = self.brackets[0]
            if words[closed] == "--" or words[opened + 1] in english.AGENCIES:
                start = closed + (words[closed] == "--")
        if ":" in words[1:4] and english.REPORTING.isdisjoint(words[:4]) and words.index(":") in self.outer:
            start = words.index(":") + 1
        if words[start] in english.CONNECTIVES:
            start += 1 + (words[start + 1] == ",")
        return start

    def openings(self) -> Iterator[Cut]:
        words, start = self.words, self.start
        if start:
            yield _span(0, start)
        if words[start] in english.OPENERS and self.commas:
            # "In Paris, France, ..." ends at the second comma.
            comma = self.commas[len(self.commas) > 1 and self.commas[1] - self.commas[0] <= 2]
            loses_referent = words[comma + 1] in english.PRONOUNS and comma - start > 4
            if words[comma + 1] not in english.AFTER_COMMA - {"a", "an"} and not loses_referent:
                yield _span(0, comma + 1)
        for index in self.outer[: start + 8]:
            if index > start and words[index] in english.PLAIN_REPORTING:
                rest = index + 1 + (words[index + 1] in english.WEEKDAYS)
                rest += words[rest] == "that"
                is_clause = words[rest - 1] == "that" or words[index] in ("said", "say", "says")
                continues = words[rest] in english.PRONOUNS | english.SUBORDINATORS or not words[rest].isalnum()
                if is_clause and not continues and _is_plain_attribution(words[start:rest]):
                    yield _span(0, rest)
                break

    def asides(self) -> Iterator[Cut]:
        yield from (_span(*bracket) for bracket in self.brackets if bracket[0] >= self.start)
        if len(self.dashes) == 2:
            yield _span(self.dashes[0], self.dashes[1] + 1)
        run: list[Span] = []
        for left, right in pairwise([*self.commas, -1]):
            if right > 0 and left >= self.main and self._is_aside(left, right):
                run.append((left, right))
            elif run:
                whole = _span(run[0][0], run[-1][1] + 1)
                # A comma stays where another clause follows the aside.
                joins = self.words[run[-1][1] + 1] in english.AFTER_COMMA or self._is_attribution(run[-1][1])
                yield Cut(_bits(run[0][0], run[-1][1]), whole.claimed) if joins else whole
                if len(run) > 1:
                    yield from (Cut(_bits(*aside), whole.claimed) for aside in run)
                run = []

    def _is_aside(self, left: int, right: int) -> bool:
        first, following = self.words[left + 1], self.words[right + 1]
        if first.isdigit():
            return right - left == 2 and len(first) < 3
        if first in english.RELATIVES:
            return True
        if following in ("and", "or"):  # Probably a list.
            return False
        before_verb = following in english.AUXILIARIES | english.REPORTING or following.endswith("ed")
        return first in english.ASIDES or (before_verb and english.REPORTING.isdisjoint(self.words[left:right]))

    def _is_attribution(self, comma: int) -> bool:
        rest = self.words[comma + 1 : self.size]
        return len(rest) <= 12 and rest[0] not in english.RELATIVES and not english.REPORTING.isdisjoint(rest)

    def endings(self) -> Iterator[Cut]:
        words, size = self.words, self.size
        ends_in_quote = words[size - 2] == "." and words[size - 1] in "\"'"
        if not self.balanced or not (words[size - 1] == "." or ends_in_quote):
            return
        end = size - 1 - ends_in_quote
        closing_quote = _bits(size - 1, size) if ends_in_quote else 0
        if self.commas and not ends_in_quote and self._is_attribution(self.commas[-1]):
            end = self.commas[-1]
            if _is_plain_attribution(words[end:size]):
                yield _span(end, size - 1)
        for index in self.outer:
            if self.main + 4 <= index < end - 1 and self._can_stop_before(index, end):
                yield Cut(_bits(index, end) | closing_quote, _bits(index, end))

    def _can_stop_before(self, index: int, end: int) -> bool:
        words = self.words
        before, word, after = words[index - 1], words[index], words[index + 1]
        earlier_commas = [comma for comma in self.commas if self.main <= comma < index]
        if word == ",":
            in_list = after == "and" and earlier_commas and index - earlier_commas[-1] <= 5
            return (after in english.AFTER_COMMA or after.endswith("ing")) and not in_list
        if word == ";" or self.dashes == [index]:
            return True
        if word not in english.ADJUNCTS and word not in english.PLACES and word not in ("and", "as"):
            return False
        kept = words[self.main : index]
        if before in english.NEEDS_MORE or before in (",", "-", "--") or after == "-":
            return False
        if word == "and":
            starts_clause = after in english.AUXILIARIES or after in ("he", "she", "they") or after.endswith("ed")
            return starts_clause and "between" not in kept and "both" not in kept
        if not NEGATIONS.isdisjoint(kept) or any(map(english.is_scoped, kept)):
            return False
        if word == "as":
            return after in ("he", "she", "they", "it", "part") and "as" not in kept
        if word in english.PLACES:
            return end - index <= 7 and "," not in words[index:end] and not before.endswith(("ed", "ing"))
        return True

    def adverbs(self) -> Iterator[Cut]:
        words = self.words
        for index in self.outer:
            word, start, stop = words[index], index, index + 1
            if word in english.WEEKDAYS:
                start -= words[index - 1] in ("on", "last", "early", "late")
                stop += words[stop] in english.DAY_PARTS
            elif word in ("this", "last") and words[stop] in english.PERIODS:
                start -= words[index - 1] in ("earlier", "late", "early")
                stop += 1
            elif word not in english.FILLERS:
                continue
            is_bound = word not in english.FILLERS and words[start - 1] in english.BINDS_TIME
            runs_on = words[stop] in ("'s", "-", "and", "or") or (words[stop] == "," and words[stop + 1].isdigit())
            if start > self.main and not is_bound and not runs_on and words[start - 1] not in (",", "but"):
                yield _span(start, stop)
