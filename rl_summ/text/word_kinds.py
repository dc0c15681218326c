"""A letter for each word's kind, so that a regular expression can read a sentence's shape without a parser.

Names: M a man's, W a woman's, S a surname or an unknown word, L a place or a date, N any other.
Nouns: p a person, g a group, t a thing, s any plural. Other words with content: o.
The closed classes are in `_CLOSED`. Any other mark is ".", and a number is "#".
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from rl_summ.common.memo import remembered_together
from rl_summ.text.english import AUXILIARIES, SUBORDINATORS
from rl_summ.text.lexicon import FUNCTION_WORDS
from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.text.tokens import numbered
from rl_summ.text.vocabulary import FIRST_WORD

FILE = Path(__file__).with_suffix(".safetensors")
LEARNED_TAGS = "MWSLNpgto"
"""Told from a word's vector, by weights that scripts/dependence/word_kinds.py makes."""
_NAMES = 5
_CLOSED = {
    "f": " ".join(FUNCTION_WORDS) + " i me us not n't no all both many most more few one 'll 'd 've 'm 're",
    "r": " ".join(SUBORDINATORS - {"last", "earlier", "speaking"}) + " about into over through against like until",
    "v": " ".join(AUXILIARIES),
    "h": "he him his himself",
    "e": "she her hers herself",
    "y": "they them their theirs",
    "i": "it its",
    "d": "this these such",
    "x": "that those",
    "D": "the",
    "a": "a an another",
    "F": "of",
    "w": "who whom whose which where",
    "&": "and but or",
    "'": "'s",
    ",": ", ; : --",
}
_TAGS = {word: tag for tag, words in _CLOSED.items() for word in words.split()}
_IRREGULAR_PLURALS = frozenset(["people", "men", "women", "children"])
_INNER_CAPITAL = re.compile(r"[\w,] ([A-Z]\w+)")
_UNSEEN, _MOSTLY = 50, 75
"""Shares of a word's uses that have a capital, in per cent."""
_AS_NAME = str.maketrans("?pgtso", "SSNNNN")
"""A "?" is a person's name where it has a capital, and otherwise a thing."""
_AS_COMMON = str.maketrans("MWSLN", "ppttt")


def tag_words(documents: Sequence[tuple[Sequence[str], Sequence[list[str]]]]) -> Iterator[list[str]]:
    """A string for each sentence, from a document's sentences and their tokens. Capitals count where it has them."""
    spellings, numbers = numbered(chain.from_iterable(each for _, words in documents for each in words))
    usual = _tags_of(list(spellings))
    names = {word for word, tag in zip(spellings, usual) if tag in "MWSLN"}
    letters, done = "".join(usual).encode(), 0
    for sentences, words in documents:
        text, table = "\n".join(sentences), bytearray(letters)
        if text != text.lower() and (capitalized := {word.lower() for word in _INNER_CAPITAL.findall(text)}):
            plain = set(text.replace(",", " ").replace(".", " ").split())
            for word in (capitalized - plain) & spellings.keys():
                table[spellings[word]] = ord(usual[spellings[word]].translate(_AS_NAME))
            for word in plain & names:
                table[spellings[word]] = ord(
                    "s" if _looks_plural(word) else usual[spellings[word]].translate(_AS_COMMON)
                )
        edges = [0, *accumulate(map(len, words))]
        tags = np.frombuffer(table, np.uint8)[numbers[done : done + edges[-1]]].tobytes().decode().replace("?", "t")
        done += edges[-1]
        yield [tags[start:end] for start, end in pairwise(edges)]


@cache
def _arrays() -> dict[str, np.ndarray]:
    return load_file(FILE)


def _looks_plural(word: str) -> bool:
    return word in _IRREGULAR_PLURALS or (word.endswith("s") and not word.endswith(("ss", "us", "is")))


@remembered_together
def _tags_of(words: list[str]) -> Iterable[str]:
    vocabulary, weights = public_vocabulary(), _arrays()["weights"]
    logits, numbers = (vocabulary.embed(words)[:, None] @ weights[:-1])[:, 0] + weights[-1], vocabulary.encode(words)
    capitals = _arrays()["capitals"][numbers].tolist()
    return map(_tag_of, words, logits.tolist(), (numbers >= FIRST_WORD).tolist(), capitals)


def _tag_of(word: str, logits: list[float], is_known: bool, capitals: int) -> str:
    if word in _TAGS:
        return _TAGS[word]
    if not word[0].isalpha():
        return "#" if word[0].isdigit() else "."
    if not is_known and not (word.endswith(("ed", "ing", "ly")) or _looks_plural(word)):
        return "S"
    name, common, likeliest = (
        LEARNED_TAGS[logits.index(max(some))] for some in (logits[:_NAMES], logits[_NAMES:], logits)
    )
    if capitals > _MOSTLY or (capitals == _UNSEEN and is_known and likeliest in "MWS"):
        return name
    tag = "o" if word.endswith("ed") else common
    if tag != "o" and _looks_plural(word):
        return "s"
    return "?" if tag == "t" and likeliest in "MWS" else tag
