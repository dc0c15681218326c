"""word2vec vectors of a corpus's words."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from rl_summ.common.console import say
from rl_summ.config.networks import WordVectors
from rl_summ.data.corpus import Corpus
from rl_summ.data.prepare import Mapper
from rl_summ.io.cache import cached, key_of
from rl_summ.text.public_vocabulary import PublicVocabulary

_MAX_DOCUMENTS = 60_000
_SCALE = 0.4


def word_vectors(corpus: Corpus, settings: WordVectors, seed: int, mapper: Mapper = map) -> np.ndarray | None:
    """[vocabulary, size], with zeros for ids that never occur."""

    def build(folder: Path) -> None:
        say("Training word vectors.")
        columns = (tokens for shard in corpus.splits["train"].shards for tokens in shard["tokens"])
        documents = [np.frombuffer(tokens.as_buffer(), np.int32) for tokens in islice(columns, _MAX_DOCUMENTS)]
        train = partial(_word2vec, len(corpus.vocabulary), settings, seed)
        np.save(folder / "vectors.npy", next(mapper(train, [np.concatenate(documents)])))

    if isinstance(corpus.vocabulary, PublicVocabulary):
        return corpus.vocabulary.table(settings.size)
    if not settings.epochs:
        return None
    vectors: np.ndarray = np.load(
        cached("word-vectors", key_of(corpus.key, settings.model_dump(), seed), build) / "vectors.npy"
    )
    return vectors


class _Passages:
    """gensim reads its input once an epoch, in pieces of at most 10,000 words."""

    def __init__(self, tokens: np.ndarray) -> None:
        self._tokens = tokens

    def __iter__(self) -> Iterator[list[int]]:
        return (self._tokens[start : start + 1000].tolist() for start in range(0, len(self._tokens), 1000))


def _word2vec(words: int, settings: WordVectors, seed: int, tokens: np.ndarray) -> np.ndarray:
    from gensim.models import Word2Vec

    # More than one worker would make the result depend on timing.
    model = Word2Vec(vector_size=settings.size, min_count=1, workers=1, seed=seed)
    model.build_vocab_from_freq({word: count for word, count in enumerate(np.bincount(tokens).tolist()) if count})
    model.train(_Passages(tokens), total_words=len(tokens), epochs=settings.epochs)
    centred = model.wv.vectors - model.wv.vectors.mean(0)
    vectors = np.zeros((words, settings.size), np.float32)
    vectors[model.wv.index_to_key] = _SCALE * centred / (centred.std(1, keepdims=True) + 1e-9)
    return vectors
