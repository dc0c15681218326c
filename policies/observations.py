"""From a batch of an env's observations back to what the networks read."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from rl_summ.data.example import Example, encode_document
from rl_summ.data.request import Request
from rl_summ.envs.observations import LENGTHS
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.sentences import Span

_REMEMBERED_DOCUMENTS = 256


class Situation(NamedTuple):
    document: Example
    picks: list[int]
    """So far, as `envs.rules` numbers them."""
    step: int
    source: ManagerInput | None = None
    """Where the text is shown."""
    drafts: tuple[str, ...] = ()
    """By sentence, with an empty text for none."""
    sentence: int = -1
    """The one that the worker is to write."""


class Reader:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._encoded = lru_cache(_REMEMBERED_DOCUMENTS)(self._encode)  # Every turn shows the whole document again.
        self._numeric = lru_cache(_REMEMBERED_DOCUMENTS)(_of_numbers)

    def __reduce__(self) -> tuple[type, tuple[Blueprint]]:
        return Reader, (self._blueprint,)

    def situations(self, observations: Mapping[str, Any]) -> list[Situation]:
        arrays = {key: each.cpu().numpy() if torch.is_tensor(each) else each for key, each in observations.items()}
        read = self._from_text if "text" in arrays else self._from_numbers
        return [read(dict(zip(arrays, row))) for row in zip(*arrays.values())]

    def _from_text(self, seen: Mapping[str, Any]) -> Situation:
        spans = tuple((start, end) for start, end in seen["spans"].tolist() if end)
        lengths = {name: length for name, length in zip(LENGTHS, seen["request"].tolist()) if length}
        request = Request(query=str(seen["query"]) or None, **lengths)
        passages = tuple(seen["passages"][: len(spans)].tolist())
        source = self._encoded(str(seen["text"]), spans, passages, str(seen["titles"]), request)
        actions, size = seen["actions"][seen["actions"] >= 0], len(seen["spans"])
        picks = [1 + 2 * (action % size) + action // size for action in actions.tolist() if action < 2 * size]
        if self._blueprint.config.task == "take_or_skip":
            picks = _as_copies(seen)
        drafts = tuple(str(seen["drafts"]).split("\n"))
        return Situation(source.example, picks, int(seen["step"]), source, drafts, int(seen["sentence"]))

    def _encode(
        self, text: str, spans: tuple[Span, ...], passages: tuple[int, ...], titles: str, request: Request
    ) -> ManagerInput:
        example = encode_document("", text, list(spans), self._blueprint.vocabulary, self._blueprint.config.data)
        example.request, example.passages, example.titles = request, np.array(passages), titles.split("\n")
        return ManagerInput.of(example, self._blueprint.vocabulary)

    def _from_numbers(self, seen: Mapping[str, Any]) -> Situation:
        """These tell which sentences are picked, but not how or when: read them as copies, in order."""
        is_token = seen["tokens"] > 0
        arrays = is_token.sum(1), seen["tokens"][is_token].astype(np.int32), seen["features"].astype(np.float32)
        document = self._numeric(*(each.tobytes() for each in arrays))
        return Situation(document, _as_copies(seen), int(seen["step"]))


def _of_numbers(lengths: bytes, tokens: bytes, features: bytes) -> Example:
    rows, absent = np.frombuffer(lengths, int), np.zeros(0)
    own, table = rows[rows > 0], np.frombuffer(features, np.float32).reshape(len(rows), -1)
    return Example(
        "", "", np.zeros((len(own), 2)), own, np.frombuffer(tokens, np.int32), absent, table[: len(own)], absent
    )


def _as_copies(seen: Mapping[str, Any]) -> list[int]:
    return (1 + 2 * np.flatnonzero(seen["picked"])).tolist()
