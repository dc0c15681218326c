"""The manager as RL found it, for the penalty that `rl.kl_weight` puts on leaving it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch

from rl_summ.data.batch import Rows
from rl_summ.policies.manager.manager import Manager
from rl_summ.store.weights import Weights

_loaded: dict[str, Manager] = {}
"""This process's copy, by its key."""


@dataclass(frozen=True)
class StartingPolicy:
    """Small enough to travel with every task: a runner fetches the weights once."""

    key: str
    fetch: Callable[[], Weights]

    def rows(self, manager: Manager, rows: Rows) -> Rows:
        """Its log-probabilities of the actions that `manager` took."""
        if self.key not in _loaded:
            _loaded.clear()
            start = copy.deepcopy(manager)
            own = {name.removeprefix("manager."): torch.tensor(array) for name, array in self.fetch().items()}
            start.load_state_dict(start.state_dict() | own)
            _loaded[self.key] = start
        with torch.inference_mode():
            return {"start_log_probs": _loaded[self.key].replay(manager.tensors(rows)).log_probs.numpy()}
