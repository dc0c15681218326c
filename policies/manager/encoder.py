"""The manager's hierarchical encoder: words to sentences, then sentences in their document."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.forecast.model import token_rows
from rl_summ.policies.layers import BiRNN, Standardize, length_mask, padded_rows, real_rows, word_embedding
from rl_summ.policies.manager.words import BagWords, CnnWords, Layout, LstmWords, TokenMatcher
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.features import SENTENCE_FEATURES, TOKEN_FEATURES

_WORD_LEVELS = {"bag": BagWords, "lstm": LstmWords, "cnn": CnnWords}
_POSITIONS = 100
_LEARNT_WORDS = 2048
"""The commonest of the public vocabulary. What they say of a summary is not in their meaning."""


class TransformerContext(nn.Module):
    """HySum's "one-layer BERT" over sentences."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        heads = 4 if size % 4 == 0 else 1
        self.layer = nn.TransformerEncoderLayer(size, heads, 4 * size, dropout, batch_first=True, norm_first=True)

    def forward(self, sentences: Tensor, counts: Tensor) -> Tensor:
        return self.layer(sentences, src_key_padding_mask=~length_mask(counts, sentences.shape[1]))


class Encoder(nn.Module):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self._settings = settings = blueprint.config.manager
        word_size, hidden = blueprint.config.word_vectors.size, settings.hidden_size
        self.size = 2 * hidden
        self.dropout = nn.Dropout(settings.dropout)
        self.embedding = word_embedding(blueprint.vocabulary, word_size, _LEARNT_WORDS)
        self.words: nn.Module
        if settings.words == "transformer":
            from rl_summ.policies.manager.transformer_words import TransformerWords

            self.words = TransformerWords(blueprint)
        else:
            self.words = _WORD_LEVELS[settings.words](word_size, hidden)
        width: int = self.words.size  # type: ignore[assignment]
        self._token_features = settings.features and settings.token_features
        if self._token_features:
            self.token_scale = Standardize(TOKEN_FEATURES)
            self.matcher = TokenMatcher(word_size, TOKEN_FEATURES, hidden)
            width += self.matcher.size
        if settings.features:
            self.sentence_scale = Standardize(SENTENCE_FEATURES)
            width += SENTENCE_FEATURES
        self.sentence = nn.Linear(width, self.size)
        self.position = nn.Embedding(_POSITIONS, self.size)
        nn.init.normal_(self.position.weight, std=0.02)
        self.context: nn.Module
        if settings.context == "transformer":
            self.context = TransformerContext(self.size, settings.dropout)
        else:
            self.context = BiRNN(self.size, hidden, nn.GRU if settings.context == "gru" else nn.LSTM)

    def start_from(self, examples: Sequence[Example]) -> None:
        if self._settings.words == "transformer":
            self.words.start_from()  # type: ignore[operator]
        if self._token_features:
            self.token_scale.fit(np.concatenate([example.token_features for example in examples]))
        if self._settings.features:
            self.sentence_scale.fit(np.concatenate([example.sentence_features for example in examples]))

    def rows(self, examples: Sequence[Example]) -> Rows:
        rows = token_rows(examples)
        if examples[0].encodings is not None:
            rows["cached_encodings"] = pad([example.encodings for example in examples])  # type: ignore[misc]
        elif self._settings.words == "transformer":
            rows |= self.words.rows(examples)  # type: ignore[operator]
        return rows

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        """Sentence vectors [documents, sentences, size], and with features the matcher's logits [tokens, 3]."""
        is_sentence, is_token = batch["lengths"] > 0, batch["tokens"] > 0
        tokens = batch["tokens"][is_token]
        layout = Layout(batch["lengths"][is_sentence].long(), tokens.shape[0])
        words = self._drop_columns(self.embedding(tokens), layout)
        parts, matches = [], None
        if self._token_features:
            pooled, matches = self.matcher(
                words, self.token_scale(real_rows(batch["token_features"], is_token)), layout
            )
            parts.append(pooled)
        if "cached_encodings" in batch:
            return batch["cached_encodings"].float(), matches
        is_transformer = self._settings.words == "transformer"
        parts.insert(0, self.words(batch)[is_sentence] if is_transformer else self.words(words, layout))
        if self._settings.features:
            parts.append(self.sentence_scale(real_rows(batch["sentence_features"], is_sentence)))
        flat = self.dropout(F.relu(self.sentence(torch.cat(parts, 1))))
        sentences = padded_rows(flat, is_sentence)
        positions = torch.arange(sentences.shape[1], device=flat.device).clamp(max=_POSITIONS - 1)
        sentences = sentences + self.position(positions)
        return (sentences + self.context(sentences, is_sentence.sum(1))) * is_sentence[..., None], matches

    def _drop_columns(self, words: Tensor, layout: Layout) -> Tensor:
        """Dropout with one mask a sentence: drawing one for every token would cost as much as the layers do."""
        if not self.dropout.training:
            return words
        masks = self.dropout(words.new_ones(len(layout.lengths), words.shape[1]))
        return words * masks.index_select(0, layout.sentence)
