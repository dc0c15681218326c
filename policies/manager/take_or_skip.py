"""RNES's head: reads the sentences in order, and takes or skips each."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.policies.manager.head import PICK_FEATURES, TOTALS, Head, no_picks, relations, taken_options, totals


class TakeOrSkip(Head):
    """A skip changes nothing, so a run of skips and the take that ends it are one action, with their joint chance."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        hidden = config.manager.hidden_size
        size = 2 * hidden
        self.document = nn.Linear(size, size)
        self.selected = nn.Linear(size, size, bias=False)
        # The MLP's first layer in two parts: the one that ignores the selection is applied once.
        self.fixed = nn.Linear(2 * size, size)
        self.changing = nn.Linear(size + (PICK_FEATURES + TOTALS) * config.manager.features, size, bias=False)
        self.output = nn.Sequential(nn.Tanh(), nn.Linear(size, hidden), nn.Tanh(), nn.Linear(hidden, 1))
        nn.init.constant_(self.output[-1].bias, -2)  # type: ignore[arg-type]  # Few sentences are taken.

    def forward(self, batch: Batch) -> Tensor:
        logits = self._take_logits(batch).float()
        skipped = F.pad((F.logsigmoid(-logits) * batch["allowed"][..., 1::2]).cumsum(2), (1, 0))
        takes = skipped[..., :-1] + F.logsigmoid(logits)
        return torch.cat([skipped[..., -1:], takes.repeat_interleave(2, 2)], 2)

    def label_rows(self, examples: Sequence[Example]) -> Rows:
        greedy = self.config.manager_pretraining.labels == "greedy"
        takes = (np.unique(each.takes if greedy else each.aligned[each.aligned >= 0]) for each in examples)
        return {"path": pad([np.append(2 * each + 1, 0) for each in takes])}

    def label_loss(self, batch: Batch) -> Tensor:
        """NES: the negative log-likelihood of the labels. Each take, and the end, is a plan of its own."""
        path, lengths = batch["path"].long(), batch["lengths"]
        picks = path[:, None].expand(-1, path.shape[1], -1).tril(-1)
        later = torch.arange(1 + 2 * lengths.shape[1], device=path.device) > picks.amax(2, keepdim=True)
        allowed = later & F.pad((lengths > 0).repeat_interleave(2, 1), (1, 0))[:, None]
        log_probs = self(batch | {"picks": picks, "allowed": allowed}).gather(2, path[..., None])[..., 0]
        return -(log_probs * F.pad(path[:, :-1] > 0, (1, 0), value=True)).sum(1)

    def salience(self, batch: Batch) -> Tensor:
        return self._take_logits(batch | no_picks(batch))[:, 0]

    def _take_logits(self, batch: Batch) -> Tensor:
        """Eq. 1 for every sentence after the same picks, [documents, plans, sentences]."""
        encodings, weight = batch["encodings"], self.changing.weight
        _, sentences, size = encodings.shape
        mean = encodings.sum(1) / (batch["lengths"] > 0).sum(1, keepdim=True).clamp(min=1)
        document = torch.tanh(self.document(mean))[:, None].expand_as(encodings)
        selected = taken_options(batch["picks"], sentences)[..., ::2] @ torch.tanh(self.selected(encodings))
        mixed = (
            self.fixed(torch.cat([encodings, document], -1))[:, None] + F.linear(selected, weight[:, :size])[:, :, None]
        )
        if self.config.manager.features:
            mixed += F.linear(relations(batch), weight[:, size:-TOTALS])
            mixed += F.linear(totals(batch), weight[:, -TOTALS:])[:, :, None]
        return self.output(mixed)[..., 0]
