"""The second release's planner, pointer, gate and cutters, as the weights of the one manager and the one cutter.

Sizes are written out, as they are those of model format 3 whatever the networks become.
"""

import numpy as np

from rl_summ.store.migrations import Json
from rl_summ.store.weights import Weights

ADVISED_TAGGER = {"hidden_size": 24, "features": True}
"""A planner's cutter had no tagger, and ignored these. It gets the packaged model's, whose graphs then fit."""

_OPTION, _STATE, _TOKEN = 24, 15, 16
_GAIN_FACTORS = (
    *("bigram_worth", "forecast_odds", "unread_odds", "odds_by_length", "forecast_under_query"),
    *("length_under_query", "query_uses", "price", "answer_worth", "drafted_answer"),
)
_GONE = ("fluency.", "manager.gate.", "manager.critic.0.", "manager.critic.2.")
_SATURATED = 4.0


def renamed(arrays: Weights) -> Weights:
    """Some weights, or their optimizer's state. A layer's new inputs weigh nothing. The critic starts again."""
    is_planner = any(name.startswith("manager.head.option.") for name in arrays)
    has_tagger = any(name.startswith("worker.rnn.") for name in arrays)
    columns = {  # Added on the left and on the right.
        "manager.scorer.option.weight": (0, 6),
        "manager.scorer.pick_score.weight": (0, 6),
        "manager.scorer.state.weight": (0, 2),
        "worker.adjustment.weight": (0, _TOKEN) if has_tagger else (2 * ADVISED_TAGGER["hidden_size"], 0),
    }
    result = {}
    for name, array in arrays.items():
        if not name.startswith(_GONE):
            name = name.replace("manager.head.", "manager.scorer.") if is_planner else name
            added = next((own for weight, own in columns.items() if name.startswith(weight)), None)
            result[name] = np.pad(array, ((0, 0), added)) if added and array.ndim == 2 else array
    return result


def trained(weights: Weights) -> Weights:
    """What one stage trained, with what now does the same job."""
    result = renamed(weights)
    if (token := weights.get("manager.forecaster.token.weight")) is not None:
        result["manager.forecaster.asked.weight"] = _zeros(len(token), 2)
    if "manager.gate.output.weight" in weights:
        result |= _scorer(weights["manager.head.markers"].shape[1] // 2, _usual_gate_logit(weights))
    return result


def whole(weights: Weights, settings: Json) -> Weights:
    """A model's, but for those that judge relevance."""
    hidden, manager = settings["manager"]["hidden_size"], settings["manager"]
    words, size = weights["manager.encoder.embedding.weight"].shape
    reads_drafts = manager["kind"] == "planner" or (manager["sees_draft"] and manager["actions"] != "copy")
    has_scorer = settings["task"] == "copy_or_rewrite" and reads_drafts
    new = _critic((2 + has_scorer) * hidden, hidden) | {"manager.log_gain_weight": _zeros(1)}
    new |= {f"manager.gain.log_factors.{name}": _zeros(1) for name in _GAIN_FACTORS}
    if has_scorer:
        new |= _scorer(hidden, 0) | _layer("manager.scorer.cues.kinds", hidden // 2, size + _TOKEN)
    if is_advised(settings) and manager["actions"] != "copy":
        new |= _tagger(words, size)
    return new | trained(weights)


def is_advised(settings: Json) -> bool:
    kinds = settings["task"], settings["manager"]["kind"], settings["worker"]["kind"]
    return kinds == ("copy_or_rewrite", "planner", "cutter")


def _usual_gate_logit(weights: Weights) -> float:
    """Of rewriting, for a draft whose features are at their means."""
    copy, rewrite = weights["manager.head.markers"]
    hidden = np.tanh(weights["manager.gate.hidden.bias"] + rewrite - copy)
    return float((weights["manager.gate.output.weight"] @ hidden + weights["manager.gate.output.bias"])[0])


def _scorer(hidden: int, rewrite_logit: float) -> Weights:
    """It adds that to a draft's gain, and nothing else. Its first unit tells a draft from a copy."""
    own = _layer("option", hidden, _OPTION) | _layer("state", 2 * hidden, _STATE)
    own |= {"sentence.weight": _zeros(hidden, 2 * hidden), "picks.weight": _zeros(2 * hidden, 2 * hidden)}
    own |= {"pick_score.weight": _zeros(1, hidden + _OPTION), "pick_score.bias": _zeros(1)}
    own |= {"stop_score.weight": _zeros(1, hidden), "stop_score.bias": _zeros(1)}
    own |= {"prior.weight": _zeros(1, 3 * hidden), "cued.weight": _zeros(hidden, hidden), "markers": _zeros(2, hidden)}
    for name in ("option.weight", "option.bias", "state.weight", "state.bias"):
        own[name][0] = 0
    own["markers"][:, 0] = -_SATURATED, _SATURATED
    own["pick_score.weight"][0, 0] = rewrite_logit / 2
    return {f"manager.scorer.{name}": array for name, array in own.items()}


def _critic(size: int, hidden: int) -> Weights:
    own = {"sentence.0.weight": 1 + _zeros(size), "sentence.0.bias": _zeros(size)}
    own |= _layer("sentence.1", hidden // 2, size) | _layer("values.0", hidden, 4 * (hidden // 2) + 3 + _STATE)
    own |= {"values.2.weight": _zeros(2, hidden), "values.2.bias": _zeros(2)}
    return {f"manager.critic.{name}": array for name, array in own.items()}


def _tagger(words: int, size: int) -> Weights:
    own, hidden = {"embedding.weight": _zeros(words, size)}, ADVISED_TAGGER["hidden_size"]
    for direction in ("forwards", "backwards"):
        for part, inputs in (("ih", size + _TOKEN), ("hh", hidden)):
            layer = _layer(f"rnn.{direction}", 4 * hidden, inputs)
            own |= {f"{name}_{part}_l0": array for name, array in layer.items()}
    return {f"worker.{name}": array for name, array in own.items()}


def _layer(name: str, outputs: int, inputs: int) -> Weights:
    """Random, so that it can learn, and the same every time."""
    values = np.random.default_rng([*name.encode()]).uniform(-1, 1, (outputs, inputs + 1)) / np.sqrt(inputs)
    return {f"{name}.weight": values[:, 1:].astype(np.float32), f"{name}.bias": values[:, 0].astype(np.float32)}


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)
