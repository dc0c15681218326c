"""The decision processes as Gymnasium envs, for any agent."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium

from rl_summ.common.errors import InputError
from rl_summ.config.loading import fit_to_data, validate, with_overrides
from rl_summ.data.prepare import prepare, source_of
from rl_summ.envs.deferred_rewards import pay_deferred, summary_of
from rl_summ.envs.episode import Article, Observation, Rules
from rl_summ.rewards.coherence import Pair
from rl_summ.rewards.user import load_reward
from rl_summ.text.cuts import apply_cuts, find_cuts
from rl_summ.text.sentences import one_line
from rl_summ.text.tokens import token_spans, tokenize


def _first_cut(sentence: str) -> str:
    cuts = find_cuts(tokenize(sentence))
    return apply_cuts(sentence, token_spans(sentence), cuts[0].deleted) if cuts else sentence


class _SummaryEnv(gymnasium.Env[Observation, int]):
    _task: ClassVar[str]
    _rewriter: Callable[[str], str]

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        split: str = "train",
        settings: Mapping[str, Any] | None = None,
        coherence: Callable[[Sequence[Pair]], list[float]] | None = None,
    ) -> None:
        overrides = {**(settings or {}), "task": self._task, "data.source": data and os.fspath(data)}
        config = validate(with_overrides({}, overrides))
        if config.coherence_weight and not coherence:
            raise InputError("coherence_weight needs coherence=, such as Summarizer.load(DIR).coherence.")
        if split not in ("train", "validation"):
            raise InputError(f"split must be 'train' or 'validation', not {split!r}.")
        corpus = prepare(source_of(config.data), config.data)
        self._documents = corpus.splits[split]
        rewards = [load_reward(name, setting) for name, setting in config.rewards.items()]
        config = fit_to_data(config, corpus.facts)
        self._rules = Rules(config, len(corpus.vocabulary), corpus.rouge_tokenizer, rewards, coherence)
        self.action_space = self._rules.episode_class.action_space(self._rules)  # type: ignore[assignment]
        self.observation_space = self._rules.episode_class.observation_space(self._rules)  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts on a random document, or on `options["index"]`."""
        super().reset(seed=seed)
        index = (options or {}).get("index", self.np_random.integers(len(self._documents)))
        if not 0 <= index < len(self._documents):
            raise InputError(f"index {index} is outside the split's {len(self._documents)} documents.")
        example = self._documents.examples([index])[0]
        self._episode = self._rules.episode_class(Article(example, self._rules))
        return self._observe(), {"id": example.id, "sentences": example.sentence_texts, "reference": example.summary}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode.done:
            raise gymnasium.error.ResetNeeded("The episode is over: call reset().")
        allowed = episode.act(int(action))
        if (sentence := episode.awaited) is not None:
            episode.supply(one_line(self._rewriter(episode.article.example.sentence(sentence).text)))
        pay_deferred([episode])
        info = {"summary": summary_of(episode), "reward_terms": dict(episode.terms), "invalid_action": not allowed}
        return self._observe(), episode.collect(), episode.done, False, info

    def _observe(self) -> Observation:
        return {key: value.copy() for key, value in self._episode.observe().items()}


class CopyOrRewriteEnv(_SummaryEnv):
    _task = "copy_or_rewrite"

    def __init__(
        self, data: str | os.PathLike[str] | None = None, *, rewriter: Callable[[str], str] = _first_cut, **options: Any
    ) -> None:
        super().__init__(data, **options)
        self._rewriter = rewriter


class TakeOrSkipEnv(_SummaryEnv):
    _task = "take_or_skip"
