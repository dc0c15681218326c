"""Labels for the relevance network, from questions and their answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.data.batch import Rows, stack
from rl_summ.data.corpus import Split, from_arrow
from rl_summ.data.example import Example
from rl_summ.data.prepare import Mapper
from rl_summ.forecast.query_features import query_rows
from rl_summ.io.splits import TRAIN
from rl_summ.policies.manager.manager import Manager
from rl_summ.rewards.answer import answers_of, holding
from rl_summ.text.tokens import tokenize
from rl_summ.training.validation import Sums

# Shares of the rows. A network that always saw titles and ten passages does badly on anything else.
_UNANSWERED = 0.2
_FEW_PASSAGES = 0.2
_UNTITLED = 0.3
_JOINED = 0.08
_FEW_UNRELATED_PASSAGES = 0.7
UNRELATED = 0.08
"""The share that is added with another row's query: a row's own passages all match its query a little."""


class Question(NamedTuple):
    query: list[str]
    sentences: list[list[str]]
    passages: np.ndarray
    titles: list[list[str]]
    holds: np.ndarray
    """[sentences] whether each has an answer."""
    gives_away: np.ndarray
    """[sentences] whether its passage or its title has one."""

    @classmethod
    def of(
        cls, query: str, answers: list[str], sentences: list[list[str]], passages: np.ndarray, titles: Sequence[str]
    ) -> Question | None:
        """None without a query, or if no sentence has the answers' words. No answers at all: the text gives none."""
        holds, title_words = np.array(holding(sentences, answers)), list(map(tokenize, titles))
        if not query.strip() or (any(answers) and not holds.any()):
            return None
        gives_away = np.isin(passages, passages[holds]) | np.array(holding(title_words, answers))[passages]
        return cls(tokenize(query), sentences, passages, title_words, holds, gives_away)

    @classmethod
    def of_example(cls, example: Example) -> Question | None:
        query, answers = example.request.query or "", answers_of(example.columns)
        return cls.of(query, answers, example.sentence_words, example.sentence_passages, example.titles)

    def rows(self, rng: np.random.Generator, few: float = _FEW_PASSAGES) -> Rows:
        """What `Relevance.loss` reads, of a random part of the text, which may lack the answer."""
        kept, form = np.flatnonzero(self._part(rng, few)), rng.random()
        sentences = [self.sentences[index] for index in kept]
        titles = self.titles if form >= _UNTITLED else [[] for _ in self.titles]
        rows = query_rows(self.query, sentences, self.passages[kept] * (form >= _JOINED), titles)
        return rows | {"lengths": np.array([len(each) or 1 for each in sentences]), "holds_answer": self.holds[kept]}

    def unrelated_rows(self, other: Question, rng: np.random.Generator) -> Rows:
        """The same with the other's query, which this text is taken not to answer."""
        nothing = np.zeros_like(self.holds)
        return self._replace(query=other.query, holds=nothing, gives_away=nothing).rows(rng, _FEW_UNRELATED_PASSAGES)

    def _part(self, rng: np.random.Generator, few: float) -> np.ndarray:
        others = ~self.holds if self.gives_away.all() else ~self.gives_away
        is_few = rng.random() < few
        is_unanswered = others.any() and rng.random() < (0.5 if is_few else _UNANSWERED)
        kept = others if is_unanswered or not self.holds.any() else np.ones_like(others)
        if not is_few:
            return kept
        chosen = rng.random(len(self.titles)) < rng.choice([0, 0.25])
        chosen[rng.choice(self.passages[self.holds if (kept & self.holds).any() else kept])] = True
        return kept & chosen[self.passages]  # type: ignore[no-any-return]


def check_questions(splits: Mapping[str, Split], mapper: Mapper) -> None:
    """Says how many rows cannot be labelled, and refuses data that leaves nothing to learn or to validate on."""
    for name, split in splits.items():
        counts = sum(mapper(_count_kinds, split.shards), Counter[str]())
        if unusable := counts["unusable"]:
            say(
                f"Pretraining skips {unusable:,} of the {len(split):,} {name} rows: they have no query, "
                "or none of their answers is in the sentences that are read."
            )
        if unusable == len(split) or (name == TRAIN and not counts["answered"]):
            raise InputError(f"No {name} row has both a query and an answer that is words of its text.")


def _count_kinds(shard: pa.RecordBatch) -> Counter[str]:
    questions = map(Question.of_example, from_arrow(shard))
    return Counter("unusable" if not each else "answered" if each.holds.any() else "unanswered" for each in questions)


def question_rows(examples: Sequence[Example], rng: np.random.Generator) -> Rows:
    """Of those that can be labelled."""
    questions = list(filter(None, map(Question.of_example, examples)))
    pairs = [(one, other) for one, other in pairwise(questions) if rng.random() < UNRELATED]
    rows = [question.rows(rng) for question in questions]
    rows += [
        one.unrelated_rows(other, rng) for one, other in pairs if not any(s in one.sentences for s in other.sentences)
    ]
    return stack([each | {"count": np.array(1, np.float32)} for each in rows])


@torch.inference_mode()
def question_sums(manager: Manager, examples: Sequence[Example], rng: np.random.Generator) -> Sums:
    if not (rows := question_rows(examples, rng)):
        return {}
    return {"loss": (float(manager.relevance.loss(manager.tensors(rows)).sum()), len(rows["count"]))}
