"""What the learner asks of a loss."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch

Terms = dict[str, Tensor]
"""Each is [rows], summed over a row's targets. `loss` is minimised, and all are logged over the number of targets."""


class Objective:
    """One is made for each batch."""

    def __init__(self, config: Config) -> None:
        self.config = config

    @property
    def passes(self) -> int:
        """Gradient steps on the batch."""
        return 1

    def terms(self, network: str, outputs: dict[str, Any], batch: Batch) -> Terms:
        raise NotImplementedError

    def figures(self, means: Mapping[str, float]) -> dict[str, float]:
        """What to log, from the means of the terms over learners and updates. Names are `network/term`."""
        return dict(means)
