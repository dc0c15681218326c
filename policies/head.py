"""What the heads of the two tasks share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example
from rl_summ.policies.layers import MASKED

PICK_FEATURES = 13
STATE_FEATURES = 3


class Pick(NamedTuple):
    sentence: int
    rewrite: bool


class Limits(NamedTuple):
    """What a search may pick. Tensors are [documents, sentences]."""

    allowed: Tensor
    needs_earlier: Tensor
    """Only after an earlier sentence has been picked."""
    words: Tensor
    max_words: int
    max_picks: int

    def open_to(self, picked: Tensor) -> Tensor:
        """The sentences that can follow the picks, both [documents, episodes, sentences]."""
        words = self.words[:, None]
        fits = words + (words * picked).sum(-1, keepdim=True) <= self.max_words
        explained = ~self.needs_earlier[:, None] | (picked.cumsum(-1) > 0)
        return self.allowed[:, None] & ~picked & fits & explained & (picked.sum(-1, keepdim=True) < self.max_picks)


class Selection:
    """The picks of [documents, episodes] so far, and how each sentence relates to them."""

    def __init__(self, batch: Batch, episodes: int, features: bool) -> None:
        self._lengths = batch["lengths"].float()[:, None]
        self._overlap = batch.get("overlap") if features else None
        documents, sentences = batch["lengths"].shape
        self._rows = torch.arange(documents, device=self._lengths.device)[:, None]
        self._places = torch.arange(sentences, device=self._lengths.device)
        self.picked = self._lengths.new_zeros(documents, episodes, sentences, dtype=torch.bool)
        self._relations = self._lengths.new_zeros(documents, episodes, sentences, PICK_FEATURES - 1)

    def add(self, sentence: Tensor, taken: Tensor) -> None:
        """Picks `sentence` where `taken`, both [documents, episodes]."""
        offset = self._places - sentence[..., None]
        self.picked = self.picked | ((offset == 0) & taken[..., None])
        if self._overlap is not None:
            shared = self._overlap[self._rows, sentence] / 64
            nearness = torch.stack([offset == 1, offset == -1, offset > 0, 1 / offset.abs().clamp(min=1)], -1)
            peaks = torch.maximum(self._relations[..., :8], torch.cat([shared, nearness], -1))
            updated = torch.cat([peaks, self._relations[..., 8:] + shared], -1)
            self._relations = torch.where(taken[..., None, None], updated, self._relations)

    def reorder(self, parents: Tensor) -> None:
        self.picked, self._relations = self.picked[self._rows, parents], self._relations[self._rows, parents]

    def relations(self, sentences: slice = slice(None)) -> Tensor:
        """[documents, episodes, sentences, PICK_FEATURES]: overlap with the picks, distance to them, own length."""
        relations = self._relations[:, :, sentences]
        return torch.cat([relations, (self._lengths[:, :, sentences, None] / 30).expand(*relations.shape[:3], 1)], -1)

    def totals(self) -> Tensor:
        """[documents, episodes, STATE_FEATURES]: how many sentences and tokens are picked."""
        count = self.picked.sum(-1)
        return torch.stack([count / 3, (self._lengths * self.picked).sum(-1) / 60, (count == 0).float()], -1)


class DecoderState(Protocol):
    """A head part-way through [documents, episodes]. Action 0 stops or skips, so it also pads an episode."""

    def logits(self) -> Tensor:
        """[documents, episodes, actions]"""

    def critic_input(self) -> Tensor:
        """[documents, episodes, head.critic_size]"""

    def advance(self, actions: Tensor, log_probs: Tensor) -> None: ...


class Head(nn.Module):
    """One task's way of choosing sentences from their vectors [documents, sentences, size]."""

    critic_size: int

    def start(self, encodings: Tensor, batch: Batch, episodes: int) -> DecoderState:
        raise NotImplementedError

    def replay_rows(self, rows: Rows, decoder: DecoderState) -> Rows:
        """What `start` needs to go through a finished decoder's steps again, given the rows that it began from."""
        return rows

    def follow(self, decoder: DecoderState, actions: Tensor) -> None:
        """Advances by actions that were chosen earlier."""
        decoder.advance(actions, actions)

    def greedy(self, decoder: DecoderState, log_probs: Tensor) -> Tensor:
        """[documents, episodes, actions] to the action that decoding takes."""
        return log_probs.argmax(-1)

    def env_actions(self, sentences: int, env_sentences: int) -> np.ndarray:
        """The env's number for each of this head's actions."""
        raise NotImplementedError

    def label_rows(self, examples: Sequence[Example]) -> Rows:
        raise NotImplementedError

    def label_loss(self, encodings: Tensor, batch: Batch) -> Tensor:
        """[documents]"""
        raise NotImplementedError

    def search(self, encodings: Tensor, batch: Batch, limits: Limits) -> list[list[Pick]]:
        """The best picks for each document: at least one, if the limits allow any."""
        raise NotImplementedError

    def salience(self, encodings: Tensor, batch: Batch) -> Tensor:
        """[documents, sentences]: how good each is as a first pick."""
        raise NotImplementedError


def masked_log_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.float().masked_fill(~mask, MASKED).log_softmax(-1)
