"""A small dependency parser in NumPy, for the cut rules. `scripts.train_parser` trains it.

Convolutions and one BiLSTM give each token a part of speech, a role, and a chance for each other token to be its head.
Tags are the Penn Treebank's, and roles are those of spaCy's English models. The root is its own head.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from rl_summ.common.memo import remembered

WEIGHTS = Path(__file__).with_name("syntax.safetensors")
MAX_TOKENS = 100
MATCH_SIZE = 48
"""Of the vectors by which a token finds its head."""
_DISTANCES = [-24, -16, -11, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 10, 15]
DISTANCE_KINDS = len(_DISTANCES) + 1
DISTANCE_KIND = np.digitize(np.arange(MAX_TOKENS) - np.arange(MAX_TOKENS)[:, None], _DISTANCES)
"""[token, head]"""
_ZEROS = str.maketrans("123456789", "000000000")
_BATCH = 48


class Parse(NamedTuple):
    tags: list[str]
    roles: list[str]
    heads: list[int]
    chances: np.ndarray
    """[token, head]"""


class Names(NamedTuple):
    """What the rows of the embeddings and the outputs stand for. The first word and ending are the unknown ones."""

    words: list[str]
    endings: list[str]
    tags: list[str]
    roles: list[str]
    final_verbs: list[str]
    """Those that often end a main clause. A passive has "be " before it."""
    bound_pairs: list[str]
    """A word and a preposition that often completes it, such as "interest in"."""


def form(word: str) -> str:
    return word if word.isalpha() else word.translate(_ZEROS)


def ending(word: str) -> str:
    return form(word[-3:])


def parse(sentences: Sequence[list[str]]) -> list[Parse]:
    """Each sentence has from one to `MAX_TOKENS` tokens."""
    order = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))
    parses: dict[int, Parse] = {}
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        parses.update(zip(batch, _shipped().parse([sentences[index] for index in batch])))
    return [parses[index] for index in range(len(sentences))]


def is_known(word: str) -> bool:
    """Whether it is common in news."""
    return form(word) in _shipped().words


def can_end_clause(verb: str, is_passive: bool) -> bool:
    return "be " * is_passive + verb in _shipped().final_verbs


def is_bound(word: str, preposition: str) -> bool:
    return f"{word} {preposition}" in _shipped().bound_pairs


@cache
def _shipped() -> "Parser":
    return Parser(WEIGHTS)


class Parser:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "numpy") as file:
            self._weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            self._names = Names(**json.loads(file.metadata()["names"]))
        self.words = {word: index for index, word in enumerate(self._names.words)}
        self.final_verbs, self.bound_pairs = frozenset(self._names.final_verbs), frozenset(self._names.bound_pairs)
        endings = {letters: index for index, letters in enumerate(self._names.endings)}
        self._rows_of = remembered(lambda word: (self.words.get(form(word), 0), endings.get(ending(word), 0)))

    def parse(self, sentences: Sequence[list[str]]) -> Iterator[Parse]:
        """The longest sentence comes first. All lie end to end, with a row of zeros before and after each."""
        weights, names = self._weights, self._names
        lengths = np.array([len(words) for words in sentences])
        starts = np.cumsum(lengths + 1) - lengths
        gaps = np.append(0, starts + lengths)
        tokens = ["", *(word for words in sentences for word in (*words, ""))]
        word_rows, ending_rows = zip(*map(self._rows_of, tokens))
        states = weights["words"].take(word_rows, 0)
        states += weights["endings"].take(ending_rows, 0)
        for layer in ("first", "second"):
            self._convolve(layer, states, gaps)
        states = self._read_both_ways(states, starts, lengths)
        self._convolve("third", states, gaps)
        sizes = np.cumsum([MATCH_SIZE, MATCH_SIZE, DISTANCE_KINDS, len(names.tags)])
        outputs = states @ weights["output"] + weights["output_bias"]
        queries, keys, distances, tag_scores, role_scores = np.split(outputs, sizes, axis=1)
        tags = [names.tags[index] for index in tag_scores.argmax(1).tolist()]
        roles = [names.roles[index] for index in role_scores.argmax(1).tolist()]
        for start, size in zip(starts.tolist(), lengths.tolist()):
            own = slice(start, start + size)
            scores = queries[own] @ keys[own].T + distances[own][np.arange(size)[:, None], DISTANCE_KIND[:size, :size]]
            chances = np.exp(scores - scores.max(1, keepdims=True))
            chances /= chances.sum(1, keepdims=True)
            yield Parse(tags[own], roles[own], scores.argmax(1).tolist(), chances)

    def _convolve(self, layer: str, states: np.ndarray, gaps: np.ndarray) -> None:
        states[gaps] = 0
        change = np.hstack([states[:-2], states[1:-1], states[2:]]) @ self._weights[layer]
        change += self._weights[f"{layer}_bias"]
        states[1:-1] += np.maximum(change, 0, out=change)

    def _read_both_ways(self, states: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The LSTM. Its weights are scaled so that one tanh gives all four gates, as σ(x) = (1 + tanh(x / 2)) / 2."""
        weights = self._weights
        size = weights["recurrent"].shape[1]
        steps, rows = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
        places = np.stack([starts[rows] + steps, starts[rows] + lengths[rows] - 1 - steps])
        inputs = states[places] @ weights["inputs"]
        inputs += weights["inputs_bias"]
        outputs = np.empty((2, len(rows), size), np.float32)
        hidden, cell = np.zeros((2, 2, len(lengths), size), np.float32)
        done = 0
        for count in np.bincount(steps).tolist():
            gates = hidden[:, :count] @ weights["recurrent"]
            gates += inputs[:, done : done + count]
            opened = np.tanh(gates, out=gates) * 0.5
            opened += 0.5
            cell = opened[..., size : 2 * size] * cell[:, :count] + opened[..., :size] * gates[..., 2 * size : 3 * size]
            hidden = np.multiply(opened[..., 3 * size :], np.tanh(cell), out=outputs[:, done : done + count])
            done += count
        read = np.zeros((len(states), 2 * size), np.float32)
        read[places[0], :size], read[places[1], size:] = outputs
        return read
