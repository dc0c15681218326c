"""Which settings can be searched: those that can change a trial's score, and leave scores comparable."""

from collections.abc import Iterable, Iterator, Sequence

from rl_summ.common.errors import InputError
from rl_summ.config.idle import Idle, idle_settings
from rl_summ.config.schema import Config

_DEFINE_THE_SCORE = (
    "data.source",
    "data.text_column",
    "data.summary_column",
    "data.query_column",
    "data.summaries",
    "data.teacher",
    "data.format",
    "data.encoding",
    "data.limit",
    "data.rouge_tokenizer",
    "rl.validation_rows",
    "rl.select_by",
    "init_from",
)
_ONLY_SET_THE_START = ("marker_scale", "word_vectors.epochs")


def check_searchable(keys: Iterable[str], trials: Sequence[Config]) -> None:
    """`trials` span the space. A setting may be idle in some of them, but not in all."""
    if not all(config.rl.epochs for config in trials):
        raise InputError("A search ranks trials by the validations of RL, so it needs rl.epochs above 0.")
    if any(config.rl.keep == "last" for config in trials):
        raise InputError("A search ranks trials by their best validation, so it needs rl.keep=best.")
    for key in keys:
        if key.startswith(_DEFINE_THE_SCORE):
            raise InputError(f"{key} cannot be searched: the trials' scores would not be comparable.")
        if key.startswith(defining_the_reward(trials[0])):
            raise InputError(
                f"{key} changes {trials[0].rl.selected_measure}, so the trials' scores would not be comparable. "
                "Name a fixed measure with rl.select_by."
            )
        reasons = [next((why for idle, why in _idle(config) if key.startswith(idle)), None) for config in trials]
        if all(reasons):
            raise InputError(f"Searching {key} would have no effect: {reasons[0]}.")


def check_searchable_when_fine_tuning(keys: Iterable[str]) -> None:
    for key in keys:
        if key in _ONLY_SET_THE_START:
            raise InputError(
                f"Searching {key} would have no effect: it sets first weights, and those come from init_from. "
                "Name a run on the same data instead, or none."
            )


def defining_the_reward(config: Config) -> tuple[str, ...]:
    """The beginnings of the keys that change what the selected reward measures."""
    name = config.rl.selected_measure.partition("reward/")[2]
    judge: tuple[str, ...] = ("coherence.", "coherence_training.")
    if name == "total":
        return "rewards.", "coherence_weight", "worker_reward_weight", "target_words", *judge
    others = {"coherence": judge} | dict.fromkeys(("coverage", "length", "answer"), ("target_words",))
    return f"rewards.{name}.function", f"rewards.{name}.options", *others.get(name, ())


def _idle(config: Config) -> Iterator[Idle]:
    """Beside what does nothing at all, what does nothing to ROUGE."""
    yield ("resources.",), "resources change a run's speed"
    yield ("coherence_training.always",), "it only adds a measure"
    yield from idle_settings(config)
    if not config.coherence_weight:
        yield ("coherence.", "coherence_training."), "coherence_weight is 0"
    for name, reward in config.rewards.items():
        if not reward.weight:
            yield (f"rewards.{name}.",), f"rewards.{name}.weight is 0"
