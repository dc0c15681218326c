"""Steps the batched env on some documents, with both agents acting through their RLlib modules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from ray.rllib.core.columns import Columns

from rl_summ.data.batch import Rows, stack
from rl_summ.data.example import Example
from rl_summ.envs.batched import BatchedEnv
from rl_summ.envs.episode import EnvContext, Episode
from rl_summ.envs.multi_agent import MANAGER, WORKER
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.needs import PassageNeeds, passage_needs
from rl_summ.forecast.options import Options, with_drafts
from rl_summ.forecast.reading import read
from rl_summ.policies.layers import sample
from rl_summ.policies.manager.pretraining import planner_labels
from rl_summ.policies.networks import Networks
from rl_summ.policies.rl_modules import ManagerModule
from rl_summ.training.centring import centre_rewards
from rl_summ.training.rewrites import Rewrites

_REMEMBERED_DOCUMENTS = 2048
"""RL reads a small corpus many times, and finding needs is a quarter of a rollout."""


class Rollout(NamedTuple):
    rows: dict[str, Rows]
    """For each network that has something to learn. A manager's row is a document with all its episodes."""
    totals: Counter[str]
    """Sums over the episodes, for the log."""


@torch.inference_mode()
def roll_out(modules: Mapping[str, Any], context: EnvContext, examples: Sequence[Example], seed: int) -> Rollout:
    config, generator = context.config, torch.Generator().manual_seed(seed)
    model = Networks(modules[MANAGER].blueprint, {MANAGER: modules[MANAGER].network})
    reading = read(model, [_input_of(each, context) for each in examples])
    rewrites, wanted = Rewrites(modules[WORKER] if config.rewrites else None, config, generator), reading.wanted()
    rewrites.write([sentence for _, sentence in wanted])
    options = with_drafts(reading, {(number, each.index): rewrites.best(each) for number, each in wanted})

    env = BatchedEnv(context)
    env.reset(options, config.rl.episodes)
    played = _pick(modules[MANAGER], env, generator)
    has_oracle = config.rewrites and config.rl.train_worker and config.rl.worker_sentences == "aligned"
    teacher = _oracle_led(context, options) if has_oracle else env
    rewrites.supply([env, teacher] if has_oracle else [env])

    rows = {MANAGER: options.rows | played | _rewards(env, played["actions"].shape) | _labels(options, context)}
    if config.rewrites and config.rl.train_worker and (worker_rows := rewrites.rows(teacher)):
        rows[WORKER] = worker_rows
    return Rollout(rows, _totals(env.episodes))


def _input_of(example: Example, context: EnvContext) -> ManagerInput:
    needs = _needs(tuple(example.sentence_texts), tuple(example.sentence_passages.tolist()), tuple(example.titles))
    return replace(ManagerInput.of(example, context.vocabulary), known_needs=needs)


@lru_cache(_REMEMBERED_DOCUMENTS)
def _needs(sentences: tuple[str, ...], passages: tuple[int, ...], titles: tuple[str, ...]) -> PassageNeeds:
    return passage_needs(sentences, np.array(passages), titles)


def _pick(module: ManagerModule, env: BatchedEnv, generator: torch.Generator) -> Rows:
    """Calls the manager once a step for all the episodes."""
    manager, (documents, episodes) = module.network, env.picking.shape
    batch, history = (
        manager.tensors(env.options.rows | env.options.outputs),
        np.zeros((documents, episodes, 2), np.float32),
    )
    steps: list[tuple[np.ndarray, ...]] = []
    while env.picking.any():
        plans = slice(None if steps else 1)  # A document's episodes all start alike.
        state = {"picks": env.summaries.picks[:, plans], "allowed": env.mask[:, plans], "history": history[:, plans]}
        state["is_going"] = np.any(env.picking, axis=1)
        judged = module.forward_exploration(batch | manager.tensors(state))
        log_probs = judged[Columns.ACTION_DIST_INPUTS].expand(-1, episodes, -1)
        actions = sample(log_probs, generator) * torch.from_numpy(env.picking)
        steps.append((env.mask, env.picking, actions.numpy(), log_probs.gather(2, actions[..., None])[..., 0].numpy()))
        history = judged[Columns.STATE_OUT].expand(-1, episodes, -1).numpy()
        env.step(actions.numpy())
    names = ("action_masks", "active", "actions", "log_probs")
    played = {name: np.stack(arrays, 2) for name, arrays in zip(names, zip(*steps))}
    return played | {"count": np.full(documents, episodes, np.float32)}


def _oracle_led(context: EnvContext, options: Options) -> BatchedEnv:
    """The manager that HySum assumes for the worker: it sends eq. 19's sentences to be rewritten, and no others."""
    limits = options.limits
    free = {name: np.zeros_like(limits[name]) for name in ("holds", "is_unfit", "wording")}
    env = BatchedEnv(replace(context, coherence=None))
    env.reset(
        options._replace(
            limits=limits | free | {"exists": np.ones_like(limits["exists"])}, drafts=[{}] * len(limits["said"])
        )
    )
    paths = [iter(each.example.rewrite_pairs()) for each in options.inputs]
    while env.picking.any():
        env.step(np.array([[2 + 2 * next(path, (-1, ""))[0]] for path in paths]))
    return env


def _rewards(env: BatchedEnv, shape: tuple[int, ...]) -> Rows:
    """`rewards` has a last axis like the critic's: what is paid pick by pick, and what a finished summary earns."""
    bonus = centre_rewards(env.groups, env.context.config, shape[2])
    rewards = np.zeros((*bonus.shape, 2), np.float32)
    for row, episode in zip(rewards, env.episodes):
        terms, last = episode.terms, len(episode.rewards) - 1
        row[last, 1] = sum(term.weight * terms[term.name] for term in env.context.summary_terms)
        row[: last + 1, 0] = episode.rewards - row[: last + 1, 1]
    return {"rewards": rewards.reshape(*shape, 2), "bonus": bonus.reshape(shape)}


def _labels(options: Options, context: EnvContext) -> Rows:
    """They keep the forecast calibrated while RL moves it. A made-up request has no reference of its own."""
    config = context.config
    if not (config.plans and config.rl.train_encoder and config.rouge_weight and config.data.summaries):
        return {}
    labels = [(planner_labels(each, config), not each.example.request.steers) for each in options.inputs]
    return stack([{name: np.asarray(array * holds) for name, array in own.items()} for own, holds in labels])


def _totals(episodes: Sequence[Episode]) -> Counter[str]:
    totals: Counter[str] = Counter(episodes=len(episodes), rewrites=0)
    for episode in episodes:
        emitted = [(pick, text) for pick, text in zip(episode.picks, episode.texts) if text]
        totals["sentences"] += len(emitted)
        totals["rewrites"] += sum(pick.rewrite for pick, _ in emitted)
        totals["words"] += sum(text.count(" ") + 1 for _, text in emitted)
        for term, amount in [*episode.terms.items(), ("total", sum(episode.rewards))]:
            totals[f"reward/{term}"] += amount  # type: ignore[assignment]
    return totals
