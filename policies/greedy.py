"""What a policy does when it does not explore. NumPy alone, as summarizing needs no torch."""

from typing import NamedTuple

import numpy as np

from rl_summ.config.schema import Decoding

_TINY = 1e-300
_NEARLY_CERTAIN = 1 - 1e-9


class Preferences(NamedTuple):
    steps: np.ndarray
    """[documents, plans, actions] log-probabilities, with a sentence's whole chance on its likelier version."""
    stops: np.ndarray

    @property
    def action(self) -> np.ndarray:
        return (1 + self.steps[..., 1:].argmax(-1)) * ~self.stops


class Greedy:
    """Follows some plans of each document, a pick at a time.

    Under `going_on` they stop where half of the sampled episodes would have: a chance of stopping that stays just
    under half would never win a single step.
    """

    def __init__(self, decoding: Decoding, in_order: np.ndarray) -> None:
        """`in_order` flags the documents whose sentences are taken or skipped."""
        self._decoding, self._in_order = decoding, in_order[:, None]
        self._bias = np.clip(decoding.stop_bias, -100, 100)
        self._going = np.ones(self._in_order.shape)
        self._takes = _TakeCounts(self._bias)

    def prefer(
        self, log_probs: np.ndarray, allowed: np.ndarray, picks: np.ndarray, paths: np.ndarray | float = 0
    ) -> Preferences:
        """From a policy over `envs.rules`' actions. Each plan has its `picks` so far, and their log-probability."""
        plain = (np.exp(log_probs.astype(float)) + _TINY) * allowed
        chances = plain.copy()
        chances[..., 1:] *= np.exp(-self._bias)
        chances /= np.where(self._in_order[..., None], 1, chances.sum(-1, keepdims=True))
        copies, rewrites = chances[..., 1::2], chances[..., 2::2]
        sentences = copies + rewrites
        boost = sentences / np.maximum(np.maximum(copies, rewrites), 1e-305)
        with np.errstate(divide="ignore"):
            steps = np.log(np.concatenate([chances[..., :1], chances[..., 1:] * boost.repeat(2, -1)], -1))
        if self._decoding.stop_rule == "best_pick":
            return Preferences(steps, (steps.argmax(-1) == 0) & allowed[..., 0])
        self._going = self._going * sentences.sum(-1)
        if self._in_order.any():
            self._going = np.where(self._in_order, self._takes.another(plain, picks, paths)[:, None], self._going)
        return Preferences(steps, (self._going <= 0.5) & allowed[..., 0])

    def reorder(self, parents: np.ndarray) -> None:
        self._going = np.take_along_axis(self._going, parents, 1)


class _TakeCounts:
    """How many sentences all the episodes of a take-or-skip policy take.

    The likeliest plans take early sentences, and so have more left to take than a typical episode. The others are
    assumed to take each sentence as readily as the plans that last came by it.
    """

    def __init__(self, bias: float) -> None:
        self._bias, self._readiness = bias, np.zeros(1)
        self._resumed: np.ndarray | None = None
        """The log-probability that an episode's latest take came just before each sentence."""

    def another(self, chances: np.ndarray, picks: np.ndarray, paths: np.ndarray | float) -> np.ndarray:
        """[documents]: that an episode has one take more than the plans. Call it once for each length."""
        weights = np.broadcast_to(paths, chances.shape[:2]).clip(min=-1e9)
        weights = np.exp(weights - weights.max(1, keepdims=True))[..., None]
        is_ahead = np.arange(1, chances.shape[2], 2) > picks.max(2, keepdims=True, initial=0)
        outcomes = np.concatenate([chances[..., 1::2], chances[..., :1]], 2)
        skips = np.flip(np.flip(outcomes, 2).cumsum(2), 2)[..., 1:]
        taken, skipped = ((weights * is_ahead * each).sum(1) for each in (outcomes[..., :-1], skips))
        own = taken / np.maximum(taken + skipped * np.exp(self._bias), _TINY)
        self._readiness = np.where(taken + skipped > 0, own.clip(max=_NEARLY_CERTAIN), self._readiness)

        if self._resumed is None:
            self._resumed = _later(np.full(own.shape, -np.inf), 0)
        passed = _later(np.log1p(-self._readiness).cumsum(1), 0)
        with np.errstate(divide="ignore"):
            takes = np.logaddexp.accumulate(self._resumed - passed, 1) + passed + np.log(self._readiness)
        self._resumed = _later(takes, -np.inf)
        return np.exp(takes).sum(1) * taken.any(1)


def _later(values: np.ndarray, first: float) -> np.ndarray:
    """[documents, sentences], moved on by one sentence."""
    return np.pad(values[:, :-1], ((0, 0), (1, 0)), constant_values=first)
