"""Which sentences repeat others. Sharing most of their wording is not enough, where the rest tells them apart."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rl_summ.data.example import Example
from rl_summ.forecast.stemmed import FIRST_BIGRAM, Stemmed
from rl_summ.text.english import NEGATIONS
from rl_summ.text.lexicon import FUNCTION_WORDS, directions, is_number
from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.text.stems import stem
from rl_summ.text.tokens import token_spans, tokenize

_SHARE = 0.6
"""Of a sentence's bigrams."""
_BIGRAM_OVERLAP = 2
"""Among `Example.overlap`'s features, which are out of 255."""
_RARE = 0.35
"""The IDF from which a word is a name or a term."""
_REMEMBERED = 1024
"""A sentence can be in as many pairs as there are sentences."""


@lru_cache(_REMEMBERED)
def _stance(text: str) -> frozenset[str]:
    """Whether it denies, and which ways it says that things move."""
    words = tokenize(text)
    return frozenset(directions(words) if NEGATIONS.isdisjoint(words) else {"not", *directions(words)})


@lru_cache(_REMEMBERED)
def _particulars(text: str) -> set[str]:
    """The stems of its figures, names and terms."""
    words, vocabulary = tokenize(text), public_vocabulary()
    return {
        stem(word)
        for word, idf, (start, _) in zip(words, vocabulary.idf[vocabulary.encode(words)], token_spans(text))
        if idf >= _RARE or is_number(word) or (start and text[start].isupper() and word not in FUNCTION_WORDS)
    } - {""}


def repeats(example: Example) -> np.ndarray:
    """[sentences, sentences] whether the second would add nothing to the first."""
    is_repeat, texts = example.overlap[..., _BIGRAM_OVERLAP] >= 255 * _SHARE, example.sentence_texts
    for first, second in zip(*(each.tolist() for each in is_repeat.nonzero())):
        if texts[first] != texts[second]:
            is_news = _particulars(texts[second]).difference(map(stem, example.sentence_words[first]))
            is_repeat[first, second] = not is_news and _stance(texts[first]) == _stance(texts[second])
    return is_repeat


class Said:
    """What a summary has from earlier parts of its document, as the keys of grams."""

    def __init__(self) -> None:
        self.keys: set[int] = set()
        self._by_stance: dict[frozenset[str], set[int]] = defaultdict(set)

    def add(self, sentences: Sequence[str], numbers: dict[str, int]) -> None:
        for sentence in sentences:
            keys = Stemmed([tokenize(sentence)], numbers).grams.keys.tolist()
            self.keys.update(keys)
            self._by_stance[_stance(sentence)].update(keys)

    def repeats(self, text: Stemmed, sentences: Sequence[str]) -> np.ndarray:
        """[sentences] whether each would add nothing. One of a single word has no bigram, and is told by that word."""
        is_repeat, grams = np.zeros(len(text), bool), text.grams
        if not self.keys:
            return is_repeat
        counts = (grams.keys >= FIRST_BIGRAM) | (text.lengths[grams.sentence] == 1)
        order = np.flatnonzero(counts)[grams.sentence[counts].argsort()]
        counted = np.split(grams.keys[order], grams.sentence[order].searchsorted(np.arange(1, len(text))))
        for at, (sentence, keys) in enumerate(zip(sentences, counted)):
            said = self._by_stance[_stance(sentence)]
            if sum(key in said for key in keys.tolist()) >= _SHARE * max(len(keys), 1):
                is_repeat[at] = all(text.numbers.get(each) in said for each in _particulars(sentence))
        return is_repeat
