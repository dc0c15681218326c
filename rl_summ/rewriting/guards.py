"""What is certain of any generated rewrite: its names, numbers, negations and directions are its source's.

One that fails gives way to the source. What takes judgement is left to the verifier.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

import regex

from rl_summ.rewriting.amounts import UNITS
from rl_summ.rewriting.figures import find_figures
from rl_summ.rewriting.periods import CLAUSE_BREAKS
from rl_summ.rewriting.restore import restore
from rl_summ.text.english import NEGATIONS
from rl_summ.text.lexicon import (
    DIRECTIONS,
    FUNCTION_WORDS,
    REPORTING_VERBS,
    directions,
    document_spellings,
    is_cased,
    is_number,
)
from rl_summ.text.tokens import token_spans, tokenize

_COMPARING = frozenset(["up", "down", "over", "under", "before", "after", "since", "until"])
_FREE = (FUNCTION_WORDS - _COMPARING) | REPORTING_VERBS | NEGATIONS | {*".,;:-()\"'", "--", "'s"}
_ENDING = regex.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_DOUBLED_END = regex.compile(r"(?<=\w{2})(\w)\1$")


def publish_words(words: list[str], source: str, document: str) -> str:
    """The text of a rewrite in lower-case tokens, where any new word may be a name; or else the source."""
    new = _new(words, source, document)
    safe = keeps_facts(words, tokenize(source)) and all(_is_harmless(word, document) for word in new)
    return restore(words, source, document) if safe else source


def publish_text(text: str, source: str, document: str) -> str:
    """The same for a rewrite whose capitals show its names, so that it is free to choose other words."""
    words = tokenize(text)
    if not (is_cased(text) and is_cased(source)):
        return publish_words(words, source, document)
    new = _new(words, source, document)
    for index, (word, (start, end)) in enumerate(zip(words, token_spans(text))):
        is_plain = text[start:end].islower() and not is_number(word)
        # Only the first word has another reason for a capital.
        if word in new and not is_plain and not (index == 0 and _is_harmless(word, document)):
            return source
    return restore(words, source, document) if keeps_facts(words, tokenize(source)) else source


def keeps_facts(words: Sequence[str], source: Sequence[str], house_words: Collection[str] = ()) -> bool:
    """`house_words` are supported in another way, as "q3" is."""
    keys = set(map(support_key, source))
    added = {word for word in words if support_key(word) not in keys and word not in house_words}
    # A word that no list knows may be the opposite of a direction that it replaces.
    is_reworded = not all(map(is_free, added)) and not directions(source) <= directions(words)
    return (
        any(word[0].isalnum() for word in words)
        and _negations(words) == _negations(source)
        and not (is_reworded or any(map(is_number, added)) or directions(added))
        and _keeps_subjects(words, source)
        and all(_keeps_amounts(statement, source) for statement in statements(words))
    )


def statements(words: Sequence[str]) -> list[list[str]]:
    """A rewrite's sentences, without their stops."""
    return [list(part) for is_stop, part in groupby(words, ".".__eq__) if not is_stop]


def _keeps_amounts(words: Sequence[str], source: Sequence[str]) -> bool:
    """Each has its unit, role, sign and the other end of its range, and is given no more often than it was."""
    ours, theirs = find_figures(words), find_figures(source)
    is_repeated = Counter(each.numbers for each in ours) - Counter(each.numbers for each in theirs)
    return not is_repeated and all(any(map(each.repeats, theirs)) for each in ours)


def _keeps_subjects(words: Sequence[str], source: Sequence[str]) -> bool:
    """Not "sales fell" from "sales rose and costs fell": a direction is from its subject's clause, or the next."""
    if len(directions(source) - {"loss"}) < 2:
        return True
    clauses = [list(part) for is_break, part in groupby(source, CLAUSE_BREAKS.__contains__) if not is_break]
    moves: dict[str, set[str]] = {}
    current: set[str] = set()
    for clause in reversed(clauses):
        current = directions(clause) - {"loss"} or current
        for word in clause:
            moves.setdefault(word, set()).update(current)
    shared = (word for word in words if word in DIRECTIONS or (word in moves and not is_free(word)))
    return all(
        DIRECTIONS.get(word, "loss") in {"loss", *moves[subject]}
        for subject, word in pairwise(shared)
        if subject not in DIRECTIONS and subject.isalpha() and subject not in UNITS
    )


def _negations(words: Sequence[str]) -> int:
    return sum(word in NEGATIONS for word in words)


def _new(words: list[str], source: str, document: str) -> set[str]:
    """The words and numbers that the document lacks. Most rewrites have none beyond their own sentence's."""
    added = {word for word in words if word[0].isalnum()}.difference(tokenize(source))
    return {word for word in added if word not in document_spellings(document)}


def is_free(word: str) -> bool:
    """Whether a rewrite in a house style may add it without support."""
    return word in _FREE


def _is_harmless(word: str, document: str) -> bool:
    if word in FUNCTION_WORDS or word in REPORTING_VERBS or word in NEGATIONS:
        return True
    return not is_number(word) and uninflected(word) in _document_stems(document)


@lru_cache(maxsize=64)
def _document_stems(document: str) -> frozenset[str]:
    return frozenset(map(uninflected, document_spellings(document)))


@lru_cache(maxsize=50_000)
def support_key(word: str) -> str:
    """The same for a word's inflections, even two as in "earnings", and for the ways to say a unit or a direction."""
    return UNITS.get(word) or DIRECTIONS.get(word) or (word if is_number(word) else uninflected(uninflected(word)))


@lru_cache(maxsize=50_000)
def uninflected(word: str) -> str:
    """The same for a word's regular English inflections: plan, plans, planned; try, tries."""
    if word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    return _DOUBLED_END.sub(r"\1", _ENDING.sub("", word))
