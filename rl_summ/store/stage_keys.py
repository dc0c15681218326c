"""The hash by which runs share a stage's result. It covers everything that shapes the result, and nothing else."""

from collections.abc import Mapping
from typing import Any

from rl_summ.config.loading import fit_to_data, validate
from rl_summ.config.schema import Config
from rl_summ.io.cache import key_of
from rl_summ.io.sources import READING_SETTINGS

_IN_THE_ORIGIN = ("source", "teacher", "teacher_options", "vocabulary_min_documents", *READING_SETTINGS)


def origin_of(fingerprint: str, vocabulary: bytes, parent: str | None) -> str:
    """Identifies a run's data, words and first weights."""
    return key_of(fingerprint, vocabulary.decode(), parent)


def stage_keys(config: Config, origin: str, reward_code: Mapping[str, str]) -> dict[str, str]:
    """`reward_code` identifies each user's reward, wherever it is."""
    settings = _without(validate(config.model_dump()).model_dump(), "init_from", "resources")  # A default 1 is 1.0.
    settings["data"] = _without(settings["data"], *_IN_THE_ORIGIN)
    settings["rewards"] = {
        name: reward | {"function": reward_code.get(name)} for name, reward in settings["rewards"].items()
    }
    manager = _without(settings["manager"], *config.manager.after_pretraining)
    worker = _without(settings["worker"], *config.worker.after_pretraining)
    schedule_and_more = {
        "coherence": (_without(settings["coherence_training"], "always"), settings["coherence"]),
        "worker": (settings["worker_pretraining"], worker),
        "manager": (settings["manager_pretraining"], [config.task, manager]),
        "rl": (settings["rl"], settings),
    }
    if not config.data.summaries:  # The rewards then make the manager's labels.
        labels = [settings["rewards"], config.target_words, config.manager.max_picks]
        schedule_and_more["manager"] = (settings["manager_pretraining"], [config.task, manager, labels])
    shared = [origin, config.seed, settings["data"], settings["word_vectors"]]
    return {stage: key_of(stage, shared, *own) for stage, own in schedule_and_more.items()}


def keys_of_run(run: Mapping[str, Any]) -> dict[str, str]:
    """As they are today. Its files may be named by those of an earlier release."""
    return stage_keys(fit_to_data(validate(run["settings"]), run["corpus"]), run["origin"], run["reward_code"])


def _without(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}
