"""What a sentence and its context entitle a rewrite to say: which words, of which period, and whether as a forecast."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rl_summ.rewriting.amounts import CLAUSE_BREAKS, Amount, find_amounts, scope
from rl_summ.rewriting.guards import is_free, keeps_facts, statements, support_key
from rl_summ.rewriting.house_style import FORECAST, HouseStyle
from rl_summ.rewriting.periods import PAST_TENSE, Period, Words, contexts, find_periods, last_clause, looks_ahead


class Figure(NamedTuple):
    """An amount, wherever in a document."""

    sentence: int
    amount: Amount
    keys: frozenset[str]
    """Of the words that may describe it."""


class Reading:
    """A document, as a house style sees it."""

    def __init__(self, sentences: Sequence[Words], style: HouseStyle) -> None:
        self.sentences, self.style = sentences, style
        self.contexts = contexts([style.spelt_out(words) for words in sentences])
        self._supports: dict[int, Support] = {}

    def support(self, index: int) -> Support:
        if index not in self._supports:
            self._supports[index] = Support(self, index)
        return self._supports[index]

    @cached_property
    def main_share(self) -> float:
        """How sure the main period is: its share of the mentions of such periods, with two counted against it."""
        main, plain = self.contexts[0].main, map(self.style.spelt_out, self.sentences)
        named = [each for words in plain for each in find_periods(words).values() if each.name]
        return named.count(main) / (sum(each.span == main.span for each in named) + 2) if main else 0

    @cached_property
    def figures(self) -> dict[str, list[Figure]]:
        """By the keys of the words that may describe them."""
        found: dict[str, list[Figure]] = {}
        for index, words in enumerate(self.sentences):
            amounts = find_amounts(words)
            for amount in amounts:
                near = words[scope(amount, amounts, words, ())]
                figure = Figure(index, amount, frozenset(map(support_key, {*near, *self.style.cued(near)})))
                for key in figure.keys:
                    found.setdefault(key, []).append(figure)
        return found


class Support:
    """Of one sentence."""

    def __init__(self, reading: Reading, index: int) -> None:
        self.reading, self.index, self.style = reading, index, reading.style
        self.source, self.context = reading.sentences[index], reading.contexts[index]
        self.plain = self.style.spelt_out(self.source)
        self._periods = find_periods(self.plain)
        self.amounts = find_amounts(self.source)
        self.keys = set(map(support_key, self.source))
        self.end = Amount("", "", "", len(self.source), len(self.source))
        """Stands in for the amount of a statement that has none."""
        self.frame_words = sorted(set().union(*map(self._frame_words, self.amounts or [self.end])))
        """The house words for its periods, and for its being a forecast."""
        self.house_words = self.style.cued(self.source).union(self.frame_words)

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
        is_cued = FORECAST in map(self.style.meanings.get, self.style.cued(self.source[: amount.start]))
        return (is_cued or looks_ahead(lead)) and PAST_TENSE.isdisjoint(last_clause(lead))

    def named_period(self, amount: Amount) -> Period | None:
        """The last before it in its clause, or else the first after it there, or else the last in an earlier clause."""
        start = amount.start - len(last_clause(self.source[: amount.start]))
        after = range(amount.end, len(self.source))
        stop = next((place for place in after if self.source[place] in CLAUSE_BREAKS | PAST_TENSE), after.stop)
        places = (*range(amount.start, start - 1, -1), *range(amount.end, stop), *range(start, -1, -1))
        return next((self._periods[place] for place in places if place in self._periods), None)

    def _frame_words(self, amount: Amount) -> list[str]:
        is_forecast = self.may_be_a_forecast(amount)
        period = self.context.resolve(self.named_period(amount), is_forecast)
        return [
            word
            for word, meaning in self.style.meanings.items()
            if (is_forecast if meaning == FORECAST else period in find_periods([meaning]).values())
        ]

    def _is_well_formed(self, words: Words) -> bool:
        """It names a quantity, once. Without an amount it keeps the source's order, and the source has no measure."""
        amounts = find_amounts(words)
        if _has_a_measure(self.amounts) and not _has_a_measure(amounts):
            return False
        label = [word for word in words[: amounts[0].start if amounts else None] if not is_free(word)]
        if len(set(label)) < len(label) or all(word in self.style.meanings for word in label):
            return False
        rest = iter(self.source)
        return bool(amounts) or all(word in rest for word in label if word in self.source)


def _has_a_measure(amounts: Sequence[Amount]) -> bool:
    return any(amount.unit or amount.currency for amount in amounts)
