"""The amounts in a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

_SIZES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
UNITS = {"%": "%", "percent": "%", **{word: word for word in _SIZES}}
_RANGE_WORDS = frozenset(["to", "and", "-", "--"])
MONTHS = frozenset("january february march april may june july august september october november december".split())  # noqa: SIM905
_NUMBER = regex.compile(r"\d[\d.,]*")
_CURRENCY = regex.compile(r"\p{Sc}")


class Amount(NamedTuple):
    number: str
    unit: str
    currency: str
    start: int
    end: int
    """With `start`, the tokens that it takes up. The two ends of a range share them."""

    @property
    def value(self) -> float:
        """Roughly: enough to compare sizes."""
        whole, _, fraction = self.number.replace(",", "").partition(".")
        return float(f"{whole}.{fraction.replace('.', '')}") * _SIZES.get(self.unit, 1)

    def has_the_kind_of(self, other: "Amount") -> bool:
        units = {"size" if unit in _SIZES else unit for unit in (self.unit, other.unit)}
        return len(units) == 1 and self.currency == other.currency

    def repeats(self, source: "Amount") -> bool:
        """The currency may go unsaid."""
        return (self.number, self.unit) == (source.number, source.unit) and self.currency in ("", source.currency)


def is_amount(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None and not is_year(word)


def is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal()


def find_amounts(words: Sequence[str]) -> list[Amount]:
    """In "$5 to 7 million", both numbers get the currency and the unit."""
    amounts: list[Amount] = []
    for place, word in enumerate(words):
        if not is_amount(word) or _is_in_a_name(words[max(place - 2, 0) : place], words[place + 1 : place + 2]):
            continue
        currency = words[place - 1] if place and _CURRENCY.fullmatch(words[place - 1]) else ""
        unit = UNITS.get(words[place + 1], "") if place + 1 < len(words) else ""
        amount = Amount(word, unit, currency, place - bool(currency), place + 1 + bool(unit))
        if amounts and _form_a_range(low := amounts[-1], amount, words):
            amounts[-1] = low._replace(unit=low.unit or unit, end=amount.end)
            amount = amount._replace(currency=low.currency, start=low.start)
        amounts.append(amount)
    return amounts


def _is_in_a_name(before: Sequence[str], after: Sequence[str]) -> bool:
    """As in "May 31", "fiscal '22" and "Boeing-747"."""
    *_, second, last = "", "", *before
    is_joined = last == "-" and second.isalpha() and second not in UNITS
    return (is_joined or last == "'" or last in MONTHS) and UNITS.keys().isdisjoint(after)


def _form_a_range(low: Amount, high: Amount, words: Sequence[str]) -> bool:
    is_joined = high.start == low.end + 1 and words[low.end] in _RANGE_WORDS
    # Not "rose 5% to $7 million", nor "fell $2 to 40%".
    is_alike = low.unit in ("", "%") and not low.currency if high.unit == "%" else low.unit != "%"
    return is_joined and is_alike and high.currency in ("", low.currency)
