"""The decision processes as Gymnasium envs, for any agent."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np

from rl_summ.common.console import printable
from rl_summ.common.errors import InputError
from rl_summ.data.example import Sentence
from rl_summ.envs import observations
from rl_summ.envs.actions import OneEpisode
from rl_summ.envs.observations import Observation
from rl_summ.envs.problem import Problem
from rl_summ.forecast.model import Model
from rl_summ.forecast.options import with_drafts
from rl_summ.rewards.coherence import PairScorer
from rl_summ.rewriting.cuts import apply_cuts
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.text.sentences import one_line


class _SummaryEnv(gymnasium.Env[Observation, int]):
    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012  # Gymnasium declares it.
    _task: ClassVar[str]
    _rewriter: Callable[[str], str] | None = None

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        split: str = "train",
        settings: Mapping[str, Any] | None = None,
        coherence: PairScorer | None = None,
        model: Model | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be None or 'ansi', not {render_mode!r}.")
        if model and model.config.task != self._task:
            raise InputError(f"This env's task is {self._task}, and that model's is {model.config.task}.")
        self.render_mode, self._shows_text = render_mode, model is not None
        self._problem = Problem.open(data, split, {**(settings or {}), "task": self._task}, coherence, model)
        self.action_space = observations.action_space(self._problem.context)  # type: ignore[assignment]
        self.observation_space = observations.observation_space(self._problem.context, self._shows_text)  # type: ignore[assignment]

    @property
    def document_count(self) -> int:
        return len(self._problem.documents)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts on a random document, or on `options["index"]`. The options may also ask for a length and a query."""
        super().reset(seed=seed)
        reading = self._problem.draw(self.np_random, options)
        wanted = [sentence for _, sentence in reading.wanted()]
        drafts = {(0, each.index): text for each, text in zip(wanted, self._rewrite(wanted))}
        self._one = OneEpisode(self._problem.context, with_drafts(reading, drafts))
        return observations.observe(self._one, self._shows_text), observations.opening_info(self._one.input.example)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        one, episode = self._one, self._one.episode
        if episode.done:
            raise gymnasium.error.ResetNeeded("The episode is over: call reset().")
        allowed = one.act(int(action))
        if episode.awaited is not None:
            one.env.supply({episode: self._rewrite([one.input.example.sentence(episode.awaited)])[0]})
        info = observations.step_info(episode, allowed)
        return observations.observe(one, self._shows_text), episode.collect(), episode.done, False, info

    def action_masks(self) -> np.ndarray:
        """The name and form that Stable-Baselines3's MaskablePPO asks for."""
        return self._one.mask.astype(bool)

    def render(self) -> str | None:  # type: ignore[override]
        return printable(observations.rendered(self._one.episode)) if self.render_mode else None

    def _rewrite(self, sentences: Sequence[Sentence]) -> list[str]:
        """By the caller's function, the model's worker, or else the first safe cut."""
        if self._rewriter:
            return [one_line(self._rewriter(each.text)) for each in sentences]
        if self._problem.model and sentences:
            return [best for best, *_ in self._problem.model.rewrite(sentences)]
        found = zip(sentences, find_safe_cuts([each.text for each in sentences]))
        return [apply_cuts(each.text, each.spans, cuts[0].deleted) if cuts else each.text for each, cuts in found]


class CopyOrRewriteEnv(_SummaryEnv):
    _task = "copy_or_rewrite"

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        rewriter: Callable[[str], str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(data, **options)
        self._rewriter = rewriter


class TakeOrSkipEnv(_SummaryEnv):
    _task = "take_or_skip"
