"""The hash under which a stage's result is filed. It covers everything that shapes the result, and nothing else."""

from collections.abc import Mapping
from typing import Any

from rl_summ.config.releases import as_released
from rl_summ.config.schema import Config
from rl_summ.io.cache import key_of


def stage_keys(config: Config, origin: str, reward_code: Mapping[str, str]) -> dict[str, str]:
    """`origin` identifies the corpus and the starting weights, and `reward_code` each user's reward, wherever it is."""
    settings = _without(as_released(config), "init_from", "resources", "data")
    settings["rewards"] = {name: [reward_code.get(name), reward.weight] for name, reward in config.rewards.items()}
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
    shared = [origin, config.seed, settings["word_vectors"]]
    return {stage: key_of(stage, shared, *own) for stage, own in schedule_and_more.items()}


def _without(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}
