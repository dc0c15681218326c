"""The period that a statement is about, and whether it is a forecast. A sentence often leaves both to its context.

A word here may be a house word's meaning, such as "third quarter", so that places in the sentence stay as they are.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rl_summ.rewriting.amounts import MONTHS, find_amounts, is_year
from rl_summ.text.lexicon import COMPARING_WORDS, DIRECTIONS, FORECAST_WORDS, NUMBER_WORDS

Words = Sequence[str]

_SPANS = {
    "annual": "year",
    "months": "month",
    "quarterly": "quarter",
    **{word: word for word in ("year", "half", "season", "quarter", "month")},
}
_ORDINALS = {"1st": "first", "2nd": "second", "3rd": "third", "4th": "fourth"}
CLAUSE_BREAKS = frozenset([*".,;", "and", "but", "while", "whereas", "with", "including", "included", "includes"])
_FILLERS = frozenset(["-", "fiscal", "full"])
PERIOD_WORDS = _FILLERS | NUMBER_WORDS | {*_SPANS, "the", "of", "'s", "'"}
"""Those that may be part of the name of one."""
_LOOKING_BACK = COMPARING_WORDS | {"same", "since", "than"}
CONTRASTING = frozenset(["compared", "compares", "versus", "vs", "against"])
_MEASURING_AGAINST = COMPARING_WORDS | {"than", "ahead", "exceeded", "exceeding", "beat"}
PAST_TENSE = frozenset(["was", "were", "had"])
_DATED_WITHIN = 4
"""A year so many tokens from a shorter period only dates it."""
_IN_FORCE = 8
"""For how many sentences a period stays the one that is being talked about."""
_LONGEST_HEADING = 15
"""Of a sentence such as "Now to our results for the year."."""
_OPENING = 8
"""Tokens of a sentence."""
_CLEAR_LEAD = 2
_DOUBT = 0.3
"""The votes of a rival that is not named, so that one mention in passing is not enough."""


class Period(NamedTuple):
    span: str
    name: str = ""
    """Such as "third". Empty for "the quarter", and for any one year."""


class Context(NamedTuple):
    """What a sentence that names no period is about. None where that is in doubt."""

    main: Period | None = None
    """The whole document's."""
    results: Period | None = None
    forecasts: Period | None = None

    def resolve(self, named: Period | None, is_forecast: bool) -> Period | None:
        if named is None:
            return self.forecasts if is_forecast else self.results
        if named.name or named.span == "year":
            return named
        meant = self.forecasts if is_forecast else self.main
        return meant if meant and meant.span == named.span else None

    def admits(self, period: Period | None, is_forecast: bool) -> bool:
        """A report on a quarter forecasts the next two, and has the year's results only if it is on the fourth."""
        if not (period and self.main and self.main.span == "quarter"):
            return True
        order = list(_ORDINALS.values())
        if is_forecast and period.span == "quarter" and period.name in order:
            return (order.index(period.name) - order.index(self.main.name)) % len(order) in (1, 2)
        return is_forecast or period != Period("year") or self.main.name == order[-1]


def find_periods(words: Words) -> dict[int, Period]:
    """By place. One that something is only compared with is left out."""
    named = {place: period for place, word in enumerate(words) if (period := _period_at(words, place, word))}
    shorter = [place for place, period in named.items() if period.span != "year"]
    return {
        place: period
        for place, period in named.items()
        if not _is_a_comparison(words, place)
        and (period.span != "year" or all(abs(place - other) > _DATED_WITHIN for other in shorter))
    }


def _period_at(words: Words, place: int, word: str) -> Period | None:
    name, _, last = word.rpartition(" ")
    if not (span := "year" if is_year(word) else _SPANS.get(last)):
        return None
    earlier = words[max(place - 3, 0) : place]
    if list(earlier[1:]) == ["over", "-"] or (is_year(word) and not MONTHS.isdisjoint(earlier)):
        return None  # Of "year-over-year", or of a date.
    if list(words[place + 1 : place + 5]) == ["-", "to", "-", "date"]:
        return Period(span, "to date")
    before = next((each for each in earlier[::-1] if not _is_a_filler(each)), "")
    if not name and not is_year(word) and (before in NUMBER_WORDS or before[:1].isdigit() or before == "next"):
        name = _ORDINALS.get(before, before)
    if (name, span) == ("three", "month"):
        return Period("quarter")
    return Period(span, name) if name or span != "half" else None


def _is_a_filler(word: str) -> bool:
    return word in _FILLERS or is_year(word)


