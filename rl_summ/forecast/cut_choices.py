"""The sets of cuts that a cutter may choose among, whichever back end scores them."""

from collections.abc import Sequence

import numpy as np

from rl_summ.config.workers import WorkerSettings
from rl_summ.data.batch import Rows, pad
from rl_summ.data.example import Sentence
from rl_summ.rewriting.cuts import apply_cuts, combine
from rl_summ.rewriting.safe_cuts import find_safe_cuts


def offers(sentences: Sequence[Sentence], settings: WorkerSettings) -> list[list[int]]:
    """Each sentence's sets of deleted tokens. Without `may_copy`, the empty set only where there is no other."""
    found = find_safe_cuts([sentence.text for sentence in sentences])
    choices = [combine(s.words, cuts if len(s.words) == len(s.tokens) else []) for s, cuts in zip(sentences, found)]
    return choices if settings.may_copy else [sets[1:] or sets for sets in choices]


def tagger_rows(sentences: Sequence[Sentence]) -> Rows:
    """What the cutter's network reads."""
    return {
        "tokens": pad([each.tokens for each in sentences]),
        "features": pad([each.features for each in sentences]),
        "lengths": np.array([len(each.tokens) for each in sentences]),
        "worth": pad([each.worth for each in sentences]),
    }


def unpack(sets: list[int], tokens: int) -> np.ndarray:
    """Sets of tokens as [sets, tokens] flags."""
    width = (tokens + 7) // 8
    packed = np.frombuffer(b"".join(bits.to_bytes(width, "little") for bits in sets), np.uint8)
    return np.unpackbits(packed.reshape(len(sets), width), axis=1, count=tokens, bitorder="little").view(bool)


def without(sentence: Sentence, deleted: int) -> str:
    return apply_cuts(sentence.text, sentence.spans, deleted) if deleted else sentence.text
