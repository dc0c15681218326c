"""Training pairs that teach a worker a house style, and nothing that their source does not say.

Eq. 19 gives every reference sentence a source, even one that states a figure which the document lacks. A worker that
is trained on those learns to invent.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import dropwhile

import regex

from rl_summ.data.example import Example
from rl_summ.rewriting.amounts import UNITS, is_amount
from rl_summ.rewriting.guards import statements
from rl_summ.rewriting.house_style import HouseStyle, Pair, learn_house_style
from rl_summ.rewriting.support import Reading
from rl_summ.rewriting.verifier import Judged, Verifier, judged_statements, learn_verifier
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

BLANK = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Stands in a target for a word that the source does not support. A worker reads it, and is not taught to write it."""

_MIN_COVERAGE = 0.45
"""Of a reference sentence's words, weighted by rarity, that its source must hold."""
_COMMON_WORD_WEIGHT = 0.1
_MAX_BLANKS = 0.35
_DECIMAL = regex.compile(r"[0-9]{1,12}\.([0-9]{1,6})")


def house_style_of(examples: Iterable[Example], vocabulary: Vocabulary) -> HouseStyle:
    return learn_house_style([pair for example in examples for pair in _sourced_pairs(example, vocabulary)])


def verifier_of(examples: Iterable[Example], vocabulary: Vocabulary, read: Callable[[Example], Reading]) -> Verifier:
    return learn_verifier([_lessons(example, vocabulary, read(example)) for example in examples])


def _lessons(example: Example, vocabulary: Vocabulary, reading: Reading) -> list[Judged]:
    """A true sentence keeps a period that the context gets wrong, so that the context's becomes a corruption."""
    true = []
    for _, index, target in _sourced_pairs(example, vocabulary):
        support = reading.support(index)
        for statement in statements(target):
            words = [word if support.allows(word) or word in reading.style.meanings else BLANK for word in statement]
            kept = list(dropwhile(lambda word: not word[0].isalnum(), words))  # Such as a name in front.
            if kept and BLANK not in kept:
                true.append((index, kept))
    return judged_statements(reading, true)


def faithful_pairs(example: Example, vocabulary: Vocabulary, reading: Reading) -> list[tuple[int, list[str]]]:
    """A source sentence's index, and all that the reference says of it."""
    found = defaultdict(list)
    for _, index, target in _sourced_pairs(example, vocabulary):
        support = reading.support(index)
        words = [word if support.allows(word) else BLANK for word in target]
        kept = [word for word in words if word != BLANK]
        if words.count(BLANK) <= _MAX_BLANKS * len(words) and support.bears_out(kept):
            found[index].append(words)
    return [(index, _joined(targets)) for index, targets in found.items()]


def _sourced_pairs(example: Example, vocabulary: Vocabulary) -> Iterator[Pair]:
    """Each reference sentence with the sentence that holds most of it, and with that sentence's amounts."""
    document = example.sentence_words
    held = [set(words) for words in document]
    for line in example.summary.split("\n"):
        forms = [_roundings(word) for word in tokenize(line)]
        words = [form for own in forms for form in own if form[0].isalnum()]
        weights = dict(zip(words, (vocabulary.idf[vocabulary.encode(words)] + _COMMON_WORD_WEIGHT).tolist()))
        covered = [sum(weight for word, weight in weights.items() if word in source) for source in held]
        index = covered.index(max(covered))
        rounded = [next((form for form in own if form in held[index]), own[0]) for own in forms]
        target = _up_to_a_foreign_amount(rounded, held[index])
        own = {word: weights[word] for word in target if word in weights}
        if sum(weight for word, weight in own.items() if word in held[index]) > _MIN_COVERAGE * sum(own.values()):
            yield Pair(document, index, target)


def _roundings(word: str) -> list[str]:
    """The word, and for a decimal number its shorter forms: 4.25, 4.3, 4."""
    places = len(match[1]) if (match := _DECIMAL.fullmatch(word)) else 0
    steps = (Decimal(10) ** -digits for digits in reversed(range(places)))
    return [word, *(str(Decimal(word).quantize(step, ROUND_HALF_UP)) for step in steps)]


def _up_to_a_foreign_amount(target: list[str], source: set[str]) -> list[str]:
    """If the target has an amount that the source lacks, it ends at the amount before, or is empty."""
    end = 0
    for place, word in enumerate(target):
        if is_amount(word) and word not in source:
            return [*target[:end], "."] if end else []
        if is_amount(word) or (word in UNITS and place == end > 0):
            end = place + 1
    return target


def _joined(targets: list[list[str]]) -> list[str]:
    """In the reference's order. Of sentences that give the same amount, the one with the fewest blanks stays."""
    said: set[str] = set()
    chosen: list[int] = []
    for place in sorted(range(len(targets)), key=lambda place: (targets[place].count(BLANK), -place)):
        amounts = set(filter(is_amount, targets[place]))
        if not chosen or (amounts and said.isdisjoint(amounts)):
            chosen.append(place)
            said |= amounts
    return [word for place in sorted(chosen) for word in targets[place]]
