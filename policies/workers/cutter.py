"""A worker that rewrites by deleting phrases, so every word of a rewrite is the source's."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.planning.offers import offers, unpack, without
from rl_summ.policies.layers import MASKED, BiRNN, WordEmbedding, by_length, length_mask
from rl_summ.policies.workers.base import Exploration, Worker
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.features import MATCH_WEIGHTS, TOKEN_FEATURES

_LEADING_SENTENCES = 3
_SHARPNESS = 3.0


class _Cutting(Worker):
    """Rules propose cuts, and the worker chooses among the sets of them.

    A set of cuts scores the worth of what it deletes, negated; the empty set scores zero. Without `worker.may_copy`
    that one is on offer only where no other is.
    """

    never_fails = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self._settings = blueprint.config.worker

    def _inputs(self, sentences: Sequence[Sentence]) -> Rows:
        return _rows([s.tokens for s in sentences], [s.features for s in sentences])

    def _worth(self, batch: Batch) -> Tensor:
        """[sentences, tokens]"""
        raise NotImplementedError

    def _choice_log_probs(self, batch: Batch) -> Tensor:
        """[sentences, sets of cuts]"""
        scores = -_SHARPNESS * (batch["deleted"] * self._worth(batch)[:, None]).sum(-1)
        return scores.masked_fill(~length_mask(batch["choices"], scores.shape[1]), MASKED).log_softmax(1)

    def _offer(self, sentences: Sequence[Sentence]) -> tuple[list[list[int]], Rows]:
        """Each sentence's sets of deleted tokens, and the rows that score them."""
        choices = offers(sentences, self._settings)
        return choices, {
            **self._inputs(sentences),
            "is_word": pad([np.array([word[0].isalnum() for word in s.words[: len(s.tokens)]]) for s in sentences]),
            "deleted": pad([unpack(sets, len(sentence.tokens)) for sentence, sets in zip(sentences, choices)]),
            "choices": np.array([len(sets) for sets in choices]),
        }

    def rewrite(self, sentences: Sequence[Sentence], beam_size: int) -> list[list[str]]:
        choices, rows = self._offer(sentences)
        ranked = self._choice_log_probs(self.tensors(rows)).argsort(dim=1, descending=True, stable=True).tolist()
        return [
            [without(sentence, sets[index]) for index in order[: min(beam_size, len(sets))]]
            for sentence, sets, order in zip(sentences, choices, ranked)
        ]

    def explore(self, sentences: Sequence[Sentence], samples: int, generator: torch.Generator) -> Exploration:
        choices, rows = self._offer(sentences)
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


class AdvisedCutter(_Cutting):
    """Goes by what a planner expects each word to add, and RL teaches it where to differ."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.adjustment = nn.Linear(TOKEN_FEATURES, 1)
        nn.init.zeros_(self.adjustment.weight)
        nn.init.zeros_(self.adjustment.bias)

    def take_advice(self, advise: Callable[[Sequence[Example]], object]) -> None:
        self._advise = advise

    def _inputs(self, sentences: Sequence[Sentence]) -> Rows:
        if unread := dict.fromkeys(each.document for each in sentences if each.document.token_worth is None):
            self._advise(list(unread))
        return {
            "features": pad([each.features for each in sentences]),
            "worth": pad([each.worth for each in sentences]),
        }

    def _worth(self, batch: Batch) -> Tensor:
        return batch["worth"] + self.adjustment(batch["features"] / 64 - 1)[..., 0].float()  # type: ignore[no-any-return]


class Cutter(_Cutting):
    """Has a tagger of its own, which gives each word its chance of matching the reference."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        settings = self._settings
        assert settings.break_even is not None
        self._break_even = settings.break_even
        size, hidden = blueprint.config.word_vectors.size, settings.hidden_size
        self.embedding = WordEmbedding(len(blueprint.vocabulary), size)
        self.dropout = nn.Dropout(settings.dropout)
        self.rnn = BiRNN(size + TOKEN_FEATURES * settings.features, hidden)
        self.matches = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 3))
        self.adjustment = nn.Linear(2 * hidden, 1)
        """What reinforcement adds to a token's worth."""
        nn.init.zeros_(self.adjustment.weight)
        nn.init.zeros_(self.adjustment.bias)

    def _tag(self, tokens: Tensor, features: Tensor, lengths: Tensor) -> Tensor:
        """[rows, tokens, 4]: logits that the word and its two bigrams match, and the adjustment."""
        inputs = self.dropout(self.embedding(tokens))
        if self._settings.features:
            inputs = torch.cat([inputs, features / 64 - 1], -1)
        states = self.rnn(inputs, lengths)
        return torch.cat([self.matches(states), self.adjustment(states)], -1).float()

    def _tags(self, batch: Batch, lengths: Tensor) -> Tensor:
        return by_length(self._tag, lengths, batch["tokens"], batch["features"])

    def _worth(self, batch: Batch) -> Tensor:
        tags = self._tags(batch, batch["lengths"].where(batch["choices"] > 1, 1))  # No choice, so nothing to read.
        chance = tags[..., :3].sigmoid() @ tags.new_tensor(MATCH_WEIGHTS)
        return (chance - self._break_even) * batch["is_word"] + tags[..., 3]

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        """Eq. 19's sentences and the leading ones: the manager sends good picks and mistaken ones alike."""
        ranges = [
            (example, example.token_range(index))
            for example in examples
            for index in sorted({*range(min(_LEADING_SENTENCES, len(example))), *example.aligned.tolist()} - {-1})
        ]
        labels = pad([example.token_labels[tokens] for example, tokens in ranges])
        rows = _rows([e.tokens[tokens] for e, tokens in ranges], [e.token_features[tokens] for e, tokens in ranges])
        return {**rows, "labels": labels, "count": labels[..., 0].sum(1, dtype=np.float32)}

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        labels = batch["labels"].float()
        matches = self._tags(batch, batch["lengths"])[..., :3]
        errors = F.binary_cross_entropy_with_logits(matches, labels[..., 1:], reduction="none")
        return {"loss": (errors.mean(-1) * labels[..., 0]).sum(1)}


def _rows(tokens: list[np.ndarray], features: list[np.ndarray]) -> Rows:
    return {"tokens": pad(tokens), "features": pad(features), "lengths": np.array([len(ids) for ids in tokens])}
