"""The two decision processes, free of any RL library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from rl_summ.config.schema import Config
from rl_summ.data.example import Example
from rl_summ.rewards.coherence import Pair
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, RNES_WEIGHTS, Reference
from rl_summ.rewards.user import RewardFunction
from rl_summ.text.features import SENTENCE_FEATURES
from rl_summ.text.stems import RougeTokenizer

Observation = dict[str, np.ndarray]


@dataclass
class Rules:
    """What all episodes of a run share."""

    config: Config
    """With `manager.max_picks` filled in."""
    vocabulary_size: int
    rouge_tokenizer: RougeTokenizer
    user_rewards: Sequence[RewardFunction] = ()
    coherence: Callable[[Sequence[Pair]], list[float]] | None = None

    @property
    def episode_class(self) -> type[Episode]:
        return CopyOrRewrite if self.config.task == "copy_or_rewrite" else TakeOrSkip


@dataclass(eq=False)
class Article:
    """A document, with what its episodes can share."""

    example: Example
    rules: Rules
    coherence_scores: dict[Pair, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        example, data = self.example, self.rules.config.data
        self.reference = Reference(example.summary, self.rules.rouge_tokenizer, self.rules.episode_class.rouge_weights)
        tokens = np.zeros((data.max_sentences, data.max_tokens), np.int32)
        tokens[: len(example)][np.arange(data.max_tokens) < example.lengths[:, None]] = example.tokens
        features = np.zeros((data.max_sentences, SENTENCE_FEATURES), np.float32)
        features[: len(example)] = example.sentence_features
        self.observation = {"tokens": tokens, "features": features}


class Episode:
    """Picks sentences, then emits each as it is or as rewritten. Rewards go to the step that made the pick."""

    rouge_weights: ClassVar[tuple[float, float, float]]
    mask: np.ndarray

    def __init__(self, article: Article) -> None:
        self.article, self.config = article, article.rules.config
        self.choosing = True
        self.sentences: list[int] = []
        self.rewrites: list[bool] = []
        self.pick_steps: list[int] = []
        self.texts: list[str] = []
        """Of the picks emitted so far."""
        self.rewards: list[float] = []
        """For each step."""
        self.terms: dict[str, float] = {}
        """Each reward's total, before its weight."""
        self.coherence_paid = 0
        """How many sentences the coherence reward has seen."""
        self._picked = np.zeros(self.config.data.max_sentences, np.int8)
        self._collected = 0.0

    @classmethod
    def action_space(cls, rules: Rules) -> spaces.Discrete:
        raise NotImplementedError

    @classmethod
    def observation_space(cls, rules: Rules) -> spaces.Dict:
        data = rules.config.data
        return spaces.Dict(
            tokens=spaces.Box(0, rules.vocabulary_size - 1, (data.max_sentences, data.max_tokens), np.int32),
            features=spaces.Box(-1, 1000, (data.max_sentences, SENTENCE_FEATURES), np.float32),
            picked=spaces.MultiBinary(data.max_sentences),
            step=spaces.Discrete(data.max_sentences + 2),
            action_mask=spaces.MultiBinary(int(cls.action_space(rules).n)),
        )

    def observe(self) -> Observation:
        state = {"picked": self._picked.copy(), "step": np.int64(len(self.rewards)), "action_mask": self.mask.copy()}
        return self.article.observation | state  # type: ignore[return-value]

    def act(self, action: int) -> bool:
        """Whether the mask allowed the action. One that it forbids ends the choosing."""
        self.rewards.append(0.0)
        allowed = 0 <= action < len(self.mask) and bool(self.mask[action])
        self.choosing = allowed and self._apply(action) and len(self.sentences) != self.config.manager.max_picks
        self._emit_copies()
        return allowed

    def _apply(self, action: int) -> bool:
        """Whether anything is left to choose."""
        raise NotImplementedError

    def _pick(self, sentence: int, rewrite: bool) -> None:
        self.sentences.append(sentence)
        self.rewrites.append(rewrite)
        self.pick_steps.append(len(self.rewards) - 1)
        self._picked[sentence] = 1

    @property
    def awaited(self) -> int | None:
        """The sentence whose rewrite must be supplied next."""
        return self.sentences[len(self.texts)] if len(self.texts) < len(self.sentences) else None

    def supply(self, rewrite: str) -> None:
        self._emit(rewrite)
        self._emit_copies()

    def _emit_copies(self) -> None:
        while (sentence := self.awaited) is not None and not self.rewrites[len(self.texts)]:
            self._emit(self.article.example.sentence_texts[sentence])

    def _emit(self, text: str) -> None:
        self.texts.append(text)

    @property
    def done(self) -> bool:
        return not self.choosing and len(self.texts) == len(self.sentences)

    @property
    def order_is_final(self) -> bool:
        """No later pick can come before the sentences emitted so far."""
        return True

    def final_order(self) -> list[int]:
        """The emitted picks, as the reader gets them."""
        picks = range(len(self.texts))
        return sorted(picks, key=self.sentences.__getitem__) if self.config.decoding.order == "document" else [*picks]

    def finish(self) -> None:
        """Pays what only the whole summary earns."""

    def pay(self, term: str, amount: float, step: int, weight: float = 1) -> None:
        self.terms[term] = self.terms.get(term, 0) + amount
        self.rewards[step] += weight * amount

    def collect(self) -> float:
        """The reward paid since the last call."""
        before, self._collected = self._collected, sum(self.rewards)
        return self._collected - before


