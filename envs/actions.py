"""A batch of one episode, in the actions that the public envs show."""

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.envs.batched import BatchedEnv
from rl_summ.envs.episode import EnvContext
from rl_summ.forecast.options import Options


def action_count(config: Config) -> int:
    return 2 if config.task == "take_or_skip" else 2 * config.max_sentences + 1


def merged_actions(sentences: int, size: int) -> np.ndarray:
    """The public number of each of `rules.py`'s actions: i copies, size + i rewrites, and twice the size stops."""
    return np.append(2 * size, np.arange(sentences)[:, None] + [0, size])


def as_shown(options: Options, config: Config) -> Options:
    """An agent that takes or skips cannot turn back, even to reach a length."""
    in_order = np.full(len(options.inputs), config.task == "take_or_skip")
    return options._replace(limits=options.limits | {"in_order": in_order})


class OneEpisode:
    """In take-or-skip, step t skips (0) or takes (1) sentence t. Only a take, or the last skip, moves the env."""

    def __init__(self, context: EnvContext, options: Options) -> None:
        self.env, self.config = BatchedEnv(context), context.config
        self.env.reset(as_shown(options, self.config))
        [self.episode], [self.input] = self.env.episodes, options.inputs
        self.actions: list[int] = []
        self._public = merged_actions(len(self.input.example), self.config.max_sentences)

    @property
    def mask(self) -> np.ndarray:
        own, step = self.env.mask[0, 0], len(self.actions)
        if self.config.task == "take_or_skip":
            takes = own[1::2]
            return np.array([own[0] or takes[step + 1 :].any(), takes[step : step + 1].any()], np.int8)
        mask = np.zeros(action_count(self.config), np.int8)
        mask[self._public] = own
        return mask

    def act(self, action: int) -> bool:
        """Says whether the mask allowed it. One that it forbids ends the picking."""
        step, mask = len(self.actions), self.mask
        if is_allowed := 0 <= action < len(mask) and bool(mask[action]):
            self.actions.append(action)
        if not is_allowed:
            own = 0
        elif self.config.task == "copy_or_rewrite":
            own = int(np.flatnonzero(self._public == action)[0])
        elif action or step + 1 == len(self.input.example):
            own = action * (1 + 2 * step)
        else:
            return True
        self.env.step(np.array([[own]]))
        return is_allowed
