"""From a batch of an env's observations back to what the networks read."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from rl_summ.data.example import Example, encode_document
from rl_summ.data.review import Review
from rl_summ.store.blueprint import Blueprint

_REMEMBERED_DOCUMENTS = 256


class Situation(NamedTuple):
    document: Example
    actions: list[int]
    """The steps of picking so far, in the env's numbers."""
    sentence: int = -1
    """The one to draft or to review, after the picking."""
    review: Review | None = None


class Reader:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._encoded = lru_cache(_REMEMBERED_DOCUMENTS)(self._encode)  # Every turn shows the whole document again.

    def __reduce__(self) -> tuple[type, tuple[Blueprint]]:
        return Reader, (self._blueprint,)

    def situations(self, observations: Mapping[str, Any]) -> list[Situation]:
        arrays = {key: each.cpu().numpy() if torch.is_tensor(each) else each for key, each in observations.items()}
        read = self._from_text if "text" in arrays else self._from_numbers
        return [read(dict(zip(arrays, row))) for row in zip(*arrays.values())]

    def _from_text(self, seen: Mapping[str, Any]) -> Situation:
        spans = tuple((start, end) for start, end in seen["spans"].tolist() if end)
        document, actions = self._encoded(str(seen["text"]), spans), seen["actions"][seen["actions"] >= 0].tolist()
        review, size = None, len(seen["spans"])
        if self._blueprint.config.reviews and seen["sentence"] >= 0:
            picks = tuple(action % size for action in actions if action < 2 * size)
            review = Review(document, picks, tuple(str(seen["emitted"]).split("\n")[:-1]), str(seen["draft"]))
        return Situation(document, actions, int(seen["sentence"]), review)

    def _encode(self, text: str, spans: tuple[tuple[int, int], ...]) -> Example:
        return encode_document("", text, list(spans), self._blueprint.vocabulary, self._blueprint.config.data)

    def _from_numbers(self, seen: Mapping[str, Any]) -> Situation:
        """A Gymnasium env tells which sentences are picked, but not how or when: read them as copies, in order."""
        is_token, absent = seen["tokens"] > 0, np.zeros(0)
        lengths = is_token.sum(1)[is_token.any(1)]
        features = seen["features"][: len(lengths)]
        document = Example(
            "", "", np.zeros((len(lengths), 2)), lengths, seen["tokens"][is_token], absent, features, absent
        )
        if self._blueprint.config.task == "take_or_skip":
            return Situation(document, seen["picked"][: seen["step"]].tolist())
        return Situation(document, np.flatnonzero(seen["picked"]).tolist())
