"""A worker made of any `transformers` sequence-to-sequence model."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor

from rl_summ.data.batch import Batch
from rl_summ.policies import pretrained
from rl_summ.policies.layers import length_mask
from rl_summ.policies.workers.generating import longest
from rl_summ.policies.workers.transformer import TransformerWorker


class Seq2Seq(TransformerWorker):
    role = pretrained.SEQ2SEQ

    def frame(self) -> None:
        self.end = self.pieces.tokenizer.eos_token_id
        if self.end is None:
            self.end = self.pieces.closing[-1]
        start = getattr(self.model.config, "decoder_start_token_id", None)
        self.opening = [self.end if start is None else start, *self.pieces.frame("text_target")[0]]
        """What the decoder reads before it writes."""

    def published_logits(self, published: Any, source: list[int], text: list[int]) -> Tensor:
        ids, previous = torch.tensor([source]), torch.tensor([[*self.opening, *text]])
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids), "decoder_input_ids": previous}
        return published(**inputs, use_cache=False).logits[0]  # type: ignore[no-any-return]

    def writer(self, batch: Batch) -> _Writer:
        return _Writer(self, *self.encode(batch, dropout=False))

    def logits(self, batch: Batch, dropout: bool) -> Tensor:
        targets, samples = batch["targets"].flatten(0, 1), batch["targets"].shape[1]
        states, mask = (values.repeat_interleave(samples, 0) for values in self.encode(batch, dropout))
        previous = torch.cat([targets.new_tensor(self.opening).expand(len(targets), -1), targets[:, :-1]], 1)
        return self.decode(states, mask, previous, use_cache=False).logits  # type: ignore[no-any-return]

    def encode(self, batch: Batch, dropout: bool) -> tuple[Tensor, Tensor]:
        """States [rows, pieces, width] and their mask. Also sets the mode that the decoder then runs in."""
        self.model.train(dropout)
        lengths = batch["source_lengths"].clamp(min=1)
        mask = length_mask(lengths, longest(lengths)).long()
        ids = batch["source_pieces"][:, : mask.shape[1]].long()
        output = self.model.get_encoder()(input_ids=ids, attention_mask=mask)
        self._encoder_output = type(output)  # Models read their own kind's fields by name.
        return output[0], mask

    def decode(self, states: Tensor, mask: Tensor, previous: Tensor, **options: Any) -> Any:
        encoded = self._encoder_output(last_hidden_state=states)
        return self.model(encoder_outputs=encoded, attention_mask=mask, decoder_input_ids=previous, **options)


class _Writer:
    avoids_trigrams = False  # Three pieces may be one name, which a sentence is free to repeat.

    def __init__(self, network: Seq2Seq, states: Tensor, mask: Tensor) -> None:
        self.network, self.states, self.mask = network, states, mask
        self.end, self.max_steps = network.end, network.max_steps
        self.previous = mask.new_tensor(network.opening).expand(len(mask), -1)
        self.cache: Any = None

    def probabilities(self) -> Tensor:
        call = partial(self.network.decode, self.states, self.mask, self.previous)
        probabilities, self.cache = self.network.step(call, self.cache)
        return probabilities

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self.previous = self.mask.new_tensor(tokens)[:, None]
        if parents != list(range(len(self.mask))):
            rows = self.mask.new_tensor(parents)
            self.states, self.mask = self.states[rows], self.mask[rows]
            self.cache.reorder_cache(rows)
