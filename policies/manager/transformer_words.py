"""The word level of HySum's hierarchical BERT (its section 2.1), for any `transformers` encoder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.policies import pretrained
from rl_summ.policies.layers import length_mask
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.sentences import one_line

_LAST_LAYERS = 4
_WINDOWS_AT_ONCE = 8

Window = list[tuple[int, int]]
"""Pairs of a piece and the number of its sentence, from 1. The encoder's own marks belong to sentence 0."""


class TransformerWords(nn.Module):
    """A sentence's vector is the mean over its pieces of an MLP on the encoder's last four layers."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.config = blueprint.config
        self.size = 2 * self.config.manager.hidden_size
        self.encoder, self.pieces = pretrained.build(pretrained.ENCODER, blueprint)
        self.encoder.requires_grad_(self.config.manager.finetune)
        self.layers = min(_LAST_LAYERS, self.encoder.config.num_hidden_layers)
        width = self.layers * self.encoder.config.hidden_size
        self.mlp = nn.Sequential(nn.Linear(width, self.size), nn.GELU(), nn.Linear(self.size, self.size))
        self.train()

    def start_from(self) -> None:
        pretrained.load_weights(pretrained.ENCODER, self.config, self.encoder, self._check)

    def _check(self, published: Any) -> None:
        """A padded text must give one state for each piece, and the states that it gives alone."""
        text = [*self.pieces.opening, *self.pieces.encode([" the end"])[0][: self.pieces.room], *self.pieces.closing]
        ids, mask = torch.tensor([[*text, 0]]), torch.tensor([[1] * len(text) + [0]])
        ours = self.encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        expected = published(input_ids=ids[:, :-1], output_hidden_states=True).hidden_states
        for layer in range(-self.layers, 0):
            pretrained.require_same(ours[layer][:, : len(text)], expected[layer], "its states")
        self._piece_vectors(ids, mask)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.train(mode and self.config.manager.finetune)
        return self

    def rows(self, examples: Sequence[Example]) -> Rows:
        """`piece_ids` and `piece_sentences` [examples, windows, pieces], and `piece_lengths` [examples, windows]."""
        documents = [self._windows(example) for example in examples]
        pairs = pad([pad([np.array(window, np.int32) for window in windows]) for windows in documents])
        return {
            "piece_ids": pairs[..., 0].copy(),
            "piece_sentences": pairs[..., 1].copy(),
            "piece_lengths": pad([np.array([len(window) for window in windows], np.int32) for windows in documents]),
        }

    def forward(self, batch: Batch) -> Tensor:
        """[examples, N, size], zero for padding."""
        examples, sentences = batch["lengths"].shape
        ids, lengths = batch["piece_ids"].flatten(0, 1).long(), batch["piece_lengths"].flatten()
        first_slots = (sentences + 1) * torch.arange(examples, device=ids.device)
        slots = (batch["piece_sentences"] + first_slots[:, None, None]).flatten(0, 1)

        sums = torch.zeros(examples * (sentences + 1), self.size, device=ids.device)
        order = lengths.argsort(stable=True)
        order = order[lengths[order] > 0]
        for start in range(0, len(order), _WINDOWS_AT_ONCE):
            windows = order[start : start + _WINDOWS_AT_ONCE]
            width = int(lengths[windows[-1]])
            vectors = self._piece_vectors(ids[windows, :width], length_mask(lengths[windows], width))
            sums = sums.index_add(0, slots[windows, :width].flatten(), vectors.flatten(0, 1).float())
        counts = slots.flatten().bincount(minlength=len(sums)).clamp(min=1)
        return (sums / counts[:, None]).view(examples, sentences + 1, self.size)[:, 1:]

    def _piece_vectors(self, ids: Tensor, mask: Tensor) -> Tensor:
        """[windows, pieces] to [windows, pieces, size]."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.config.manager.finetune):
            states = self.encoder(input_ids=ids, attention_mask=mask.long(), output_hidden_states=True).hidden_states
        # BERT's layers come out normalised; those of many later encoders grow with depth.
        return self.mlp(torch.cat([functional.layer_norm(s, s.shape[-1:]) for s in states[-self.layers :]], -1))

    def _windows(self, example: Example) -> list[Window]:
        """Runs of whole sentences that fit the encoder. A sentence that does not fit alone is cut."""
        room = self.pieces.room
        windows: list[Window] = [[]]
        # Byte-level tokenizers spell a word differently without the space before it.
        for number, ids in enumerate(self.pieces.encode([f" {one_line(text)}" for text in example.sentence_texts]), 1):
            if windows[-1] and len(windows[-1]) + len(ids) > room:
                windows.append([])
            windows[-1] += [(id, number) for id in ids[:room]]
        opening, closing = ([(id, 0) for id in marks] for marks in (self.pieces.opening, self.pieces.closing))
        return [opening + window + closing for window in windows]
