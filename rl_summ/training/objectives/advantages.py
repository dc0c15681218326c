"""How much better than expected each action turned out. Tensors are [documents, episodes, steps]."""

import torch
from torch import Tensor


def discounted_returns(rewards: Tensor, discount: float) -> Tensor:
    """R_t = r_t + discount * R_t+1 (HySum eq. 14)."""
    steps = torch.arange(rewards.shape[-1], device=rewards.device)
    delay = steps[:, None] - steps
    return rewards @ (discount ** delay.clamp(min=0) * (delay >= 0)).to(rewards.dtype)


def group_baseline(rewards: Tensor, returns: Tensor) -> Tensor:
    """What is left to earn at each step, if this episode ends as well as the document's other episodes do on average.

    Most of a return's spread is between documents, and depends on a reference that the critic cannot see.
    """
    earned = rewards.cumsum(-1) - rewards
    outcomes = earned + returns
    return (outcomes.sum(1, keepdim=True) - outcomes) / (rewards.shape[1] - 1) - earned


def review_advantages(gains: Tensor, log_probs: Tensor) -> Tensor:
    """A review has two actions, and the env scores both: `gains` is the taken one's score less the other's.

    So its baseline is exact, the score to expect under the policy that chose: A = Q(taken) - sum_a p(a) Q(a).
    """
    return gains * (1 - log_probs.exp())
