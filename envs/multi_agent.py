"""The decision processes for RLlib: a manager that picks, and a worker that rewrites."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rl_summ.common.limits import MAX_SENTENCE_CHARS
from rl_summ.envs.deferred_rewards import pay_deferred
from rl_summ.envs.episode import CopyOrRewrite, Rules

MANAGER, WORKER = "manager", "worker"
ByAgent = dict[str, Any]


class Step(NamedTuple):
    observations: ByAgent
    rewards: ByAgent
    terminateds: ByAgent
    truncateds: ByAgent
    infos: ByAgent


class ManagerWorkerEnv(MultiAgentEnv):
    """The manager makes all its picks; then the worker has a turn for each that is to be rewritten.

    The manager never reads a rewrite, so this is the single-agent process, and its rewrites can be decoded in one
    batch. The worker observes a sentence's index, and acts with a greedy rewrite, which goes into the summary, and a
    sampled one. Its reward, paid at the end, is how much better the samples would have been.
    """

    def __init__(self, config: dict[str, Rules]) -> None:
        super().__init__()
        self.rules = rules = config["rules"]
        self.agents = self.possible_agents = [MANAGER, WORKER]
        text = spaces.Text(MAX_SENTENCE_CHARS)
        self.action_spaces = {MANAGER: rules.episode_class.action_space(rules), WORKER: spaces.Tuple([text, text])}
        self.observation_spaces = {
            MANAGER: rules.episode_class.observation_space(rules),
            WORKER: spaces.Discrete(rules.config.data.max_sentences),
        }

    def reset(self, *, seed: int | None = None, options: dict[str, Any]) -> tuple[ByAgent, ByAgent]:
        """Starts on `options["article"]`."""
        self.episode = self.rules.episode_class(options["article"])
        self._samples: dict[int, str] = {}
        self.worker_gains: list[float] = []
        """For each of the worker's turns, once the episode is over."""
        return {MANAGER: self.episode.observe()}, {}

    def step(self, action_dict: ByAgent) -> Step:
        return step_together([self], [action_dict])[0]

    def _act(self, actions: ByAgent) -> None:
        if self.episode.choosing:
            self.episode.act(actions[MANAGER])
        else:
            greedy, self._samples[len(self.episode.texts)] = actions[WORKER]
            self.episode.supply(greedy)

    def _outcome(self) -> Step:
        episode = self.episode
        rewards = {MANAGER: episode.collect()}
        is_workers_turn = not episode.choosing and not episode.done
        observations: ByAgent = {WORKER: episode.awaited} if is_workers_turn else {MANAGER: episode.observe()}
        if episode.done and isinstance(episode, CopyOrRewrite):
            self.worker_gains = [episode.gain_from(pick, text) for pick, text in self._samples.items()]
            rewards[WORKER] = sum(self.worker_gains)
        return Step(observations, rewards, {"__all__": episode.done}, {"__all__": False}, {})


def step_together(envs: Sequence[ManagerWorkerEnv], actions: Sequence[ByAgent]) -> list[Step]:
    """Steps each env, with one call of the coherence model for them all."""
    for env, action in zip(envs, actions):
        env._act(action)
    pay_deferred([env.episode for env in envs])
    return [env._outcome() for env in envs]
