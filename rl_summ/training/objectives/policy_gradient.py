"""What the RL objectives share: their typed inputs, and the figures that tell whether training is healthy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch
from rl_summ.policies.manager import Replay
from rl_summ.training.objectives.advantages import discounted_returns, group_baseline, review_advantages
from rl_summ.training.objectives.objective import Objective, Terms

_PER_ACTION = ("approx_kl", "clipfrac")
_MOMENTS = ("steps", "targets", "squared_targets", "errors")


class Actions(NamedTuple):
    """The manager's are [documents, episodes, turns], and the worker's [sentences, samples]."""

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
        rewards, active, baseline = batch["rewards"], batch["active"], self.config.rl.baseline
        left_start = _log_ratio_to_start(batch) if "start_log_probs" in batch else None
        if left_start is not None:
            rewards = rewards - self.config.rl.kl_weight * left_start[..., : rewards.shape[-1]]
        targets = discounted_returns(rewards, self.config.discount)
        if baseline == "group":
            targets = targets - group_baseline(rewards, targets)
        errors = targets - now.values * (baseline != "none")

        sampled, real, advantages = [batch["log_probs"]], [active], [errors.detach() + batch["bonus"]]
        if self.config.reviews:
            sampled.append(batch["review_log_probs"])
            real.append(batch["review_active"])
            advantages.append(review_advantages(batch["review_gains"], sampled[-1]) + batch["review_bonus"][..., None])
            if left_start is not None:
                advantages[-1] = advantages[-1] - self.config.rl.kl_weight * left_start[..., rewards.shape[-1] :]
        if self._advantages is None:  # Later passes keep the first's, as the critic has by then seen this batch.
            self._advantages = torch.cat(advantages, -1)
        actions = Actions(now.log_probs, torch.cat(sampled, -1), self._advantages, torch.cat(real, -1))

        summed = (errors.square(), active, targets, targets.square(), errors)
        critic_error, *moments = ((values * active).sum((1, 2)) for values in summed)
        policy, settings = self.policy_loss(actions), self.config.rl
        is_pick = torch.arange(now.entropy.shape[-1], device=rewards.device) < rewards.shape[-1]
        entropy, gate_entropy = (actions.total(now.entropy * turns) for turns in (is_pick, ~is_pick))
        bonus = settings.entropy_weight * entropy + settings.gate_entropy_weight * gate_entropy
        return {
            "loss": policy["policy_loss"] + settings.critic_weight * critic_error - bonus,
            **policy,
            "critic_error": critic_error,
            "entropy": entropy,
            **({} if left_start is None else {"kl_from_start": left_start.sum((1, 2))}),
            "drift": actions.total(actions.log_ratio.abs()),
            **_distance(actions),
            **dict(zip(_MOMENTS, moments)),
        }

    def _worker_terms(self, outputs: dict[str, Any], batch: Batch) -> Terms:
        gains = batch["gains"]
        actions = Actions(outputs["log_probs"], batch["log_probs"], gains, torch.ones_like(gains, dtype=torch.bool))
        terms = self.policy_loss(actions)
        drift = actions.log_ratio.abs().mean(1) * batch["count"]
        return {"loss": terms.pop("policy_loss"), **terms, "drift": drift, **_distance(actions)}

    def figures(self, means: Mapping[str, float]) -> dict[str, float]:
        figures = dict(means)
        for network in ("manager", "worker"):
            if actions := figures.pop(f"{network}/actions", None):
                figures |= {key: means[key] / actions for name in _PER_ACTION if (key := f"{network}/{name}") in means}
        steps, targets, squared_targets, errors = (figures.pop(f"manager/{name}") for name in _MOMENTS)
        variance = squared_targets - targets**2 / steps
        unexplained = means["manager/critic_error"] - errors**2 / steps
        return figures | {"manager/explained_variance": 1 - unexplained / variance if variance > 1e-12 else 0.0}


def _log_ratio_to_start(batch: Batch) -> Tensor:
    """[documents, episodes, turns]. Its sum over an episode estimates KL(sampler, starting policy)."""
    parts = [prefix for prefix in ("", "review_") if f"{prefix}start_log_probs" in batch]
    ratios = [(batch[f"{p}log_probs"] - batch[f"{p}start_log_probs"]) * batch[f"{p}active"] for p in parts]
    return torch.cat(ratios, -1)


def _distance(actions: Actions) -> Terms:
    """The estimate of KL(sampler, learner) that is unbiased and never negative: ratio - 1 - log ratio."""
    log_ratio = actions.log_ratio.detach()
    return {"approx_kl": actions.total(log_ratio.expm1() - log_ratio), "actions": actions.real.flatten(1).sum(1)}
