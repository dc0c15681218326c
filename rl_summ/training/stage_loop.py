"""Takes one stage from its last checkpoint to its end."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from rl_summ.common.console import progress as progress_bar
from rl_summ.common.console import say
from rl_summ.data.corpus import Split
from rl_summ.store.checkpoints import Checkpoints, Progress, Record
from rl_summ.store.weights import Weights
from rl_summ.training.algorithm import SummaryAlgorithm
from rl_summ.training.runner_pool import Background
from rl_summ.training.stages import Stage
from rl_summ.training.validation import means

_SHOWN = ("rouge1", "rouge2", "rougeLsum", "reward/total", "copy_rate", "sentences", "coherence")


def run_stage(
    algorithm: SummaryAlgorithm,
    stage: Stage,
    splits: Mapping[str, Split],
    start: Weights,
    checkpoints: Checkpoints,
    on_save: Callable[[list[Record]], None],
) -> Progress:
    """`start` has all the model's weights. The result's `best` has those that the stage trained."""
    progress = checkpoints.latest()
    if progress.log:
        say(f"Resuming {stage.name} after update {progress.updates}.")
    algorithm.begin(stage, splits["train"], start | progress.weights, progress.optimizer, progress.updates)
    saved = time.monotonic()
    pending: tuple[Background, Progress] | None = None

    def save(state: Progress) -> None:
        checkpoints.save(state)
        on_save(state.log)

    def settle(validation: Background, state: Progress) -> None:
        """Saves the state that was validated, with its scores, however far training has gone since."""
        scores = means(validation.results())
        say(f"{stage.name} {state.updates}/{stage.updates} validation  {_headline(scores)}")
        state.log[-1].update({f"validation/{name}": value for name, value in scores.items()})
        _judge(progress, stage.score(scores), state.weights, halve=stage.schedule.decay == "plateau")
        save(replace(progress, updates=state.updates, log=state.log, weights=state.weights, optimizer=state.optimizer))

    with progress_bar(stage.name, stage.updates, progress.updates) as advance:
        while progress.updates < stage.updates:
            record: dict[str, float] = {}
            if progress.log or 0 not in stage.validation_steps():
                algorithm.rate_scale = progress.rate_scale
                algorithm.train()
                record = algorithm.record
                advance(algorithm.updates - progress.updates, _headline(record))
                progress.updates = algorithm.updates
            progress.log.append({"stage": stage.name, "update": progress.updates, **record})
            validates = progress.updates in stage.validation_steps()
            is_due = validates or time.monotonic() - saved >= stage.config.resources.checkpoint_seconds
            if pending and (is_due or pending[0].is_done):
                settle(*pending)
                pending = None
            if not is_due:
                continue
            progress.weights, progress.optimizer = algorithm.trained_weights(), algorithm.optimizer_state()
            if not validates:
                save(progress)
            else:
                validation = algorithm.validate(splits["validation"], stage.schedule.validation_rows, progress.weights)
                if algorithm.runners.actors and _can_train_on(stage, progress.updates):
                    pending = validation, replace(progress, log=list(progress.log))
                else:
                    settle(validation, progress)
            saved = time.monotonic()
    progress.best = stage.result(progress)
    return progress


def _can_train_on(stage: Stage, updates: int) -> bool:
    """Whether the next updates can do without a validation's scores. The first is awaited, to have a checkpoint."""
    return 0 < updates < stage.updates and stage.schedule.decay != "plateau"


def _judge(progress: Progress, score: float, weights: Weights, halve: bool) -> None:
    if progress.best_score is None or score > progress.best_score:
        progress.best_score, progress.best = score, weights
    elif halve:
        progress.rate_scale /= 2


def _headline(figures: Mapping[str, float]) -> str:
    names = [name for name in _SHOWN if name in figures]
    names = names or [name for name in figures if name.rpartition("/")[2] in ("loss", "accuracy")]
    return "  ".join(f"{name} {figures[name]:.{2 if figures[name] > 2 else 3}f}" for name in names)
