"""Sentences that change what another means: they take it back, or say that it is only supposed or claimed.

A small convolution over frozen word vectors gives each sentence's role. For the few that have one, a second network
says which other sentences it bears on. scripts/dependence/qualifiers.py trains both.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from rl_summ.common.iterables import chunks
from rl_summ.rewards.references import Need
from rl_summ.text.public_vocabulary import public_vocabulary

FILE = Path(__file__).with_suffix(".safetensors")
BACKWARD = ("takes back the sentence before", "takes back something earlier", "corrects a figure")
FORWARD = ("sets up what follows", "brings in another")
ROLES = ("ordinary", *BACKWARD, *FORWARD)
EDGE = "|"
"""Stands between sentences."""
_BEHIND, _AHEAD, _OPENING = 12, 6, 3
"""A qualifier bears on sentences this near, and on the document's first few."""
_DISTANCES = np.array([-6, -3, -2, -1, 1, 2, 3, 4])
PAIR_FEATURES = len(_DISTANCES) + 6
_DOUBTFUL, _SURE = 0.15, 0.6
"""Between these chances, a need's cost rises from nothing to `_MISLEADS`."""
_SHORT, _LONG = 12, 100
_MISLEADS = 6.0
_MOST_A_SENTENCE = 2
_READ_TOGETHER = 200


def plain(words: list[str]) -> list[str]:
    """As the model reads them: one number is as good as another."""
    return ["12" if word[0].isdigit() else word for word in words]


def targets_of(qualifier: int, sentences: int) -> np.ndarray:
    start = max(qualifier - _BEHIND, 0)
    return np.r_[: min(_OPENING, start), start:qualifier, qualifier + 1 : min(qualifier + _AHEAD + 1, sentences)]


def pair_features(qualifier: int, targets: np.ndarray, topics: np.ndarray, has_number: np.ndarray) -> np.ndarray:
    """[targets, features], from each sentence's unit vector in `topics`."""
    first = topics[np.where(targets < qualifier, 0, min(qualifier + 1, len(topics) - 1))]
    columns = [
        targets == 0,
        has_number[targets],
        has_number[targets] & has_number[qualifier],
        3 * topics[targets] @ topics[qualifier],
        3 * (topics[targets] * first).sum(1).clip(max=0.5),
    ]
    distances = np.eye(len(_DISTANCES) + 1)[_DISTANCES.searchsorted(targets - qualifier, "right")]
    return np.column_stack([distances, *columns]).astype(np.float32)


class Sentences:
    """Their words end to end, with an `EDGE` around each sentence."""

    def __init__(self, words: Sequence[list[str]]) -> None:
        tokens = [*chain.from_iterable([EDGE, *each] for each in words), EDGE, EDGE]
        numbers = {word: number for number, word in enumerate(dict.fromkeys(tokens))}
        self._distinct = plain(list(numbers))
        self.vectors = public_vocabulary().embed(self._distinct)
        """Of each distinct word."""
        self.tokens = np.array(list(map(numbers.__getitem__, tokens)))
        self.starts = np.cumsum([0, *(len(each) + 1 for each in words)])[:-1]

    def topics(self) -> np.ndarray:
        vocabulary = public_vocabulary()
        weighted = self.vectors * vocabulary.idf[vocabulary.encode(self._distinct), None]
        sums = np.add.reduceat(weighted[self.tokens], self.starts)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6)

    def has_number(self) -> np.ndarray:
        return np.logical_or.reduceat(np.array([word == "12" for word in self._distinct])[self.tokens], self.starts)


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in load_file(FILE).items()}


def _layer(name: str, inputs: np.ndarray) -> np.ndarray:
    return inputs @ _weights()[f"{name}.weight"].T + _weights()[f"{name}.bias"]


def roles_of(sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """The chances [sentences, ROLES], and the sentences' encodings."""
    words = _layer("words", sentences.vectors).clip(0)[sentences.tokens]
    phrases = _layer("phrases", np.hstack([words[:-2], words[1:-1], words[2:]]))
    ends = np.append(sentences.starts[1:], len(phrases))
    words, phrases[ends - 1] = words[1:-1], 0  # Each row's middle word. The last of a sentence's is an edge.
    words[ends - 1] = 0
    encodings = np.maximum.reduceat(phrases, sentences.starts).clip(0)
    gist = np.add.reduceat(words, sentences.starts) / (ends - 1 - sentences.starts).clip(1)[:, None].astype(np.float32)
    logits = _layer("roles", _layer("hidden", np.hstack([encodings, gist])).clip(0))
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True), encodings


def _read(words: Sequence[list[str]]) -> tuple[np.ndarray, ...]:
    sentences = Sentences(words)
    return *roles_of(sentences), sentences.topics(), sentences.has_number()


def qualifier_needs(words: Sequence[list[str]], points_back: np.ndarray) -> Iterator[Need]:
    """`points_back` [sentences] says which have a word that could be taken to mean someone else."""
    if len(words) < 2:
        return
    roles, encodings, topics, has_number = map(np.concatenate, zip(*map(_read, chunks(words, _READ_TOGETHER))))
    # A long document has hardly more qualifiers than a short one, so each sentence is less likely to be one.
    roles[:, 0] *= (min(max(len(words), _SHORT), _LONG) / _SHORT) ** 0.7
    roles /= roles.sum(1, keepdims=True)
    backward, (frames, brings_in) = roles[:, 1 : 1 + len(BACKWARD)].sum(1), roles[:, 1 + len(BACKWARD) :].T
    found: dict[int, list[tuple[float, int]]] = {}
    for qualifier in np.flatnonzero(np.maximum(backward, frames + brings_in) > _DOUBTFUL).tolist():
        targets, role = targets_of(qualifier, len(words)), roles[qualifier, 1:]
        inputs = [pair_features(qualifier, targets, topics, has_number), _layer("target", encodings[targets])]
        inputs.append(np.tile(role / role.sum(), (len(targets), 1)))
        in_scope = (1 + np.tanh(_layer("scope", _layer("pairs", np.hstack(inputs)).clip(0))[:, 0] / 2)) / 2
        forward = frames[qualifier] + brings_in[qualifier] * points_back[targets]
        chances = in_scope * np.where(targets < qualifier, backward[qualifier], forward)
        for target, chance in zip(targets.tolist(), chances.tolist()):
            if chance > _DOUBTFUL:
                found.setdefault(target, []).append((chance, qualifier))
    for target, own in found.items():
        for chance, qualifier in sorted(own, reverse=True)[:_MOST_A_SENTENCE]:
            yield Need(target, _MISLEADS * min((chance - _DOUBTFUL) / (_SURE - _DOUBTFUL), 1), {qualifier: 0.98})
