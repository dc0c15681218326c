"""The turns that follow the picks of many episodes: the worker's drafts, and the manager's reviews of them."""

from collections.abc import Sequence

import numpy as np
import torch
from ray.rllib.core.columns import Columns

from rl_summ.data.batch import Rows
from rl_summ.envs.copy_or_rewrite import CopyOrRewrite
from rl_summ.envs.episode import Article
from rl_summ.envs.multi_agent import step_together
from rl_summ.policies.gate import REVIEW_FEATURES
from rl_summ.policies.layers import sample
from rl_summ.policies.rl_modules import ManagerModule, WorkerModule


class Drafts:
    """Decodes each sentence that any episode sent to the worker, once and in one batch."""

    def __init__(self, module: WorkerModule, episodes: Sequence[CopyOrRewrite], generator: torch.Generator) -> None:
        settings = episodes[0].config.rl
        self._never_fails, self._samples = module.network.never_fails, min(settings.worker_samples, settings.episodes)
        wanted: dict[tuple[Article, int], list[int]] = {}  # Each sentence's row, and how often it has been asked for.
        self._requests: dict[CopyOrRewrite, list[tuple[int, int]]] = {}
        """For each of the worker's turns in an episode, the row and the sample that answer it."""
        for episode in episodes:
            for sentence, rewrite in zip(episode.sentences, episode.rewrites):
                if rewrite:
                    entry = wanted.setdefault((episode.article, sentence), [len(wanted), 0])
                    self._requests.setdefault(episode, []).append((entry[0], entry[1] % self._samples))
                    entry[1] += 1
        self._sentences, self._turn = [article.example.sentence(index) for article, index in wanted], 0
        if wanted:
            turn = {"sentences": self._sentences, "samples": self._samples, "generator": generator}
            self._greedy, self._sampled, self._rows = module.forward_exploration(turn)["exploration"]

    def take_turns(self) -> bool:
        """Hands each episode its next draft. False when none is left."""
        asked = {episode: own[self._turn] for episode, own in self._requests.items() if self._turn < len(own)}
        if asked:
            step_together(list(asked), [(self._greedy[row], self._sampled[row][draw]) for row, draw in asked.values()])
        self._turn += 1
        return bool(asked)

    def rows(self, teaching: Sequence[CopyOrRewrite]) -> Rows:
        """The worker's, with the gains of these finished episodes."""
        gains = np.zeros((len(self._sentences), self._samples), np.float32)
        count = np.zeros(len(self._sentences), np.float32)
        for episode in teaching:
            for (row, draw), gain in zip(self._requests.get(episode, ()), episode.worker_gains()):
                gains[row, draw] += gain
                count[row] += 1
        if not count.any():
            return {}
        if not self._never_fails:  # Or it would learn to fail whenever the copy is better.
            failed = [[text == own.text for text in texts] for own, texts in zip(self._sentences, self._sampled)]
            gains[np.array(failed) & (gains > 0)] = 0
        return _with_gradient(self._rows | {"gains": gains, "count": count})


def _with_gradient(rows: Rows) -> Rows:
    """Most sentences' samples all tie with the greedy rewrite. The rest take over their count, which keeps the mean."""
    kept = np.any(rows["gains"], axis=1)
    kept[rows["count"].argmax()] = True  # The optimizer takes its step even if all tie.
    total, rows = rows["count"].sum(), {key: array[kept] for key, array in rows.items()}
    return rows | {"count": rows["count"] * (total / rows["count"].sum())}


class Reviews:
    """Calls the manager once a turn for all the episodes that have a draft to review."""

    def __init__(self, module: ManagerModule, episodes: Sequence[CopyOrRewrite], generator: torch.Generator) -> None:
        self._module, self._episodes, self._generator = module, episodes, generator
        shape = len(episodes), max(1, *(len(episode.sentences) for episode in episodes))
        self._counts = np.zeros(len(episodes), int)
        self._features = np.zeros((*shape, REVIEW_FEATURES), np.float32)
        self._actions, self._log_probs = np.zeros(shape, np.int8), np.zeros(shape, np.float32)

    def take_turns(self) -> None:
        waiting = [index for index, episode in enumerate(self._episodes) if episode.draft is not None]
        if not waiting:
            return
        episodes = [self._episodes[index] for index in waiting]
        reviews = [episode.review for episode in episodes]
        features = self._module.network.review_rows(reviews)
        turn = {"review_features": torch.from_numpy(features)}
        log_probs = self._module.forward_exploration(turn)[Columns.ACTION_DIST_INPUTS]
        rewrites = sample(log_probs, self._generator)

        places = waiting, self._counts[waiting]
        self._features[places], self._actions[places] = features, rewrites
        self._log_probs[places] = log_probs.gather(1, rewrites[:, None])[:, 0]
        self._counts[waiting] += 1
        size = episodes[0].config.max_sentences
        step_together(episodes, [size * rewrite + each.sentence for rewrite, each in zip(rewrites.tolist(), reviews)])

    def rows(self, documents: int, episodes: int) -> Rows:
        """[documents, episodes, ...] of the first so many episodes, which must be over."""
        finished = self._episodes[: documents * episodes]
        active = np.arange(self._actions.shape[1]) < self._counts[: len(finished), None]
        gains = np.zeros(active.shape, np.float32)
        gains[active] = [gain for episode in finished for gain in episode.review_gains()]
        # Scoring the other version by coherence and users' rewards would multiply their cost, so for those a review
        # is judged by what its episode has over the document's others.
        others = np.array([_summary_rewards(episode) for episode in finished], np.float32).reshape(documents, episodes)
        bonus = others - (others.sum(1, keepdims=True) - others) / max(episodes - 1, 1)
        arrays: Rows = {"features": self._features, "actions": self._actions, "log_probs": self._log_probs}
        arrays |= {"active": active, "gains": gains}
        return {"review_bonus": bonus} | {
            f"review_{name}": array[: len(finished)].reshape(documents, episodes, *array.shape[1:])
            for name, array in arrays.items()
        }


def _summary_rewards(episode: CopyOrRewrite) -> float:
    """Apart from ROUGE. The worker's reward judges a sentence alone, so it is paid to the pick."""
    terms, config = episode.terms, episode.config
    own = config.rouge_weight * terms.get("rouge", 0) + config.worker_reward_weight * terms.get("worker", 0)
    return sum(episode.rewards) - own
