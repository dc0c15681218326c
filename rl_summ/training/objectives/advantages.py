"""How much better than expected each action turned out. Tensors are [documents, episodes, steps]."""

import torch
from torch import Tensor


def discounted_returns(rewards: Tensor, discount: float) -> Tensor:
    """R_t = r_t + discount * R_t+1 (HySum eq. 14)."""
    steps = torch.arange(rewards.shape[-1], device=rewards.device)
    delay = steps[:, None] - steps
    return rewards @ (discount ** delay.clamp(min=0) * (delay >= 0)).to(rewards.dtype)


def group_baseline(errors: Tensor, active: Tensor) -> Tensor:
    """By how much the document's other episodes beat the critic from the same step on. 0 where all have ended.

    Much of a return's spread is between documents, and depends on a reference that the critic cannot see.
    """
    errors, active = errors * active, active.to(errors.dtype)
    return (errors.sum(1, keepdim=True) - errors) / (active.sum(1, keepdim=True) - active).clamp(min=1)
