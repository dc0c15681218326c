"""Features of a document's own structure. With little training data they matter more than the network does.

Several documents are worked out in the same arrays, and none of a document's figures depends on the others.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np

from rl_summ.text.tokens import numbered
from rl_summ.text.vocabulary import Vocabulary

TOKEN_FEATURES = 16
SENTENCE_FEATURES = 30
OVERLAP_FEATURES = 4
TOKEN_LABELS = 4
MATCH_WEIGHTS = (0.2, 0.4, 0.4)
"""Of a word's match and its two bigrams'. A word that matches alone is mostly one that the summary has already."""
_ENTRIES_TOGETHER = 40_000
"""Tokens, and pairs of sentences. Longer arrays would fall out of the processor's cache."""


class Features(NamedTuple):
    """As `Example` describes them."""

    lengths: np.ndarray
    tokens: np.ndarray
    token_features: np.ndarray
    sentence_features: np.ndarray
    overlap: np.ndarray


def document_features(
    documents: Sequence[list[list[str]]], vocabulary: Vocabulary, max_tokens: int
) -> Iterator[Features]:
    """From the tokens of each document's sentences."""
    turns = np.cumsum([0, *(sum(map(len, each)) + len(each) ** 2 for each in documents)]) // _ENTRIES_TOGETHER
    for _, group in groupby(range(len(documents)), turns.__getitem__):
        yield from _Documents([documents[at] for at in group], vocabulary, max_tokens).features()


def _to_bytes(columns: Sequence[np.ndarray]) -> np.ndarray:
    """[entries, columns] from shares."""
    return np.stack([np.minimum(each.astype(np.float32) * 255 + 0.5, 255).astype(np.uint8) for each in columns], 1)


def _edges(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], sizes.cumsum()])


