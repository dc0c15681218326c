"""The manager: an encoder, a head that picks sentences step by step, a critic, and perhaps a gate that reads drafts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.data.review import Review
from rl_summ.policies.encoder import Encoder
from rl_summ.policies.gate import Gate, review_features
from rl_summ.policies.head import Head, masked_log_softmax
from rl_summ.policies.layers import Network
from rl_summ.policies.pointer import Pointer
from rl_summ.policies.take_or_skip import TakeOrSkipHead
from rl_summ.store.blueprint import Blueprint


class Replay(NamedTuple):
    """Sampled episodes under the present weights. Each is [documents, episodes, turns]."""

    log_probs: Tensor
    """Of the steps of picking, and then of any reviews."""
    entropy: Tensor
    """Likewise."""
    values: Tensor
    """The critic's, for the steps of picking."""


class Manager(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        settings = blueprint.config.manager
        self._token_features, hidden = settings.features and settings.token_features, settings.hidden_size
        self.encoder = Encoder(blueprint)
        self.head = self._make_head(blueprint.config)
        self.critic = nn.Sequential(nn.Linear(self.head.critic_size, hidden), nn.Tanh(), nn.Linear(hidden, 1))
        nn.init.zeros_(self.critic[-1].weight)  # type: ignore[arg-type]
        nn.init.zeros_(self.critic[-1].bias)  # type: ignore[arg-type]
        self.gate = Gate(blueprint.config) if blueprint.config.reviews else None

    def _make_head(self, config: Config) -> Head:
        return (Pointer if config.task == "copy_or_rewrite" else TakeOrSkipHead)(config)

    def salience(self, examples: Sequence[Example]) -> np.ndarray:
        """[documents, sentences]: the logit of each being a good pick."""
        batch = self.tensors(self.rows(examples))
        return self.head.salience(self.encode(batch), batch).detach().cpu().numpy()

    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        super().start_from(word_vectors, examples)
        self.encoder.start_from(examples)

    def rows(self, examples: Sequence[Example]) -> Rows:
        """A row is a document; where its sentence vectors are cached, they stand in for its words."""
        if examples[0].encodings is None:
            rows = self.encoder.rows(examples)
        else:
            rows = {name: pad([getattr(example, name) for example in examples]) for name in ("lengths", "encodings")}
        if self._token_features:
            rows["overlap"] = pad([example.overlap for example in examples])
        return rows

    def encode(self, batch: Batch) -> Tensor:
        return batch["encodings"].float() if "encodings" in batch else self.encoder(batch)[0]

    def review_rows(self, reviews: Sequence[Review]) -> np.ndarray:
        """[reviews, REVIEW_FEATURES]"""
        keys = {review: (review.document, review.sentence) for review in reviews}
        sources = {(document, index): document.sentence(index) for document, index in dict.fromkeys(keys.values())}
        chances = dict(zip(sources, self.encoder.match_chances(list(sources.values()))))
        features = {review: review_features(review, sources[key], chances[key]) for review, key in keys.items()}
        return np.array([features[review] for review in reviews])

    def review_log_probs(self, features: Tensor) -> Tensor:
        """[..., 2] of copy and rewrite."""
        assert self.gate
        return self.gate(features, self.head.markers)  # type: ignore[no-any-return]

    def replay(self, batch: Batch) -> Replay:
        actions = batch["actions"].long()
        decoder = self.head.start(self.encode(batch), batch, actions.shape[1])
        states, distributions = [], []
        for step in range(actions.shape[2]):
            distributions.append(masked_log_softmax(decoder.logits(), batch["action_masks"][:, :, step]))
            states.append(decoder.critic_input().detach())
            decoder.advance(actions[:, :, step], distributions[-1])
        turns = [(torch.stack(distributions, 2), actions)]
        if self.gate:
            turns.append((self.review_log_probs(batch["review_features"]), batch["review_actions"].long()))
        return Replay(
            torch.cat([log_probs.gather(-1, taken[..., None])[..., 0] for log_probs, taken in turns], -1),
            torch.cat([-(log_probs.exp() * log_probs).sum(-1) for log_probs, _ in turns], -1),
            self.critic(torch.stack(states, 2))[..., 0].float(),
        )

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        rows = {**self.rows(examples), **self.head.label_rows(examples), "count": np.ones(len(examples), np.float32)}
        if self._token_features:
            rows["token_labels"] = pad([example.token_labels for example in examples])
        return rows

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        encodings, matches = self.encoder(batch)
        picks = self.head.label_loss(self.encoder.dropout(encodings), batch)
        if words := self._word_loss(batch, matches):
            return {"loss": picks + words["word_loss"], "pick_loss": picks, **words}
        return {"loss": picks}

    @staticmethod
    def _word_loss(batch: Batch, matches: Tensor | None) -> dict[str, Tensor]:
        if matches is None:
            return {}
        is_token = batch["tokens"] > 0
        labels = batch["token_labels"][is_token].float()
        errors = F.binary_cross_entropy_with_logits(matches.float(), labels[:, 1:], reduction="none").sum(1)
        grid = errors.new_zeros(is_token.shape).index_put((is_token,), errors * labels[:, 0])
        return {"word_loss": grid.sum(1) / is_token.sum(1).clamp(min=1)}
