"""A worker made of any decoder-only `transformers` model. It reads a sentence as a prompt, and answers."""

from __future__ import annotations

from datetime import date
from functools import partial
from typing import Any

import torch
from torch import Tensor

from rl_summ.common.errors import InputError
from rl_summ.data.batch import Batch
from rl_summ.policies import pretrained
from rl_summ.policies.layers import length_mask
from rl_summ.policies.workers.generating import longest
from rl_summ.policies.workers.transformer import TransformerWorker

_SENTENCE, _REWRITE = "SENTENCE0", "REWRITE0"
_TEMPLATE_OPTIONS = {"tokenize": False, "enable_thinking": False, "strftime_now": date(2025, 1, 1).strftime}
"""Some templates tell the date, and a trained worker must get the same prompt every day."""


class Causal(TransformerWorker):
    role = pretrained.CAUSAL

    def frame(self) -> None:
        tokenizer = self.pieces.tokenizer
        ends = [tokenizer.eos_token_id]
        self.after = self.pieces.encode(["\n"])[0]
        if tokenizer.chat_template:
            # The template is filled once, so that a sentence never passes through it and stays only text.
            question, answer = {"role": "user", "content": _SENTENCE}, {"role": "assistant", "content": _REWRITE}
            prompt = tokenizer.apply_chat_template([question], add_generation_prompt=True, **_TEMPLATE_OPTIONS)
            whole = tokenizer.apply_chat_template([question, answer], **_TEMPLATE_OPTIONS)
            before, _, after = prompt.partition(_SENTENCE)
            parts = [before, after, whole.partition(_REWRITE)[2]]
            self.before, self.after, closing = tokenizer(parts, add_special_tokens=False)["input_ids"]
            ends = [id for id in closing if id in self.pieces.special] + ends
        left = self.pieces.room - len(self.before) - len(self.after)
        self.max_steps = min(self.max_steps, left // 2)
        self.end, self.room = ends[0], left - self.max_steps
        if self.end is None or self.max_steps < 2:
            lack = "token that ends a text" if self.end is None else "room for text in its prompt"
            raise InputError(f"worker.transformer: cannot use {self.config.worker.transformer!r}: it has no {lack}")

    def published_logits(self, published: Any, source: list[int], text: list[int]) -> Tensor:
        return published(input_ids=torch.tensor([[*source, *text]]), use_cache=False).logits[0]  # type: ignore[no-any-return]

    def writer(self, batch: Batch) -> _Writer:
        self.model.eval()
        return _Writer(self, *_prompts(batch))

    def logits(self, batch: Batch, dropout: bool) -> Tensor:
        self.model.train(dropout)
        _, samples, steps = batch["targets"].shape
        ids, mask = (values.repeat_interleave(samples, 0) for values in _prompts(batch))
        previous = batch["targets"].flatten(0, 1)[:, :-1]
        ids, mask = torch.cat([ids, previous], 1), torch.cat([mask, torch.ones_like(previous)], 1)
        return self.read(ids, mask, use_cache=False, logits_to_keep=steps).logits  # type: ignore[no-any-return]

    def read(self, ids: Tensor, mask: Tensor, **options: Any) -> Any:
        """`mask` also covers what a cache holds of the pieces before `ids`."""
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        return self.model(input_ids=ids, attention_mask=mask, position_ids=positions, **options)


def _prompts(batch: Batch) -> tuple[Tensor, Tensor]:
    """Ids and their mask [rows, pieces], padded on the left so that all rewrites start at one place."""
    lengths = batch["source_lengths"].long().clamp(min=1)
    width = longest(lengths)
    places = (torch.arange(width, device=lengths.device) + lengths[:, None]) % width
    return batch["source_pieces"].long().gather(1, places), length_mask(lengths, width).flip(1).long()


class _Writer:
    avoids_trigrams = False  # Three pieces may be one name, which a sentence is free to repeat.

    def __init__(self, network: Causal, ids: Tensor, mask: Tensor) -> None:
        self.network, self.unread, self.mask = network, ids, mask
        self.end, self.max_steps = network.end, network.max_steps
        self.cache: Any = None

    def probabilities(self) -> Tensor:
        call = partial(self.network.read, self.unread, self.mask, logits_to_keep=1)
        probabilities, self.cache = self.network.step(call, self.cache)
        return probabilities

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self.unread = self.mask.new_tensor(tokens)[:, None]
        if parents != list(range(len(self.mask))):
            rows = self.mask.new_tensor(parents)
            self.mask = self.mask[rows]
            self.cache.reorder_cache(rows)
        self.mask = torch.cat([self.mask, torch.ones_like(self.unread)], 1)
