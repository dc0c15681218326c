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
    manager, worker = config.manager, config.worker
    if not config.rewrites:
        rewriter = ("worker.", "worker_pretraining.", "rl.worker_", "decoding.rerank")
        yield (*rewriter, "marker_scale", "manager.history", "manager.sees_draft"), NO_REWRITER
    if config.task == "take_or_skip":
        yield ("manager.actions", "worker_reward_weight", "rl.train_worker"), NO_REWRITER
        yield ("manager.kind", "manager_pretraining.temperature", "decoding.order"), "the task is take_or_skip"
    elif not config.plans and (not config.rewrites or (worker.kind == "cutter" and not config.decoding.rerank)):
        yield ("decoding.beam_size",), "nothing in this model is decoded with a beam"
    if config.plans:
        pointers = ("manager.share_odds", "manager.sees_draft", "decoding.rerank")
        yield pointers, "the manager is a planner; the preset hysum-pointer has a pointer"
    else:
        searching = ("decoding.policy_weight", "decoding.rewrite_bias")
        yield ("manager.shortlist", "rl.length_share", "rl.query_share", *searching), "the manager is no planner"
    if config.worker_is_advised:
        tagger = ("worker.break_even", "worker.dropout", "worker_pretraining.")
        yield tagger, "the cutter goes by the planner's forecast"
    if manager.actions != "both":
        yield ("manager.history",), f"manager.actions is {manager.actions}"
    if config.plans or not config.drafts_first:
        yield ("rl.gate_",), "the manager reads no drafts"
    if manager.actions != "both" or config.drafts_first or config.task == "take_or_skip":
        yield ("manager.share_odds",), "each sentence can be picked in only one way"
    if not manager.features:
        yield ("manager.token_features",), "manager.features is false"
    if config.rl.algorithm != "ppo":
        yield ("rl.ppo_",), f"rl.algorithm is {config.rl.algorithm}"
    if config.rl.baseline == "none":
        yield ("rl.critic_weight",), "rl.baseline is none"
    if not config.worker_reward_weight:
        yield ("rl.centre_worker_reward",), "worker_reward_weight is 0"
    if not config.coherence_weight:
        yield ("rl.centre_coherence",), "coherence_weight is 0"
    if not any(name in ("length", "coverage") and not each.function for name, each in config.rewards.items()):
        yield ("target_words",), "neither of the rewards length and coverage is in use"
    if not config.init_from:
        yield ("pretrain",), "init_from is empty"
    if not config.data.summaries:
        yield ("data.summary_column",), "data.summaries is false"
    if manager.words != "transformer":
        yield ("manager.transformer", "manager.finetune"), "manager.words is not transformer"
    if not manager.finetune:
        yield ("manager.finetune_rate",), "manager.finetune is false"
    if config.manager_pretraining.labels != "greedy":
        yield ("manager_pretraining.temperature",), "manager_pretraining.labels is not greedy"
    if not config.has_coherence:
        yield ("coherence.", "coherence_training."), "coherence_weight is 0"
    if not config.rl.train_worker:
        yield ("rl.worker_",), "rl.train_worker is false"
    of_some_workers = {name for kind in WORKERS.values() for name in kind.settings.split()}
    unread = of_some_workers.difference(WORKERS[worker.kind].settings.split())
    yield tuple(f"worker.{name}" for name in unread), f"worker.kind is {worker.kind}"
    of_stages = {
        "worker_pretraining": ("worker.dropout",),
        "manager_pretraining": ("manager.dropout",),
    }
    for stage, keys in of_stages.items():
        if not getattr(config, stage).epochs:
            rest = (f"{stage}.{name}" for name in type(getattr(config, stage)).model_fields if name != "epochs")
            yield (*keys, *rest), f"{stage}.epochs is 0"
