"""What the papers' heads share. Action 0 stops, 1 + 2i copies sentence i and 2 + 2i rewrites it; 0 also pads."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example
from rl_summ.policies.layers import MASKED

PICK_FEATURES = 13
TOTALS = 3
_COPY_MARKER_NORM = 0.05


class Head(nn.Module):
    """One paper's way of choosing sentences from their vectors."""

    def forward(self, batch: Batch) -> Tensor:
        """Logits [documents, plans, actions], from `encodings`, and the `picks`, `allowed` and `history` of plans."""
        raise NotImplementedError

    def label_rows(self, examples: Sequence[Example]) -> Rows:
        raise NotImplementedError

    def label_loss(self, batch: Batch) -> Tensor:
        """[documents]"""
        raise NotImplementedError

    def salience(self, batch: Batch) -> Tensor:
        """[documents, sentences]: how good each is as a first pick."""
        raise NotImplementedError


def first_markers(config: Config, size: int) -> Tensor:
    """[2, size], of copying and of rewriting."""
    return _COPY_MARKER_NORM * torch.tensor([[1.0], [config.marker_scale]]) * F.normalize(torch.randn(2, size))


def no_picks(batch: Batch) -> Batch:
    """One empty summary of each document."""
    lengths = batch["lengths"]
    return {
        "picks": torch.zeros_like(lengths[:, :1, None]).long(),
        "history": lengths.new_zeros(len(lengths), 1, 2).float(),
    }


def taken_options(picks: Tensor, sentences: int) -> Tensor:
    """From actions [documents, plans, steps] to [documents, plans, options] of 0 and 1."""
    return (picks[..., None] == torch.arange(1, 1 + 2 * sentences, device=picks.device)).float().sum(2)


def relations(batch: Batch) -> Tensor:
    """[documents, plans, sentences, PICK_FEATURES]: overlap with the picks, distance to them, and own length."""
    picks, lengths = batch["picks"], batch["lengths"]
    sentence, is_pick = (picks - 1).clamp(min=0) // 2, (picks > 0)[..., None, None]
    offset = torch.arange(lengths.shape[1], device=picks.device) - sentence[..., None]
    nearness = torch.stack([offset == 1, offset == -1, offset > 0, 1 / offset.abs().clamp(min=1)], -1) * is_pick
    shared = torch.zeros_like(nearness)
    if "overlap" in batch:
        shared = batch["overlap"][torch.arange(len(picks), device=picks.device)[:, None, None], sentence] / 64 * is_pick
    own = (lengths[:, None, :, None] / 30).expand(-1, picks.shape[1], -1, -1)
    return torch.cat([shared.amax(2), nearness.amax(2), shared.sum(2), own], -1)


def totals(batch: Batch) -> Tensor:
    """[documents, plans, TOTALS]: how many sentences and tokens are picked."""
    picks = batch["picks"]
    tokens = batch["lengths"][:, None].expand(-1, picks.shape[1], -1).gather(2, (picks - 1).clamp(min=0) // 2)
    count = (picks > 0).sum(2)
    return torch.stack([count / 3, (tokens * (picks > 0)).sum(2) / 60, (count == 0).float()], -1)


def masked_log_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.float().masked_fill(~mask, MASKED).log_softmax(-1)
