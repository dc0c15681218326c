"""Training pairs that teach a worker a house style, and nothing that their source does not say.

Eq. 19 gives every reference sentence a source, even one that states a figure which the document lacks. A worker that
is trained on those learns to invent.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import dropwhile

import regex

from rl_summ.data.example import Example
from rl_summ.rewriting.amounts import UNITS, find_amounts, is_amount, is_year
from rl_summ.rewriting.figures import find_figures
from rl_summ.rewriting.guards import statements
from rl_summ.rewriting.house_style import HouseStyle, Pair, learn_house_style
from rl_summ.rewriting.periods import PERIOD_WORDS, Words
from rl_summ.rewriting.support import Reading, Support
from rl_summ.rewriting.verifier import Verifier, judged_statements, learn_verifier
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import FEWEST_DOCUMENTS, Vocabulary

_MIN_COVERAGE = 0.45
"""Of a reference sentence's words, weighted by rarity, that its source must hold."""
_COMMON_WORD_WEIGHT = 0.1
_LEAST_KEPT = 0.65
_VERIFIED = 0.5
_DECIMAL = regex.compile(r"[0-9]{1,12}\.([0-9]{1,6})")


def house_style_of(examples: Iterable[Example], vocabulary: Vocabulary) -> HouseStyle:
    return learn_house_style([pair for example in examples for pair in _sourced_pairs(example, vocabulary)])


def verifier_of(examples: Iterable[Example], vocabulary: Vocabulary, read: Callable[[Example], Reading]) -> Verifier:
    lessons, counts = [], Counter[str]()
    for example in examples:
        reading = read(example)
        true = _true_statements(example, vocabulary, reading)
        lessons.append(judged_statements(reading, true))
        counts.update(set(tokenize(example.summary)).union(*reading.sentences))
    return learn_verifier(lessons, {word for word, count in counts.items() if count >= FEWEST_DOCUMENTS})


def faithful_pairs(
    example: Example, vocabulary: Vocabulary, reading: Reading, verifier: Verifier
) -> list[tuple[int, list[str]]]:
    """A source sentence's index, and all that the reference says of it which a rewrite may say."""
    found = defaultdict(list)
    for index, statement in _true_statements(example, vocabulary, reading):
        support = reading.support(index)
        words = list(filter(support.allows, statement))
        # Where words had to go, what is left is no longer the summary's own, and must satisfy the verifier.
        least = 0 if words == statement else _VERIFIED
        is_whole = len(words) >= _LEAST_KEPT * len(statement)
        if is_whole and support.bears_out(words) and verifier.score(words, support) > least:
            found[index].append(words)
    return [(index, _joined(targets)) for index, targets in found.items()]


def _true_statements(example: Example, vocabulary: Vocabulary, reading: Reading) -> Iterator[tuple[int, Words]]:
    """The reference's sentences, each with its source and with every other sentence that repeats its figure."""
    for _, source, target in _sourced_pairs(example, vocabulary):
        for statement in statements(target):
            measures = {each.number for each in find_amounts(statement) if each.unit or each.currency}
            for index, words in enumerate(reading.sentences):
                is_a_source = index == source or (measures and measures.issubset(words))
                if is_a_source and (kept := _trimmed(statement, reading.support(index))):
                    yield index, kept


def _trimmed(statement: Words, support: Support) -> Words:
    """Without the words at its ends that the source lacks, such as a name in front, and without such dates."""

    def is_foreign(word: str) -> bool:
        return not (support.allows(word) or word in support.style.meanings)

    words = [word for word in statement if not (is_foreign(word) and (is_year(word) or word in PERIOD_WORDS))]
    if figures := find_figures(words):
        ends = (len(words), figures[-1].tail.stop, figures[-1].amount.end)
        words = words[: next(end for end in ends if not any(map(is_foreign, words[ends[-1] : end])))]
    return list(dropwhile(lambda word: is_foreign(word) or not word[0].isalnum(), words))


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
    """In the reference's order. Of sentences that give the same amount, the last stays, as the first may be a title."""
    said: set[str] = set()
    joined: list[str] = []
    for words in reversed(targets):
        amounts = set(filter(is_amount, words))
        if not joined or (amounts and said.isdisjoint(amounts)):
            joined, said = [*words, ".", *joined], said | amounts
    return joined
