"""What the two decision processes share, free of any RL library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.example import Example
from rl_summ.rewards.coherence import Pair
from rl_summ.rewards.protocol import Candidate, Term
from rl_summ.rewards.rouge import WEIGHTS, Reference
from rl_summ.text.sentences import one_line
from rl_summ.text.stems import RougeTokenizer

Turn = Literal["pick", "draft", "review", "done"]
"""The manager picks sentences, the worker drafts those that it is sent, and the manager may review each draft."""


@dataclass
class Rules:
    """What all episodes of a run share."""

    config: Config
    """With `manager.max_picks` filled in."""
    vocabulary_size: int
    rouge_tokenizer: RougeTokenizer
    summary_terms: Sequence[Term] = ()
    """The rewards that only a finished summary earns."""
    coherence: Callable[[Sequence[Pair]], list[float]] | None = None

    def candidate(self, example: Example, summary: str) -> Candidate:
        document = example.text, example.sentence_texts, example.summary, example.id
        return Candidate(summary, *document, example.request.words or self.config.target_words, self.rouge_tokenizer)


@dataclass(eq=False)
class Article:
    """A document, with what its episodes can share."""

    example: Example
    rules: Rules
    coherence_scores: dict[Pair, float] = field(default_factory=dict)

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.example.summary, self.rules.rouge_tokenizer, WEIGHTS[self.rules.config.task])


class Payment(NamedTuple):
    term: str
    amount: float
    """Before the term's weight."""
    step: int


class Episode:
    """Picks sentences, then emits each as it is or as rewritten. Rewards go to the step that made the pick."""

    mask: np.ndarray

    def __init__(self, article: Article) -> None:
        self.article, self.config = article, article.rules.config
        self.picking = True
        self.actions: list[int] = []
        """For each step of picking."""
        self.rewards: list[float] = []
        """Likewise."""
        self.payments: list[Payment] = []
        self.sentences: list[int] = []
        self.rewrites: list[bool] = []
        self.pick_steps: list[int] = []
        self.texts: list[str] = []
        """Of the picks emitted so far. That of a dropped pick is empty."""
        self.draft: str | None = None
        """The one under review."""
        self.coherence_paid = 0
        """How many sentences the coherence reward has seen."""
        self._collected = 0.0

    @staticmethod
    def action_count(config: Config) -> int:
        raise NotImplementedError

    @property
    def turn(self) -> Turn:
        if self.picking:
            return "pick"
        if self.draft is not None:
            return "review"
        return "done" if self.awaited is None else "draft"

    @property
    def done(self) -> bool:
        return self.turn == "done"

    def act(self, action: int) -> bool:
        """Takes a step of picking, and says whether the mask allowed it. One that it forbids ends the picking."""
        self.rewards.append(0.0)
        allowed = 0 <= action < len(self.mask) and bool(self.mask[action])
        self.actions += [action] * allowed
        self.picking = allowed and self._apply(action) and len(self.sentences) != self.config.manager.max_picks
        self._emit_copies()
        return allowed

    def _apply(self, action: int) -> bool:
        """Whether anything is left to choose."""
        raise NotImplementedError

    def _pick(self, sentence: int, rewrite: bool) -> None:
        self.sentences.append(sentence)
        self.rewrites.append(rewrite)
        self.pick_steps.append(len(self.rewards) - 1)

    @property
    def awaited(self) -> int | None:
        """The next sentence to emit, which waits for its rewrite."""
        return self.sentences[len(self.texts)] if len(self.texts) < len(self.sentences) else None

    def _emit_copies(self) -> None:
        while (sentence := self.awaited) is not None and not self.rewrites[len(self.texts)]:
            self._emit(self.article.example.sentence_texts[sentence])

    def _emit(self, text: str) -> None:
        self.texts.append(text)

    @property
    def order_is_final(self) -> bool:
        """No later pick can come before the sentences emitted so far."""
        return True

    def final_order(self) -> list[int]:
        """The emitted picks, as the reader gets them."""
        picks = [pick for pick, text in enumerate(self.texts) if text or not self.config.manager.sees_draft]
        return sorted(picks, key=self.sentences.__getitem__) if self.config.decoding.order == "document" else picks

    @property
    def summary(self) -> str:
        return "\n".join(one_line(self.texts[pick]) for pick in self.final_order())

    def finish(self) -> None:
        """Pays what only the whole summary earns."""

    def pay(self, term: str, amount: float, step: int, weight: float) -> None:
        self.payments.append(Payment(term, amount, step))
        self.rewards[step] += weight * amount

    def pay_rouge(self, amount: float, step: int) -> None:
        if self.article.example.summary:
            self.pay("rouge", amount, step, self.config.rouge_weight)

    @property
    def terms(self) -> dict[str, float]:
        """Each reward's total, before its weight."""
        totals: dict[str, float] = {}
        for term, amount, _ in self.payments:
            totals[term] = totals.get(term, 0) + amount
        return totals

    def collect(self) -> float:
        """The reward paid since the last call."""
        before, self._collected = self._collected, sum(self.rewards)
        return self._collected - before