class CopyOrRewrite(Episode):
    """HySum. With N = `data.max_sentences`, action i copies sentence i, N + i rewrites it, and 2N stops."""

    rouge_weights = HYSUM_WEIGHTS

    def __init__(self, article: Article) -> None:
        super().__init__(article)
        self._size = size = self.config.data.max_sentences
        self.mask = np.zeros(2 * size + 1, np.int8)
        self.mask[: len(article.example)] = self.config.manager.actions != "rewrite"
        self.mask[size : size + len(article.example)] = self.config.manager.actions != "copy"
        self._rouge_state, self._score = article.reference.empty_state(), 0.0
        self._unused = [tuple(range(len(article.reference.ends)))]
        """Before each pick, the reference sentences that no earlier one has claimed."""

    @classmethod
    def action_space(cls, rules: Rules) -> spaces.Discrete:
        return spaces.Discrete(2 * rules.config.data.max_sentences + 1)

    def _apply(self, action: int) -> bool:
        if action == 2 * self._size:
            return False
        rewrite, sentence = divmod(action, self._size)
        self._pick(sentence, bool(rewrite))
        self.mask[sentence] = self.mask[self._size + sentence] = 0
        self.mask[-1] = 1
        return len(self.sentences) < len(self.article.example)

    def _emit(self, text: str) -> None:
        pick = len(self.texts)
        self.texts.append(text)
        before, self._score = self._score, self.article.reference.add(self._rouge_state, text)
        self.pay("rouge", self._score - before, self.pick_steps[pick])  # Eq. 16.
        score, claimed = self._best_match(pick, text)
        self.pay("worker", score, self.pick_steps[pick], self.config.worker_reward_weight)  # Eq. 14.
        self._unused.append(tuple(index for index in self._unused[pick] if index != claimed))

    def _best_match(self, pick: int, text: str) -> tuple[float, int | None]:
        """The worker's reward. Each reference sentence pays once, or longer summaries would always earn more."""
        if not self._unused[pick]:
            return 0.0, None
        scores = self.article.reference.sentence_scores(text)
        best = max(self._unused[pick], key=scores.__getitem__)
        return scores[best], best

    def gain_from(self, pick: int, text: str) -> float:
        """Eq. 18's factor: how much better than the emitted text this one would have been."""
        if text == self.texts[pick]:
            return 0.0
        if self.config.rl.worker_objective == "summary":
            return self.article.reference.score([*self.texts[:pick], text, *self.texts[pick + 1 :]]) - self._score
        return self._best_match(pick, text)[0] - self._best_match(pick, self.texts[pick])[0]

    def finish(self) -> None:
        """Bigrams cross sentence ends, so putting the picks in order can change the score a little."""
        if (order := self.final_order()) != sorted(order):
            score = self.article.reference.score([self.texts[pick] for pick in order])
            self.pay("rouge", score - self._score, self.pick_steps[-1])

    @property
    def order_is_final(self) -> bool:
        return self.done or self.config.decoding.order == "pick"


class TakeOrSkip(Episode):
    """RNES. Step t skips (0) or takes (1) sentence t; the last cannot be skipped when none was taken."""

    rouge_weights = RNES_WEIGHTS

    def __init__(self, article: Article) -> None:
        super().__init__(article)
        self.mask = np.array([len(article.example) > 1, 1], np.int8)

    @classmethod
    def action_space(cls, rules: Rules) -> spaces.Discrete:
        return spaces.Discrete(2)

    def _apply(self, action: int) -> bool:
        if action:
            self._pick(len(self.rewards) - 1, rewrite=False)
        left = len(self.article.example) - len(self.rewards)
        self.mask[0] = left > 1 or bool(self.sentences)
        return left > 0

    def finish(self) -> None:
        self.pay("rouge", self.article.reference.score(self.texts), step=-1)