def _is_a_comparison(words: Words, place: int) -> bool:
    governing = next(
        (
            word
            for word in last_clause(words[:place])[::-1]
            if not (word in PERIOD_WORDS or is_year(word) or " " in word)
        ),
        "",
    )
    following = next((word for word in words[place + 1 : place + 3] if word != "-"), "")
    is_a_change = governing in ("from", "over") and not DIRECTIONS.keys().isdisjoint(words[:place])
    is_contrasted = not CONTRASTING.isdisjoint(last_clause(words[:place]))
    return governing in _LOOKING_BACK or is_a_change or following in ("ago", "over") or is_contrasted


def with_whole_years(words: Words) -> list[str]:
    """Has 2022 for the 22 of "fiscal '22"."""
    pairs = pairwise(["", *words])
    return [f"20{word}" if last == "'" and len(word) == 2 and word.isdecimal() else word for last, word in pairs]


def last_clause(words: Words) -> Words:
    return words[max((place + 1 for place, word in enumerate(words) if word in CLAUSE_BREAKS), default=0) :]


def looks_ahead(words: Words) -> bool:
    """Whether what follows these words is a forecast."""
    is_ahead = is_new_clause = False
    for place, word in enumerate(words):
        last = words[place - 1] if place else ""
        if (
            word in FORECAST_WORDS
            and last not in ("i", "you")
            and _MEASURING_AGAINST.isdisjoint(last_clause(words[:place]))
        ):
            is_ahead, is_new_clause = True, False
        is_new_clause |= word in CLAUSE_BREAKS
        is_done = last == "we" and word.endswith("ed") and word not in DIRECTIONS
        is_ahead &= not (is_new_clause and (word in PAST_TENSE or is_done))
    return is_ahead


def contexts(document: Sequence[Words]) -> list[Context]:
    """One for each sentence."""
    readings = [_reading(sentence) for sentence in document]
    main = _main_period(
        words for words, (is_forecast, periods, _) in zip(document, readings) if periods and not is_forecast
    )
    found, context, ages = [], Context(main, main), Counter[bool]()
    for is_forecast, periods, is_passing in readings:
        found.append(context)
        ages.update([False, True])
        if periods and not is_passing:
            meant = {context.resolve(period, is_forecast) for period in periods}
            only, ages[is_forecast] = meant.pop() if len(meant) == 1 else None, 0
            # Another quarter than the document's is mostly named in passing, so it only puts that one in doubt.
            is_rival = only and main and only != main and only.span == main.span
            context = (
                context._replace(forecasts=only)
                if is_forecast
                else context._replace(results=None if is_rival else only)
            )
        context = Context(
            main,
            context.results if ages[False] < _IN_FORCE else main,
            context.forecasts if ages[True] < _IN_FORCE else None,
        )
    return found


def _reading(sentence: Words) -> tuple[bool, list[Period], bool]:
    """Whether it is a forecast, its periods up to the comma after an amount, and if it names them in passing."""
    amounts = find_amounts(sentence)
    is_forecast = looks_ahead(sentence[: amounts[0].start] if amounts else sentence)
    is_passing = not (amounts or is_forecast or len(sentence) <= _LONGEST_HEADING)
    rest = range(amounts[0].end if amounts else len(sentence), len(sentence))
    end = next((place for place in rest if sentence[place] == ","), len(sentence))
    return is_forecast, [period for place, period in find_periods(sentence).items() if place < end], is_passing


def _main_period(sentences: Iterable[Words]) -> Period | None:
    """The numbered one that is clearly named most. It counts more early in the document, and early in a sentence."""
    votes: dict[Period, float] = defaultdict(float)
    named = [each for words in sentences for each in _first_period(words)]
    spans = Counter(period.span for _, period in named)
    for number, (place, period) in enumerate(each for each in named if spans[each[1].span] == max(spans.values())):
        votes[period] += (3 if place < _OPENING else 1) / (number + 2)
    best, *others = sorted(votes, key=votes.__getitem__, reverse=True) or [Period("")]
    return best if votes[best] >= _CLEAR_LEAD * max([_DOUBT, *map(votes.__getitem__, others)]) else None


def _first_period(words: Words) -> list[tuple[int, Period]]:
    """If it is a numbered one, and comes before any comparison."""
    end = next((place for place, word in enumerate(words) if word in _LOOKING_BACK | {"from", "over"}), len(words))
    return [each for each in find_periods(words).items() if each[0] < end and each[1].name in _ORDINALS.values()][:1]
