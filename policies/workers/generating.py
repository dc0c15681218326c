"""What the workers that write token by token share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example, Sentence
from rl_summ.policies.workers.base import Exploration, Worker
from rl_summ.policies.workers.generation import Draft, Writer, beam_search, draft_rows, greedy_and_sampled
from rl_summ.policies.workers.stylist import Rewrite, Stylist, Written
from rl_summ.store.blueprint import Blueprint


class GeneratingWorker(Worker):
    end: int
    """The token that finishes a rewrite."""
    rows_at_once = 48
    """Sentences of similar length go together: padding all to the longest would triple the work."""
    recomputes = False
    """In RL, keep one group's activations at a time, and compute each again for its gradient."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.stylist = Stylist(blueprint)
        self._verifier_weight = blueprint.config.worker.verifier_weight
        self._min_confidence = blueprint.config.worker.min_confidence
        self._omits = blueprint.config.worker.omit_refused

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

    def spell(self, tokens: Sequence[int], sentence: Sentence) -> Written:
        """A finished draft, given without its end token, as a text or as lower-case words. Empty if it has none."""
        raise NotImplementedError

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        pairs = [(example.sentence(index), text) for example in examples for index, text in self.stylist.pairs(example)]
        if not pairs:
            return {}
        rows = draft_rows([[Draft(tuple(self.target_tokens(*pair)))] for pair in pairs])
        del rows["log_probs"]
        counts = [self.can_write(row[0, : size[0]]).sum() for row, size in zip(rows["targets"], rows["target_lengths"])]
        return {**self.source_rows([sentence for sentence, _ in pairs]), **rows, "count": np.array(counts, np.float32)}

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        """HySum's eq. 12."""
        return {"loss": -self._in_groups(batch, partial(self.target_log_probs, dropout=self.training))[:, 0]}

    def log_probs(self, batch: Batch) -> Tensor:
        """The sum in HySum's eq. 18. Without dropout in any mode, as the sampler was."""
        score = partial(self.target_log_probs, dropout=False)
        return self._in_groups(batch, partial(checkpoint, score, use_reentrant=False) if self.recomputes else score)

    def rewrite(self, sentences: Sequence[Sentence], beam_size: int) -> list[list[str]]:
        rewrites: list[list[str]] = [[] for _ in sentences]
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index].tokens))
        for start in range(0, len(order), self.rows_at_once):
            group = order[start : start + self.rows_at_once]
            writer = self.writer(self.tensors(self.source_rows([sentences[index] for index in group])))
            for index, drafts in zip(group, beam_search(writer, len(group), beam_size)):
                sentence = sentences[index]
                written = [self._written(each, sentence, self._min_confidence) for each in drafts]
                texts = [each.text for each in self.stylist.publish(written, sentence)]
                rewrites[index] = list(dict.fromkeys(texts)) or [sentence.text]
        return _omitting(rewrites, sentences) if self._omits else rewrites

    def explore(self, sentences: Sequence[Sentence], samples: int, generator: torch.Generator) -> Exploration:
        if not sentences:
            return Exploration([], [], {})
        rows = self.source_rows(sentences)
        drafts = greedy_and_sampled(self.writer(self.tensors(rows)), len(sentences), samples, generator)
        best = [self._publish(row[0], sentence, self._min_confidence) for row, sentence in zip(drafts, sentences)]
        publish = cache(self._publish)  # A trained worker mostly samples the same few drafts.
        others = [[publish(draft, sentence) for draft in row[1:]] for row, sentence in zip(drafts, sentences)]
        greedy, sampled = [each.text for each in best], [[each.text for each in row] for row in others]
        gains = [[each.verified - first.verified for each in row] for first, row in zip(best, others)]
        rows["bonus"] = self._verifier_weight * np.array(gains, np.float32)
        if self._omits:
            greedy = [_unless_refused(text, sentence) for text, sentence in zip(greedy, sentences)]
            sampled = [[_unless_refused(text, each) for text in row] for row, each in zip(sampled, sentences)]
        rows |= {key: array[:, 1:] for key, array in draft_rows(drafts).items()}
        return Exploration(greedy, sampled, rows)

    def _publish(self, draft: Draft, sentence: Sentence, min_confidence: float = 0) -> Rewrite:
        return self.stylist.publish([self._written(draft, sentence, min_confidence)], sentence)[0]

    def _written(self, draft: Draft, sentence: Sentence, min_confidence: float) -> Written:
        """Empty if it is unfinished or unsure."""
        if draft.tokens[-1] != self.end or np.exp(draft.log_prob / len(draft.tokens)) < min_confidence:
            return []
        return self.spell(draft.tokens[:-1], sentence)

    def _in_groups(self, batch: Batch, score: Callable[[Batch], Tensor]) -> Tensor:
        order = batch["source_lengths"].argsort(stable=True)
        parts = []
        for rows in order.tensor_split(-(-len(order) // self.rows_at_once)):
            group = {key: values[rows] for key, values in batch.items()}
            group["targets"] = group["targets"][..., : longest(group["target_lengths"])].long()
            parts.append(score(group))
        return torch.cat(parts)[order.argsort()]


def _unless_refused(text: str, sentence: Sentence) -> str:
    return "" if text == sentence.text else text


def _omitting(rewrites: list[list[str]], sentences: Sequence[Sentence]) -> list[list[str]]:
    """Empties the refused rewrites. A document with no other keeps its first sentence, so that it has a summary."""
    kept = [[_unless_refused(text, sentence) for text in texts] for texts, sentence in zip(rewrites, sentences)]
    summarized = {sentence.document for texts, sentence in zip(kept, sentences) if texts[0]}
    for index, sentence in enumerate(sentences):
        if sentence.document not in summarized:
            summarized.add(sentence.document)
            kept[index] = rewrites[index]
    return kept


def longest(lengths: Tensor) -> int:
    """The width that holds every row. At least one, since a learner's share may be all padding."""
    return max(int(lengths.max()), 1)
