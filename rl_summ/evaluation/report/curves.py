"""From the training log to learning curves. Whatever is logged gets one, a user's own reward included."""

from collections.abc import Mapping, Sequence
from typing import Any

from rl_summ.evaluation.metrics import ROUGE_TYPES, TITLES
from rl_summ.evaluation.report.charts import Curve

_STAGE_TITLES = {
    "rl": "Reinforcement learning",
    "manager": "Manager pretraining",
    "worker": "Worker pretraining",
    "coherence": "Coherence model",
}
_TITLES = {**TITLES, "mean": "Mean ROUGE"}
_FIRST = (*ROUGE_TYPES, "mean", "reward/", "copy_rate", "sentences", "words", "coherence", "loss")
_SHARES = ("copy_rate", "accuracy")


def curves_by_stage(log: Sequence[Mapping[str, Any]]) -> dict[str, list[Curve]]:
    """The latest stage first. A measure's training and validation values share a curve."""
    stages: dict[str, dict[str, Curve]] = {}
    for record in log:
        curves = stages.setdefault(record["stage"], {})
        for key, value in record.items():
            if key in ("stage", "update") or key.startswith("seconds/"):
                continue
            name = key.removeprefix("validation/").removeprefix(f"{record['stage']}/")
            curve = curves.setdefault(name, Curve(_title(name), [], [], name in _SHARES))
            (curve.validation if key.startswith("validation/") else curve.training).append((record["update"], value))
    return {
        _STAGE_TITLES.get(stage, stage): [curves[name] for name in sorted(curves, key=_rank)]
        for stage, curves in reversed(stages.items())
    }


def _title(name: str) -> str:
    words = name.replace("/", ": ").replace("_", " ")
    return _TITLES.get(name, words[:1].upper() + words[1:])


def _rank(name: str) -> int:
    return next((rank for rank, start in enumerate(_FIRST) if name.startswith(start)), len(_FIRST))
