"""Advantage actor-critic (HySum eq. 15). With `rl.baseline=none` it is REINFORCE (RNES eq. 3)."""

from rl_summ.training.objectives.objective import Terms
from rl_summ.training.objectives.policy_gradient import Actions, PolicyGradient


class A2C(PolicyGradient):
    def policy_loss(self, actions: Actions) -> Terms:
        """-sum_t log p(a_t | s_t) A_t"""
        return {"policy_loss": -actions.total(actions.log_probs * actions.advantages)}
