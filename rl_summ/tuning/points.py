"""The next settings to try. They depend on the ledger alone, so a resumed search goes on as an unbroken one would."""

import zlib
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from rl_summ.tuning.ledger import Ledger
from rl_summ.tuning.plan import Point, Range

_RANDOM_TRIALS = 6
"""Before TPE begins to model the scores. Optuna's own ten would be most of a usual search."""


def next_point(ledger: Ledger) -> Point:
    if ledger.plan.method == "grid":
        tried = [trial.settings for trial in ledger.trials]
        return next(point for point in ledger.plan.grid() if point not in tried)
    return _ask_optuna(ledger)


def _ask_optuna(ledger: Ledger) -> Point:
    space = ledger.plan.space
    distributions = {key: _distribution(each) for key, each in space.items()}
    seed = zlib.crc32(f"{ledger.plan.config.seed} {len(ledger.trials)}".encode())
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for trial in ledger.trials:
        if (score := ledger.score(trial)) is not None:
            params = {key: _to_optuna(space[key], value) for key, value in trial.settings.items()}
            study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=score))
    return {key: _from_optuna(space[key], value) for key, value in study.ask(distributions).params.items()}


def _distribution(each: Range) -> BaseDistribution:
    if each.kind == "choice":  # By position, as Optuna's choices cannot be lists.
        return CategoricalDistribution(range(len(each.values)))
    low, high = each.values
    return (IntDistribution if each.is_whole else FloatDistribution)(low, high, log=each.kind == "log_uniform")


def _to_optuna(each: Range, value: Any) -> Any:
    return each.values.index(value) if each.kind == "choice" else value


def _from_optuna(each: Range, value: Any) -> Any:
    if each.kind == "choice":
        return each.values[value]
    # Four digits, so that the printed value is the one that was trained.
    return value if each.is_whole else min(max(float(f"{value:.4g}"), each.values[0]), each.values[1])
