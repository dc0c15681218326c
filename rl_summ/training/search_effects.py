"""Which settings can be searched: those that can change a trial's score, and leave scores comparable."""

from collections.abc import Iterable, Iterator, Sequence

from rl_summ.config import Config
from rl_summ.errors import InputError

_DEFINE_THE_SCORE = (
    "data.source",
    "data.text_column",
    "data.summary_column",
    "data.limit",
    "data.rouge_tokenizer",
    "validation_rows",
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
        if key in _DEFINE_THE_SCORE:
            raise InputError(f"{key} cannot be searched: the trials' scores would not be comparable.")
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


def _idle(config: Config) -> Iterator[tuple[tuple[str, ...], str]]:
    """The beginnings of the keys that cannot change this config's ROUGE, and why."""
    manager, worker = config.manager, config.worker
    fluency = ("fluency.", "fluency_training.")
    yield ("resources.",), "resources change a run's speed"
    yield ("coherence_training.always",), "it only adds a measure"
    if config.task == "take_or_skip":
        pointer = ("manager.actions", "manager_pretraining.labels", "manager_pretraining.temperature")
        yield (*pointer, "worker_reward_weight", "decoding.order"), "the task is take_or_skip"
    elif not config.rewrites or (worker.kind == "cutter" and not config.decoding.rerank):
        yield ("decoding.beam_size",), "nothing in this model is decoded with a beam"
    if not config.rewrites:
        rewriter = ("worker.", "worker_pretraining.", "rl.worker_", "rl.train_worker", "decoding.rerank")
        yield (*rewriter, *fluency, "marker_scale", "manager.history"), "this model has no rewriter"
    if manager.actions != "both":
        yield ("manager.history",), f"manager.actions is {manager.actions}"
    if manager.words != "transformer":
        yield ("manager.transformer", "manager.finetune"), "manager.words is not transformer"
    if config.manager_pretraining.labels != "greedy":
        yield ("manager_pretraining.temperature",), "manager_pretraining.labels is not greedy"
    if not config.coherence_weight:
        yield ("coherence.", "coherence_training."), "coherence_weight is 0"
    if not config.rl.train_worker:
        yield ("rl.worker_",), "rl.train_worker is false"
    generating = ("worker.decoder_size", "worker.output_words")
    pretrained = ("worker.transformer", "worker.prefix")
    of_other_workers = {
        "cutter": (*generating, *pretrained, "worker.max_tokens"),
        "pointer_generator": (*pretrained, *fluency, "worker.min_fluency"),
        "seq2seq": (*generating, *fluency, "worker.min_fluency", "worker.hidden_size", "worker.features"),
    }
    yield of_other_workers[worker.kind], f"worker.kind is {worker.kind}"
    skipped = {
        "fluency_training": (*fluency, "worker.min_fluency"),
        "worker_pretraining": ("worker_pretraining.", "worker.dropout"),
        "manager_pretraining": ("manager_pretraining.", "manager.dropout"),
    }
    for stage, keys in skipped.items():
        if not getattr(config, stage).epochs:
            yield keys, f"{stage}.epochs is 0"
    for name, reward in config.rewards.items():
        if not reward.weight:
            yield (f"rewards.{name}.",), f"rewards.{name}.weight is 0"
