"""A document's features, whatever is worked out beside it."""

import math
from itertools import chain

import numpy as np
from documents import vocabulary
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_summ.text.features import document_features

SENTENCES = st.lists(st.sampled_from(["the", "zork", "blip", "quax", ",", '"']), min_size=1, max_size=7)
DOCUMENTS = st.lists(st.lists(SENTENCES, min_size=1, max_size=5), min_size=1, max_size=4)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(DOCUMENTS)
def test_features_are_the_same_to_the_bit_alone_and_among_others(documents):
    for sentences, together in zip(documents, document_features(documents, vocabulary(), 5), strict=True):
        [alone] = document_features([sentences], vocabulary(), 5)
        assert all(map(np.array_equal, alone, together))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(DOCUMENTS)
def test_the_counts_are_those_that_plain_counting_gives(documents):
    for sentences, found in zip(documents, document_features(documents, vocabulary(), 7)):
        words = list(chain.from_iterable(sentences))
        owners = [index for index, each in enumerate(sentences) for _ in each]
        bigrams, trigrams = ([tuple(words[at : at + size]) for at in range(len(words))] for size in (2, 3))
        for at, (word, row) in enumerate(zip(words, found.token_features)):
            later = sum(word in each for each in sentences[owners[at] + 1 :]) * word.isalpha()
            expected = [
                math.log(words.count(word)) / 4,
                math.log(bigrams.count(bigrams[at])) / 2,
                math.log(trigrams.count(trigrams[at])) / 2,
                words.index(word) == at,
                math.log1p(owners[words.index(word)]) / 4.6,
                math.log1p(later) / 3.5,
            ]
            np.testing.assert_allclose(row[[0, 1, 3, 5, 6, 7]], 255 * np.clip(expected, 0, 1), atol=0.51)
