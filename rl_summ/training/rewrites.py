"""The worker's part in a rollout: each sentence is written once, and its samples are paid like the manager's picks."""

from collections.abc import Sequence

import numpy as np
import torch

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows, join
from rl_summ.data.example import Example, Sentence
from rl_summ.envs.batched import BatchedEnv
from rl_summ.policies.rl_modules import WorkerModule


class Rewrites:
    def __init__(self, module: WorkerModule | None, config: Config, generator: torch.Generator) -> None:
        self._module, self._generator = module, generator
        self._samples = min(config.rl.worker_samples, config.rl.episodes) if config.rl.train_worker else 1
        self._numbers: dict[tuple[Example, int], int] = {}
        self._sources: list[str] = []
        self._greedy: list[str] = []
        self._sampled: list[list[str]] = []
        self._rows: list[Rows] = []

    def write(self, sentences: Sequence[Sentence]) -> None:
        """In one batch, those that are new."""
        new = {key: each for each in sentences if (key := (each.document, each.index)) not in self._numbers}
        if new and self._module:
            turn = {"sentences": list(new.values()), "samples": self._samples, "generator": self._generator}
            greedy, sampled, rows = self._module.forward_exploration(turn)["exploration"]
            self._numbers |= {key: number for number, key in enumerate(new, len(self._numbers))}
            self._sources += [each.text for each in new.values()]
            self._greedy, self._sampled = self._greedy + greedy, self._sampled + sampled
            self._rows.append(rows)

    def best(self, sentence: Sentence) -> str:
        return self._greedy[self._numbers[sentence.document, sentence.index]]

    def supply(self, envs: Sequence[BatchedEnv]) -> None:
        """Answers every pick that still awaits its rewrite."""
        late = ((e.article.example, pick) for env in envs for e in env.episodes for pick in e.picks[len(e.texts) :])
        self.write([example.sentence(pick.sentence) for example, pick in dict.fromkeys(late) if pick.rewrite])
        for env in envs:
            while waiting := {e: (e.article.example, e.awaited) for e in env.episodes if e.awaited is not None}:
                env.supply({episode: self._greedy[self._numbers[key]] for episode, key in waiting.items()})

    def rows(self, env: BatchedEnv) -> Rows:
        """The worker's, from these finished episodes. A sentence's picks take turns with its samples."""
        count = np.zeros(len(self._greedy), np.float32)
        places, samples = [], []
        for episode in env.episodes:
            for pick, (sentence, rewrite) in enumerate(episode.picks):
                row = self._numbers.get((episode.article.example, sentence))
                # A refused draft is offered only as the copy, and a sample may do better.
                if row is not None and (rewrite or self._greedy[row] == self._sources[row]):
                    places.append((row, int(count[row]) % self._samples))
                    samples.append((episode, pick, self._sampled[row][places[-1][1]]))
                    count[row] += 1
        if not places or not self._module:
            return {}
        gains, rows = np.zeros((len(count), self._samples), np.float32), join(self._rows)
        np.add.at(gains, tuple(zip(*places)), env.worker_gains(samples))
        if not self._module.network.never_fails:  # Or it would learn to fail whenever the copy is better.
            failed = [[text == own for text in texts] for own, texts in zip(self._sources, self._sampled)]
            gains[np.array(failed) & (gains > 0)] = 0
        gains += rows.pop("bonus", 0) * count[:, None] / self._samples
        return _with_gradient(rows | {"gains": gains, "count": count})


def _with_gradient(rows: Rows) -> Rows:
    """Most sentences' samples all tie with the greedy rewrite. The rest take over their count, which keeps the mean."""
    kept = np.any(rows["gains"], axis=1)
    kept[rows["count"].argmax()] = True  # The optimizer takes its step even if all tie.
    total, rows = rows["count"].sum(), {key: array[kept] for key, array in rows.items()}
    return rows | {"count": rows["count"] * (total / rows["count"].sum())}
