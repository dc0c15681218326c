"""The period that a statement is about, and whether it is a forecast. A sentence often leaves both to its context.

A word here may be a house word's meaning, such as "third quarter", so that places in the sentence stay as they are.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rl_summ.rewriting.amounts import CLAUSE_BREAKS, find_amounts, is_year
from rl_summ.text.lexicon import COMPARING_WORDS, DIRECTIONS, FORECAST_WORDS, NUMBER_WORDS

Words = Sequence[str]

_SPANS = {
    "annual": "year",
    "months": "month",
    **{word: word for word in ("year", "half", "season", "quarter", "month")},
}
_FILLERS = frozenset(["-", "fiscal", "full"])
_INSIDE_A_NAME = _FILLERS | NUMBER_WORDS | {*_SPANS, "the", "of", "'s"}
_LOOKING_BACK = COMPARING_WORDS | {"same", "since", "than"}
_CONTRASTING = frozenset(["compared", "compares", "versus", "vs"])
_MEASURING_AGAINST = COMPARING_WORDS | {"than", "ahead", "exceeded", "exceeding", "beat"}
PAST_TENSE = frozenset(["was", "were"])
_DATED_WITHIN = 4
"""A year so many tokens from a shorter period only dates it."""
_IN_FORCE = 8
"""For how many sentences a period stays the one that is being talked about."""
_LONGEST_HEADING = 15
"""Of a sentence such as "Now to our results for the year."."""
_CLEAR_LEAD = 1.5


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
    if list(words[place + 1 : place + 5]) == ["-", "to", "-", "date"]:
        return Period(span, "to date")
    before = next((each for each in words[max(place - 3, 0) : place][::-1] if not _is_a_filler(each)), "")
    if not name and not is_year(word) and (before in NUMBER_WORDS or before.isdecimal() or before == "next"):
        name = before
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
            if not (word in _INSIDE_A_NAME or is_year(word) or " " in word)
        ),
        "",
    )
    following = next((word for word in words[place + 1 : place + 3] if word != "-"), "")
    is_a_change = governing in ("from", "over") and not DIRECTIONS.keys().isdisjoint(words[:place])
    return governing in _LOOKING_BACK or is_a_change or following in ("ago", "over") or contrasts(words[:place])


def contrasts(words: Words) -> bool:
    """Whether what follows these words is only given for comparison."""
    return not _CONTRASTING.isdisjoint(last_clause(words))


def last_clause(words: Words) -> Words:
    return words[max((place + 1 for place, word in enumerate(words) if word in CLAUSE_BREAKS), default=0) :]


def looks_ahead(words: Words) -> bool:
    """Whether what follows these words is a forecast."""
    is_ahead = is_new_clause = False
    for place, word in enumerate(words):
        if word in FORECAST_WORDS and _MEASURING_AGAINST.isdisjoint(words[max(place - 3, 0) : place]):
            is_ahead, is_new_clause = True, False
        is_new_clause |= word in CLAUSE_BREAKS
        is_ahead &= not (is_new_clause and word in PAST_TENSE)
    return is_ahead


def contexts(document: Sequence[Words]) -> list[Context]:
    """One for each sentence."""
    readings = [_reading(sentence) for sentence in document]
    main = _main_period([period for is_forecast, periods, _ in readings if not is_forecast for period in periods])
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
    """Whether it is a forecast, the periods that it names, and whether it names them only in passing."""
    amounts = find_amounts(sentence)
    is_forecast = looks_ahead(sentence[: amounts[0].start] if amounts else sentence)
    is_passing = not (amounts or is_forecast or len(sentence) <= _LONGEST_HEADING)
    return is_forecast, list(find_periods(sentence).values()), is_passing


def _main_period(periods: Sequence[Period]) -> Period | None:
    """Of the span that is talked about most, the one that is clearly named most. Early mentions count more."""
    spans = Counter(period.span for period in periods if period.span != "year")
    votes: dict[Period, float] = defaultdict(float)
    for number, period in enumerate(
        each for each in periods if each.name and spans[each.span] == max(spans.values(), default=-1)
    ):
        votes[period] += 1 / (number + 2)
    ranked = sorted(votes, key=votes.__getitem__, reverse=True)
    return ranked[0] if ranked and all(votes[ranked[0]] >= _CLEAR_LEAD * votes[other] for other in ranked[1:]) else None
