"""HySum's worker (its section 2.3): an attention decoder that writes a word or copies one from the sentence.

A token below `output_size` is a word id. `output_size + i` is the rarer word that first occurs at place i of the
source, so each word has one token however it came to be written.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Sentence
from rl_summ.policies.layers import MASKED, BiRNN, WordEmbedding, length_mask, recur
from rl_summ.policies.workers.generating import GeneratingWorker, longest
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.features import TOKEN_FEATURES
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import END, FIRST_WORD, PAD, START

_FEATURE_SIZE = 32
_UNWRITABLE = END + 1
"""Stands for a reference's word that is neither in the output vocabulary nor in the source."""


class Source(NamedTuple):
    states: Tensor
    """[rows, places, 2 * hidden]"""
    words: Tensor
    """[rows, places] word ids."""
    tokens: Tensor
    """[rows, places] the token that copying each place writes."""
    barred: Tensor
    """[rows, output_size] true for the words that a row may not write."""


class State(NamedTuple):
    hidden: Tensor
    """[rows, decoder]"""
    cell: Tensor
    """[rows, decoder]"""
    cursor: Tensor
    """[rows, places] weights on where the token last copied stands; zero before the first."""


class Prediction(NamedTuple):
    query: Tensor
    """[rows, steps, embedding] to compare with the words' embeddings."""
    attention: Tensor
    """[rows, steps, places] log-probabilities."""
    gate: Tensor
    """[rows, steps] the logit of copying."""


