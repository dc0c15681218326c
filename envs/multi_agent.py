"""The decision processes for RLlib: a manager that picks, and a worker that rewrites."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rl_summ.envs import observations
from rl_summ.envs.copy_or_rewrite import CopyOrRewrite
from rl_summ.envs.deferred_rewards import pay_deferred
from rl_summ.envs.episode import Episode
from rl_summ.envs.problem import Problem, start_episode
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
    """The manager makes all its picks. Then, pick by pick, the worker drafts and the manager may review the draft.

    Picks come first so that no draft depends on a turn, and a runner can decode them all in one batch. The worker acts
    with two texts: its best rewrite, which is the draft, and a sampled one. Its reward, paid at the end, is how much
    better the samples would have been.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.problem: Problem = config["problem"]
        self.agents = self.possible_agents = [MANAGER, WORKER]
        rules, text = self.problem.rules, observations.AnyText()
        self.action_spaces = {MANAGER: observations.action_space(rules), WORKER: spaces.Tuple([text, text])}
        self.observation_spaces = dict.fromkeys(self.agents, observations.full_space(rules))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Starts on a random document, or on `options["index"]`."""
        super().reset(seed=seed)
        self.episode = start_episode(self.problem.draw(self.np_random, options))
        return {MANAGER: observations.observe_fully(self.episode)}, {MANAGER: observations.opening_info(self.episode)}

    def step(self, action_dict: ByAgent) -> Step:
        episode = self.episode
        action = action_dict[acting := _agent_of(episode)]
        [allowed] = step_together([episode], [tuple(map(one_line, action)) if episode.turn == "draft" else int(action)])
        agent, rewards = _agent_of(episode), {acting: 0.0, MANAGER: episode.collect()}
        if episode.done and isinstance(episode, CopyOrRewrite) and (gains := episode.worker_gains()):
            rewards[WORKER] = sum(gains)
        seen, info = observations.observe_fully(episode), observations.step_info(episode, allowed)
        return Step({agent: seen}, rewards, {"__all__": episode.done}, {"__all__": False}, {agent: info})


def _agent_of(episode: Episode) -> str:
    return WORKER if episode.turn == "draft" else MANAGER


def step_together(episodes: Sequence[Episode], actions: Sequence[Any]) -> list[bool]:
    """Plays a turn in each, with one call of the coherence model for them all. Says which actions were allowed."""
    allowed = [_play(episode, action) for episode, action in zip(episodes, actions)]
    pay_deferred(episodes)
    return allowed


def _play(episode: Episode, action: Any) -> bool:
    if episode.picking:
        return episode.act(action)
    assert isinstance(episode, CopyOrRewrite)
    if episode.turn == "draft":
        episode.supply(*action)
        return True
    episode.choose(action)
    return 0 <= action < len(episode.mask) and bool(episode.mask[action])
