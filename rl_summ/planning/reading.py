"""Between briefs and the arrays that a planner's networks take and give, whichever back end runs them."""

from collections.abc import Sequence

import numpy as np

from rl_summ.data.batch import Rows, pad
from rl_summ.data.example import Example
from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.stemmed import bigram_key

_RELEVANCE_IN_LOGITS = 6


def reading_rows(examples: Sequence[Example]) -> Rows:
    """All that the built-in encoders and the forecaster can read."""
    names = ("lengths", "tokens", "token_features", "sentence_features")
    return {name: pad([getattr(example, name) for example in examples]) for name in names}


def stems_of(briefs: Sequence[Brief], max_tokens: int) -> np.ndarray:
    """[documents, tokens]"""
    return pad([brief.text.stems[brief.text.within(max_tokens)] for brief in briefs])


def steered(salience: np.ndarray, briefs: Sequence[Brief]) -> np.ndarray:
    """What makes the shortlist: the sentences that bear on a query come first."""
    return salience + _RELEVANCE_IN_LOGITS * pad([brief.relevance for brief in briefs])


def readings(
    briefs: Sequence[Brief],
    stems: np.ndarray,
    places: Rows,
    salience: np.ndarray,
    encodings: np.ndarray,
    forecast: Sequence[np.ndarray],
) -> list[Reading]:
    """`places` is the shortlist, and `forecast` the forecaster's outputs for it."""
    words, bigrams, log_length = forecast
    stems, document = stems.ravel()[places["token_place"]], places["document"][places["sentence"]]
    left, right = (places[side][places["bigram_pair"]] for side in ("left", "right"))
    keys = np.concatenate([stems[places["word_token"]], bigram_key(stems[left], stems[right])])
    owners = document[np.concatenate([places["word_token"], right])]
    logits, log_further = np.concatenate([words, bigrams]).astype(float).T
    hazards = np.logaddexp(0, logits)
    uses = -np.expm1(-hazards) * (1 + np.exp(log_further.clip(max=6)))
    lengths = np.exp(log_length.clip(0, 8)).tolist()
    results = []
    for number, brief in enumerate(briefs):
        own, size = owners == number, len(brief.example)
        read = salience[number, :size], encodings[number, :size]
        results.append(Reading(*read, keys[own], hazards[own], uses[own], lengths[number]))
    return results
