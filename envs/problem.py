"""The documents that an env plays on, and the rules that it plays by."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_summ.common.errors import InputError
from rl_summ.config.loading import fit_to_data, validate, with_overrides
from rl_summ.data.corpus import Split
from rl_summ.data.prepare import prepare, prepare_split, source_of
from rl_summ.envs.copy_or_rewrite import CopyOrRewrite
from rl_summ.envs.episode import Article, Episode, Rules
from rl_summ.envs.take_or_skip import TakeOrSkip
from rl_summ.rewards.coherence import Pair
from rl_summ.rewards.terms import check_payable, for_collection, summary_terms

EPISODES: dict[str, type[Episode]] = {"copy_or_rewrite": CopyOrRewrite, "take_or_skip": TakeOrSkip}
"""By `task`."""


@dataclass(frozen=True)
class Problem:
    rules: Rules
    documents: Split

    @classmethod
    def open(
        cls,
        data: str | os.PathLike[str] | None = None,
        split: str = "train",
        settings: Mapping[str, Any] | None = None,
        coherence: Callable[[Sequence[Pair]], list[float]] | None = None,
    ) -> Problem:
        config = validate(
            with_overrides(
                {"data": {"max_sentences": 100}}, {**(settings or {}), "data.source": data and os.fspath(data)}
            )
        )
        if config.coherence_weight and not coherence:
            raise InputError("coherence_weight needs coherence=, such as Summarizer.load(DIR).coherence.")
        check_payable(config)
        source = source_of(config.data)
        corpus = prepare(source, config.data)
        rewards = for_collection(summary_terms(config.rewards), source.rows("train"), corpus.rouge_tokenizer)
        rules = Rules(
            fit_to_data(config, corpus.facts), len(corpus.vocabulary), corpus.rouge_tokenizer, rewards, coherence
        )
        return cls(rules, prepare_split(source, config.data, corpus, split))

    def draw(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> Article:
        """A random document, or `options["index"]`."""
        index = (options or {}).get("index", rng.integers(len(self.documents)))
        if not 0 <= index < len(self.documents):
            raise InputError(f"index {index} is outside the split's {len(self.documents)} documents.")
        return Article(self.documents.examples([index])[0], self.rules)


def start_episode(article: Article) -> Episode:
    return EPISODES[article.rules.config.task](article)
