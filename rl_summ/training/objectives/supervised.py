"""Learning from labels."""

from typing import Any

from rl_summ.data.batch import Batch
from rl_summ.training.objectives.objective import Objective, Terms


class Supervised(Objective):
    def terms(self, network: str, outputs: dict[str, Any], batch: Batch) -> Terms:
        """Each network knows its own labels, so its `supervised_terms` has done the work."""
        return outputs
