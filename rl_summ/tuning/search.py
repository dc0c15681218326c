"""`tune`: trials under Ray Tune, from a plan to the best model."""

import logging
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler

from rl_summ.cluster.connection import connected
from rl_summ.cluster.placement import place, trials_that_fit
from rl_summ.cluster.ray_compat import trials_without_placement_groups
from rl_summ.common.console import say
from rl_summ.common.environment import environment
from rl_summ.common.errors import InputError
from rl_summ.config.loading import changed
from rl_summ.data.prepare import source_of
from rl_summ.data.teacher import model_written
from rl_summ.io.storage import Folder, cache_dir
from rl_summ.rewards.terms import check_selectable, summary_terms
from rl_summ.store.migrate import renew_shared_stages
from rl_summ.store.migrations.resuming import EARLIER_BUILTIN
from rl_summ.store.run_files import SEARCH_FILE, read_run
from rl_summ.store.run_folder import claimed, renew_fingerprint
from rl_summ.training.loggers import LoggedRun, Loggers, open_loggers
from rl_summ.training.teaching import write_missing_references
from rl_summ.tuning.effects import check_searchable_when_fine_tuning
from rl_summ.tuning.ledger import Ledger, Trial
from rl_summ.tuning.plan import Plan
from rl_summ.tuning.repeats import RepeatingSearcher
from rl_summ.tuning.trial import run_trial, rungs_of

_TUNE_SETTINGS = {
    "RAY_AIR_NEW_OUTPUT": "0",  # The new output writes to standard output even when silenced.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",  # Most reports have nothing for ASHA.
}


def search(plan: Plan, out: Folder) -> Ledger:
    """Runs or resumes a search, and leaves the best trial's model in `out/model`."""
    source = source_of(plan.config.data)
    fingerprint = source.fingerprint
    if source.teacher_name:
        say(model_written(source.teacher_name))
    check_selectable(plan.config)
    summary_terms(plan.config.rewards)
    if plan.config.init_from:
        run = read_run(Folder.at(plan.config.init_from))
        if not run or run["data"] != fingerprint or run["fine_tuned"]:
            check_searchable_when_fine_tuning(plan.space)
    with claimed(out, SEARCH_FILE, plan.config):
        renew_fingerprint(out, source)
        ledger = Ledger(out, plan, fingerprint)
        again = [trial for trial in ledger.trials if trial.status in ("unfinished", "failed")]
        new = max(plan.trials - len(ledger.suggestions()), 0) * (len(plan.seeds) or 1)
        if again or new or ledger.ranked()[0].status == "stopped":
            if ledger.is_migrated:
                begun = all(out.has(f"trials/{trial.name}/pretrained/config.json") for trial in again)
                if plan.config.init_from == "builtin" and (new or not begun):
                    raise InputError(f"The search in {out} cannot start a trial. {EARLIER_BUILTIN}")
                renew_shared_stages(out)
            with connected():
                if source.teacher_name:  # Here, where its progress shows, and not in the first trial.
                    write_missing_references(source, plan.config.resources, place(plan.config.resources), out)
                _run_trials(ledger, out, again, new, plan.early_stopping)
                # Only a finished trial has a model. A stopped one leads if its start was best or its better failed.
                while (leader := ledger.ranked()[0]).status == "stopped":
                    _run_trials(ledger, out, [leader], 0, early_stopping=False)
        if ledger.best is None:
            raise InputError(f"Every trial failed. {ledger.trials[0].name}: {ledger.trials[0].error}")
        (out / "trials" / ledger.best.name / "model").copy_to(out / "model")
    return ledger