class _Documents:
    """Tokens, sentences and pairs of sentences each lie end to end. Words are told apart by spelling and document."""

    def __init__(self, documents: Sequence[list[list[str]]], vocabulary: Vocabulary, max_tokens: int) -> None:
        sentences = list(chain.from_iterable(documents))
        self.sizes, self.full_lengths = np.array(list(map(len, documents))), np.array(list(map(len, sentences)))
        self.lengths = np.minimum(self.full_lengths, max_tokens)
        self.sentence_edges, self.pair_edges = _edges(self.sizes), _edges(self.sizes**2)
        self.token_edges = _edges(self.lengths)[self.sentence_edges]
        # For each sentence:
        self.starts, self.owner = _edges(self.lengths)[:-1], np.arange(len(documents)).repeat(self.sizes)
        self.size, self.index = self.sizes[self.owner], np.arange(len(sentences)) - self.sentence_edges[self.owner]
        self.rows = _edges(self.size)[:-1]
        """Where the pairs begin in which it is the first."""
        self.diagonal = self.rows + self.index
        # For each pair:
        self.former = np.arange(len(sentences)).repeat(self.size)
        self.latter = np.arange(self.pair_edges[-1]) - (self.diagonal - np.arange(len(sentences))).repeat(self.size)
        # For each token:
        self.sentence, self.document = np.arange(len(sentences)).repeat(self.lengths), self.owner.repeat(self.lengths)
        spellings, spelling = numbered(chain.from_iterable(sentence[:max_tokens] for sentence in sentences))
        self.ids = vocabulary.encode(spellings)[spelling]
        self.is_word = np.array([each[0].isalnum() for each in spellings])[spelling]
        self.is_quote = spelling == spellings.get('"', -1)
        self.idf = vocabulary.idf[self.ids] * self.is_word
        self._count_words(self.document * len(spellings) + spelling)
        self.bigram, self.bigram_count = self._extend(self.word, self.count, 1)
        self.trigram, self.trigram_count = self._extend(self.bigram, self.bigram_count, 2)

    def _count_words(self, keys: np.ndarray) -> None:
        """In the order of word and then place, all of a word's uses are neighbours, as are those in one sentence."""
        tokens = len(keys)
        keys, order = np.divmod(np.sort(keys * tokens + np.arange(tokens)), tokens)
        opens_word = np.diff(keys, prepend=-1) > 0
        opens_run = opens_word | (np.diff(self.sentence[order], prepend=-1) > 0)
        word, run = np.empty((2, tokens), np.int64)
        word[order], run[order] = opens_word.cumsum() - 1, opens_run.cumsum() - 1
        first, last_run = order[opens_word][word], run[order[np.append(opens_word[1:], True)]][word]
        self.is_first, self.first_sentence = first == np.arange(tokens), self.index[self.sentence[first]]
        self.count, self.count_here = np.bincount(word)[word], np.bincount(run)[run]
        self.later_sentences = (last_run - run) * self.is_word
        self.word = self.is_first.cumsum()[first] - 1
        """In the document's own order, so that sums over its words are rounded alike in any company."""

    def _extend(self, grams: np.ndarray, counts: np.ndarray, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """Numbers the n-grams that are one word longer and may recur, and counts each in its document."""
        places = np.flatnonzero((counts[:-offset] > 1) & (self.count[offset:] > 1))
        places = places[self.document[places] == self.document[places + offset]]
        keys = grams[places] * len(grams) + self.word[places + offset]
        _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
        longer, count = np.zeros(len(grams), np.int64), np.ones(len(grams), np.int64)
        longer[places], count[places] = kinds, counts[kinds]
        return longer, count

    def _bags(self, kinds: np.ndarray, is_counted: np.ndarray, weights: np.ndarray | None = None) -> list[np.ndarray]:
        """Each document's [sentences, kinds that are counted]. Kinds are numbered a document after another."""
        places = np.flatnonzero(is_counted)
        document, kinds = self.document[places], kinds[places]
        column = (np.bincount(kinds) > 0).cumsum()[kinds] - 1
        ends = np.zeros(len(self.sizes) + 1, np.int64)
        np.maximum.at(ends, document + 1, column + 1)
        ends = np.maximum.accumulate(ends)
        widths = np.diff(ends)
        edges = _edges(self.sizes * widths)
        cells = (edges - ends)[document] + self.index[self.sentence[places]] * widths[document] + column
        bags = np.zeros(edges[-1], np.float32)
        np.add.at(bags, cells, np.float32(1) if weights is None else weights[places])
        return [bags[start:end].reshape(size, -1) for (start, end), size in zip(pairwise(edges.tolist()), self.sizes)]

    def _products(self, former: Sequence[np.ndarray], latter: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([(one @ other.T).ravel() for one, other in zip(former, latter)])

    def _shared_grams(self, grams: np.ndarray, counts: np.ndarray) -> np.ndarray:
        bags = self._bags(grams, counts > 1)
        return self._products(list(map(np.sign, bags)), bags) / self.lengths[self.latter]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Over each sentence's tokens."""
        return np.add.reduceat(values.astype(np.float64), self.starts)

    def features(self) -> Iterator[Features]:
        # A word that is used once adds only to its sentence's overlap with itself.
        weighted = self._bags(self.word, self.is_word & (self.count > 1), self.idf)
        squares, masses = self._sums(self.idf**2 * self.count_here), self._sums(self.idf)
        cosine, words = self._products(weighted, weighted), self._products(list(map(np.sign, weighted)), weighted)
        cosine[self.diagonal], words[self.diagonal] = squares, masses
        norms = (squares**0.5 + 1e-6).astype(np.float32)
        cosine /= norms[self.former] * norms[self.latter]
        words /= (masses + 1e-6).astype(np.float32)[self.latter]
        grams = (self.bigram, self.bigram_count), (self.trigram, self.trigram_count)
        overlap = _to_bytes([cosine, words, *(self._shared_grams(*each) for each in grams)])
        of_tokens, of_sentences = _to_bytes(self._token_features()), self._sentence_features(cosine, squares, masses)
        lengths = self.lengths.astype(np.int32)
        edges = (pairwise(each.tolist()) for each in (self.sentence_edges, self.token_edges, self.pair_edges))
        for (start, end), tokens, pairs in zip(*edges):
            yield Features(
                lengths[start:end],
                self.ids[slice(*tokens)],
                of_tokens[slice(*tokens)],
                of_sentences[start:end],
                overlap[slice(*pairs)].reshape(end - start, end - start, OVERLAP_FEATURES),
            )

    def _token_features(self) -> list[np.ndarray]:
        place, index = np.arange(len(self.word)) - self.starts[self.sentence], self.index[self.sentence]
        quotes, logs = self.is_quote.cumsum(), np.log1p(np.arange(max(self.count.max(), self.sizes.max()) + 1))
        bigrams, trigrams = logs[self.bigram_count - 1] / 2, logs[self.trigram_count - 1] / 2

        def uses_in_first(sentences: int) -> np.ndarray:
            return np.bincount(self.word[self.is_word & (index < sentences)], minlength=len(place))[self.word]

        return [
            logs[self.count - 1] / 4,
            bigrams,
            np.roll(bigrams, 1),  # A document's last n-grams run past its end and never recur, so it is given zeros.
            trigrams,
            np.roll(trigrams, 2),
            self.is_first,
            logs[self.first_sentence] / 4.6,
            logs[self.later_sentences] / 3.5,
            self.idf,
            logs[uses_in_first(10)] / 3,
            logs[uses_in_first(3)] / 2,
            place / 60,
            place / self.lengths[self.sentence],
            logs[index] / 4.6,
            self.is_word,
            (quotes - (quotes - self.is_quote)[self.starts][self.sentence]) & 1,
        ]

    def _sentence_features(self, cosine: np.ndarray, squares: np.ndarray, idfs: np.ndarray) -> np.ndarray:
        size, index, rows, diagonal = self.size, self.index, self.rows, self.diagonal
        with_all = self._sums(self.idf**2 * self.count)  # The product of its words' weights and the document's.
        rest = np.bincount(self.owner, with_all)[self.owner] - 2 * with_all + squares
        earlier, later = cosine * (self.latter < self.former), cosine * (self.latter > self.former)
        counted = [*(self._sums(each > 1) for each in (self.count, self.bigram_count, self.trigram_count)), idfs]
        new = self.idf * self.is_first
        masses = [
            self._sums(self.idf * np.log(self.count)),
            self._sums(new),
            self._sums(new * (self.later_sentences > 0)),
            self._sums(new * np.log1p(self.later_sentences)),
            self._sums(self.idf * (self.first_sentence < 3)),
        ]
        columns = [
            np.log1p(index),
            index / size,
            np.log1p(self.starts - self.token_edges[self.owner]),
            np.log(self.full_lengths),
            np.minimum(self.full_lengths, 120),
            np.log(size),
            np.log(np.diff(self.token_edges))[self.owner],
            (with_all - squares) / ((squares * rest.clip(0)) ** 0.5 + 1e-6),
            earlier[rows],
            earlier[diagonal - (index > 0)],
            later[diagonal + (index < size - 1)],
            np.maximum.reduceat(earlier, rows),
            np.add.reduceat(earlier, rows) / np.maximum(index, 1),
            np.maximum.reduceat(later, rows),
            np.add.reduceat(later, rows) / np.maximum(size - 1 - index, 1),
            np.add.reduceat(earlier + later > 0.1, rows) / size,
            *(each / self.lengths for each in counted),
            *(each / (idfs + 1e-3) for each in masses),
            *np.log1p(masses),
        ]
        return np.array(columns, np.float32).T.copy()
