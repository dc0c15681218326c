"""Rewards that are paid for every sentence also pay for length, unless their mean is taken back."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.envs.episode import Episode


def centre_rewards(groups: Sequence[Sequence[Episode]], config: Config, steps: int) -> np.ndarray:
    """Changes the `rewards` of finished episodes, grouped by document.

    Returns [episodes, steps]: what a pick earns for itself alone. As part of the return, that would be noise to every
    other step, and hide the small difference that stopping makes.
    """
    episodes = [episode for group in groups for episode in group]
    if config.rl.centre_coherence and config.coherence_weight and not config.pays_dependence:
        _centre_pairs(episodes, config.coherence_weight)
    if not (config.rl.centre_worker_reward and config.worker_reward_weight):
        return np.zeros((len(episodes), steps), np.float32)
    compared = groups if config.rl.episodes > 1 else [episodes]
    return np.concatenate([_centre_by_step(group, config.worker_reward_weight, steps) for group in compared])


def _centre_by_step(episodes: Sequence[Episode], weight: float, steps: int) -> np.ndarray:
    """A later pick has fewer reference sentences left to match, so each step has a mean of its own."""
    paid, picked = np.zeros((2, len(episodes), steps), np.float32)
    for index, episode in enumerate(episodes):
        for term, amount, step in episode.payments:
            if term == "worker":
                episode.rewards[step] -= weight * amount
                paid[index, step], picked[index, step] = weight * amount, 1
    return picked * (paid - paid.sum(0) / picked.sum(0).clip(min=1))


def _centre_pairs(episodes: Sequence[Episode], weight: float) -> None:
    """The opening is no pair of sentences, and paying for it would only favour the document's own first one."""
    paid = [[payment for payment in episode.payments if payment.term == "coherence"] for episode in episodes]
    mean = fmean([pair.amount for payments in paid for pair in payments[1:]] or [0])
    for episode, payments in zip(episodes, paid):
        for place, payment in enumerate(payments):
            episode.rewards[payment.step] -= weight * (mean if place else payment.amount)
