"""What the workers that are `transformers` models share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.policies import pretrained
from rl_summ.policies.layers import MASKED, length_mask
from rl_summ.policies.workers.generating import GeneratingWorker
from rl_summ.store.blueprint import Blueprint

_PIECES_PER_TOKEN = 2
"""Turns `worker.max_tokens` into pieces, with room for rare names."""


class TransformerWorker(GeneratingWorker):
    rows_at_once = 16
    recomputes = True
    role: pretrained.Role
    forbidden: Tensor
    """[pieces] true for those never written: special tokens but the end, and ids that the tokenizer lacks."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.config = blueprint.config
        assert self.config.worker.max_tokens is not None
        self.model, self.pieces = pretrained.build(self.role, blueprint)
        self.max_steps = min(_PIECES_PER_TOKEN * self.config.worker.max_tokens + 1, self.pieces.room)
        self.before, self.after, self.room = self.pieces.opening, self.pieces.closing, self.pieces.room
        """The pieces around a sentence, and how many of its own fit between them."""
        self.frame()
        # The argument was renamed within `transformers` 5.
        self._cache_name = "cache" if "cache" in inspect.signature(self.model.forward).parameters else "past_key_values"

        self.unwritable = sorted(self.pieces.special - {self.end})
        forbidden = torch.arange(len(self.model.get_output_embeddings().weight)) >= len(self.pieces.tokenizer)
        forbidden[[id for id in self.unwritable if id < len(forbidden)]] = True
        self.register_buffer("forbidden", forbidden, persistent=False)

    def frame(self) -> None:
        """Sets `end`, and whatever else this kind of model expects around a sentence and its rewrite."""
        raise NotImplementedError

    def logits(self, batch: Batch, dropout: bool) -> Tensor:
        """[sentences * samples, steps, pieces] for each of `targets`, by teacher forcing."""
        raise NotImplementedError

    def published_logits(self, published: Any, source: list[int], text: list[int]) -> Tensor:
        """[places, pieces] from the plainest call of the model. The last are for the text's pieces and its end."""
        raise NotImplementedError

    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        pretrained.load_weights(self.role, self.config, self.model, self._check)

    def _check(self, published: Any) -> None:
        """Writing piece by piece, and scoring a whole target, must both give the published model's probabilities."""
        text = self.pieces.encode(["it is open"])[0][:3]
        source, target = [*self.before, *text, *self.after], [*text, self.end]
        logits = self.published_logits(published, source, text)[-len(target) :]
        expected = self.allowed(logits).log_softmax(-1)[range(len(target)), target] * ~self.forbidden[target]

        batch = self.tensors(_source_rows([[*self.before, *text, *text, *self.after], source]))  # With padding.
        targets = {"targets": torch.tensor([[target]] * 2), "target_lengths": torch.tensor([[len(target)]] * 2)}
        pretrained.require_same(self.target_log_probs(batch | targets, False)[1, 0], expected.sum(), "its scores")
        writer = self.writer(batch)
        for piece, log_prob in zip(target, expected):
            written = writer.probabilities()[1, piece]
            if not self.forbidden[piece]:
                pretrained.require_same(written.log(), log_prob, "the probabilities that it writes with")
            writer.advance([1, 1], [piece, piece])

    def source_rows(self, sentences: Sequence[Sentence]) -> Rows:
        encoded = self.pieces.encode([self.config.worker.prefix + self._read_text(each) for each in sentences])
        return _source_rows([[*self.before, *ids[: self.room], *self.after] for ids in encoded])

    def target_tokens(self, sentence: Sentence, target: str) -> list[int]:
        return [*self.pieces.encode([target])[0], self.end][: self.max_steps]

    def can_write(self, tokens: np.ndarray) -> np.ndarray:
        return ~np.isin(tokens, self.unwritable)

    def spell(self, tokens: Sequence[int], sentence: Sentence) -> str:
        # What the tokenizer cannot spell would vanish from the rewrite: a letter of a name, or the sign in "p < 0.05".
        if self.pieces.unknown in self.pieces.encode([sentence.text])[0]:
            return ""
        text: str = self.pieces.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False)
        # Byte-level pieces can stop inside a character.
        return "" if "\N{REPLACEMENT CHARACTER}" in text else " ".join(text.split())

    def target_log_probs(self, batch: Batch, dropout: bool) -> Tensor:
        sentences, samples, steps = batch["targets"].shape
        targets = batch["targets"].flatten(0, 1)
        scored = length_mask(batch["target_lengths"].flatten(), steps) & ~self.forbidden[targets]
        logits = self.logits(batch, dropout)[:, -steps:][scored]
        losses = functional.cross_entropy(self.allowed(logits), targets[scored], reduction="none")
        return -losses.new_zeros(scored.shape).masked_scatter(scored, losses).sum(1).view(sentences, samples)

    def step(self, call: Callable[..., Any], cache: Any) -> tuple[Tensor, Any]:
        """The probabilities [rows, pieces] of the next piece, and the cache after this call of the model."""
        output = call(use_cache=True, **{self._cache_name: cache})
        cache = output["cache" if "cache" in output else "past_key_values"]
        return self.allowed(output.logits[:, -1]).softmax(-1), cache

    def allowed(self, logits: Tensor) -> Tensor:
        """The one distribution of the sampler and the loss."""
        return logits.float().masked_fill(self.forbidden, MASKED)

    def _read_text(self, sentence: Sentence) -> str:
        """The sentence up to `data.max_tokens`, behind any context."""
        text = sentence.text[: sentence.spans[len(sentence.tokens) - 1][1]]
        return f"{' '.join(self.stylist.context(sentence))}: {text}" if self.stylist.has_style else text


def _source_rows(rows: Sequence[Sequence[int]]) -> Rows:
    return {
        "source_pieces": pad([np.array(row, np.int32) for row in rows]),
        "source_lengths": np.array([len(row) for row in rows], np.int32),
    }
