"""What a policy does when it does not explore. NumPy alone, as summarizing needs no torch."""

from typing import NamedTuple

import numpy as np

from rl_summ.config.schema import Decoding


class Preferences(NamedTuple):
    steps: np.ndarray
    """[..., actions] log-probabilities, with a sentence's whole chance on its likelier version."""
    stops: np.ndarray
    log_going: np.ndarray
    """Of the chance that a sampled episode would have gone on at each step so far, and at this one."""

    @property
    def action(self) -> np.ndarray:
        return (1 + self.steps[..., 1:].argmax(-1)) * ~self.stops  # type: ignore[no-any-return]


def preferences(log_probs: np.ndarray, allowed: np.ndarray, log_going: np.ndarray, decoding: Decoding) -> Preferences:
    """From a policy over `envs.rules`' actions."""
    chances = np.exp(log_probs.astype(float)) * allowed + 1e-300 * allowed
    chances[..., 0] *= np.exp(np.clip(decoding.stop_bias, -100, 100))
    chances /= chances.sum(-1, keepdims=True)
    copies, rewrites = chances[..., 1::2], chances[..., 2::2]
    sentences = copies + rewrites
    boost = sentences / np.maximum(np.maximum(copies, rewrites), 1e-305)
    with np.errstate(divide="ignore"):
        steps = np.log(np.concatenate([chances[..., :1], chances[..., 1:] * boost.repeat(2, -1)], -1))
        log_going = log_going + np.log(sentences.sum(-1))
    # Over all the steps so far: a chance of stopping that stays just under half would never win a single one.
    wins = log_going <= np.log(0.5) if decoding.stop_rule == "going_on" else steps.argmax(-1) == 0
    return Preferences(steps, wins & allowed[..., 0], log_going)
