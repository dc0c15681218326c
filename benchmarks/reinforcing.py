"""The RL stage, continuing from a model with the settings that it was trained with."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from operator import call
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow as pa
import ray
import torch
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.timing import REPEATS, Row, in_turns, rate, seconds
from rl_summ.cluster.placement import place
from rl_summ.cluster.readers import Readers
from rl_summ.config.loading import changed
from rl_summ.data.example import Example
from rl_summ.envs.episode import EnvContext
from rl_summ.envs.multi_agent import TurnTakingEnv
from rl_summ.envs.problem import Problem
from rl_summ.io.sources import Source
from rl_summ.policies.rl_modules import multi_module_spec, networks_of
from rl_summ.policies.stored import load_model
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.training.algorithm import SummaryAlgorithm, SummaryConfig
from rl_summ.training.order import Order
from rl_summ.training.rollout import Rollout
from rl_summ.training.runner import LockstepRunner, RolloutTask
from rl_summ.training.sample_batches import RunnerBatch
from rl_summ.training.stages import plan
from rl_summ.training.start import find_start

_SCORER = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
_SETTINGS = {"pretrain": False, "rl.epochs": 100, "rl.overlap": False}
_SHORT_REPEATS = 7  # Turns of a few seconds vary the most.


class _PlainReference:
    """`Reference`, with rouge-score called for every reward."""

    def __init__(self, summary: str, *_: object) -> None:
        self._summary, self.ends = summary, summary.split("\n")

    empty_state = list

    def add(self, state: list[str], sentence: str) -> float:
        state.append(sentence)
        return self.score(state)

    def score(self, sentences: Iterable[str], reference: str | None = None) -> float:
        scores = _SCORER.score(reference or self._summary, "\n".join(sentences)).values()
        return sum(weight * score.fmeasure for weight, score in zip(HYSUM_WEIGHTS, scores))

    def sentence_scores(self, sentence: str) -> list[float]:
        return [self.score([sentence], line) for line in self.ends]


class Bench:
    def __init__(self, source: Source, model: str = "builtin", settings: dict[str, Any] | None = None) -> None:
        settings = _SETTINGS | {"init_from": model} | (settings or {})
        self.start = find_start(changed(load_model(model).config, settings), source, map)
        blueprint, corpus = self.start.networks.blueprint, self.start.corpus
        self.weights, self.config = self.start.first_weights(map), blueprint.config
        self.context = EnvContext(self.config, corpus.vocabulary, corpus.rouge_tokenizer)
        self.problem = Problem(self.context, corpus.splits["train"])
        self.modules = multi_module_spec(blueprint, TurnTakingEnv({"problem": self.problem})).build()
        self.networks = networks_of(self.modules, blueprint)
        self.networks.load(self.weights)
        self.stage = plan(self.config, len(corpus.splits["train"]), "", {})[-1]
        self.order = Order(self.stage, corpus.splits["train"].sentence_counts)
        self.documents = corpus.splits["train"]
        if self.stage.freezes_encoder:
            self._cache_sentence_vectors()

    def _cache_sentence_vectors(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        path, schema = Path(self._folder.name, "vectors"), pa.schema({"encodings": pa.binary()})
        with self.algorithm(0) as algorithm, pa.ipc.new_file(path, schema) as writer:
            for shard in algorithm.encode(self.documents, self.weights):
                writer.write_batch(shard)
        self.documents = self.documents.with_encodings(path)

    @contextmanager
    def algorithm(self, runners: int) -> Iterator[SummaryAlgorithm]:
        config = changed(self.config, {"resources.env_runners": runners})
        blueprint = replace(self.networks.blueprint, config=config)
        algorithm = SummaryConfig.of(blueprint, self.problem, [self.stage], place(config.resources)).build_algo()
        try:
            yield algorithm
        finally:
            algorithm.stop()

    def restart(self, algorithm: SummaryAlgorithm) -> None:
        """Puts it and the bare loop back at the first update: an episode's cost depends on the weights."""
        algorithm.begin(self.stage, self.documents, self.weights, {}, 0)
        self.networks.load(self.weights)
        by_rate = defaultdict(list)
        for name, tensor in self.networks.tensors.items():
            if tensor.requires_grad and self.stage.trains(name):
                by_rate[self.stage.learning_rate(name)].append(tensor)
        groups = [{"params": tensors, "lr": each} for each, tensors in by_rate.items()]
        self.optimizer = torch.optim.Adam(groups, fused=True)

    def batches(self, updates: int) -> list[list[Example]]:
        return [self.documents.examples(self.order[step]) for step in range(updates)]

    def sample(self, examples: Sequence[Example], seed: int = 0) -> Rollout:
        return self.stage.sample(self.modules, self.context, examples, seed)

    def bare_update(self, examples: Sequence[Example]) -> int:
        """Samples and learns without RLlib."""
        objective, loss = self.stage.objective(), torch.zeros(())
        for name, rows in self.sample(examples).rows.items():
            network = self.networks.by_name[name]
            batch = network.tensors(rows)
            outputs = network.replay(batch)._asdict() if name == "manager" else {"log_probs": network.log_probs(batch)}
            loss += objective.terms(name, outputs, batch)["loss"].sum() / batch["count"].sum()
        self.optimizer.zero_grad()
        loss.backward()
        for group in self.optimizer.param_groups:
            torch.nn.utils.clip_grad_norm_(group["params"], self.config.rl.clip)
        self.optimizer.step()
        return len(examples) * self.config.rl.episodes


