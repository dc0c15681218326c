"""One summary in the making, and what it has earned. Free of any RL library."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rl_summ.config.schema import Config
from rl_summ.data.example import Example
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.rewards.coherence import Pair, PairScorer
from rl_summ.rewards.protocol import Candidate, Term
from rl_summ.rewards.rouge import WEIGHTS, Reference
from rl_summ.rewards.worker import best_match
from rl_summ.text.sentences import one_line
from rl_summ.text.stems import RougeTokenizer
from rl_summ.text.vocabulary import Vocabulary


@dataclass
class EnvContext:
    """What all episodes of a run share."""

    config: Config
    """With the settings that follow the data filled in."""
    vocabulary: Vocabulary
    rouge_tokenizer: RougeTokenizer
    summary_terms: Sequence[Term] = ()
    """The rewards that only a finished summary earns."""
    coherence: PairScorer | None = None
    """RNES's network."""

    def candidate(self, example: Example, summary: str) -> Candidate:
        request, document = example.request, (example.text, example.sentence_texts, example.summary, example.id)
        columns = example.columns | ({"query": request.query} if request.query else {})
        return Candidate(summary, *document, request.words or self.config.target_words, self.rouge_tokenizer, columns)


@dataclass(eq=False)
class Article:
    """A document, with what its episodes can share."""

    source: ManagerInput
    context: EnvContext
    coherence_scores: dict[Pair, float] = field(default_factory=dict)

    @property
    def example(self) -> Example:
        return self.source.example

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.example.summary, self.context.rouge_tokenizer, WEIGHTS[self.context.config.task])


class Pick(NamedTuple):
    """Pick t is made at step t."""

    sentence: int
    rewrite: bool


class Payment(NamedTuple):
    term: str
    amount: float
    """Before the term's weight."""
    step: int


class Episode:
    """Picks are emitted in order, each once its text is known. Rewards go to the step that made the pick."""

    def __init__(self, article: Article, drafts: dict[int, str]) -> None:
        """`drafts` has the rewrites that were written before the picks, by sentence."""
        self.article, self.config, self._drafts = article, article.context.config, drafts
        self.picking = True
        self.picks: list[Pick] = []
        self.texts: list[str] = []
        """Of the picks emitted so far. That of a rewrite that was left out is empty."""
        self.rewards: list[float] = []
        """For each step."""
        self.payments: list[Payment] = []
        self.coherence_paid = 0
        """How many sentences RNES's coherence reward has seen."""
        self._collected = self._score = 0.0
        if article.example.summary:
            self._rouge_state = article.reference.empty_state()
            self._unused = [tuple(range(len(article.reference.ends)))]
            """Before each pick, the reference sentences that no earlier one has claimed."""

    @property
    def awaited(self) -> int | None:
        """The next sentence to emit, which waits for its rewrite."""
        return self.picks[len(self.texts)].sentence if len(self.texts) < len(self.picks) else None

    @property
    def done(self) -> bool:
        return not self.picking and self.awaited is None

    def act(self, action: int) -> None:
        self.rewards.append(0.0)
        if action:
            self.picks.append(Pick((action - 1) // 2, not action % 2))
            self._emit_known()

    def supply(self, rewrite: str) -> None:
        """Of the awaited sentence."""
        self._emit(rewrite)
        self._emit_known()

    def _emit_known(self) -> None:
        while (sentence := self.awaited) is not None:
            if not self.picks[len(self.texts)].rewrite:
                self._emit(self.article.example.sentence_texts[sentence])
            elif sentence in self._drafts:
                self._emit(self._drafts[sentence])
            else:
                return

    def _emit(self, text: str) -> None:
        step = len(self.texts)
        self.texts.append(text)
        if self.article.example.summary and self.config.task == "copy_or_rewrite":
            before, self._score = self._score, self.article.reference.add(self._rouge_state, text)
            self.pay("rouge", self._score - before, step, self.config.rouge_weight)  # Eq. 16.
            score, claimed = best_match(self.article.reference, text, self._unused[step])
            self.pay("worker", score, step, self.config.worker_reward_weight)  # Eq. 14.
            self._unused.append(tuple(index for index in self._unused[step] if index != claimed))

    def finish(self) -> None:
        """RNES pays all of ROUGE now. For HySum, putting the picks in order changes the bigrams across their ends."""
        if self.article.example.summary:
            score = self.article.reference.score([self.texts[pick] for pick in self.final_order()])
            self.pay("rouge", score - self._score, -1, self.config.rouge_weight)
            self._score = score

    def rouge_gain(self, pick: int, text: str) -> float:
        """Eq. 18's factor for a finished episode: what another text of this pick would have earned more."""
        if not self.article.example.summary:
            return 0.0
        reference = self.article.reference
        if self.config.rl.worker_objective == "summary":
            other, own = reference.score([line for _, line in self._lines_with(pick, text)]), self._score
        else:
            other, own = (best_match(reference, each, self._unused[pick])[0] for each in (text, self.texts[pick]))
        return self.config.rouge_weight * (other - own)

    @property
    def order_is_final(self) -> bool:
        """No later pick can come before the sentences emitted so far."""
        return self.done or self.config.decoding.order == "pick" or self.config.task == "take_or_skip"

    def final_order(self) -> list[int]:
        """The emitted picks, as the reader gets them."""
        return [pick for pick in self._order() if self.texts[pick]]

    def _order(self) -> Sequence[int]:
        picks = range(len(self.texts))
        return sorted(picks, key=self.picks.__getitem__) if self.config.decoding.order == "document" else picks

    @property
    def summary(self) -> str:
        return self.summary_with(-1, "")

    def summary_with(self, pick: int, text: str) -> str:
        return "\n".join(self.article.source.titled(self._lines_with(pick, text)))

    def _lines_with(self, pick: int, text: str) -> list[tuple[int, str]]:
        texts = ((self.picks[each].sentence, text if each == pick else self.texts[each]) for each in self._order())
        return [(sentence, one_line(each)) for sentence, each in texts if each]

    def pay(self, term: str, amount: float, step: int, weight: float) -> None:
        self.payments.append(Payment(term, amount, step))
        self.rewards[step] += weight * amount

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
