"""False statements made from a true one, by swapping in what its own document says of something else."""

import random
from collections.abc import Iterator

from rl_summ.rewriting.amounts import Amount, find_amounts, scope
from rl_summ.rewriting.guards import is_free, is_number, support_key
from rl_summ.rewriting.house_style import FORECAST
from rl_summ.rewriting.periods import Words, find_periods
from rl_summ.rewriting.support import Support
from rl_summ.text.lexicon import FORECAST_WORDS

Statement = tuple[Words, Support]

_MOST_OF_A_KIND = {"amount": 6, "frame": 2, "quantity": 2, "splice": 2}
_ROUNDING = 0.03
"""Amounts that differ by a smaller share may be the same one."""


def corruptions(words: Words, support: Support, rng: random.Random) -> list[Statement]:
    """Only those that the guards let through, as the verifier is asked about no others."""
    kinds = {
        "amount": _other_amounts(words, support, rng),
        "frame": ((each, support) for each in _other_frames(words, support)),
        "quantity": ((each, support) for each in _other_quantities(words, support)),
        "splice": ((each, support) for each in _splices(words, support, rng)),
    }
    found: list[Statement] = []
    for kind, made in kinds.items():
        candidates, kept = list(made), 0
        rng.shuffle(candidates)
        for candidate, source in candidates:
            if kept < _MOST_OF_A_KIND[kind] and source.bears_out(candidate):
                found.append((candidate, source))
                kept += 1
    return found


def _other_amounts(words: Words, support: Support, rng: random.Random) -> Iterator[Statement]:
    """The same words, for amounts elsewhere in the sentence, or in any other sentence that has those words."""
    ours = list({amount.start: amount for amount in find_amounts(words)}.values())
    if not ours:
        return
    names = [support_key(word) for word in words[: ours[0].start] if word.isalpha() and not is_free(word)]
    holders = {figure.sentence for key in names for figure in support.reading.figures.get(key, ())}
    for other in map(support.reading.support, sorted(holders | {support.index})):
        if not all(other.allows(word) for word in words if word.isalpha() and not is_number(word)):
            continue
        theirs = list({amount.start: amount for amount in other.amounts}.values())
        for first in theirs:
            if not first.has_the_kind_of(ours[0]) or any(_is_near(first, each) for each in ours):
                continue
            rest = [[each for each in theirs if each.has_the_kind_of(own) and each != first] for own in ours[1:]]
            if all(rest):
                swapped = list(words)
                for own, each in reversed(list(zip(ours, [first, *map(rng.choice, rest)]))):
                    swapped[own.start : own.end] = other.source[each.start : each.end]
                yield [word for word in swapped if other.allows(word)], other


def _is_near(one: Amount, other: Amount) -> bool:
    return abs(one.value - other.value) <= _ROUNDING * other.value * (one.unit not in ("", "%"))


def _other_frames(words: Words, support: Support) -> Iterator[Words]:
    """Another period, or a forecast for a result and the reverse."""
    meanings, plain = support.style.meanings, support.style.spelt_out(words)
    for place, word in enumerate(words):
        if (meaning := meanings.get(word, FORECAST)) != FORECAST:
            others = (
                each for each in sorted(support.house_words) if meanings.get(each, FORECAST) not in (FORECAST, meaning)
            )
            yield from ([*words[:place], other, *words[place + 1 :]] for other in others)
            if word in support.frame_words and support.context.main not in find_periods([meaning]).values():
                yield [*words[:place], *words[place + 1 :]]
    if FORECAST_WORDS.isdisjoint(plain):
        yield from ([word, *words] for word, meaning in meanings.items() if meaning == FORECAST)
    else:
        yield [word for word, meaning in zip(words, plain) if meaning not in FORECAST_WORDS]


def _other_quantities(words: Words, support: Support) -> Iterator[Words]:
    """A word of the quantity left out, or one of another amount's put in."""
    style, amounts = support.style, find_amounts(words)
    end = amounts[0].start if amounts else len(words)
    names = [at for at in range(end) if words[at].isalpha() and not (is_free(words[at]) or words[at] in style.meanings)]
    for at in [*names, *range(amounts[-1].end if amounts else end, len(words))]:
        if words[at] in support.source and not (words[at] in style.optional or is_free(words[at])):
            yield [*words[:at], *words[at + 1 :]]
    given = [each for each in support.amounts if amounts and amounts[0].repeats(each)]
    if not (given and names):
        return
    near = {
        support_key(word)
        for each in given
        for word in support.source[scope(each, support.amounts, support.source, words)]
    }
    for word in sorted(set(support.source).difference(words, style.meanings, style.optional)):
        if word.isalpha() and not (is_free(word) or is_number(word) or support_key(word) in near):
            yield [*words[: names[0]], word, *words[names[0] :]]
            yield [*words[: names[-1]], word, *words[names[-1] + 1 :]]


def _splices(words: Words, support: Support, rng: random.Random) -> Iterator[Words]:
    """What a worker writes when it loses its place: a run of the source's words that belongs elsewhere."""
    source, amounts = support.source, find_amounts(words)
    end = amounts[0].start if amounts else len(words)
    for _ in range(2 * _MOST_OF_A_KIND["splice"]):
        start, cut = rng.randrange(len(source)), rng.randrange(end + 1)
        run = source[start : start + rng.randint(1, 4)]
        if all(word.isalpha() and word not in words for word in run) and not all(map(is_free, run)):
            yield rng.choice([[*words[:cut], *run, *words[min(cut + 2, end) :]], [*words, *run]])
