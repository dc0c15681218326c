"""False statements made from a true one, by swapping in what its own document says of something else."""

import random
from collections.abc import Iterator

from rl_summ.rewriting.amounts import Amount
from rl_summ.rewriting.figures import find_figures
from rl_summ.rewriting.guards import is_free, support_key
from rl_summ.rewriting.house_style import FORECAST
from rl_summ.rewriting.periods import Words
from rl_summ.rewriting.support import Support
from rl_summ.text.lexicon import FORECAST_WORDS

Statement = tuple[Words, Support]

_MOST_AMOUNTS = 6
_ROUNDING = 0.03
"""Amounts that differ by a smaller share may be the same one."""


def corruptions(words: Words, support: Support, rng: random.Random) -> list[Statement]:
    """Only those that the guards let through, as the verifier is asked about no others."""
    swapped = [(each, other) for each, other in _other_amounts(words, support) if other.bears_out(each)]
    reframed = [(each, support) for each in _other_standings(words, support) if support.bears_out(each)]
    return rng.sample(swapped, min(len(swapped), _MOST_AMOUNTS)) + reframed


def _other_amounts(words: Words, support: Support) -> Iterator[Statement]:
    """Its first amount's words, for amounts elsewhere in the sentence, or in any other sentence that has them."""
    if not (figures := find_figures(words)):
        return
    ours, reading = figures[0], support.reading
    label, tail = words[: ours.amount.start], words[ours.tail.start : ours.tail.stop] if len(figures) == 1 else []
    holders = {index for word in label if not is_free(word) for index in reading.holders.get(support_key(word), ())}
    for other in map(reading.support, sorted(holders)):
        for amount in (each.amount for each in other.figures):
            if amount.has_the_kind_of(ours.amount) and not any(_is_near(amount, each.amount) for each in figures):
                yield [*label, *other.source[amount.start : amount.end], *tail], other


def _is_near(one: Amount, other: Amount) -> bool:
    return abs(one.value - other.value) <= _ROUNDING * other.value * (one.unit not in ("", "%"))


def _other_standings(words: Words, support: Support) -> Iterator[Words]:
    """A forecast for a result, and the reverse."""
    meanings, plain = support.style.meanings, support.style.spelt_out(words)
    if FORECAST_WORDS.isdisjoint(plain):
        yield from ([word, *words] for word, meaning in meanings.items() if meaning == FORECAST)
    else:
        yield [word for word, meaning in zip(words, plain) if meaning not in FORECAST_WORDS]
