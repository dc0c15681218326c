"""A worker that rewrites by deleting phrases, so every word of a rewrite is the source's."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.forecast.cut_choices import offers, tagger_rows, unpack, without
from rl_summ.policies.layers import MASKED, BiRNN, by_length, length_mask, word_embedding
from rl_summ.policies.workers.base import Exploration, Worker
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.features import MATCH_WEIGHTS, TOKEN_FEATURES

_LEADING_SENTENCES = 3
_SHARPNESS = 3.0
_LEARNT_WORDS = 512
_REMEMBERED_SENTENCES = 50_000
"""RL reads a small corpus many times, and parsing is a quarter of a rollout."""


class Cutter(Worker):
    """Rules propose safe cuts, and the worker chooses among the sets of them, whatever it is paid for.

    A set of cuts scores the worth of what it deletes, negated. A token's worth is what a planner expects it to add, or
    else its chance of matching the reference by the cutter's own tagger; and on top of that what RL teaches the tagger.
    """

    never_fails = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self._settings = settings = blueprint.config.worker
        self._advise: Callable[[Sequence[Example]], object] | None = None
        self._offered: dict[str, list[int]] = {}
        size, hidden = blueprint.config.word_vectors.size, settings.hidden_size
        self.embedding = word_embedding(blueprint.vocabulary, size, _LEARNT_WORDS)
        self.dropout = nn.Dropout(settings.dropout)
        self.rnn = BiRNN(size + TOKEN_FEATURES * settings.features, hidden)
        self.matches = None
        if not blueprint.config.plans:
            self.matches = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 3))
        self.adjustment = nn.Linear(2 * hidden + TOKEN_FEATURES, 1)
        for weight in self.adjustment.parameters():
            nn.init.normal_(weight, std=1e-4)

    def take_advice(self, advise: Callable[[Sequence[Example]], object]) -> None:
        self._advise = advise

    def token_worth(self, batch: Batch) -> Batch:
        """[sentences, tokens]. This is what is exported to ONNX."""
        tags = self._tags(batch)
        worth = batch["worth"] + tags[..., 0]
        if self.matches:
            chance = tags[..., 1:].sigmoid() @ tags.new_tensor(MATCH_WEIGHTS)
            worth = worth + (chance - (self._settings.break_even or 0)) * batch["is_word"]
        return {"token_worth": worth}

    def _tags(self, batch: Batch) -> Tensor:
        return by_length(self._tag, batch["lengths"], batch["tokens"], batch["features"])

    def _tag(self, tokens: Tensor, features: Tensor, lengths: Tensor) -> Tensor:
        """[rows, tokens, 1 or 4]: the adjustment, and logits that the word and its two bigrams match."""
        inputs, features = self.dropout(self.embedding(tokens)), features / 64 - 1
        states = self.rnn(torch.cat([inputs, features], -1) if self._settings.features else inputs, lengths)
        adjustment = self.adjustment(torch.cat([states, features], -1))
        return (torch.cat([adjustment, self.matches(states)], -1) if self.matches else adjustment).float()

    def _choice_log_probs(self, batch: Batch) -> Tensor:
        """[sentences, sets of cuts]"""
        lengths = batch["lengths"].where(batch["choices"] > 1, 1)  # No choice, so nothing to read.
        worth = self.token_worth(batch | {"lengths": lengths})["token_worth"]
        scores = -_SHARPNESS * (batch["deleted"] * worth[:, None]).sum(-1)
        return scores.masked_fill(~length_mask(batch["choices"], scores.shape[1]), MASKED).log_softmax(1)

    def _offer(self, sentences: Sequence[Sentence], choices: list[list[int]]) -> Rows:
        """The rows that score each sentence's sets of deleted tokens."""
        if self._advise and (unread := {each.document: 0 for each in sentences if each.document.token_worth is None}):
            self._advise(list(unread))
        return {
            **tagger_rows(sentences),
            "is_word": pad([np.array([word[0].isalnum() for word in s.words[: len(s.tokens)]]) for s in sentences]),
            "deleted": pad([unpack(sets, len(sentence.tokens)) for sentence, sets in zip(sentences, choices)]),
            "choices": np.array([len(sets) for sets in choices]),
        }

    def rewrite(self, sentences: Sequence[Sentence], beam_size: int) -> list[list[str]]:
        choices = offers(sentences, self._settings)
        rows = self._offer(sentences, choices)
        ranked = self._choice_log_probs(self.tensors(rows)).argsort(dim=1, descending=True, stable=True).tolist()
        return [
            [without(sentence, sets[index]) for index in order[: min(beam_size, len(sets))]]
            for sentence, sets, order in zip(sentences, choices, ranked)
        ]

    def explore(self, sentences: Sequence[Sentence], samples: int, generator: torch.Generator) -> Exploration:
        if len(self._offered) > _REMEMBERED_SENTENCES:
            self._offered.clear()
        new = [each for each in sentences if each.text not in self._offered]
        self._offered.update(zip((each.text for each in new), offers(new, self._settings)))
        choices = [self._offered[each.text] for each in sentences]
        rows = self._offer(sentences, choices)
        log_probs = self._choice_log_probs(self.tensors(rows))
        drawn = torch.multinomial(log_probs.exp(), samples, replacement=True, generator=generator)
        greedy, sampled = [], []
        for sentence, sets, best, indices in zip(sentences, choices, log_probs.argmax(1).tolist(), drawn.tolist()):
            texts = {index: without(sentence, sets[index]) for index in {best, *indices}}
            greedy.append(texts[best])
            sampled.append([texts[index] for index in indices])
        rows |= {"drawn": drawn.numpy(), "log_probs": log_probs.gather(1, drawn).numpy()}
        return Exploration(greedy, sampled, rows)

    def log_probs(self, batch: Batch) -> Tensor:
        return self._choice_log_probs(batch).gather(1, batch["drawn"])

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        """Eq. 19's sentences and the leading ones: the manager sends good picks and mistaken ones alike."""
        sentences = [
            example.sentence(index)
            for example in examples
            for index in sorted({*range(min(_LEADING_SENTENCES, len(example))), *example.aligned.tolist()} - {-1})
        ]
        labels = pad([each.document.token_labels[each.document.token_range(each.index)] for each in sentences])
        return {**tagger_rows(sentences), "labels": labels, "count": labels[..., 0].sum(1, dtype=np.float32)}

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        labels = batch["labels"].float()
        matches = self._tags(batch)[..., 1:]
        errors = F.binary_cross_entropy_with_logits(matches, labels[..., 1:], reduction="none")
        return {"loss": (errors.mean(-1) * labels[..., 0]).sum(1)}
