"""What plain counting tells about a text of any length: which sentences bear on a query, and which grams are usual."""

import numpy as np

from rl_summ.forecast.stemmed import FIRST_BIGRAM, Stemmed
from rl_summ.text.stems import stem
from rl_summ.text.vocabulary import Vocabulary

_ACCIDENTAL_USES = (0.5, 0.8)
"""Of a word and of a bigram: what a text has only once is seldom in its summary."""
_REUSED_SHARE = (0.9, 0.6)
"""Of a summary's words and bigrams, had none been taken off for that."""
_NEIGHBOURS = 8
_NEIGHBOURS_WEIGHT = 1.0
_IRRELEVANT_WEIGHT = 0.1
_SHARPNESS = 60
_TELLING_MATCH = 0.3


class WordCounts:
    def __init__(self, text: Stemmed, query: list[str], vocabulary: Vocabulary) -> None:
        self.text, self.kinds, self.kind = text, text.kinds, text.grams.kind
        self.asked = self._asked(query, vocabulary)
        """For each kind, from 0 to 1, how much it tells that a sentence is about the query."""
        matches = self._matches()
        self.relevance = matches / max(matches.max(), _TELLING_MATCH)
        """For each sentence, from 0 to 1. All are 0 if the text has none of the query's words."""
        self._best_match = matches.max()
        self._reused = np.empty(len(self.kinds))
        words = self.kinds.searchsorted(FIRST_BIGRAM)
        for own, share, accidental in zip((slice(words), slice(words, None)), _REUSED_SHARE, _ACCIDENTAL_USES):
            self._reused[own] = share * (1 - accidental / text.counts[own])

    def weights(self, length: float) -> np.ndarray:
        """For each sentence, up to 1, how much a summary of so many words would draw on it.

        A name in a query is a hint, and five rare words are a place. A longer summary has to look further.
        """
        sharpness = 1 + _SHARPNESS * self._best_match / length
        return (self.relevance**sharpness + _IRRELEVANT_WEIGHT * length / (len(self.text) * sharpness)).clip(max=1)

    def uses(self, length: float) -> np.ndarray:
        """For each kind, how many to expect in a summary of so many words."""
        weights = self.weights(length)
        counts = np.bincount(self.kind, weights[self.text.grams.sentence], len(self.kinds))
        return length * self._reused * counts / max(weights @ self.text.lengths, 1e-6)

    def _asked(self, query: list[str], vocabulary: Vocabulary) -> np.ndarray:
        """A word tells more the rarer it is, both in the training data and in this text."""
        asked = np.zeros(len(self.kinds))
        if not query:
            return asked
        for word, idf in zip(query, vocabulary.idf[vocabulary.encode(query)].tolist()):
            place = self.kinds.searchsorted(number := self.text.numbers.get(stem(word), 0))
            if place < len(asked) and self.kinds[place] == number:
                asked[place] = idf
        if not asked.any():
            return asked
        sentences = np.bincount(self.kind[self.text.grams.nth == 0])
        return asked * np.log1p(len(self.text) / sentences) / np.log1p(len(self.text))

    def _matches(self) -> np.ndarray:
        """An answer often stands beside the sentence that has the question's words."""
        grams, size = self.text.grams, len(self.text)
        if not self.asked.any():
            return np.zeros(size)
        matches = np.bincount(grams.sentence, self.asked[self.kind] * (grams.nth == 0), size)
        reach = min(_NEIGHBOURS, 1 + size // 40)
        kernel = 1 - np.abs(np.arange(-reach, reach + 1)) / (reach + 1)
        return matches + _NEIGHBOURS_WEIGHT * np.convolve(matches, kernel / kernel.sum() ** 0.5)[reach:-reach]

    def centrality(self) -> np.ndarray:
        """For each sentence, the share of its words that a summary of 100 is likely to have."""
        grams = self.text.grams
        chances = -np.expm1(-self.uses(100))[self.kind] * (grams.nth == 0)
        return np.bincount(grams.sentence, chances, len(self.text)) / (self.text.lengths + 6)
