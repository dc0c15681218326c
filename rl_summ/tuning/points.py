"""The settings to try, from Tune's `OptunaSearch`. A resumed search goes on as an unbroken one would."""

import itertools
import zlib
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial
from ray.tune.search.optuna import OptunaSearch

from rl_summ.tuning.ledger import Ledger, Trial
from rl_summ.tuning.plan import Range

_RANDOM_TRIALS = 6
"""Before TPE begins to model the scores. Optuna's own ten would be most of a usual search."""


def searcher_after(ledger: Ledger, again: Sequence[Trial]) -> OptunaSearch:
    """It knows the ledger's scores. It suggests the points of `again`, then the rest of the grid or TPE's own."""
    plan, storage = ledger.plan, optuna.storages.InMemoryStorage()
    space = {key: _distribution(each) for key, each in plan.space.items()}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # Filled here because TPE's draws depend on the trials' order, which `evaluated_rewards` cannot keep among others.
    study = optuna.create_study(storage=storage, direction="maximize")
    for trials in ledger.suggestions():
        params = plan.encoded(trials[0].settings)
        scores = [score for score in map(ledger.score, trials) if score is not None]
        if any(trial in again for trial in trials):
            study.enqueue_trial(params)
        else:
            state, mean = (
                (TrialState.COMPLETE, fmean(scores)) if len(scores) == len(trials) else (TrialState.FAIL, None)
            )
            study.add_trial(create_trial(state=state, value=mean, params=params, distributions=space))
    tried = [{key: trial.settings[key] for key in plan.space} for trial in ledger.trials]
    grid = itertools.islice(plan.grid(), plan.trials if plan.method == "grid" else 0)
    return OptunaSearch(
        space,
        metric="score",
        mode="max",
        points_to_evaluate=[plan.encoded(point) for point in grid if point not in tried],
        sampler=_RepeatableTPE(plan.config.seed),
        study_name=study.study_name,
        storage=storage,
    )


def _distribution(each: Range) -> BaseDistribution:
    if each.kind == "choice":
        return CategoricalDistribution(range(len(each.values)))
    low, high = each.values
    return (IntDistribution if each.is_whole else FloatDistribution)(low, high, log=each.kind == "log_uniform")


class _RepeatableTPE(optuna.samplers.TPESampler):
    """Seeded anew for each trial, so that no random state has to be stored. It draws numbers that print in full."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._search_seed = seed

    def before_trial(self, study: optuna.Study, trial: optuna.trial.FrozenTrial) -> None:
        seed = zlib.crc32(f"{self._search_seed} {trial.number}".encode())
        super().__init__(n_startup_trials=_RANDOM_TRIALS, seed=seed)

    def sample_relative(self, study: Any, trial: Any, search_space: Mapping[str, BaseDistribution]) -> dict[str, Any]:
        drawn = super().sample_relative(study, trial, dict(search_space))
        return {key: _four_digits(value, search_space[key]) for key, value in drawn.items()}

    def sample_independent(self, study: Any, trial: Any, param_name: str, param_distribution: BaseDistribution) -> Any:
        drawn = super().sample_independent(study, trial, param_name, param_distribution)
        return _four_digits(drawn, param_distribution)


def _four_digits(value: Any, distribution: BaseDistribution) -> Any:
    if not isinstance(distribution, FloatDistribution):
        return value
    return min(max(float(f"{value:.4g}"), distribution.low), distribution.high)
