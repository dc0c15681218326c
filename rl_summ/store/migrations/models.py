"""The steps of models and checkpoints. They need only NumPy."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rl_summ.store.blueprint import STYLE_FILE, VERIFIER_FILE
from rl_summ.store.damage import naming_damage
from rl_summ.store.migrations import Json, one_manager
from rl_summ.store.migrations.settings import of_release_2, of_release_3
from rl_summ.store.weights import WEIGHTS_FILE, Weights

_PRETRAINED = ("manager.encoder.words.encoder.", "worker.model.")
_START_AT_ZERO = ("manager.critic.2.", "manager.head.history", "worker.adjustment.")
_TELLING_ZEROS = 8
_ALLOWED = 5.0
"""The verifier's weight that turns a doubt into an ordinary departure."""


class Model(NamedTuple):
    settings: Json
    weights: Weights
    files: dict[str, bytes]


def _model_to_2(stored: Model) -> Model:
    """Format 1 has no checksums, so this looks for what a damaged disk leaves."""
    if zeroed := [name for name, array in stored.weights.items() if _is_zeroed(name, array)]:
        raise ValueError(f"{WEIGHTS_FILE} is damaged: {min(zeroed)} holds zeros that training cannot have left")
    return stored._replace(settings=of_release_2(stored.settings))


def _model_to_3(stored: Model) -> Model:
    own, files = of_release_3(stored.settings), dict(stored.files)
    if own["worker"]["kind"] != "cutter":
        with naming_damage(STYLE_FILE):
            files[VERIFIER_FILE] = verifier_dropping(dict(json.loads(files.get(STYLE_FILE, "{}"))).get("optional", ()))
    with naming_damage(WEIGHTS_FILE):
        return Model(own, one_manager.whole(stored.weights, own), files)


def verifier_dropping(words: Iterable[str]) -> bytes:
    """Format 2 had only a list of the words that may go, and left the wording to the worker."""
    allowed = ["a join", *(f"drops {zone}: {word}" for word in words for zone in ("near", "edge"))]
    return json.dumps({"weights": dict.fromkeys(allowed, _ALLOWED)}, indent=0).encode()


def _checkpoint_to_2(stored: Json) -> Json:
    weights = {group: one_manager.trained(stored[group]) for group in ("weights", "best")}
    return stored | weights | {"optimizer": one_manager.renamed(stored["optimizer"])}


def _is_zeroed(name: str, array: np.ndarray) -> bool:
    """Training does not bring a random weight to exactly zero. A pretrained transformer may have rows of zeros."""
    if array.ndim < 2 or name.startswith(_START_AT_ZERO):
        return False
    if name.startswith(_PRETRAINED):
        return len(array) > 2 and not array.any()
    learnt = array[1:] if name.endswith("embedding.weight") else array  # Without the row of padding.
    return int(np.count_nonzero(learnt == 0)) >= min(_TELLING_ZEROS, learnt.size)


MODEL_STEPS = (_model_to_2, _model_to_3)
CHECKPOINT_STEPS = (_checkpoint_to_2,)
