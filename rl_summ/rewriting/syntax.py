"""A small dependency parser for the cut rules. `scripts.train_parser` trains it, and writes its weights and graph.

Convolutions and one BiLSTM give each token a part of speech, a role, and a chance for each other token to be its head.
Tags are the Penn Treebank's, and roles are those of spaCy's English models. The root is its own head.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from rl_summ.common.memo import remembered
from rl_summ.common.onnx_sessions import open_session

WEIGHTS = Path(__file__).with_name("syntax.safetensors")
MAX_TOKENS = 100
MATCH_SIZE = 48
"""Of the vectors by which a token finds its head."""
_DISTANCES = [-24, -16, -11, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 10, 15]
DISTANCE_KINDS = len(_DISTANCES) + 1
DISTANCE_KIND = np.digitize(np.arange(MAX_TOKENS) - np.arange(MAX_TOKENS)[:, None], _DISTANCES)
"""[token, head]"""
_ZEROS = str.maketrans("123456789", "000000000")
_BATCH = 8
"""Few, so that their lengths are alike."""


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
        """The graph lies beside the weights."""
        with safe_open(path, "numpy") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            self._names = Names(**json.loads(file.metadata()["names"]))
        self._session = open_session(path.with_suffix(".onnx").read_bytes(), weights)
        self.words = dict(zip(self._names.words, count()))
        self.final_verbs, self.bound_pairs = frozenset(self._names.final_verbs), frozenset(self._names.bound_pairs)
        endings = dict(zip(self._names.endings, count()))
        self._rows_of = remembered(lambda word: (self.words.get(form(word), 0), endings.get(ending(word), 0)))
        self._tags, self._roles = np.array(self._names.tags, object), np.array(self._names.roles, object)

    def parse(self, sentences: Sequence[list[str]]) -> Iterator[Parse]:
        lengths = list(map(len, sentences))
        is_token = np.arange(longest := max(lengths)) < np.array(lengths)[:, None]
        rows = np.zeros((2, *is_token.shape), np.int64)
        found = chain.from_iterable(map(self._rows_of, chain.from_iterable(sentences)))
        rows[:, is_token] = np.fromiter(found, np.int64).reshape(-1, 2).T
        inputs = {"word_rows": rows[0].T, "ending_rows": rows[1].T, "is_token": is_token.T}
        inputs["distance_kinds"] = DISTANCE_KIND[:longest, :longest]
        tags, roles, heads, chances = self._session.run(None, inputs)
        columns = self._tags[tags].tolist(), self._roles[roles].tolist(), heads.tolist()
        for size, own, *lists in zip(lengths, chances, *columns):
            yield Parse(*(each[:size] for each in lists), own[:size, :size])  # type: ignore[call-arg]