_bench = cache(Bench)


def episodes(source: Source) -> Iterator[Row]:
    bench = _bench(source)
    updates = bench.stage.iteration_end(0)
    total = sum(len(bench.order[step]) for step in range(updates)) * bench.config.rl.episodes

    def research_style() -> int:
        with mock.patch("rl_summ.envs.episode.Reference", _PlainReference):
            return sum(bench.bare_update([batch[0]]) for batch in bench.batches(updates))

    with bench.algorithm(0) as algorithm:

        def through_rllib() -> int:
            algorithm.train()
            return total

        def rate_from_the_start(work: Callable[[], int]) -> float:
            bench.restart(algorithm)
            return rate(work)

        rate_from_the_start(through_rllib)
        turns = (through_rllib, lambda: sum(map(bench.bare_update, bench.batches(updates))), research_style)
        ours, bare, research = in_turns(rate_from_the_start, *turns, repeats=_SHORT_REPEATS)
    bench.networks.load(bench.weights)
    yield Row("RL through RLlib", "the same batches in a bare loop", "episodes/s", ours, bare)
    yield Row("The same", "one article at a time, `rouge-score` rewards", "episodes/s", ours, research)


def rewards(source: Source) -> Iterator[Row]:
    bench = _bench(source)
    examples = [example for batch in bench.batches(8) for example in batch]
    rng = np.random.default_rng(0)
    picks = [[rng.permutation(e.sentence_texts[:6])[:4].tolist() for _ in range(8)] for e in examples]

    def index(kind: Any = Reference) -> Iterator[Any]:
        return (kind(example.summary, "ascii", HYSUM_WEIGHTS) for example in examples)

    def steps(references: Iterable[Any], documents: int = len(examples)) -> int:
        done = 0
        for reference, sampled in zip(references, picks[:documents]):
            for sentences in sampled:
                state = reference.empty_state()
                done += len([reference.add(state, sentence) for sentence in sentences])
        return done

    steps(indexed := list(index()))
    warm, cold, plain = in_turns(
        rate, partial(steps, indexed), lambda: steps(index()), lambda: steps(index(_PlainReference), 16)
    )
    yield Row("Marginal reward", "`rouge-score`", "steps/s", warm, plain)
    yield Row("The same, with indexing each document for 32 steps", "`rouge-score`", "steps/s", cold, plain)

    spent = [0.0]

    def timed(method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments)
            spent[-1] += time.perf_counter() - started
            return result

        return call

    whole = []
    methods = {name: timed(getattr(Reference, name)) for name in ("__init__", "add", "sentence_scores")}
    with mock.patch.multiple(Reference, **methods):
        for _ in range(REPEATS):
            spent.append(0.0)
            whole.append(sum(seconds(partial(bench.sample, batch)) for batch in bench.batches(6)))
    yield Row("Time in all ROUGE rewards", "the whole rollout", "s", spent[1:], whole)


def runners(source: Source) -> Iterator[Row]:
    bench = _bench(source)
    steps, size = range(bench.stage.iteration_end(0)), bench.config.rl.batch_size
    tasks = ray.put(
        [RolloutTask(bench.stage, Readers(0).select(bench.documents, bench.order[step]), step) for step in steps]
    )
    with bench.algorithm(2) as algorithm:
        actors = algorithm.runners.actors

        def sampling(used: int, batch_size: int) -> float:
            config = changed(bench.config, {"rl.batch_size": batch_size, "rl.overlap": True})
            stage = replace(bench.stage, config=config, schedule=config.rl)
            algorithm.begin(stage, bench.documents, bench.weights, {}, 0)
            algorithm.runners.actors = actors[:used]
            return rate(lambda: sum(_episodes_in(algorithm.sampled(step)[1]) for step in steps))

        def left_alone(used: int) -> float:
            return rate(lambda: sum(ray.get([actor.apply.remote(_sample_all, tasks) for actor in actors[:used]])))

        turns = [partial(sampling, 2, 2 * size), partial(sampling, 1, size), partial(sampling, 2, size)]
        turns += [partial(left_alone, 2), partial(left_alone, 1)]
        in_turns(call, *turns, repeats=1)
        doubled, one, halved, *alone = in_turns(call, *turns, repeats=_SHORT_REPEATS)
    yield Row("Sampling with two runners, half the batch each", "one runner", "episodes/s", halved, one)
    yield Row("The same, with the batch doubled", "one runner", "episodes/s", doubled, one)
    yield Row("This machine's ceiling: two runners with no traffic", "one", "episodes/s", *alone)


def _episodes_in(batches: Iterable[RunnerBatch]) -> int:
    return sum(batch.totals["episodes"] for batch in batches)


def _sample_all(runner: LockstepRunner, tasks: list[RolloutTask]) -> int:
    return _episodes_in(map(runner.sample, tasks))
