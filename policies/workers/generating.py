"""What the workers that write token by token share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example, Sentence
from rl_summ.policies.workers.base import Exploration, Worker
from rl_summ.policies.workers.generation import Draft, Writer, beam_search, draft_rows, greedy_and_sampled

_ROWS_AT_ONCE = 48
"""Sentences of similar length go together: padding all to the longest would triple the work."""


class GeneratingWorker(Worker):
    end: int
    """The token that finishes a rewrite."""

    def source_rows(self, sentences: Sequence[Sentence]) -> Rows:
        """What the encoder reads, a row a sentence, with `source_lengths` [sentences]."""
        raise NotImplementedError

    def target_tokens(self, sentence: Sentence, target: str) -> list[int]:
        """A reference sentence as the worker would write it. One that is too long is cut, and has no end token."""
        raise NotImplementedError

    def can_write(self, tokens: np.ndarray) -> np.ndarray:
        """False for the targets that the worker never emits. They add nothing to its loss."""
        raise NotImplementedError

    def writer(self, batch: Batch) -> Writer:
        raise NotImplementedError

    def target_log_probs(self, batch: Batch, dropout: bool) -> Tensor:
        """[sentences, samples] of `targets` [sentences, samples, steps], by teacher forcing."""
        raise NotImplementedError

    def publish(self, tokens: Sequence[int], sentence: Sentence) -> str:
        """The guarded text of a finished rewrite, given without its end token."""
        raise NotImplementedError

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        pairs = [(example.sentence(index), text) for example in examples for index, text in example.rewrite_pairs()]
        if not pairs:
            return {}
        rows = draft_rows([[Draft(tuple(self.target_tokens(*pair)))] for pair in pairs])
        del rows["log_probs"]
        counts = [self.can_write(row[0, : size[0]]).sum() for row, size in zip(rows["targets"], rows["target_lengths"])]
        return {**self.source_rows([sentence for sentence, _ in pairs]), **rows, "count": np.array(counts, np.float32)}

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        """HySum's eq. 12."""
        return {"loss": -self._grouped_log_probs(batch, dropout=self.training)[:, 0]}

    def log_probs(self, batch: Batch) -> Tensor:
        """The sum in HySum's eq. 18. Without dropout in any mode, as the sampler was."""
        return self._grouped_log_probs(batch, dropout=False)

    def rewrite(self, sentences: Sequence[Sentence], beam_size: int) -> list[list[str]]:
        rewrites: list[list[str]] = [[] for _ in sentences]
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index].tokens))
        for start in range(0, len(order), _ROWS_AT_ONCE):
            group = order[start : start + _ROWS_AT_ONCE]
            writer = self.writer(self.tensors(self.source_rows([sentences[index] for index in group])))
            for index, drafts in zip(group, beam_search(writer, len(group), beam_size)):
                texts = [self._text(draft, sentences[index]) for draft in drafts]
                rewrites[index] = list(dict.fromkeys(texts)) or [sentences[index].text]
        return rewrites

    def explore(self, sentences: Sequence[Sentence], samples: int, generator: torch.Generator) -> Exploration:
        if not sentences:
            return Exploration([], [], {})
        rows = self.source_rows(sentences)
        drafts = greedy_and_sampled(self.writer(self.tensors(rows)), len(sentences), samples, generator)
        texts = [[self._text(draft, sentence) for draft in row] for row, sentence in zip(drafts, sentences)]
        rows |= {key: array[:, 1:] for key, array in draft_rows(drafts).items()}
        return Exploration([row[0] for row in texts], [row[1:] for row in texts], rows)

    def _text(self, draft: Draft, sentence: Sentence) -> str:
        return self.publish(draft.tokens[:-1], sentence) if draft.tokens[-1] == self.end else sentence.text

    def _grouped_log_probs(self, batch: Batch, dropout: bool) -> Tensor:
        order = batch["source_lengths"].argsort(stable=True)
        parts = []
        for rows in order.tensor_split(-(-len(order) // _ROWS_AT_ONCE)):
            group = {key: values[rows] for key, values in batch.items()}
            group["targets"] = group["targets"][..., : longest(group["target_lengths"])].long()
            parts.append(self.target_log_probs(group, dropout))
        return torch.cat(parts)[order.argsort()]


def longest(lengths: Tensor) -> int:
    """The width that holds every row. At least one, since a learner's share may be all padding."""
    return max(int(lengths.max()), 1)
