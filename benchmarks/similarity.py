"""The embedding reward on one update's episodes, a batch at a time and one by one. python -m benchmarks.similarity DATA

It downloads the encoder. Times are CPU seconds on one thread, and no document has been seen before.
"""

import runpy
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import torch

from rl_summ.config.loading import load_config
from rl_summ.data.prepare import source_of
from rl_summ.envs.episode import EnvContext
from rl_summ.envs.multi_agent import TurnTakingEnv
from rl_summ.envs.problem import Problem
from rl_summ.policies.rl_modules import multi_module_spec, networks_of
from rl_summ.rewards.protocol import Candidate, Term
from rl_summ.training.rollout import roll_out
from rl_summ.training.start import find_start


class Recorder:
    candidates: Sequence[Candidate]

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        self.candidates = candidates
        return [0] * len(candidates)


def sampled_summaries(data: str) -> tuple[Sequence[Candidate], int]:
    """The distinct ones of a batch of the shipped model's episodes, and the episodes on each document."""
    config = load_config("adapt", {"data": {"source": data, "limit": 32}})
    start, recorder = find_start(config, source_of(config.data), map), Recorder()
    blueprint, documents = start.networks.blueprint, start.corpus.splits["train"]
    context = EnvContext(blueprint.config, blueprint.vocabulary, "ascii", [Term("recorder", 1, recorder)])
    modules = multi_module_spec(blueprint, TurnTakingEnv({"problem": Problem(context, documents)})).build()
    networks_of(modules, blueprint).load(start.first_weights(map))
    roll_out(modules, context, documents.examples(range(len(documents))), seed=0)
    return recorder.candidates, config.rl.episodes


if __name__ == "__main__":
    torch.set_num_threads(1)
    candidates, episodes = sampled_summaries(sys.argv[1])
    summaries, documents = [each.summary for each in candidates], [each.document for each in candidates]
    reward = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "similarity.py"))["Similarity"]()
    reward.embed(["A first call is slower than the rest."])

    started = time.process_time()
    reward.score_batch(summaries, documents, [""] * len(summaries))
    together, calls = time.process_time() - started, 0
    for document in dict.fromkeys(documents):
        for summary in islice(cycle(each.summary for each in candidates if each.document == document), episodes):
            calls += len(reward.embed([summary]) + reward.embed([document]))
    alone = time.process_time() - started - together
    print(f"{calls} single calls: {alone:.1f} s. One batch: {together:.1f} s, {alone / together:.1f} times faster.")
