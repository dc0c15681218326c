"""What a sentence and its context entitle a rewrite to say: which words, of which period, and whether as a forecast."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rl_summ.rewriting.amounts import Amount, is_year
from rl_summ.rewriting.figures import Figure, find_figures, no_figure
from rl_summ.rewriting.guards import is_free, keeps_facts, statements, support_key
from rl_summ.rewriting.house_style import FORECAST, HouseStyle
from rl_summ.rewriting.periods import (
    CLAUSE_BREAKS,
    PAST_TENSE,
    PERIOD_WORDS,
    Period,
    Words,
    contexts,
    find_periods,
    last_clause,
    looks_ahead,
)
from rl_summ.text.lexicon import FUNCTION_WORDS
from rl_summ.text.tokens import token_spans, tokenize

_VERBS = frozenset(["is", "are", "will"])
VERB_ENDINGS = ("ed", "ing", "ly")
"""And an adverb's."""


class Fact(NamedTuple):
    """A figure in its context."""

    figure: Figure
    keys: set[str]
    """Of the words that may describe it."""
    is_forecast: bool
    period: Period | None

    def may_be_of_the_same_as(self, other: Fact) -> bool:
        """As far as anything but their words can tell."""
        ours, theirs = self.figure, other.figure
        is_alike = (ours.role, self.is_forecast) == (theirs.role, other.is_forecast)
        return is_alike and self.period in (other.period, None) and ours.amount.has_the_kind_of(theirs.amount)


class Reading:
    """A document, as a house style sees it."""

    def __init__(self, texts: Sequence[str], style: HouseStyle, max_tokens: int | None = None) -> None:
        self.texts, self.style = texts, style
        self.sentences = [tokenize(text)[:max_tokens] for text in texts]
        self.plain = list(map(style.spelt_out, self.sentences))
        self.contexts = contexts(self.plain)
        self._supports: dict[int, Support] = {}

    def support(self, index: int) -> Support:
        if index not in self._supports:
            self._supports[index] = Support(self, index)
        return self._supports[index]

    @cached_property
    def main_year(self) -> int:
        """The one that most often dates the main period, or else is named most. A sentence's latest counts."""
        main, dated = (
            self.contexts[0].main,
            [(words, max(own)) for words in self.plain if (own := [*filter(is_year, words)])],
        )
        years = Counter(
            year for words, year in dated if main in find_periods(words).values() and not looks_ahead(words)
        )
        years = years or Counter(year for _, year in dated)
        return int(max(years, key=lambda year: (years[year], year), default=0))

    @cached_property
    def lower_case_words(self) -> set[str]:
        return set(" ".join(self.texts).split())

    @cached_property
    def holders(self) -> dict[str, set[int]]:
        """The sentences that have an amount, by the keys of the words that they support."""
        found: dict[str, set[int]] = {}
        for index, words in enumerate(self.sentences):
            for key in self.keys_of(words) if any(word[0].isdigit() for word in words) else ():
                found.setdefault(key, set()).add(index)
        return found

    def keys_of(self, words: Words) -> set[str]:
        return set(map(support_key, {*words, *self.style.cued(words)}))


