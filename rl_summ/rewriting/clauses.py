"""Where an English sentence has phrases that it can do without, judged by its commas and closed-class words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from rl_summ.text import english
from rl_summ.text.english import NEGATIONS
from rl_summ.text.sentences import Span

_CONTINUATIONS = english.PRONOUNS | english.SUBORDINATORS
_SENTENCE_STARTS = english.SUBJECTS | english.ARTICLES
_NO_PLACES = english.PRONOUNS | english.RELATIVES  # "in his eyes", "in which"
_AFTER_PLACE = english.ADJUNCTS | english.AUXILIARIES | english.WEEKDAYS | {"on"}
_OTHER_PHRASES = english.PHRASE_STARTS | {"that", "to"}


class Cut(NamedTuple):
    deleted: int
    claimed: int
    """Tokens that no other cut of the same rewrite may claim."""


def bits(start: int, stop: int) -> int:
    return (1 << stop) - (1 << start)


def _span(start: int, stop: int) -> Cut:
    return Cut(bits(start, stop), bits(start, stop))


def _is_finite(word: str) -> bool:
    """Probably a verb that can head a clause."""
    return word in english.FINITE_VERBS or word.endswith("ed")


def _is_plain_attribution(words: Sequence[str]) -> bool:
    reports = english.REPORTING.intersection(words)
    return bool(reports) and reports <= english.PLAIN_REPORTING and not english.INSTITUTIONS.isdisjoint(words)


def _must_stay(opening: Sequence[str]) -> bool:
    """It names the source of a claim, or it is a clause whose verb is yet to come."""
    if opening[0] == "according":
        return not _is_plain_attribution(opening)
    has_verb = any(_is_finite(word) or word.endswith("ing") for word in opening)
    return opening[0] in ("while", "although", "though") and not has_verb


class Clauses:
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
        is_participle = words[start].endswith("ing") and words[start + 1] in english.AFTER_PARTICIPLE
        if (words[start] in english.OPENERS or is_participle) and self.commas:
            # "In Paris, France, ..." ends at the second comma.
            comma = self.commas[len(self.commas) > 1 and self.commas[1] - self.commas[0] <= 2]
            loses_referent = words[comma + 1] in english.PRONOUNS and comma - start > 4
            goes_on = words[comma + 1] in english.AFTER_COMMA - {"a", "an"} or words[comma + 1].endswith("ing")
            # A verb after this comma, or after a single aside, has its subject in the opening.
            holds_subject = any(_is_finite(words[each + 1]) for each in self.commas[self.commas.index(comma) :][:2])
            if not (goes_on or loses_referent or holds_subject or _must_stay(words[start:comma])):
                yield _span(0, comma + 1)
        for index in self.outer[: start + 8]:
            if index > start and words[index] in english.PLAIN_REPORTING:
                rest = index + 1 + (words[index + 1] in english.WEEKDAYS)
                rest += words[rest] == "that"
                is_clause = words[rest - 1] == "that" or words[index] in ("said", "say", "says")
                continues = words[rest] in _CONTINUATIONS or not words[rest].isalnum()
                shares_subject = any(a in ("and", "but") and _is_finite(b) for a, b in pairwise(words[rest:]))
                if is_clause and not (continues or shares_subject) and _is_plain_attribution(words[start:rest]):
                    yield _span(0, rest)
                break

    def asides(self) -> Iterator[Cut]:
        for opened, closed in self.brackets:
            is_score = "-" in self.words[opened:closed] and not any(map(str.isalpha, self.words[opened:closed]))
            parts_sentences = self.words[closed] in _SENTENCE_STARTS
            if opened >= self.start and not (is_score or parts_sentences):
                yield _span(opened, closed)
        if len(self.dashes) == 2:
            yield _span(self.dashes[0], self.dashes[1] + 1)
        run: list[Span] = []
        for left, right in pairwise([*self.commas, -1]):
            if right > 0 and left >= self.main and self._is_aside(left, right):
                run.append((left, right))
            elif run:
                whole = _span(run[0][0], run[-1][1] + 1)
                # A comma stays where another clause follows the aside.
                following = self.words[run[-1][1] + 1]
                is_attributed = self._is_attribution(run[-1][1]) and following not in english.REPORTING
                joins = following in english.AFTER_COMMA or is_attributed
                yield Cut(bits(run[0][0], run[-1][1]), whole.claimed) if joins else whole
                if len(run) > 1:
                    yield from (Cut(bits(*aside), whole.claimed) for aside in run)
                run = []

    def _is_aside(self, left: int, right: int) -> bool:
        first, following = self.words[left + 1], self.words[right + 1]
        if first.isdigit():
            return right - left == 2 and len(first) < 3
        if first == "where":  # A verb would go on with that clause, or with a list.
            return not _is_finite(following)
        if first in english.RELATIVES or first == "including":  # A short item after it belongs to it.
            return _is_finite(following) or {",", "and"}.isdisjoint(self.words[right + 2 : right + 5])
        if following in ("and", "or"):  # Probably a list.
            return False
        if not english.REPORTING.isdisjoint(self.words[left:right]) or _is_finite(first) != first.endswith("ed"):
            return False
        return first in english.ASIDES or (_is_finite(following) and "and" not in self.words[left:right])

    def _is_attribution(self, comma: int) -> bool:
        rest = self.words[comma + 1 : self.size]
        return len(rest) <= 12 and rest[0] not in english.RELATIVES and not english.REPORTING.isdisjoint(rest)

    def endings(self) -> Iterator[Cut]:
        words, size = self.words, self.size
        ends_in_quote = words[size - 2] == "." and words[size - 1] in "\"'"
        if not self.balanced or not (words[size - 1] == "." or ends_in_quote):
            return
        end = size - 1 - ends_in_quote
        closing_quote = bits(size - 1, size) if ends_in_quote else 0
        if self.commas and not ends_in_quote and self._is_attribution(self.commas[-1]):
            end = self.commas[-1]
            if _is_plain_attribution(words[end:size]):
                yield _span(end, size - 1)
        # A verb right after a comma belongs to the subject before it, so the sentence cannot end earlier.
        resumed = [comma + 1 for comma in self.commas if comma < end and _is_finite(words[comma + 1])]
        earliest = max([self.main + 4, *resumed, self.dashes[1] + 2 if len(self.dashes) > 1 else 0])
        # "but after ..." still awaits its clause, so the sentence cannot end later.
        awaiting = (i + 2 for i in range(self.main, end) if words[i] == "but" and words[i + 1] in english.ADJUNCTS)
        latest = min([end - 1, *awaiting])
        for index in self.outer:
            if earliest <= index < latest and self._can_stop_before(index, end):
                yield Cut(bits(index, end) | closing_quote, bits(index, end))

    def _can_stop_before(self, index: int, end: int) -> bool:
        words = self.words
        before, word, after = words[index - 1], words[index], words[index + 1]
        if word == ",":
            in_list = after == "and" and any(self.main <= comma < index <= comma + 5 for comma in self.commas)
            return (after in english.AFTER_COMMA or after.endswith("ing")) and not in_list
        if word == ";" or self.dashes == [index]:
            return True
        if word not in english.PHRASE_STARTS or before in english.NEEDS_MORE or "-" in (before, after):
            return False
        kept = words[self.main : index]
        if word in ("and", "but"):
            starts_clause = word == "but" or _is_finite(after) or after in english.SUBJECTS
            return starts_clause and "between" not in kept and "both" not in kept
        if self._is_limited(kept):
            return False
        if word == "as":
            opens_clause = after in english.SUBJECTS or (after == "the" and any(map(_is_finite, words[index:end])))
            return (opens_clause or after == "part") and "as" not in kept
        if word in english.RELATIVES:
            is_cleft = not {("it", "was"), ("it", "is")}.isdisjoint(pairwise(kept))
            return any(map(_is_finite, kept)) and before not in english.PREPOSITIONS and not is_cleft
        if word in english.PREPOSITIONS:
            completes_noun = words[index - 2] in ("a", "an") and word not in english.PLACES
            if after in english.RELATIVES or before.endswith("ly") or completes_noun:
                return False
            phrase = list(takewhile(lambda later: later not in english.CLAUSE_STARTS, words[index:end]))
            holds_verb = not english.FINITE_VERBS.isdisjoint(phrase) or (
                any(map(_is_finite, phrase)) and not any(map(_is_finite, kept))
            )
            return not holds_verb and not before.endswith(("ed", "ing")) and (word != "from" or "to" not in phrase)
        return True

    @staticmethod
    def _is_limited(kept: Sequence[str]) -> bool:
        """The words so far make a claim that would grow if what follows were dropped."""
        return not NEGATIONS.isdisjoint(kept) or any(map(english.is_scoped, kept))

    def places(self) -> Iterator[Cut]:
        """Short phrases of place within the sentence, up to the next joint or verb."""
        words = self.words
        for index in self.outer:
            before = words[index - 1]
            if words[index] not in english.PLACES or index <= self.main or before in english.NEEDS_MORE:
                continue
            if before.endswith(("ed", "ing", "-")) or self._is_limited(words[self.main : index]):
                continue
            if words[index + 1] in _NO_PLACES:
                continue
            for stop in range(index + 2, min(index + 8, self.size - 1)):
                word = words[stop]
                if word in _AFTER_PLACE:
                    if words[stop - 1] not in english.NEEDS_MORE:
                        yield _span(index, stop)
                    break
                if not words[stop - 1].isalnum() or not word.isalnum() or word in _OTHER_PHRASES:
                    break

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
            runs_on = words[stop] in english.AFTER_MODIFIER or (words[stop] == "," and words[stop + 1].isdigit())
            if start > self.main and not is_bound and not runs_on and words[start - 1] not in (",", "but"):
                yield _span(start, stop)
