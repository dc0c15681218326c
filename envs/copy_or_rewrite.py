"""HySum's decision process."""

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.review import Review, repeats
from rl_summ.envs.episode import Article, Episode
from rl_summ.rewards.worker import best_match
from rl_summ.text.sentences import one_line


class CopyOrRewrite(Episode):
    """With N = `data.max_sentences`, action i copies sentence i, N + i rewrites it, and 2N stops.

    Under `manager.sees_draft` every pick is an N + i. Each draft that differs from its source then comes back to the
    manager, which may take only i or N + i.
    """

    def __init__(self, article: Article) -> None:
        super().__init__(article)
        self._size = size = self.config.max_sentences
        self.mask = np.zeros(self.action_count(self.config), np.int8)
        for rewrite in self.config.manager.pick_versions:
            self.mask[rewrite * size :][: len(article.example)] = 1
        self._rouge_state, self._score = article.reference.empty_state(), 0.0
        self._unused = [tuple(range(len(article.reference.ends)))]
        """Before each pick, the reference sentences that no earlier one has claimed."""
        self._drafts: dict[int, tuple[str, str]] = {}
        """For each pick that the worker was sent, its best rewrite and a sampled one."""
        self._declined: dict[int, str] = {}
        """For each pick that was reviewed, the version that the manager did not choose."""

    @staticmethod
    def action_count(config: Config) -> int:
        return 2 * config.max_sentences + 1

    def _apply(self, action: int) -> bool:
        if action == 2 * self._size:
            return False
        rewrite, sentence = divmod(action, self._size)
        self._pick(sentence, bool(rewrite))
        self.mask[sentence] = self.mask[self._size + sentence] = 0
        self.mask[-1] = 1
        return len(self.sentences) < len(self.article.example)

    def supply(self, draft: str, sample: str | None = None) -> None:
        """The worker's turn. `sample` is only scored, to teach the worker."""
        example, sentence = self.article.example, self.sentences[len(self.texts)]
        self._drafts[len(self.texts)] = draft, draft if sample is None else sample
        source = example.sentence_texts[sentence]
        if not self.config.manager.sees_draft:
            self._resolve(draft, rewrite=True)
        elif draft == one_line(source):
            self._resolve(source, rewrite=False)
        elif repeats(draft, self.texts):
            self._resolve("", rewrite=True)
        elif self.config.reviews:
            self.draft = draft
            self.mask[:] = 0
            self.mask[sentence] = self.mask[self._size + sentence] = 1
        else:
            self._resolve(draft, rewrite=True)

    @property
    def review(self) -> Review:
        assert self.draft is not None
        return Review(self.article.example, tuple(self.sentences), tuple(self.texts), self.draft)

    def choose(self, action: int) -> None:
        """The manager's turn after a draft. Anything but N + i copies."""
        review, self.draft = self.review, None
        versions = review.document.sentence_texts[review.sentence], review.draft
        rewrite = action == self._size + review.sentence
        self._declined[len(self.texts)] = versions[not rewrite]
        self._resolve(versions[rewrite], rewrite)

    def _resolve(self, text: str, rewrite: bool) -> None:
        self.rewrites[len(self.texts)] = rewrite and bool(text)
        self._emit(text)
        self._emit_copies()

    def _emit(self, text: str) -> None:
        pick = len(self.texts)
        self.texts.append(text)
        before, self._score = self._score, self.article.reference.add(self._rouge_state, text)
        self.pay_rouge(self._score - before, self.pick_steps[pick])  # Eq. 16.
        score, claimed = self._best_match(pick, text)
        if self.article.example.summary:
            self.pay("worker", score, self.pick_steps[pick], self.config.worker_reward_weight)  # Eq. 14.
        self._unused.append(tuple(index for index in self._unused[pick] if index != claimed))

    def _best_match(self, pick: int, text: str) -> tuple[float, int | None]:
        return best_match(self.article.reference, text, self._unused[pick])

    def _score_with(self, pick: int, text: str) -> float:
        """Of the summary, had this pick been emitted as that text."""
        if text == self.texts[pick]:
            return self._score
        return self.article.reference.score([*self.texts[:pick], text, *self.texts[pick + 1 :]])

    def worker_gains(self) -> list[float]:
        """Eq. 18's factor for each of the worker's turns: how much better its sample was than its best rewrite."""

        def score(pick: int, text: str) -> float:
            whole = self.config.rl.worker_objective == "summary"
            rouge = self._score_with(pick, text) if whole else self._best_match(pick, text)[0]
            return self.config.rouge_weight * rouge

        return [
            0.0 if sample == draft else score(pick, sample) - score(pick, draft)
            for pick, (draft, sample) in self._drafts.items()
        ]

    def review_gains(self) -> list[float]:
        """For each review, how much more ROUGE the summary has than it would have with the other version."""
        weight = self.config.rouge_weight
        return [weight * (self._score - self._score_with(pick, text)) for pick, text in self._declined.items()]

    def finish(self) -> None:
        """Bigrams cross sentence ends, so putting the picks in order can change the score a little."""
        if (order := self.final_order()) != sorted(order):
            score = self.article.reference.score([self.texts[pick] for pick in order])
            self.pay_rouge(score - self._score, self.pick_steps[-1])

    @property
    def order_is_final(self) -> bool:
        return self.done or self.config.decoding.order == "pick"
