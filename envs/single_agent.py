"""The decision processes as Gymnasium envs, for any agent."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np

from rl_summ.common.console import printable
from rl_summ.common.errors import InputError
from rl_summ.envs import observations
from rl_summ.envs.copy_or_rewrite import CopyOrRewrite
from rl_summ.envs.deferred_rewards import pay_deferred
from rl_summ.envs.observations import Observation
from rl_summ.envs.problem import Problem, start_episode
from rl_summ.rewards.coherence import Pair
from rl_summ.rewriting.cuts import apply_cuts
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.text.sentences import one_line
from rl_summ.text.tokens import token_spans, tokenize


def _first_cut(sentence: str) -> str:
    [cuts] = find_safe_cuts([tokenize(sentence)])
    return apply_cuts(sentence, token_spans(sentence), cuts[0].deleted) if cuts else sentence


class _SummaryEnv(gymnasium.Env[Observation, int]):
    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012  # Gymnasium declares it.
    _task: ClassVar[str]
    _rewriter: Callable[[str], str]

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        split: str = "train",
        settings: Mapping[str, Any] | None = None,
        coherence: Callable[[Sequence[Pair]], list[float]] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be None or 'ansi', not {render_mode!r}.")
        self.render_mode = render_mode
        # A single agent has no turn in which to read a draft.
        own = {"task": self._task, "manager.sees_draft": False}
        self._problem = Problem.open(data, split, {**(settings or {}), **own}, coherence)
        self.action_space = observations.action_space(self._problem.rules)  # type: ignore[assignment]
        self.observation_space = observations.numeric_space(self._problem.rules)  # type: ignore[assignment]

    @property
    def document_count(self) -> int:
        return len(self._problem.documents)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts on a random document, or on `options["index"]`."""
        super().reset(seed=seed)
        self._episode = start_episode(self._problem.draw(self.np_random, options))
        return observations.observe_numbers(self._episode), observations.opening_info(self._episode)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode.done:
            raise gymnasium.error.ResetNeeded("The episode is over: call reset().")
        allowed = episode.act(int(action))
        if isinstance(episode, CopyOrRewrite) and (sentence := episode.awaited) is not None:
            episode.supply(one_line(self._rewriter(episode.article.example.sentence(sentence).text)))
        pay_deferred([episode])
        info = observations.step_info(episode, allowed)
        return observations.observe_numbers(episode), episode.collect(), episode.done, False, info

    def action_masks(self) -> np.ndarray:
        """The name and form that Stable-Baselines3's MaskablePPO asks for."""
        return self._episode.mask.astype(bool)

    def render(self) -> str | None:  # type: ignore[override]
        return printable(observations.rendered(self._episode)) if self.render_mode else None


class CopyOrRewriteEnv(_SummaryEnv):
    _task = "copy_or_rewrite"

    def __init__(
        self, data: str | os.PathLike[str] | None = None, *, rewriter: Callable[[str], str] = _first_cut, **options: Any
    ) -> None:
        super().__init__(data, **options)
        self._rewriter = rewriter


class TakeOrSkipEnv(_SummaryEnv):
    _task = "take_or_skip"
