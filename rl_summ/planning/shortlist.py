"""Where the most salient sentences of a batch are, and which of their words and bigrams are the same."""

import numpy as np

from rl_summ.data.batch import Rows
from rl_summ.planning.stemmed import bigram_key, bigram_places


def shortlist(lengths: np.ndarray, stems: np.ndarray, salience: np.ndarray, size: int) -> Rows:
    """From [documents, sentences] `lengths` and `salience`, and [documents, tokens] `stems`.

    The chosen sentences' tokens lie end to end. A `place` counts along the batch's flattened, padded arrays.
    """
    is_sentence = lengths > 0
    best = np.argsort(-np.where(is_sentence, salience, -np.inf), axis=1, kind="stable")[:, :size]
    chosen = np.zeros_like(is_sentence)
    np.put_along_axis(chosen, best, True, 1)
    chosen &= is_sentence
    is_token = np.arange(stems.shape[1]) < lengths.sum(1, keepdims=True)
    token_place = np.flatnonzero(is_token)[np.repeat(chosen[is_sentence], lengths[is_sentence])]
    sentence_place = np.flatnonzero(chosen)
    sentence = np.repeat(np.arange(len(sentence_place)), lengths[chosen])
    document = sentence_place // lengths.shape[1]

    own = stems.ravel()[token_place]
    _, word_token, word = np.unique(bigram_key(document[sentence], own), True, True)
    left, right = bigram_places(own, sentence)
    _, first, bigram = np.unique(bigram_key(word[left], word[right]), True, True)
    return {
        "token_place": token_place,
        "sentence_place": sentence_place,
        "sentence": sentence,  # Of each token.
        "document": document,  # Of each sentence.
        "word": word,  # Of each token.
        "word_token": word_token,  # Each word's first.
        "left": left,
        "right": right,
        "bigram": bigram,  # Of each pair of `left` and `right`.
        "bigram_pair": first,  # Each bigram's first.
    }
