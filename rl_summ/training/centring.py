"""Rewards that are paid for every sentence also pay for length, unless their mean is taken back."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from rl_summ.config.schema import Config
from rl_summ.envs.episode import Episode


def centre_rewards(groups: Sequence[Sequence[Episode]], config: Config) -> None:
    """Changes the `rewards` of finished episodes. A group is those on one document."""
    episodes = [episode for group in groups for episode in group]
    if config.rl.centre_worker_reward and config.worker_reward_weight:
        for group in groups if config.rl.episodes > 1 else [episodes]:
            _centre_by_step(group, config.worker_reward_weight)
    if config.rl.centre_coherence and config.coherence_weight:
        _centre_pairs(episodes, config.coherence_weight)


def _centre_by_step(episodes: Sequence[Episode], weight: float) -> None:
    """A later pick has fewer reference sentences left to match, so each step has a mean of its own."""
    by_step = defaultdict(list)
    for episode in episodes:
        for term, amount, step in episode.payments:
            if term == "worker":
                by_step[step].append((episode, amount))
    for step, paid in by_step.items():
        mean = fmean(amount for _, amount in paid)
        for episode, _ in paid:
            episode.rewards[step] -= weight * mean


def _centre_pairs(episodes: Sequence[Episode], weight: float) -> None:
    """The opening is no pair of sentences, and paying for it would only favour the document's own first one."""
    paid = [[payment for payment in episode.payments if payment.term == "coherence"] for episode in episodes]
    mean = fmean([pair.amount for payments in paid for pair in payments[1:]] or [0])
    for episode, (opening, *pairs) in zip(episodes, paid):
        episode.rewards[opening.step] -= weight * opening.amount
        for pair in pairs:
            episode.rewards[pair.step] -= weight * mean
