"""Features of a document's own structure. With little training data they matter more than the network does."""

from itertools import chain, count

import numpy as np

from rl_summ.text.vocabulary import Vocabulary

TOKEN_FEATURES = 16
SENTENCE_FEATURES = 30
OVERLAP_FEATURES = 4
TOKEN_LABELS = 4
MATCH_WEIGHTS = (0.2, 0.4, 0.4)
"""Of a word's match and its two bigrams'. A word that matches alone is mostly one that the summary has already."""


def document_features(
    sentences: list[list[str]], vocabulary: Vocabulary, max_tokens: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Lengths, word ids, token features, sentence features and overlap, as `Example` describes them."""
    document = _Document(sentences, vocabulary, max_tokens)
    overlap = document.overlap()
    return (
        document.lengths.astype(np.int32),
        document.ids,
        _to_bytes(document.token_features()),
        document.sentence_features(overlap[..., 0]).astype(np.float32),
        _to_bytes(overlap),
    )


def _to_bytes(shares: np.ndarray) -> np.ndarray:
    return (shares.clip(0, 1) * 255 + 0.5).astype(np.uint8, order="C")


class _Document:
    """Arrays with one entry a token. Words are told apart by spelling, so unknown words can recur too."""

    def __init__(self, sentences: list[list[str]], vocabulary: Vocabulary, max_tokens: int) -> None:
        self.size = len(sentences)
        self.full_lengths = np.array([len(sentence) for sentence in sentences])
        self.lengths = np.minimum(self.full_lengths, max_tokens)
        self.starts = self.lengths.cumsum() - self.lengths
        self.sentence = np.repeat(np.arange(self.size), self.lengths)

        words = list(chain.from_iterable(sentence[:max_tokens] for sentence in sentences))
        kinds = dict(zip(dict.fromkeys(words), count()))
        self.word = np.fromiter(map(kinds.__getitem__, words), np.int64, len(words))
        kind_ids = vocabulary.encode(kinds)
        self.ids = kind_ids[self.word]
        self.is_word = np.array([kind[0].isalnum() for kind in kinds])[self.word]
        self.is_quote = self.word == kinds.get('"', -1)
        self.kind_idf = vocabulary.idf[kind_ids]
        self.idf = self.kind_idf[self.word] * self.is_word

        self.bag = self._bag(self.word, len(kinds), self.is_word)
        self.weighted = self.bag * self.kind_idf
        self.norms = np.linalg.norm(self.weighted, axis=1)
        self.count = np.bincount(self.word)[self.word]
        self.bigram, self.bigram_count = self._extend(self.word, 1)
        self.trigram, self.trigram_count = self._extend(self.bigram, 2)
        # Kinds are numbered as they appear, so a first occurrence is a new largest number.
        self.is_first = np.diff(np.maximum.accumulate(self.word), prepend=-1) > 0
        self.first_sentence = self.sentence[self.is_first][self.word]
        so_far = (self.bag > 0).cumsum(0, dtype=np.int32)
        self.later_sentences = so_far[-1, self.word] - so_far[self.sentence, self.word]

    def _extend(self, grams: np.ndarray, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """Numbers the n-grams that are one word longer, and counts each in the document."""
        following = np.append(self.word, np.full(offset, len(self.word)))[offset:]
        _, kinds, counts = np.unique(grams * (len(self.word) + 1) + following, return_inverse=True, return_counts=True)
        return kinds, counts[kinds]

    def _bag(self, kinds: np.ndarray, width: int, weights: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.sentence * width + kinds, weights, self.size * width)
        return counts.reshape(self.size, width).astype(np.float32)

    def _shared_grams(self, grams: np.ndarray, counts: np.ndarray) -> np.ndarray:
        recurs = counts > 1
        kinds = (np.bincount(grams) > 1).cumsum()[grams] * recurs
        bag = self._bag(kinds, kinds.max() + 1, recurs)
        return np.minimum(bag, 1) @ bag.T / self.lengths

    def overlap(self) -> np.ndarray:
        weighted = self.weighted
        unit = weighted / (self.norms[:, None] + 1e-6)
        words = np.minimum(self.bag, 1) @ weighted.T / (weighted.sum(1) + 1e-6)
        bigrams = self._shared_grams(self.bigram, self.bigram_count)
        trigrams = self._shared_grams(self.trigram, self.trigram_count)
        return np.stack([unit @ unit.T, words, bigrams, trigrams], -1)

    def token_features(self) -> np.ndarray:
        place = np.arange(len(self.word)) - self.starts[self.sentence]
        quotes = self.is_quote.cumsum()
        bigrams, trigrams = np.log(self.bigram_count) / 2, np.log(self.trigram_count) / 2
        columns = [
            np.log(self.count) / 4,
            bigrams,
            np.roll(bigrams, 1),
            trigrams,
            np.roll(trigrams, 2),
            self.is_first,
            np.log1p(self.first_sentence) / 4.6,
            np.log1p(self.later_sentences) / 3.5,
            self.idf,
            np.log1p(self.bag[:10].sum(0))[self.word] / 3,
            np.log1p(self.bag[:3].sum(0))[self.word] / 2,
            place / 60,
            place / self.lengths[self.sentence],
            np.log1p(self.sentence) / 4.6,
            self.is_word,
            (quotes - (quotes - self.is_quote)[self.starts][self.sentence]) % 2,
        ]
        return np.array(columns, np.float32).T

    def sentence_features(self, cosine: np.ndarray) -> np.ndarray:
        size, index = self.size, np.arange(self.size)
        weighted = self.weighted
        rest = weighted.sum(0) - weighted
        to_rest = (weighted * rest).sum(1) / (self.norms * np.linalg.norm(rest, axis=1) + 1e-6)
        earlier, later = np.tril(cosine, -1), np.triu(cosine, 1)
        shares = self._sums([self.count > 1, self.bigram_count > 1, self.trigram_count > 1, self.idf]) / self.lengths
        masses = self._sums(
            [
                self.idf * np.log(self.count),
                self.idf * self.is_first,
                self.idf * self.is_first * (self.later_sentences > 0),
                self.idf * self.is_first * np.log1p(self.later_sentences),
                self.idf * (self.first_sentence < 3),
            ]
        )
        columns = [
            np.log1p(index),
            index / size,
            np.log1p(self.starts),
            np.log(self.full_lengths),
            np.minimum(self.full_lengths, 120),
            np.full(size, np.log(size)),
            np.full(size, np.log(len(self.word))),
            to_rest,
            cosine[0] * (index > 0),
            earlier[index, index - 1],
            later[index, (index + 1) % size],
            earlier.max(1),
            earlier.sum(1) / np.maximum(index, 1),
            later.max(1),
            later.sum(1) / np.maximum(size - 1 - index, 1),
            (earlier + later > 0.1).mean(1),
            *shares,
            *(masses / (shares[-1] * self.lengths + 1e-3)),
            *np.log1p(masses),
        ]
        return np.array(columns).T

    def _sums(self, columns: list[np.ndarray]) -> np.ndarray:
        return np.add.reduceat(np.array(columns, np.float32), self.starts, axis=1)
