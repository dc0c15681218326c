"""Reads a document's most salient sentences together, and forecasts the words and the length of its reference."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch
from rl_summ.forecast.inputs import USUAL_LENGTH
from rl_summ.policies.layers import Standardize, neighbours, windows
from rl_summ.policies.manager.gain import Forecast
from rl_summ.text.features import TOKEN_FEATURES

_DILATIONS = (1, 2, 1)
_USUAL_LOG_LENGTH = 3.9
_LEARNT_LENGTHS = (math.log(15 / USUAL_LENGTH), math.log(300 / USUAL_LENGTH))
"""Few references are shorter or longer than these."""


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

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.window = nn.Linear(3 * width, width)
        self.word, self.sentence, self.document = (nn.Linear(width + 1, width, bias=False) for _ in range(3))
        self.output = nn.Linear(width, width)

    def forward(self, states: Tensor, near: Tensor, words: _Groups, sentences: _Groups, documents: _Groups) -> Tensor:
        own = self.norm(states)
        by_sentence = sentences.mean(own)
        around = self.sentence(by_sentence) + documents.spread(self.document(documents.mean(by_sentence[:, :-1])))
        mixed = self.window(windows(own, near)) + words.spread(self.word(words.mean(own))) + sentences.spread(around)
        return states + self.output(F.relu(mixed))


class Forecaster(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.manager.hidden_size
        self.scale = Standardize(TOKEN_FEATURES)
        self.dropout = nn.Dropout(config.manager.dropout)
        self.token = nn.Linear(config.word_vectors.size + TOKEN_FEATURES, width)
        self.sentence = nn.Linear(2 * width, width, bias=False)
        self.asked = nn.Linear(2, width, bias=False)
        self.blocks = nn.ModuleList(_Block(width) for _ in _DILATIONS)
        self.norm = nn.LayerNorm(width)
        self.words, self.bigrams, self.length = (
            nn.Sequential(nn.Linear(inputs + 1, width), nn.ReLU(), nn.Linear(width, outputs))
            for inputs, outputs in ((width, 2), (2 * width, 2), (width, 1))
        )

    def forward(self, words: Tensor, batch: Batch) -> Forecast:
        """`words` are the vectors of the shortlist's tokens. The batch has `shortlist_places` and the `encodings`."""
        features = batch["token_features"].flatten(0, 1).index_select(0, batch["token_place"])
        encodings = batch["encodings"].flatten(0, 1).index_select(0, batch["sentence_place"])
        sentence, asked = batch["token_sentence"], batch["asked_words"]
        by_word = _Groups(batch["token_word"], batch["word_place"].shape[0])
        by_sentence = _Groups(sentence, encodings.shape[0])
        by_document = _Groups(batch["sentence_document"], asked.shape[0])
        if self.training:  # One mask a sentence: one for every token would cost as much as a layer.
            words = words * by_sentence.spread(self.dropout(words.new_ones(len(encodings), words.shape[1])))
        is_asked = (asked > 0).float()
        log_asked = is_asked * (asked.clamp(min=1) / USUAL_LENGTH).log().clamp(*_LEARNT_LENGTHS)
        request = by_document.spread(self.asked(torch.stack([is_asked, log_asked], 1)))
        states = self.token(torch.cat([words, self.scale(features)], 1))
        states = states + by_sentence.spread(self.sentence(self.dropout(encodings)) + request)
        for block, step in zip(self.blocks, _DILATIONS):
            states = block(states, neighbours(sentence, step), by_word, by_sentence, by_document)
        states = self.norm(states)
        pairs = torch.cat([states.index_select(0, batch[side]) for side in ("pair_left", "pair_right")], 1)
        by_bigram = _Groups(batch["pair_bigram"], batch["bigram_place"].shape[0])
        # For a word or a bigram: the logit that the reference has it, and the log of how many more times it does.
        outputs = torch.cat([self.words(by_word.mean(states)) - 2, self.bigrams(by_bigram.mean(pairs)) - 3]).float()
        log_length = self.length(by_document.mean(by_sentence.mean(states)[:, :-1]))[:, 0].float() + _USUAL_LOG_LENGTH
        uses = outputs[:, 0].sigmoid() * (1 + outputs[:, 1].clamp(max=6).exp())
        places = torch.cat([batch["word_place"], batch["bigram_place"]])
        return by_kind(F.softplus(outputs[:, 0]), uses, places, batch, log_length.clamp(0, 8).exp())


def by_kind(hazards: Tensor, uses: Tensor, places: Tensor, batch: Batch, length: Tensor) -> Forecast:
    """From entries with their places among the batch's kinds. A kind with several gets their mean."""
    documents, kinds = batch["kind_rate"].shape
    values = torch.stack([hazards, uses, torch.ones_like(uses)], 1)
    sums = values.new_zeros(documents * kinds, 3).index_add(0, places, values).reshape(documents, kinds, 3)
    means = sums / sums[..., 2:].clamp(min=1) * (torch.arange(kinds, device=uses.device) > 0)[:, None]
    return Forecast(means[..., 0], means[..., 1], means[..., 2], length)
