"""A worker made of any `transformers` sequence-to-sequence model."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.data.pairs import BLANK
from rl_summ.policies import pretrained
from rl_summ.policies.layers import MASKED, length_mask
from rl_summ.policies.workers.generating import GeneratingWorker, longest
from rl_summ.rewriting.guards import publish_text
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.tokens import tokenize

_PIECES_PER_TOKEN = 2
"""Turns `worker.max_tokens` into pieces, with room for rare names."""


class Seq2Seq(GeneratingWorker):
    rows_at_once = 16
    recomputes = True
    forbidden: Tensor
    """[pieces] true for those never written: special tokens but the end, and ids that the tokenizer lacks."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.config = blueprint.config
        assert self.config.worker.max_tokens is not None
        self.model, self.pieces = pretrained.build(pretrained.REWRITER, blueprint)
        self.end = self.pieces.tokenizer.eos_token_id
        if self.end is None:
            self.end = self.pieces.closing[-1]
        start = getattr(self.model.config, "decoder_start_token_id", None)
        self.opening = [self.end if start is None else start, *self.pieces.frame("text_target")[0]]
        """What the decoder reads before it writes."""
        self.max_steps = min(_PIECES_PER_TOKEN * self.config.worker.max_tokens + 1, self.pieces.room)

        self._unwritable = sorted(self.pieces.special - {self.end})
        forbidden = torch.arange(len(self.model.get_output_embeddings().weight)) >= len(self.pieces.tokenizer)
        forbidden[[id for id in self._unwritable if id < len(forbidden)]] = True
        self.register_buffer("forbidden", forbidden, persistent=False)

    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        pretrained.load_weights(pretrained.REWRITER, self.config, self.model, self._check)

    def _check(self, published: Any) -> None:
        """Writing piece by piece, and scoring a whole target, must both give the published model's probabilities."""
        text = self.pieces.encode(["it is open"])[0][:3]
        source, target = torch.tensor([[*self.pieces.opening, *text, *self.pieces.closing]]), [*text, self.end]
        previous = torch.tensor([[*self.opening, *text]])
        inputs = {"input_ids": source, "attention_mask": torch.ones_like(source), "decoder_input_ids": previous}
        logits = published(**inputs, use_cache=False).logits[0, -len(target) :]
        expected = self.allowed(logits).log_softmax(-1)[range(len(target)), target] * ~self.forbidden[target]

        batch = {"source_pieces": source, "source_lengths": torch.tensor([source.shape[1]])}
        targets = {"targets": torch.tensor([[target]]), "target_lengths": torch.tensor([[len(target)]])}
        pretrained.require_same(self.target_log_probs(batch | targets, False).sum(), expected.sum(), "its scores")
        writer = self.writer(batch)
        for piece, log_prob in zip(target, expected):
            written = writer.probabilities()[-1, piece]
            if not self.forbidden[piece]:
                pretrained.require_same(written.log(), log_prob, "the probabilities that it writes with")
            writer.advance([0, 0], [piece, piece])

    def source_rows(self, sentences: Sequence[Sentence]) -> Rows:
        pieces = self.pieces
        encoded = pieces.encode([self.config.worker.prefix + self._read_text(sentence) for sentence in sentences])
        rows = [np.array([*pieces.opening, *ids[: pieces.room], *pieces.closing], np.int32) for ids in encoded]
        return {"source_pieces": pad(rows), "source_lengths": np.array([len(row) for row in rows], np.int32)}

    def target_tokens(self, sentence: Sentence, target: str) -> list[int]:
        first, *rest = self.pieces.encode([part.rstrip() for part in target.split(BLANK)])
        return [*first, *(id for part in rest for id in (self._unwritable[0], *part)), self.end][: self.max_steps]

    def can_write(self, tokens: np.ndarray) -> np.ndarray:
        return ~np.isin(tokens, self._unwritable)

    def publish(self, tokens: Sequence[int], sentence: Sentence) -> str:
        # What the tokenizer cannot spell would vanish from the rewrite: a letter of a name, or the sign in "p < 0.05".
        if self.pieces.unknown in self.pieces.encode([sentence.text])[0]:
            return sentence.text
        text = self.pieces.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False)
        if "\N{REPLACEMENT CHARACTER}" in text:  # Byte-level pieces can stop inside a character.
            return sentence.text
        if self.stylist:
            return self.stylist.publish(tokenize(text), sentence)
        return publish_text(text, sentence.text, sentence.document.text)

    def writer(self, batch: Batch) -> _Writer:
        return _Writer(self, *self.encode(batch, dropout=False))

    def target_log_probs(self, batch: Batch, dropout: bool) -> Tensor:
        sentences, samples, steps = batch["targets"].shape
        targets = batch["targets"].flatten(0, 1)
        states, mask = (values.repeat_interleave(samples, 0) for values in self.encode(batch, dropout))
        previous = torch.cat([targets.new_tensor(self.opening).expand(len(targets), -1), targets[:, :-1]], 1)
        output = self.decode(states, mask, previous, use_cache=False)
        scored = length_mask(batch["target_lengths"].flatten(), steps) & ~self.forbidden[targets]
        losses = functional.cross_entropy(
            self.allowed(output.logits[:, -steps:][scored]), targets[scored], reduction="none"
        )
        return -losses.new_zeros(scored.shape).masked_scatter(scored, losses).sum(1).view(sentences, samples)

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

    def allowed(self, logits: Tensor) -> Tensor:
        """The one distribution of the sampler and the loss."""
        return logits.float().masked_fill(self.forbidden, MASKED)

    def _read_text(self, sentence: Sentence) -> str:
        """The sentence up to `data.max_tokens`, behind any context."""
        text = sentence.text[: sentence.spans[len(sentence.tokens) - 1][1]]
        return f"{' '.join(self.stylist.context(sentence))}: {text}" if self.stylist else text


class _Writer:
    avoids_trigrams = False  # Three pieces may be one name, which a sentence is free to repeat.

    def __init__(self, network: Seq2Seq, states: Tensor, mask: Tensor) -> None:
        self.network, self.states, self.mask = network, states, mask
        self.end, self.max_steps = network.end, network.max_steps
        self.previous = mask.new_tensor(network.opening).expand(len(mask), -1)
        self.cache: Any = None
        # The argument was renamed within `transformers` 5.
        is_renamed = "cache" in inspect.signature(network.model.forward).parameters
        self.cache_name = "cache" if is_renamed else "past_key_values"

    def probabilities(self) -> Tensor:
        cache = {"use_cache": True, self.cache_name: self.cache}
        output = self.network.decode(self.states, self.mask, self.previous, **cache)
        self.cache = output["cache" if "cache" in output else "past_key_values"]
        return self.network.allowed(output.logits[:, -1]).softmax(-1)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self.previous = self.mask.new_tensor(tokens)[:, None]
        if parents != list(range(len(self.mask))):
            rows = self.mask.new_tensor(parents)
            self.states, self.mask = self.states[rows], self.mask[rows]
            self.cache.reorder_cache(rows)
