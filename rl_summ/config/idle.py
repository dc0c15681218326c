"""Which settings do nothing, given the others."""

from collections.abc import Iterator

from rl_summ.config.schema import Config
from rl_summ.config.workers import WORKERS

Idle = tuple[tuple[str, ...], str]
"""The beginnings of some keys, and why those do nothing."""

NO_REWRITER = "this model has no rewriter"


def why_idle(config: Config, key: str) -> str | None:
    return next((why for keys, why in idle_settings(config) if key.startswith(keys)), None)


def idle_settings(config: Config) -> Iterator[Idle]:
    yield from _of_the_agents(config)
    yield from _of_the_rewards(config)
    yield from _of_the_training(config)


def _of_the_agents(config: Config) -> Iterator[Idle]:
    manager, worker, decoding = config.manager, config.worker, config.decoding
    if not config.rewrites:
        rewriter = ("worker.", "worker_pretraining.", "rl.worker_", "decoding.rerank")
        yield (*rewriter, "marker_scale", "manager.history", "manager.sees_draft"), NO_REWRITER
    if config.task == "take_or_skip":
        yield ("manager.actions", "worker_reward_weight", "rl.train_worker"), NO_REWRITER
        yield ("manager.kind", "manager_pretraining.temperature", "decoding.order"), "the task is take_or_skip"
    elif not config.plans and (not config.rewrites or (worker.kind == "cutter" and not decoding.rerank)):
        yield ("decoding.beam_size",), "nothing in this model is decoded with a beam"
    if config.plans:
        pointers = ("manager.sees_draft", "manager_pretraining.labels", "manager_pretraining.temperature")
        yield (*pointers, "rl.gate_"), "the manager is a planner; the preset hysum-pointer has a pointer"
        if decoding.beam_size > 1 and config.forecast_weight:
            yield ("decoding.stop_rule",), "the search stops where it expects the best score"
    else:
        searching = ("decoding.policy_weight", "decoding.forecast_weight")
        yield ("rl.length_share", "rl.query_share", *searching), "the manager is no planner"
    if not config.drafts_first:
        shortlist = () if config.plans else ("manager.shortlist",)
        yield ("rl.gate_", "decoding.rewrite_bias", *shortlist), "the manager reads no drafts"
    elif worker.kind == "cutter":
        yield ("decoding.rerank",), "the manager chooses among the drafts"
    if config.worker_is_advised:
        tagger = ("worker.break_even", "worker.dropout", "worker_pretraining.")
        yield tagger, "the cutter goes by the planner's forecast"
    if manager.actions != "both":
        yield ("manager.history",), f"manager.actions is {manager.actions}"
    if manager.actions != "both" or config.drafts_first or config.task == "take_or_skip":
        yield ("manager.share_odds",), "each sentence can be picked in only one way"
    if not manager.features:
        yield ("manager.token_features",), "manager.features is false"
    if manager.words != "transformer":
        yield ("manager.transformer", "manager.finetune"), "manager.words is not transformer"
    if not manager.finetune:
        yield ("manager.finetune_rate",), "manager.finetune is false"
    if config.word_vectors.source == "public":
        yield ("word_vectors.epochs", "data.vocabulary_"), "word_vectors.source is public"
    of_some_workers = {name for kind in WORKERS.values() for name in kind.settings.split()}
    unread = of_some_workers.difference(WORKERS[worker.kind].settings.split())
    yield tuple(f"worker.{name}" for name in unread), f"worker.kind is {worker.kind}"


def _of_the_rewards(config: Config) -> Iterator[Idle]:
    if not config.worker_reward_weight:
        yield ("rl.centre_worker_reward",), "worker_reward_weight is 0"
    if not config.decoding.readable:
        yield ("decoding.need_weight",), "decoding.readable is false"
    if config.coherence.kind == "dependence":
        yield ("decoding.need_weight",), "coherence.kind is dependence, so coherence_weight does its job"
        network = (f"coherence.{name}" for name in type(config.coherence).model_fields if name != "kind")
        yield (*network, "coherence_training.", "rl.centre_coherence"), "coherence.kind is dependence, not arc2"
    elif not config.coherence_weight:
        unused = () if config.has_coherence else ("coherence.", "coherence_training.")
        yield (*unused, "rl.centre_coherence"), "coherence_weight is 0"
    if not any(name in ("length", "coverage", "answer") and not each.function for name, each in config.rewards.items()):
        yield ("target_words",), "none of the rewards length, coverage and answer is in use"


def _of_the_training(config: Config) -> Iterator[Idle]:
    if config.rl.algorithm != "ppo":
        yield ("rl.ppo_",), f"rl.algorithm is {config.rl.algorithm}"
    if config.rl.baseline == "none":
        yield ("rl.critic_weight",), "rl.baseline is none"
    if not config.rl.train_encoder:
        yield ("rl.encoder_rate_share",), "rl.train_encoder is false"
    if not config.rl.train_worker:
        yield ("rl.worker_",), "rl.train_worker is false"
    if not config.init_from:
        yield ("pretrain",), "init_from is empty"
    if not config.data.summaries:
        yield ("data.summary_column",), "data.summaries is false"
    if not config.data.teacher:
        yield ("resources.teachers", "resources.cpus_per_teacher", "resources.gpus_per_teacher"), "there is no teacher"
    if config.manager_pretraining.labels != "greedy":
        yield ("manager_pretraining.temperature",), "manager_pretraining.labels is not greedy"
    of_stages = {
        "worker_pretraining": ("worker.dropout",),
        "manager_pretraining": ("manager.dropout",),
    }
    for stage, keys in of_stages.items():
        if not getattr(config, stage).epochs:
            rest = (f"{stage}.{name}" for name in type(getattr(config, stage)).model_fields if name != "epochs")
            yield (*keys, *rest), f"{stage}.epochs is 0"
