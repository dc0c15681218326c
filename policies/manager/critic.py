"""Predicts what an episode has yet to earn."""

import torch
from torch import Tensor, nn

from rl_summ.policies.manager.view import STATE_FEATURES


class Critic(nn.Module):
    """It sees the document, the picks and where the policy is heading, and teaches the encoder nothing."""

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.sentence = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, hidden // 2), nn.Tanh())
        inputs = 4 * (hidden // 2) + 3 + STATE_FEATURES
        self.values = nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, 2))
        for weight in self.values[-1].parameters():
            nn.init.normal_(weight, std=1e-4)

    def forward(self, sentences: Tensor, is_sentence: Tensor, picked: Tensor, chances: Tensor, state: Tensor) -> Tensor:
        """[documents, plans, 2]: from the rewards that are paid pick by pick, and from those of a finished summary.

        `sentences` come from `sentence`. `picked` and `chances`, of being next, are [documents, plans, sentences].
        """
        chances = chances.detach()
        count, everything = picked.sum(2, keepdim=True), is_sentence[:, None].float().expand_as(picked)
        weights = picked / 3, picked / count.clamp(min=1), chances, everything / everything.sum(2, keepdim=True)
        totals = count / 3, (count == 0).float(), chances.sum(2, keepdim=True)
        return self.values(torch.cat([*(each @ sentences for each in weights), *totals, state.detach()], 2))
