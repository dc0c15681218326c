"""Takes one stage from its last checkpoint to its end."""

import time
from collections.abc import Callable, Mapping

from rl_summ.common.console import progress as progress_bar
from rl_summ.common.console import say
from rl_summ.data.corpus import Split
from rl_summ.formats.checkpoints import Checkpoints, Progress, Record
from rl_summ.policies.networks import Weights
from rl_summ.training.algorithm import SummaryAlgorithm
from rl_summ.training.stages import Stage

_SHOWN = ("rouge1", "rouge2", "rougeLsum", "reward/total", "copy_rate", "sentences", "fluency", "coherence")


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
    with progress_bar(stage.name, stage.updates, progress.updates) as advance:
        while progress.updates < stage.updates:
            record: dict[str, float] = {}
            if progress.log or 0 not in stage.validation_steps():
                algorithm.rate_scale = progress.rate_scale
                algorithm.train()
                record = algorithm.record
                advance(algorithm.updates - progress.updates, _headline(record))
                progress.updates = algorithm.updates
            if validates := progress.updates in stage.validation_steps():
                scores = algorithm.validate(splits["validation"], stage.schedule.validation_rows)
                say(f"{stage.name} {progress.updates}/{stage.updates} validation  {_headline(scores)}")
                _judge(progress, stage.score(scores), algorithm, halve=stage.schedule.decay == "plateau")
                record |= {f"validation/{name}": value for name, value in scores.items()}
            progress.log.append({"stage": stage.name, "update": progress.updates, **record})
            if validates or time.monotonic() - saved >= stage.config.resources.checkpoint_seconds:
                progress.weights, progress.optimizer = algorithm.trained_weights(), algorithm.optimizer_state()
                checkpoints.save(progress)
                on_save(progress.log)
                saved = time.monotonic()
    progress.best = stage.result(progress)
    return progress


def _judge(progress: Progress, score: float, algorithm: SummaryAlgorithm, halve: bool) -> None:
    if progress.best_score is None or score > progress.best_score:
        progress.best_score, progress.best = score, algorithm.trained_weights()
    elif halve:
        progress.rate_scale /= 2


def _headline(figures: Mapping[str, float]) -> str:
    names = [name for name in _SHOWN if name in figures]
    names = names or [name for name in figures if name.rpartition("/")[2] in ("loss", "accuracy")]
    return "  ".join(f"{name} {figures[name]:.{2 if figures[name] > 2 else 3}f}" for name in names)
