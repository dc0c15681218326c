"""Episodes on a batch of documents, with all envs stepped together."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from rl_summ.data.batch import Rows
from rl_summ.data.example import Example
from rl_summ.envs.episode import Article, Rules
from rl_summ.envs.multi_agent import MANAGER, WORKER, ManagerWorkerEnv, step_together
from rl_summ.policies.head import masked_log_softmax
from rl_summ.policies.layers import sample
from rl_summ.policies.networks import Networks


class Rollout(NamedTuple):
    rows: dict[str, Rows]
    """For each network that has something to learn. A manager's row is a document with all its episodes."""
    totals: Counter[str]
    """Sums over the episodes, for the log."""


class EnvPool:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._envs: list[ManagerWorkerEnv] = []

    def take(self, count: int) -> list[ManagerWorkerEnv]:
        self._envs += [ManagerWorkerEnv({"rules": self.rules}) for _ in range(count - len(self._envs))]
        return self._envs[:count]


@torch.inference_mode()
def roll_out(networks: Networks, pool: EnvPool, examples: Sequence[Example], seed: int) -> Rollout:
    settings = networks.config.rl
    generator = torch.Generator().manual_seed(seed)
    articles = [Article(example, pool.rules) for example in examples]
    sampled = len(articles) * settings.episodes
    has_oracle = networks.worker is not None and settings.train_worker and settings.worker_sentences == "aligned"
    envs = pool.take(sampled + len(articles) * has_oracle)
    managed, oracle_led = envs[:sampled], envs[sampled:]

    rows = {MANAGER: _manager_turns(networks, managed, articles, generator)}
    for env, article in zip(oracle_led, articles):
        _oracle_turns(env, article)
    worker_rows = _worker_turns(networks, envs, oracle_led or managed, generator)
    if worker_rows and settings.train_worker:
        rows[WORKER] = worker_rows

    rewards = np.zeros((sampled, rows[MANAGER]["actions"].shape[2]), np.float32)
    totals: Counter[str] = Counter(episodes=sampled)
    for row, episode in zip(rewards, (env.episode for env in managed)):
        row[: len(episode.rewards)] = episode.rewards
        totals["sentences"] += len(episode.sentences)
        totals["rewrites"] += sum(episode.rewrites)
        totals["words"] += sum(text.count(" ") + 1 for text in episode.texts)
        for term, amount in episode.terms.items():
            totals[f"reward/{term}"] += amount  # type: ignore[assignment]
    totals["reward/total"] = float(rewards.sum())  # type: ignore[assignment]
    rows[MANAGER]["rewards"] = rewards.reshape(rows[MANAGER]["actions"].shape)
    return Rollout(rows, totals)


def _manager_turns(
    networks: Networks, envs: list[ManagerWorkerEnv], articles: list[Article], generator: torch.Generator
) -> Rows:
    """Encodes each document once, and calls the manager once a step for all the episodes."""
    manager, shape = networks.manager, (len(articles), networks.config.rl.episodes)
    rows = manager.rows([article.example for article in articles])
    batch = manager.tensors(rows)
    decoder = manager.head.start(manager.encode(batch), batch, shape[1])
    env_actions = manager.head.env_actions(rows["lengths"].shape[1], networks.config.data.max_sentences)

    # The observation of each env in which it is the manager's turn.
    turns = {i: env.reset(options={"article": articles[i // shape[1]]})[0][MANAGER] for i, env in enumerate(envs)}
    steps = []
    while turns:
        going = list(turns)
        mask: np.ndarray = np.zeros((len(envs), len(env_actions)), bool)
        mask[:, 0] = True
        mask[going] = np.array([observation["action_mask"] for observation in turns.values()])[:, env_actions]
        active = np.zeros(len(envs), bool)
        active[going] = True
        mask = mask.reshape(*shape, -1)

        log_probs = masked_log_softmax(decoder.logits(), torch.from_numpy(mask))
        actions = sample(log_probs, generator)
        decoder.advance(actions, log_probs)
        steps.append((mask, active.reshape(shape), actions.numpy(), log_probs.gather(-1, actions[..., None])[..., 0]))

        chosen = env_actions[actions.numpy().ravel()[going]].tolist()
        outcomes = step_together([envs[i] for i in going], [{MANAGER: action} for action in chosen])
        turns = {i: outcome.observations[MANAGER] for i, outcome in zip(going, outcomes) if envs[i].episode.choosing}
    names = ("action_masks", "active", "actions", "log_probs")
    rows |= {name: np.stack(arrays, 2) for name, arrays in zip(names, zip(*steps))}
    return rows | {"count": np.full(shape[0], shape[1], np.float32)}


def _oracle_turns(env: ManagerWorkerEnv, article: Article) -> None:
    """The manager that HySum assumes for the worker: it sends eq. 19's sentences to be rewritten."""
    env.reset(options={"article": article})
    size = env.rules.config.data.max_sentences
    for action in [*(size + sentence for sentence, _ in article.example.rewrite_pairs()), 2 * size]:
        if env.episode.choosing:
            env.step({MANAGER: action})


def _worker_turns(
    networks: Networks, envs: list[ManagerWorkerEnv], teaching: list[ManagerWorkerEnv], generator: torch.Generator
) -> Rows:
    """Decodes each sentence that any episode wants rewritten, once and in one batch. `teaching` gives the gains."""
    wanted: dict[tuple[Article, int], list[int]] = {}  # Each sentence's row, and how often it has been asked for.
    requests: dict[ManagerWorkerEnv, list[tuple[int, int]]] = {}
    samples = min(networks.config.rl.worker_samples, networks.config.rl.episodes)
    for env in envs:
        for sentence, rewrite in zip(env.episode.sentences, env.episode.rewrites):
            if rewrite:
                entry = wanted.setdefault((env.episode.article, sentence), [len(wanted), 0])
                requests.setdefault(env, []).append((entry[0], entry[1] % samples))
                entry[1] += 1
    if not wanted or networks.worker is None:
        return {}
    sentences = [article.example.sentence(index) for article, index in wanted]
    greedy, sampled, rows = networks.worker.explore(sentences, samples, generator)

    for turn in range(max(map(len, requests.values()))):
        asked = {env: own[turn] for env, own in requests.items() if turn < len(own)}
        step_together(list(asked), [{WORKER: (greedy[row], sampled[row][draw])} for row, draw in asked.values()])

    gains, count = np.zeros((len(wanted), samples), np.float32), np.zeros(len(wanted), np.float32)
    for env in teaching:
        for (row, draw), gain in zip(requests.get(env, ()), env.worker_gains):
            gains[row, draw] += gain
            count[row] += 1
    if not networks.worker.may_copy:  # Or it would learn to fail whenever the copy is better.
        failed = [[text == sentence.text for text in texts] for sentence, texts in zip(sentences, sampled)]
        gains[np.array(failed) & (gains > 0)] = 0
    return _with_gradient(rows | {"gains": gains, "count": count}) if count.any() else {}


def _with_gradient(rows: Rows) -> Rows:
    """Most sentences' samples all tie with the greedy rewrite. The rest take over their count, which keeps the mean."""
    kept = np.any(rows["gains"], axis=1)
    kept[rows["count"].argmax()] = True  # The optimizer takes its step even if all tie.
    total, rows = rows["count"].sum(), {key: array[kept] for key, array in rows.items()}
    return rows | {"count": rows["count"] * (total / rows["count"].sum())}
