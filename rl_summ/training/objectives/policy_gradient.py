"""What the RL objectives share: their typed inputs, and the figures that tell whether training is healthy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch
from rl_summ.policies.manager.manager import Replay
from rl_summ.training.objectives.advantages import discounted_returns, group_baseline
from rl_summ.training.objectives.objective import Objective, Terms

_PER_ACTION = ("approx_kl", "clipfrac")
_MOMENTS = ("steps", "targets", "squared_targets", "errors")
_EXPLORATION = 0.1
"""A planner starts sure of what ROUGE wants. For any other reward it gets this bonus for entropy, in units of the
spread of a document's returns, so that the reward's scale does not matter."""
_SUPERVISED_WEIGHT = 0.3
"""Of the forecast's own loss, which keeps it calibrated."""


class Actions(NamedTuple):
    """The manager's are [documents, episodes, steps], and the worker's [sentences, samples]."""

    log_probs: Tensor
    """Under the present weights, with gradients."""
    sampled_log_probs: Tensor
    advantages: Tensor
    """Without gradients."""
    real: Tensor
    """False for padding."""

    def total(self, values: Tensor) -> Tensor:
        """[rows]"""
        return (values * self.real).flatten(1).sum(1)

    @property
    def log_ratio(self) -> Tensor:
        return (self.log_probs - self.sampled_log_probs) * self.real


class PolicyGradient(Objective):
    """loss = policy_loss + critic_weight * (return - baseline)^2 - entropy_weight * entropy

    With `rl.kl_weight`, each of the manager's actions also costs kl_weight * log(p / p_start).

    A subclass gives the policy loss. The worker has only that, with self-critic's advantages (HySum eq. 18).
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._advantages: Tensor | None = None

    def policy_loss(self, actions: Actions) -> Terms:
        """`policy_loss`, and anything else to log."""
        raise NotImplementedError

    def terms(self, network: str, outputs: dict[str, Any], batch: Batch) -> Terms:
        if network == "manager":
            return self._manager_terms(Replay(**outputs), batch)
        return self._worker_terms(outputs, batch)

    def _manager_terms(self, now: Replay, batch: Batch) -> Terms:
        settings, active = self.config.rl, batch["active"]
        returns = discounted_returns(batch["rewards"].movedim(-1, 0), self.config.discount).movedim(0, -1)
        errors = returns - now.values * (settings.baseline != "none")
        if self._advantages is None:  # Later passes keep the first's, as the critic has by then seen this batch.
            self._advantages = self._manager_advantages(errors.detach().sum(-1), batch)
        actions = Actions(now.log_probs, batch["log_probs"], self._advantages, active)

        policy, entropy = self.policy_loss(actions), actions.total(now.entropy)
        loss = policy["policy_loss"] + settings.critic_weight * actions.total(errors.square().sum(-1))
        loss = loss - settings.entropy_weight * entropy + _SUPERVISED_WEIGHT * batch["count"] * now.supervised_loss
        if self.config.plans and not self.config.pays_only_rouge:
            loss = loss - _EXPLORATION * self._advantages[..., 0].square().mean(1).sqrt() * entropy
        if self.config.drafts_first and not self.config.plans:
            loss = loss - settings.gate_entropy_weight * actions.total(now.version_entropy)
        return {
            "loss": loss,
            **policy,
            "entropy": entropy,
            **_distances(actions, batch),
            **_fit(actions, returns, errors),
        }

    def _manager_advantages(self, errors: Tensor, batch: Batch) -> Tensor:
        if "start_log_probs" in batch:
            errors = errors - self.config.rl.kl_weight * discounted_returns(_left_start(batch), self.config.discount)
        if self.config.rl.baseline == "group":
            errors = errors - group_baseline(errors, batch["active"])
        elif self.config.rl.baseline == "critic":
            # A new critic is wrong by much the same everywhere, and the policy would saturate before it had learnt.
            together = (each.flatten(0, 1)[None] for each in (errors, batch["active"]))
            errors = errors - group_baseline(*together).view_as(errors)
        return errors + batch["bonus"]

    def _worker_terms(self, outputs: dict[str, Any], batch: Batch) -> Terms:
        gains = batch["gains"]
        actions = Actions(outputs["log_probs"], batch["log_probs"], gains, torch.ones_like(gains, dtype=torch.bool))
        terms = self.policy_loss(actions)
        return {"loss": terms.pop("policy_loss"), **terms, **_distances(actions, batch)}

    def figures(self, means: Mapping[str, float]) -> dict[str, float]:
        figures = dict(means)
        for network in ("manager", "worker"):
            if actions := figures.pop(f"{network}/actions", None):
                figures |= {key: means[key] / actions for name in _PER_ACTION if (key := f"{network}/{name}") in means}
        steps, targets, squared_targets, errors = (figures.pop(f"manager/{name}") for name in _MOMENTS)
        variance = squared_targets - targets**2 / steps
        unexplained = means["manager/critic_error"] - errors**2 / steps
        return figures | {"manager/explained_variance": 1 - unexplained / variance if variance > 1e-12 else 0.0}


def _left_start(batch: Batch) -> Tensor:
    """[documents, episodes, steps]. Its sum over an episode estimates KL(sampler, starting policy)."""
    return (batch["log_probs"] - batch["start_log_probs"]) * batch["active"]


def _distances(actions: Actions, batch: Batch) -> Terms:
    """The estimate of KL(sampler, learner) that is unbiased and never negative: ratio - 1 - log ratio."""
    log_ratio = actions.log_ratio.detach()
    terms = {"approx_kl": actions.total(log_ratio.expm1() - log_ratio), "actions": actions.real.flatten(1).sum(1)}
    return terms | ({"kl_from_start": _left_start(batch).sum((1, 2))} if "start_log_probs" in batch else {})


def _fit(actions: Actions, returns: Tensor, errors: Tensor) -> Terms:
    """What the critic's explained variance is worked out from."""
    returns, errors = returns.sum(-1), errors.detach().sum(-1)
    summed = (errors.square(), torch.ones_like(errors), returns, returns.square(), errors)
    return dict(zip(("critic_error", *_MOMENTS), map(actions.total, summed)))
