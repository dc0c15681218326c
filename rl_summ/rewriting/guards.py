"""Checks that keep a rewrite from saying what its source does not. One that fails gives way to the source."""

from functools import lru_cache

import regex

from rl_summ.rewriting.restore import restore
from rl_summ.text.english import NEGATIONS
from rl_summ.text.lexicon import FUNCTION_WORDS, NUMBER_WORDS, REPORTING_VERBS, document_spellings, is_cased
from rl_summ.text.tokens import token_spans, tokenize

_COMPARING = frozenset(["up", "down", "over", "under", "before", "after", "since", "until"])
_FREE = (FUNCTION_WORDS - _COMPARING) | REPORTING_VERBS | NEGATIONS | {*".,;:-()\"'", "--", "'s"}
_ENDING = regex.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_DOUBLED_END = regex.compile(r"(?<=\w{2})(\w)\1$")


def publish_words(words: list[str], source: str, document: str) -> str:
    """The text of a rewrite in lower-case tokens, where any new word may be a name; or else the source."""
    safe = keeps_sense(words, source) and all(_is_harmless(word, document) for word in _new(words, source, document))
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
    return restore(words, source, document) if keeps_sense(words, source) else source


def keeps_sense(words: list[str], source: str) -> bool:
    return any(word[0].isalnum() for word in words) and _negations(words) == _negations(tokenize(source))


def _negations(words: list[str]) -> int:
    return sum(word in NEGATIONS for word in words)


def _new(words: list[str], source: str, document: str) -> set[str]:
    """The words and numbers that the document lacks. Most rewrites have none beyond their own sentence's."""
    added = {word for word in words if word[0].isalnum()}.difference(tokenize(source))
    return {word for word in added if word not in document_spellings(document)}


def is_number(word: str) -> bool:
    return word in NUMBER_WORDS or any(map(str.isnumeric, word))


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
def uninflected(word: str) -> str:
    """The same for a word's regular English inflections: plan, plans, planned; try, tries."""
    if word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    return _DOUBLED_END.sub(r"\1", _ENDING.sub("", word))