class Support:
    """Of one sentence."""

    def __init__(self, reading: Reading, index: int) -> None:
        self.reading, self.index, self.style = reading, index, reading.style
        self.source, self.plain, self.context = reading.sentences[index], reading.plain[index], reading.contexts[index]
        self.figures = find_figures(self.source)
        self.keys = set(map(support_key, self.source))

    @cached_property
    def periods(self) -> dict[int, Period]:
        return find_periods(self.plain)

    @cached_property
    def facts(self) -> list[Fact]:
        return list(map(self.fact, self.figures))

    def fact(self, figure: Figure) -> Fact:
        is_forecast = self.may_be_a_forecast(figure.amount)
        period = self.context.resolve(self.named_period(figure.amount), is_forecast)
        return Fact(figure, self.reading.keys_of(self.describing(figure)), is_forecast, period)

    @cached_property
    def frame_words(self) -> list[str]:
        """The house words for its periods, and for its being a forecast."""
        facts = self.facts or [self.fact(no_figure(self.source, len(self.source)))]
        return sorted(
            word
            for word, meaning in self.style.meanings.items()
            if any(
                f.is_forecast if meaning == FORECAST else f.period in find_periods([meaning]).values() for f in facts
            )
        )

    @cached_property
    def house_words(self) -> set[str]:
        return self.style.cued(self.source).union(self.frame_words)

    @cached_property
    def capitals(self) -> set[int]:
        """The places of its names. The first word is one if the document never writes it without a capital."""
        text, first = self.reading.texts[self.index], self.source[0]
        found = {
            place for place, (start, end) in enumerate(token_spans(text)) if text[start:end] != text[start:end].lower()
        }
        return found - {0} if first in self.reading.lower_case_words or first.endswith(VERB_ENDINGS) else found

    @property
    def may_be_of_the_year(self) -> bool:
        """As "up 4% over 2019" may be, in a report that covers the year and its last quarter."""
        is_a_last_report = self.context.main is not None and self.context.admits(Period("year"), is_forecast=False)
        return is_a_last_report and any(map(is_year, self.plain)) and not any("quarter" in each for each in self.plain)

    def describing(self, figure: Figure) -> list[str]:
        return [self.source[place] for place in (*figure.lead, *figure.tail)]

    def allows(self, word: str) -> bool:
        """Somewhere in a rewrite."""
        return is_free(word) or word in self.house_words or support_key(word) in self.keys

    def bears_out(self, words: Words) -> bool:
        """The guards of a rewrite in a house style, which may not draw on the whole document."""
        return (
            all(map(self.allows, words))
            and keeps_facts(words, self.source, self.house_words)
            and all(map(self._is_well_formed, statements(words)))
        )

    def may_be_a_forecast(self, amount: Amount) -> bool:
        lead = self.plain[: amount.start]
        is_cued = FORECAST in map(self.style.meanings.get, self.style.cued(last_clause(self.source[: amount.start])))
        return (is_cued or looks_ahead(lead)) and PAST_TENSE.isdisjoint(last_clause(lead))

    def named_period(self, amount: Amount) -> Period | None:
        """The last before it in its clause, or else the first after it there, or else the last in an earlier clause."""
        start = amount.start - len(last_clause(self.source[: amount.start]))
        after = range(amount.end, len(self.source))
        stop = next((place for place in after if self.source[place] in CLAUSE_BREAKS | PAST_TENSE), after.stop)
        places = (*range(amount.start, start - 1, -1), *range(amount.end, stop), *range(start, -1, -1))
        return next((self.periods[place] for place in places if place in self.periods), None)

    def _is_well_formed(self, words: Words) -> bool:
        """It names a quantity, once. Without an amount it keeps the source's order, and the source has no measure."""
        figures = find_figures(words)
        if (_has_a_measure(self.figures) and not _has_a_measure(figures)) or words[-1] in FUNCTION_WORDS:
            return False
        if not (words[0][0].isalnum() and self._keeps_compounds(words)):
            return False
        if FORECAST in map(self.style.meanings.get, words) and not _VERBS.isdisjoint(words):  # "Sees sales will be"
            return False
        label = [word for word in words[: figures[0].amount.start if figures else None] if not is_free(word)]
        if len(set(label)) < len(label) or all(word in self.style.meanings for word in label):
            return False
        rest = iter(self.source)
        return bool(figures) or all(word in rest for word in label if word in self.source)

    def _keeps_compounds(self, words: Words) -> bool:
        """It makes none, and has no "end" for "quarter-end"."""
        ours, theirs = (
            {(a, c) for a, b, c in zip(own, own[1:], own[2:]) if b == "-" and c.isalpha()}
            for own in (words, self.source)
        )
        halves = (end for start, end in theirs if start not in words and self.source.count(end) == 1)
        return all(each in theirs for each in ours) and PERIOD_WORDS.issuperset(set(halves).intersection(words))


def _has_a_measure(figures: Sequence[Figure]) -> bool:
    return any(each.amount.unit or each.amount.currency for each in figures)
