"""The reinforcement losses, as pure functions. Manager tensors are [documents, episodes, steps]."""

import torch
from torch import Tensor

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch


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


def manager_terms(outputs: dict[str, Tensor], batch: Batch, config: Config) -> dict[str, Tensor]:
    """A2C (HySum eq. 15) or, without a baseline, REINFORCE (RNES eq. 3). Each term is summed to [documents]."""
    settings, active = config.rl, batch["active"]
    returns = discounted_returns(batch["rewards"], config.discount)
    baseline = outputs["values"] * (settings.baseline != "none")
    if settings.baseline == "group":
        baseline = baseline + group_baseline(batch["rewards"], returns)
    advantages = returns - baseline

    policy_loss = -(outputs["log_probs"] * advantages.detach() * active).sum((1, 2))
    critic_loss = (advantages.square() * active).sum((1, 2))
    entropy = (outputs["entropy"] * active).sum((1, 2))
    drift = ((outputs["log_probs"] - batch["log_probs"]).abs() * active).sum((1, 2))
    loss = policy_loss + critic_loss - settings.entropy_weight * entropy
    return {"loss": loss, "policy_loss": policy_loss, "critic_error": critic_loss, "entropy": entropy, "drift": drift}


def worker_terms(outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    """Self-critic (HySum eq. 18). `gains` [sentences, samples] is each sample's reward less the greedy rewrite's."""
    drift = (outputs["log_probs"] - batch["log_probs"]).abs().mean(1) * batch["count"]
    return {"loss": -(outputs["log_probs"] * batch["gains"]).sum(1), "drift": drift}
