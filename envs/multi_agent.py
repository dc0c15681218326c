"""The decision processes for RLlib: a manager that picks, and a worker that rewrites."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rl_summ.envs import observations
from rl_summ.envs.actions import OneEpisode
from rl_summ.envs.problem import Problem
from rl_summ.forecast.options import with_drafts
from rl_summ.text.sentences import one_line

MANAGER, WORKER = "manager", "worker"
ByAgent = dict[str, Any]


class Step(NamedTuple):
    observations: ByAgent
    rewards: ByAgent
    terminateds: ByAgent
    truncateds: ByAgent
    infos: ByAgent


class TurnTakingEnv(MultiAgentEnv):
    """The worker drafts a shortlist and then the manager picks; or the manager picks and then the worker rewrites.

    Either way no rewrite depends on a turn, so a runner can decode them all in one batch. The worker acts with two
    texts: its best rewrite, and a sampled one. Its reward, paid at the end, is how much better the samples would have
    been.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.problem: Problem = config["problem"]
        self.agents = self.possible_agents = [MANAGER, WORKER]
        context, text = self.problem.context, observations.AnyText()
        self.action_spaces = {MANAGER: observations.action_space(context), WORKER: spaces.Tuple([text, text])}
        self.observation_spaces = dict.fromkeys(self.agents, observations.observation_space(context, shows_text=True))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Starts on a random document, or on `options["index"]`. The options may also ask for a length and a query."""
        super().reset(seed=seed)
        self._reading = self.problem.draw(self.np_random, options)
        self._undrafted = [sentence.index for _, sentence in self._reading.wanted()]
        self._drafts: dict[tuple[int, int], str] = {}
        self._samples: dict[int, str] = {}
        self._one = OneEpisode(self.problem.context, with_drafts(self._reading, {}))
        return self._observed(), {self._agent: observations.opening_info(self._one.input.example)}

    def step(self, action_dict: ByAgent) -> Step:
        acting, sentence, allowed = self._agent, self._sentence, True
        if acting == MANAGER:
            allowed = self._one.act(int(action_dict[MANAGER]))
        else:
            rewrite, self._samples[sentence] = map(one_line, action_dict[WORKER])
            self._write(rewrite)
        episode = self._one.episode
        rewards = {acting: 0.0} | ({MANAGER: episode.collect()} if episode.rewards else {})
        if episode.done and self._samples:
            picks = [(episode, n, self._samples[each.sentence]) for n, each in enumerate(episode.picks) if each.rewrite]
            rewards[WORKER] = sum(self._one.env.worker_gains(picks), 0.0)
        info = observations.step_info(episode, allowed)
        if self._agent == MANAGER and not episode.rewards:  # Its first turn, after the drafts.
            info |= observations.opening_info(self._one.input.example)
        infos = {self._agent: info}
        return Step(self._observed(), rewards, {"__all__": episode.done}, {"__all__": False}, infos)

    def _write(self, rewrite: str) -> None:
        if not self._undrafted:
            self._one.env.supply({self._one.episode: rewrite})
            return
        self._drafts[0, self._undrafted.pop(0)] = rewrite
        if not self._undrafted:
            self._one = OneEpisode(self.problem.context, with_drafts(self._reading, self._drafts))

    @property
    def _sentence(self) -> int:
        """That the worker is to write, or -1."""
        episode = self._one.episode
        if self._undrafted:
            return self._undrafted[0]
        return -1 if episode.picking or episode.awaited is None else episode.awaited

    @property
    def _agent(self) -> str:
        return MANAGER if self._sentence < 0 else WORKER

    def _observed(self) -> ByAgent:
        return {self._agent: observations.observe(self._one, True, self._sentence)}
