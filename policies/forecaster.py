"""Reads a document's most salient sentences together, and forecasts the words and the length of its reference."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch
from rl_summ.policies.layers import Standardize
from rl_summ.text.features import TOKEN_FEATURES

_DILATIONS = (1, 2, 1)
_USUAL_LOG_LENGTH = 3.9


class Forecast(NamedTuple):
    """For a word or a bigram: the logit that the reference has it, and then the log of how many more times it does."""

    words: Tensor
    bigrams: Tensor
    log_length: Tensor


class _Groups:
    """Rows that belong together."""

    def __init__(self, member: Tensor, count: int) -> None:
        self.member, self._count = member, count
        self.sizes = self._sum(torch.ones_like(member, dtype=torch.float32)[:, None])

    def _sum(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._count, values.shape[1]).index_add(0, self.member, values)

    def mean(self, values: Tensor) -> Tensor:
        """With the log of the group's size as a last column."""
        return torch.cat([self._sum(values) / self.sizes, self.sizes.log()], 1)

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.member)


class _Block(nn.Module):
    """A token hears from its neighbours, from the other uses of its word, and from its sentence and document."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self._dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.window = nn.Linear(3 * width, width)
        self.word, self.sentence, self.document = (nn.Linear(width + 1, width, bias=False) for _ in range(3))
        self.output = nn.Linear(width, width)

    def forward(self, states: Tensor, joined: Tensor, words: _Groups, sentences: _Groups, documents: _Groups) -> Tensor:
        own, step = self.norm(states), self._dilation
        padded = F.pad(own, (0, 0, step, step))
        window = torch.cat([padded[: -2 * step] * joined[:-step], own, padded[2 * step :] * joined[step:]], 1)
        by_sentence = sentences.mean(own)
        around = self.sentence(by_sentence) + documents.spread(self.document(documents.mean(by_sentence[:, :-1])))
        mixed = self.window(window) + words.spread(self.word(words.mean(own))) + sentences.spread(around)
        return states + self.output(F.relu(mixed))


class Forecaster(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.manager.hidden_size
        self.scale = Standardize(TOKEN_FEATURES)
        self.dropout = nn.Dropout(config.manager.dropout)
        self.token = nn.Linear(config.word_vectors.size + TOKEN_FEATURES, width)
        self.sentence = nn.Linear(2 * width, width, bias=False)
        self.blocks = nn.ModuleList(_Block(width, dilation) for dilation in _DILATIONS)
        self.norm = nn.LayerNorm(width)
        self.words, self.bigrams, self.length = (
            nn.Sequential(nn.Linear(inputs + 1, width), nn.ReLU(), nn.Linear(width, outputs))
            for inputs, outputs in ((width, 2), (2 * width, 2), (width, 1))
        )

    def forward(self, words: Tensor, features: Tensor, encodings: Tensor, places: Batch, documents: int) -> Forecast:
        """The shortlist's word vectors and token features, its sentence vectors, and `shortlist`'s arrays."""
        sentence = places["sentence"]
        by_word, by_sentence = (
            _Groups(places["word"], places["word_token"].shape[0]),
            _Groups(sentence, encodings.shape[0]),
        )
        by_document = _Groups(places["document"], documents)
        if self.training:  # One mask a sentence: one for every token would cost as much as a layer.
            words = words * by_sentence.spread(self.dropout(words.new_ones(len(encodings), words.shape[1])))
        states = self.token(torch.cat([words, self.scale(features)], 1))
        states = states + by_sentence.spread(self.sentence(self.dropout(encodings)))
        for block, step in zip(self.blocks, _DILATIONS):
            padded = F.pad(sentence, (step, step), value=-1)
            states = block(states, (padded[:-step] == padded[step:])[:, None], by_word, by_sentence, by_document)
        states = self.norm(states)
        pairs = torch.cat([states.index_select(0, places[side]) for side in ("left", "right")], 1)
        return Forecast(
            self.words(by_word.mean(states)).float() - 2,
            self.bigrams(_Groups(places["bigram"], places["bigram_pair"].shape[0]).mean(pairs)).float() - 3,
            self.length(by_document.mean(by_sentence.mean(states)[:, :-1]))[:, 0].float() + _USUAL_LOG_LENGTH,
        )


def count_loss(outputs: Tensor, counts: Tensor) -> Tensor:
    """[grams]: cross-entropy of whether each is there, and where it is, the Poisson loss of its further uses."""
    is_there = (counts > 0).float()
    first = F.binary_cross_entropy_with_logits(outputs[:, 0], is_there, reduction="none")
    return first + is_there * F.poisson_nll_loss(outputs[:, 1].clamp(max=6), counts - is_there, reduction="none")
