"""HySum's head: a pointer with a glimpse, over a copy and a rewrite version of each sentence."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config, ManagerPretraining
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.policies.layers import MASKED
from rl_summ.policies.manager.head import (
    PICK_FEATURES,
    TOTALS,
    Head,
    first_markers,
    masked_log_softmax,
    no_picks,
    relations,
    taken_options,
    totals,
)


def pick_labels(example: Example, settings: ManagerPretraining) -> tuple[np.ndarray, np.ndarray]:
    """The actions to follow [steps], and the distribution to learn before each [steps, 1 + sentences]."""
    if settings.labels == "aligned":
        picks = example.aligned[example.aligned >= 0]
        path = np.append(picks if len(picks) else example.path, -1) + 1
        return path, np.eye(len(example) + 1)[path]
    logits = np.zeros((len(example.gains), 1 + len(example)), np.float32)
    logits[:, 1:] = example.gains
    for step, sentence in enumerate(example.path):
        logits[step + 1 :, 1 + sentence] = -np.inf
    logits[0, 0] = -np.inf
    weights = np.exp((logits - logits.max(1, keepdims=True)) / settings.temperature)
    return np.append(example.path + 1, 0), weights / weights.sum(1, keepdims=True)


class Pointer(Head):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        hidden = config.manager.hidden_size
        size = 2 * hidden
        self.first_input = nn.Parameter(torch.zeros(size))
        self.stop = nn.Parameter(0.1 * torch.randn(size))
        self.lstm = nn.LSTMCell(size, hidden)
        self.glimpse_key, self.pointer_key = nn.Linear(size, hidden), nn.Linear(size, hidden)
        self.glimpse_query, self.pointer_query = nn.Linear(hidden, hidden, False), nn.Linear(hidden, hidden, False)
        self.glimpse_score, self.pointer_score = nn.Linear(hidden, 1, False), nn.Linear(hidden, 1, False)
        if config.manager.features:
            self.state_query = nn.Linear(hidden + TOTALS, hidden, False)
            self.relation_key = nn.Linear(PICK_FEATURES, hidden, False)
        # Pretraining leaves these two alone, so one pretrained manager serves every variant.
        self.markers = nn.Parameter(first_markers(config, size))
        self.history = nn.Parameter(torch.zeros(2, 2 * hidden))

    def forward(self, batch: Batch) -> Tensor:
        """With drafts in view it only picks sentences, and the scorer tells their versions apart."""
        if self.config.drafts_first:
            return self._point(batch, torch.zeros_like(self.markers[:1]))
        versions = {"both": slice(2), "copy": slice(1), "rewrite": slice(1, 2)}[self.config.manager.actions]
        return self._point(batch, self.markers[versions])

    def label_rows(self, examples: Sequence[Example]) -> Rows:
        paths, targets = zip(*(pick_labels(example, self.config.manager_pretraining) for example in examples))
        return {"path": pad(paths), "targets": pad(targets, np.float32)}

    def label_loss(self, batch: Batch) -> Tensor:
        """Each step of the path is a plan of its own, which has the picks before that step."""
        copies = (2 * batch["path"].long() - 1).clamp(min=0)
        picks = copies[:, None].expand(-1, copies.shape[1], -1).tril(-1)
        logits = self._point(batch | no_picks(batch) | {"picks": picks}, torch.zeros_like(self.markers[:1]))
        is_picked = taken_options(picks, batch["lengths"].shape[1])[..., ::2] > 0
        allowed = torch.cat([is_picked.any(2, keepdim=True), (batch["lengths"] > 0)[:, None] & ~is_picked], 2)
        log_probs = masked_log_softmax(torch.cat([logits[..., :1], logits[..., 1::2]], 2), allowed)
        return -(batch["targets"] * log_probs).sum((1, 2)) / batch["targets"].sum((1, 2)).clamp(min=1)

    def salience(self, batch: Batch) -> Tensor:
        return self(batch | no_picks(batch))[:, 0, 1:].unflatten(1, (-1, 2)).logsumexp(-1)

    def _point(self, batch: Batch, markers: Tensor) -> Tensor:
        """Eqs. 1 to 4, or with the history eqs. 10 and 11. With one marker, both versions get the same logit."""
        settings, encodings, versions = self.config.manager, batch["encodings"], len(markers)
        marked = (encodings[:, :, None] + markers).flatten(1, 2)  # Eqs. 6 and 7.
        options = torch.cat([self.stop.expand(len(encodings), 1, -1), marked], 1)
        hidden = self._read_picks(options, batch["picks"] if versions == 2 else (batch["picks"] + 1) // 2)
        history = batch["history"] * (settings.history and versions == 2)
        glimpse_history, pointer_history = (history @ self.history).chunk(2, -1)
        stop_bonus = math.log(versions) * settings.share_odds

        def attend(layer: nn.Linear, mixed: Tensor) -> Tensor:
            scores = layer(mixed.tanh_())[..., 0]
            return torch.cat([scores[..., :1] + stop_bonus, scores[..., 1:]], 2)

        keys = self.glimpse_key(options)
        scores = attend(self.glimpse_score, keys[:, None] + (self.glimpse_query(hidden) + glimpse_history)[:, :, None])
        is_padding = ~F.pad((batch["lengths"] > 0).repeat_interleave(versions, 1), (1, 0), value=True)[:, None]
        query = self.pointer_query(scores.masked_fill(is_padding, MASKED).softmax(-1) @ keys) + pointer_history
        if settings.features:
            query = query + self.state_query(torch.cat([hidden, totals(batch)], -1))
        mixed = self.pointer_key(options)[:, None] + query[:, :, None]
        if settings.features:
            mixed += self.relation_key(F.pad(relations(batch).repeat_interleave(versions, 2), (0, 0, 1, 0)))
        logits = attend(self.pointer_score, mixed)
        return torch.cat([logits[..., :1], logits[..., 1:].repeat_interleave(2 // versions, 2)], 2)

    def _read_picks(self, options: Tensor, picks: Tensor) -> Tensor:
        """[documents, plans, hidden] after each plan's options, in the order of picking."""
        documents, plans, _ = picks.shape
        state = self.lstm(self.first_input.expand(documents * plans, -1))
        for step in picks.unbind(2):
            if step.any():
                chosen = options.gather(1, step[..., None].expand(-1, -1, options.shape[2])).flatten(0, 1)
                following, is_pick = self.lstm(chosen, state), step.reshape(-1, 1) > 0
                state = tuple(torch.where(is_pick, new, old) for new, old in zip(following, state))
        return state[0].unflatten(0, (documents, plans))
