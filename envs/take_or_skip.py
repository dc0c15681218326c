"""RNES's decision process."""

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.envs.episode import Article, Episode


class TakeOrSkip(Episode):
    """Step t skips (0) or takes (1) sentence t; the last cannot be skipped when none was taken."""

    def __init__(self, article: Article) -> None:
        super().__init__(article)
        self.mask = np.array([len(article.example) > 1, 1], np.int8)

    @staticmethod
    def action_count(config: Config) -> int:
        return 2

    def _apply(self, action: int) -> bool:
        if action:
            self._pick(len(self.rewards) - 1, rewrite=False)
        left = len(self.article.example) - len(self.rewards)
        self.mask[0] = left > 1 or bool(self.sentences)
        return left > 0

    def finish(self) -> None:
        self.pay_rouge(self.article.reference.score(self.texts), step=-1)
