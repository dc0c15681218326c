"""The sets of cuts that a cutter may choose among, whichever back end scores them."""

from collections.abc import Callable, Sequence

import numpy as np

from rl_summ.config.workers import Worker
from rl_summ.data.batch import Rows
from rl_summ.data.example import Sentence
from rl_summ.rewriting.clauses import Cut
from rl_summ.rewriting.cuts import apply_cuts, combine
from rl_summ.text.versions import CUT_RULES
from rl_summ.text.vocabulary import END

Fluency = Callable[[Sequence[np.ndarray]], np.ndarray]
"""From sentences' word ids to a score for each."""


def offers(sentences: Sequence[Sentence], settings: Worker, fluency: Fluency | None) -> list[list[int]]:
    """Each sentence's sets of deleted tokens. Without `may_copy`, the empty set only where there is no other."""
    found = CUT_RULES[settings.cut_rules_version]([sentence.words for sentence in sentences])
    cuts = [each if len(s.words) == len(s.tokens) else [] for s, each in zip(sentences, found)]
    if fluency and settings.min_fluency and any(cuts):
        cuts = _sound(sentences, cuts, fluency, settings.min_fluency)
    choices = [combine(sentence.words, sound_cuts) for sentence, sound_cuts in zip(sentences, cuts)]
    return choices if settings.may_copy else [sets[1:] or sets for sets in choices]


def _sound(sentences: Sequence[Sentence], cuts: list[list[Cut]], fluency: Fluency, share: float) -> list[list[Cut]]:
    """Judged against the whole sentence, as an unusual one scores low however it is cut."""
    versions = [
        sentence.tokens[kept]
        for sentence, proposed in zip(sentences, cuts)
        if proposed
        for kept in ~unpack([0, *(cut.deleted for cut in proposed)], len(sentence.tokens))
    ]
    scores = iter(fluency(versions).tolist())
    sound = []
    for proposed in cuts:
        needed = share * next(scores) if proposed else 0
        sound.append([cut for cut in proposed if next(scores) >= needed])
    return sound


def fluency_rows(sentences: Sequence[np.ndarray]) -> Rows:
    lengths = np.array([len(tokens) + 1 for tokens in sentences])
    tokens = np.zeros((len(sentences), lengths.max()), np.int32)
    tokens[np.arange(lengths.max()) < lengths[:, None] - 1] = np.concatenate(sentences)
    tokens[np.arange(len(sentences)), lengths - 1] = END
    return {"tokens": tokens, "lengths": lengths}


def unpack(sets: list[int], tokens: int) -> np.ndarray:
    """Sets of tokens as [sets, tokens] flags."""
    width = (tokens + 7) // 8
    packed = np.frombuffer(b"".join(bits.to_bytes(width, "little") for bits in sets), np.uint8)
    return np.unpackbits(packed.reshape(len(sets), width), axis=1, count=tokens, bitorder="little").view(bool)


def without(sentence: Sentence, deleted: int) -> str:
    return apply_cuts(sentence.text, sentence.spans, deleted) if deleted else sentence.text
