"""Episodes on a batch of documents, all stepped together, with both agents acting through their RLlib modules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from ray.rllib.core.columns import Columns

from rl_summ.data.batch import Rows
from rl_summ.data.example import Example
from rl_summ.envs.copy_or_rewrite import CopyOrRewrite
from rl_summ.envs.deferred_rewards import pay_summaries
from rl_summ.envs.episode import Article, Episode, Rules
from rl_summ.envs.multi_agent import MANAGER, WORKER, step_together
from rl_summ.envs.problem import start_episode
from rl_summ.policies.layers import sample
from rl_summ.policies.rl_modules import ManagerModule
from rl_summ.training.centring import centre_rewards
from rl_summ.training.drafting import Drafts, Reviews


class Rollout(NamedTuple):
    rows: dict[str, Rows]
    """For each network that has something to learn. A manager's row is a document with all its episodes."""
    totals: Counter[str]
    """Sums over the episodes, for the log."""


@torch.inference_mode()
def roll_out(modules: Mapping[str, Any], rules: Rules, examples: Sequence[Example], seed: int) -> Rollout:
    config, generator = rules.config, torch.Generator().manual_seed(seed)
    unpaid = replace(rules, summary_terms=())  # Episodes end at different turns, and a reward should get one batch.
    articles = [Article(example, unpaid) for example in examples]
    groups = [[start_episode(article) for _ in range(config.rl.episodes)] for article in articles]
    episodes = [episode for group in groups for episode in group]

    rows = {MANAGER: _pick(modules[MANAGER], groups, generator)}
    if config.rewrites:
        managed = cast(list[CopyOrRewrite], episodes)
        has_oracle = config.rl.train_worker and config.rl.worker_sentences == "aligned"
        oracle_led = [_oracle_picks(article) for article in articles] if has_oracle else []
        drafts = Drafts(modules[WORKER], managed + oracle_led, generator)
        reviews = Reviews(modules[MANAGER], managed + oracle_led, generator)
        while drafts.take_turns():
            reviews.take_turns()
        if config.rl.train_worker and (worker_rows := drafts.rows(oracle_led or managed)):
            rows[WORKER] = worker_rows
    pay_summaries(episodes, rules.summary_terms)
    if config.reviews:
        rows[MANAGER] |= reviews.rows(len(groups), config.rl.episodes)

    shape = rows[MANAGER]["actions"].shape
    bonus = centre_rewards(groups, config, shape[2])
    rewards = np.zeros_like(bonus)
    for row, episode in zip(rewards, episodes):
        row[: len(episode.rewards)] = episode.rewards
    rows[MANAGER] |= {"rewards": rewards.reshape(shape), "bonus": bonus.reshape(shape)}
    return Rollout(rows, _totals(episodes))


def _pick(module: ManagerModule, groups: list[list[Episode]], generator: torch.Generator) -> Rows:
    """Encodes each document once, and calls the manager once a step for all the episodes."""
    manager, shape = module.network, (len(groups), len(groups[0]))
    episodes = [episode for group in groups for episode in group]
    rows = manager.rows([group[0].article.example for group in groups])
    batch = manager.tensors(rows)
    decoder = manager.head.start(manager.encode(batch), batch, shape[1])
    env_actions = manager.head.env_actions(rows["lengths"].shape[1], episodes[0].config.max_sentences)

    steps = []
    while (active := np.array([episode.picking for episode in episodes])).any():
        going = [episode for episode in episodes if episode.picking]
        mask: np.ndarray = np.zeros((len(episodes), len(env_actions)), bool)
        mask[:, 0] = True
        mask[active] = np.array([episode.mask for episode in going])[:, env_actions]
        mask = mask.reshape(*shape, -1)

        turn = {"decoder": decoder, "action_mask": torch.from_numpy(mask)}
        log_probs = module.forward_exploration(turn)[Columns.ACTION_DIST_INPUTS]
        actions = sample(log_probs, generator)
        decoder.advance(actions, log_probs)
        steps.append((mask, active.reshape(shape), actions.numpy(), log_probs.gather(-1, actions[..., None])[..., 0]))
        step_together(going, env_actions[actions.numpy().ravel()[active]].tolist())
    names = ("action_masks", "active", "actions", "log_probs")
    played = {name: np.stack(arrays, 2) for name, arrays in zip(names, zip(*steps))}
    return manager.head.replay_rows(rows, decoder) | played | {"count": np.full(shape[0], shape[1], np.float32)}


def _oracle_picks(article: Article) -> CopyOrRewrite:
    """The manager that HySum assumes for the worker: it sends eq. 19's sentences to be rewritten."""
    episode, size = CopyOrRewrite(article), article.rules.config.max_sentences
    for action in [*(size + sentence for sentence, _ in article.example.rewrite_pairs()), 2 * size]:
        if episode.picking:
            step_together([episode], [action])
    return episode


def _totals(episodes: Sequence[Episode]) -> Counter[str]:
    totals: Counter[str] = Counter(episodes=len(episodes))
    for episode in episodes:
        texts = [text for text in episode.texts if text]
        totals["sentences"] += len(texts)
        totals["rewrites"] += sum(episode.rewrites)
        totals["words"] += sum(text.count(" ") + 1 for text in texts)
        for term, amount in [*episode.terms.items(), ("total", sum(episode.rewards))]:
            totals[f"reward/{term}"] += amount  # type: ignore[assignment]
    return totals