def _run_trials(ledger: Ledger, out: Folder, again: Sequence[Trial], new: int, early_stopping: bool) -> None:
    if not again and not new:
        return
    plan = ledger.plan
    for trial in again:
        trial.status, trial.error = "unfinished", None
    at_once = min(trials_that_fit(plan.config.resources), len(again) + new)
    place(plan.config.resources, at_once)
    say(f"Trials to run: {len(again) + new}, at most {at_once} at once.")
    trainable = tune.with_parameters(
        run_trial,
        plan=replace(plan, config=changed(plan.config, {"loggers": []})),
        out=out.location,
        working_folder=os.getcwd(),
        environment=_trial_environment(),
    )
    tuning = tune.TuneConfig(
        search_alg=RepeatingSearcher(ledger, again),
        scheduler=asha_after(ledger) if early_stopping else None,
        num_samples=len(again) + new,
        max_concurrent_trials=at_once,
        reuse_actors=True,
        trial_name_creator=lambda trial: trial.config["name"],
        trial_dirname_creator=lambda trial: trial.trial_id,
    )
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    # Tune's own files are not kept, as the ledger does their job. `Tuner.restore` cannot add trials to a search, and
    # it reads pickles that hold only for one version of Ray and of this code.
    with (
        open_loggers(plan.config, out) as loggers,
        tempfile.TemporaryDirectory(prefix="rl-summ-") as scratch,
        environment(_TUNE_SETTINGS),
        trials_without_placement_groups(),
    ):
        running = tune.RunConfig(storage_path=scratch, callbacks=[_Recorder(ledger, loggers, out)], verbose=0)
        tune.Tuner(tune.with_resources(trainable, _trial_resources()), tune_config=tuning, run_config=running).fit()


def asha_after(ledger: Ledger) -> ASHAScheduler | None:
    """Stops the worse half at validations 1, 2, 4 and so on, but not at the last. It knows the earlier trials."""
    if (last_rung := ledger.plan.config.rl.validations - 1) < 1:
        return None
    scheduler = ASHAScheduler("rung", "learnt", "max", max_t=last_rung, reduction_factor=2, stop_last_trials=False)
    for trial in ledger.ranked():
        stand_in = SimpleNamespace(trial_id=trial.name)
        scheduler.on_trial_add(None, stand_in)
        for rung in rungs_of(trial.history, ledger.metric):
            scheduler.on_trial_result(None, stand_in, rung)
    return scheduler


def _trial_resources() -> tune.PlacementGroupFactory:
    """No CPU, and this node, which has the prepared data and perhaps the only copy of the search's folder."""
    return tune.PlacementGroupFactory([{f"node:{ray.util.get_node_ip_address()}": 0.001}])


def _trial_environment() -> dict[str, str]:
    """A trial finds the caches and credentials that `train` would; Ray's workers may have another home."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith(("HOME", "XDG_", "HF_", "AWS_"))}
    # Tune gives a stopped trial two seconds to end, and otherwise fails the next one that is given its actor.
    return inherited | {"RL_SUMM_CACHE": str(cache_dir()), "TUNE_FUNCTION_THREAD_TIMEOUT_S": "600"}


class _Recorder(tune.Callback):
    """Puts what trials report in the ledger, and passes their logs on."""

    def __init__(self, ledger: Ledger, loggers: Loggers, out: Folder) -> None:
        self._ledger, self._loggers, self._out = ledger, loggers, out
        self._logged: dict[str, LoggedRun] = {}

    def on_trial_start(self, *, trial: Any, **_: Any) -> None:
        own = self._own(trial)
        say(f"{own.name} starts  " + "  ".join(f"{key}={value}" for key, value in own.settings.items()))
        self._logged[own.name] = self._loggers.begin(self._out / "trials" / own.name, own.settings)

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **_: Any) -> None:
        own = self._own(trial)
        own.history = result.get("history", own.history)
        self._loggers.add(self._logged[own.name], result.get("records", []))
        if "error" in result:
            self._end(own, "failed", result["error"])
        elif "finished" in result:
            self._end(own, "finished")
        elif "stage" in result:
            line = f"{own.name} {result['stage']} update {result['update']}"
            if own.history and own.history[-1]["update"] == result["update"]:
                line += f"  validation {self._ledger.metric} {own.history[-1][self._ledger.metric]:.4g}"
            say(line)

    def on_trial_complete(self, *, trial: Any, **_: Any) -> None:
        self._end(self._own(trial), "stopped")

    def on_trial_error(self, *, trial: Any, **_: Any) -> None:
        self._end(self._own(trial), "failed", "Its process died, perhaps for lack of memory.")

    def _own(self, trial: Any) -> Trial:
        return next(own for own in self._ledger.trials if own.name == str(trial))

    def _end(self, trial: Trial, status: Any, error: str | None = None) -> None:
        if trial.status == "unfinished":
            trial.status, trial.error = status, error
            self._ledger.save()
            if logged := self._logged.get(trial.name):
                self._loggers.end(logged, failed=status == "failed")
            say(f"{trial.name} {status}: {error or f'{self._ledger.metric} {self._ledger.score(trial):.4g}'}")