class PointerGenerator(GeneratingWorker):
    end = END

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        settings, size = blueprint.config.worker, blueprint.config.word_vectors.size
        assert settings.max_tokens is not None
        self.vocabulary = blueprint.vocabulary
        self.output_size = min(len(self.vocabulary), FIRST_WORD + settings.output_words)
        self.max_steps = settings.max_tokens + 1
        self.dropout = settings.dropout
        width, decoder_size = 2 * settings.hidden_size, settings.decoder_size

        self.embedding = WordEmbedding(len(self.vocabulary), size)
        self.features = nn.Linear(TOKEN_FEATURES, _FEATURE_SIZE) if settings.features else None
        self.encoder = BiRNN(size + _FEATURE_SIZE * settings.features, settings.hidden_size)
        self.bridge = nn.Linear(width, 2 * decoder_size)
        self.decoder = nn.LSTM(size + width, decoder_size, batch_first=True)
        self.attention = nn.Linear(decoder_size, width, bias=False)
        self.continuation = nn.Linear(decoder_size, 1)
        self.gate = nn.Linear(decoder_size + width, 1)
        self.output = nn.Linear(decoder_size + width, size)
        self.output_bias = nn.Parameter(torch.zeros(self.output_size))

    def source_rows(self, sentences: Sequence[Sentence]) -> Rows:
        copies = [self._copy_tokens(sentence) for sentence in sentences]
        tokens = [[copy[word] for word in _read_words(sentence)] for sentence, copy in zip(sentences, copies)]
        notes = [self._context_ids(sentence) for sentence in sentences]
        for row, ids in zip(tokens, notes):
            row += [id if FIRST_WORD <= id < self.output_size else PAD for id in ids]
        rows = {
            "source_lengths": np.array([len(row) for row in tokens], np.int32),
            "source_words": pad([np.array([*each.tokens, *ids], np.int32) for each, ids in zip(sentences, notes)]),
            "source_tokens": pad([np.array(row, np.int32) for row in tokens]),
        }
        if self.features is not None:
            features = [np.pad(each.features, ((0, len(ids)), (0, 0))) for each, ids in zip(sentences, notes)]
            rows["source_features"] = pad(features)
        if self.stylist.has_style:
            rows["unsupported"] = ~np.array([self.stylist.writable(each)[: self.output_size] for each in sentences])
        return rows

    def target_tokens(self, sentence: Sentence, target: str) -> list[int]:
        words, copies = tokenize(target), self._copy_tokens(sentence)
        ids = self.vocabulary.encode(words).tolist()
        tokens = [copies.get(word, id if id < self.output_size else _UNWRITABLE) for word, id in zip(words, ids)]
        return [*tokens, END][: self.max_steps]

    def can_write(self, tokens: np.ndarray) -> np.ndarray:
        return (tokens >= FIRST_WORD) | (tokens == END)

    def spell(self, tokens: Sequence[int], sentence: Sentence) -> list[str]:
        size = self.output_size
        return [self.vocabulary.words[token] if token < size else sentence.words[token - size] for token in tokens]

    def writer(self, batch: Batch) -> _Writer:
        return _Writer(self, *self.encode(batch))

    def target_log_probs(self, batch: Batch, dropout: bool) -> Tensor:
        sentences, samples, _ = batch["targets"].shape
        targets = batch["targets"].flatten(0, 1)
        source, state = self.encode(batch, dropout)
        if samples > 1:
            source = Source(*(values.repeat_interleave(samples, 0) for values in source))
            state = State(*(values.repeat_interleave(samples, 0) for values in state))
        prediction, _ = self.decode(source, state, functional.pad(targets[:, :-1], (1, 0), value=START), dropout)

        elsewhere = source.tokens[:, None] != targets[..., None]
        copied = prediction.attention.masked_fill(elsewhere, MASKED).logsumexp(-1)
        # The vocabulary's softmax is the dearest step: take it only where the target is in the vocabulary.
        scored = (targets >= FIRST_WORD) | (targets == END)
        common = scored & (targets < self.output_size)
        logits = self.word_logits(prediction.query[common], source.barred.index_select(0, common.nonzero()[:, 0]))
        losses = functional.cross_entropy(logits, targets[common], reduction="none")
        written = torch.full_like(copied, MASKED).masked_scatter(common, -losses)
        # Mixed in log space, so a saturated gate gives a large loss and not an infinite one.
        gate = prediction.gate
        steps = torch.logaddexp(functional.logsigmoid(gate) + copied, functional.logsigmoid(-gate) + written)
        return steps.masked_fill(~scored, 0).sum(1).view(sentences, samples)

    def encode(self, batch: Batch, dropout: bool = False) -> tuple[Source, State]:
        lengths = batch["source_lengths"].long().clamp(min=1)
        places = longest(lengths)
        words, tokens = batch["source_words"][:, :places].long(), batch["source_tokens"][:, :places].long()
        inputs = functional.dropout(self.embedding(words), self.dropout, dropout)
        if self.features is not None:
            inputs = torch.cat([inputs, self.features(batch["source_features"][:, :places] / 255).relu()], -1)
        states = self.encoder(inputs, lengths) * length_mask(lengths, places)[..., None]
        hidden, cell = self.bridge(states.sum(1) / lengths[:, None]).chunk(2, -1)
        cursor = torch.zeros_like(tokens, dtype=torch.float32)
        # Every reserved id but the end is masked: for the sampler and the loss alike.
        ids = torch.arange(self.output_size, device=words.device).expand(len(words), -1)
        barred = (ids < FIRST_WORD) | batch.get("unsupported", False)
        return Source(states, words, tokens, barred & (ids != END)), State(hidden.tanh(), cell, cursor)

    def decode(self, source: Source, state: State, previous: Tensor, dropout: bool = False) -> tuple[Prediction, State]:
        """Predicts what follows each of `previous` [rows, steps].

        The LSTM's inputs depend on the tokens alone and not on its own attention, so all steps run in one call.
        """
        cursors = _follow(state.cursor, source.tokens[:, None] == previous[..., None])
        rare_words = source.words.gather(1, (previous - self.output_size).clamp(min=0))
        embedded = self.embedding(torch.where(previous < self.output_size, previous, rare_words))
        inputs = torch.cat([functional.dropout(embedded, self.dropout, dropout), cursors @ source.states], -1)
        outputs, hidden, cell = self._recur(inputs, state.hidden.float(), state.cell.float().contiguous())

        scores = (self.attention(outputs) @ source.states.transpose(1, 2)).float()
        # Most of a rewrite is runs of the source, so going on from the cursor gets a score of its own.
        scores = scores + (1 + self.continuation(outputs)) * _next_place(cursors)
        attention = scores.masked_fill(source.tokens[:, None] == PAD, MASKED).log_softmax(-1)
        both = functional.dropout(torch.cat([outputs, attention.exp() @ source.states], -1), self.dropout, dropout)
        prediction = Prediction(self.output(both).tanh(), attention, self.gate(both).float().squeeze(-1))
        return prediction, State(hidden, cell, cursors[:, -1])

    def word_logits(self, queries: Tensor, barred: Tensor) -> Tensor:
        """[rows, output_size]"""
        logits = functional.linear(queries, self.embedding.weight[: self.output_size], self.output_bias)
        return logits.float().masked_fill_(barred, MASKED)

    def _recur(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if inputs.shape[1] == 1:  # On a CPU `nn.LSTM` repacks its weights at every call, which dwarfs a single step.
            hidden, cell = torch.lstm_cell(inputs[:, 0], (hidden, cell), *self.decoder.parameters())
            return hidden[:, None], hidden, cell
        outputs, (hidden, cell) = recur(self.decoder, inputs, (hidden[None], cell[None]))
        return outputs, hidden[0], cell[0]

    def _context_ids(self, sentence: Sentence) -> list[int]:
        """What the encoder reads after the sentence."""
        if not self.stylist.has_style:
            return []
        return [START, *self.vocabulary.encode(self.stylist.context(sentence)).tolist()]

    def _copy_tokens(self, sentence: Sentence) -> dict[str, int]:
        tokens: dict[str, int] = {}
        for place, (word, id) in enumerate(zip(sentence.words, sentence.tokens.tolist())):
            tokens.setdefault(word, id if FIRST_WORD <= id < self.output_size else self.output_size + place)
        return tokens


class _Writer:
    end = END

    def __init__(self, network: PointerGenerator, source: Source, state: State) -> None:
        self.network, self.source, self.state = network, source, state
        self.max_steps = network.max_steps
        # A house style has set phrases, which one rewrite may repeat.
        self.avoids_trigrams = not network.stylist.has_style
        self.sentences = list(range(len(source.tokens)))
        self.previous = torch.full_like(source.tokens[:, :1], START)

    def probabilities(self) -> Tensor:
        prediction, self.state = self.network.decode(self.source, self.state, self.previous)
        logits = self.network.word_logits(prediction.query[:, 0], self.source.barred)
        written = logits.softmax(-1).mul_((-prediction.gate).sigmoid())
        copied = prediction.attention[:, 0].exp() * prediction.gate.sigmoid()
        return functional.pad(written, (0, copied.shape[1])).scatter_add_(1, self.source.tokens, copied)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        rows = self.previous.new_tensor(parents)
        self.previous = self.previous.new_tensor(tokens)[:, None]
        self.state = State(*(values.index_select(0, rows) for values in self.state))
        sentences = [self.sentences[parent] for parent in parents]
        if sentences != self.sentences:  # Drafts that only trade places share their source already.
            self.source = Source(*(values.index_select(0, rows) for values in self.source))
            self.sentences = sentences


def _read_words(sentence: Sentence) -> list[str]:
    return sentence.words[: len(sentence.tokens)]


def _next_place(cursors: Tensor) -> Tensor:
    return functional.pad(cursors, (1, -1))


def _follow(cursor: Tensor, matches: Tensor) -> Tensor:
    """The cursor after each step, [rows, steps, places], from where each step's token stands in the source.

    Of a word's several places it prefers the very next one, then any ahead. A word from elsewhere leaves it still.
    """
    cursors = []
    for match in matches.unbind(1):
        following = _next_place(cursor)
        weights = match * (following + 3e-2 * following.cumsum(1) + 1e-3)
        total = weights.sum(1, keepdim=True)
        cursor = torch.where(total > 0, weights / total, cursor)
        cursors.append(cursor)
    return torch.stack(cursors, 1)
