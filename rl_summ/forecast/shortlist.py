"""The sentences that the forecaster reads closely, and which of their words and bigrams are the same."""

import numpy as np

from rl_summ.data.batch import Rows
from rl_summ.forecast.stemmed import bigram_places

_RELEVANCE_IN_LOGITS = 6


def shortlist(rows: Rows, salience: np.ndarray, size: int) -> np.ndarray:
    """[documents, sentences] flags. The sentences that bear on a query come first."""
    is_sentence, scores = rows["lengths"] > 0, salience + _RELEVANCE_IN_LOGITS * rows["facts"][..., -1]
    best = np.argsort(-np.where(is_sentence, scores, -np.inf), axis=1, kind="stable")[:, :size]
    chosen = np.zeros_like(is_sentence)
    np.put_along_axis(chosen, best, True, 1)
    return chosen & is_sentence


def shortlist_places(lengths: np.ndarray, token_kinds: np.ndarray, kinds: int, chosen: np.ndarray) -> Rows:
    """The chosen sentences' tokens lie end to end. A `place` counts along the batch's flattened, padded arrays."""
    is_sentence = lengths > 0
    is_token = np.arange(token_kinds.shape[1]) < lengths.sum(1, keepdims=True)
    token_place = np.flatnonzero(is_token)[np.repeat(chosen[is_sentence], lengths[is_sentence])]
    sentence_place = np.flatnonzero(chosen)
    sentence = np.repeat(np.arange(len(sentence_place)), lengths[chosen])
    document = sentence_place // lengths.shape[1]

    words, bigrams = token_kinds.reshape(-1, 2)[token_place].T
    left, right = bigram_places(words, sentence)
    word_place, word = np.unique(kinds * document[sentence] + words, return_inverse=True)
    bigram_place, bigram = np.unique(kinds * document[sentence[right]] + bigrams[right], return_inverse=True)
    return {
        "token_place": token_place,
        "sentence_place": sentence_place,
        "word_place": word_place,  # Of each distinct word, among the kinds.
        "bigram_place": bigram_place,
        "token_sentence": sentence,
        "sentence_document": document,
        "token_word": word,
        "pair_left": left,
        "pair_right": right,
        "pair_bigram": bigram,
    }
