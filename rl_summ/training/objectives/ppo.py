"""Proximal policy optimization (Schulman et al., 2017), with the clipped objective."""

import torch

from rl_summ.training.objectives.objective import Terms
from rl_summ.training.objectives.policy_gradient import Actions, PolicyGradient


class PPO(PolicyGradient):
    @property
    def passes(self) -> int:
        return self.config.rl.ppo_passes

    def policy_loss(self, actions: Actions) -> Terms:
        """-sum_t min(ratio_t A_t, clip(ratio_t, 1 - epsilon, 1 + epsilon) A_t)"""
        epsilon = self.config.rl.ppo_clip
        ratio = actions.log_ratio.exp()
        clipped = ratio.clamp(1 - epsilon, 1 + epsilon)
        surrogate = torch.minimum(ratio * actions.advantages, clipped * actions.advantages)
        return {"policy_loss": -actions.total(surrogate), "clipfrac": actions.total(ratio != clipped)}
