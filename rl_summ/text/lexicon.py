"""Closed classes of English words, and the words of one document."""

from collections.abc import Iterable
from functools import lru_cache

from rl_summ.text.stems import stem
from rl_summ.text.tokens import token_spans, tokenize

_FUNCTION_WORDS = """a an the this that these those some any each other another such its his her their our your my
    he she it they we you him them who whom whose which what when where why how there here
    and or but so if as than then because while although though since until also too now still just
    of in on at to for from by with about into onto over under after before during between through against among
    around up down out off is are was were be been being am has have had having do does did will would can could"""
_REPORTING_VERBS = """say says said saying tell tells told add adds added claim claims claimed report reports reported
    state states stated note notes noted announce announces announced explain explains explained according"""
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
    trillion dozen tens dozens hundreds thousands millions billions half quarter twice double triple
    first second third fourth fifth sixth seventh eighth ninth tenth"""
_FORECAST_WORDS = """expect expects expected expecting anticipate anticipates anticipated anticipating estimate
    estimates estimated forecast forecasts forecasting projected projecting expectation guidance outlook target will"""
_DIRECTIONS = {
    "up": """up rise rises rose rising increase increases increased increasing grow grows grew growing growth higher
        climb climbs climbed climbing jump jumps jumped surge surges surged soar soars soared gained raise raises raised
        raising""",
    "down": """down fall falls fell falling decrease decreases decreased decline declines declined declining lower drop
        drops dropped dropping plunge plunges plunged slid slipped sank shrank shrink shrinks tumbled reduce reduces
        reduced reducing reduction lowers lowered lowering""",
    "worse": "worsen worsens worsened deteriorate deteriorates deteriorated",
    "better": "improve improves improved improving improvement",
    "loss": "loss losses lost negative",
}

FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
REPORTING_VERBS = frozenset(_REPORTING_VERBS.split())
NUMBER_WORDS = frozenset(_NUMBER_WORDS.split())
DIRECTIONS = {word: direction for direction, words in _DIRECTIONS.items() for word in words.split()}
"""The words that give an amount its sign."""
FORECAST_WORDS = frozenset(_FORECAST_WORDS.split())
COMPARING_WORDS = frozenset(["last", "prior", "previous", "ago", "versus", "compared", "above", "below"])
"""Before an amount, they make it the one that something is compared with."""
DIFFERENCE_WORDS = frozenset(["increase", "decrease", "decline", "above", "below", "higher", "lower"])
"""Right after an amount, they make it a difference."""


@lru_cache(maxsize=50_000)
def is_number(word: str) -> bool:
    return word in NUMBER_WORDS or any(map(str.isnumeric, word))


def directions(words: Iterable[str]) -> set[str]:
    return {DIRECTIONS[word] for word in words if word in DIRECTIONS}


def content_stems(words: Iterable[str]) -> set[str]:
    return {stem(word) for word in words if word not in FUNCTION_WORDS} - {""}


def is_cased(text: str) -> bool:
    # Lower-cased corpora keep the capitals of their bracket tokens.
    for bracket in ("-LRB-", "-RRB-", "-LSB-", "-RSB-"):
        text = text.replace(bracket, "")
    return text != text.lower()


@lru_cache(maxsize=64)
def document_spellings(document: str) -> dict[str, str]:
    """How a document writes each of its tokens: in lower case if it ever does, otherwise as it first does."""
    spellings: dict[str, str] = {}
    for word, (start, end) in zip(tokenize(document), token_spans(document)):
        if word not in spellings or document[start:end] == word:
            spellings[word] = document[start:end]
    return spellings
