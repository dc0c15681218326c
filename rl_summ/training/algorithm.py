"""The RLlib algorithm. One instance takes a model through all its stages."""

from __future__ import annotations

import itertools
import math
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from rl_summ.cluster.connection import is_embedded
from rl_summ.cluster.placement import Placement, describe_hosts
from rl_summ.cluster.ray_compat import TemporaryLogdir, skip_runner_state_sync
from rl_summ.cluster.readers import Readers, Selection
from rl_summ.cluster.rendezvous import learner_rendezvous
from rl_summ.common.console import say
from rl_summ.common.iterables import chunks
from rl_summ.data.corpus import Split
from rl_summ.envs.episode import EnvContext
from rl_summ.envs.multi_agent import TurnTakingEnv
from rl_summ.envs.problem import Problem
from rl_summ.policies.rl_modules import NetworkModule, multi_module_spec
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.weights import Packed, Weights
from rl_summ.training.learner import SummaryLearner
from rl_summ.training.learner_pool import LearnerPool
from rl_summ.training.order import Order
from rl_summ.training.reachable import MOST_DOCUMENTS, comparable, compared_terms
from rl_summ.training.runner import LockstepRunner, RolloutTask, Snapshot
from rl_summ.training.runner_pool import RUNNER_LOST, Background, Pending, RunnerPool
from rl_summ.training.sample_batches import RunnerBatch, deal
from rl_summ.training.stages import Stage
from rl_summ.training.validation import means

_VALIDATED_TOGETHER = 64
_LABELLED_TOGETHER = 32
"""Documents in a task of a supervised stage. Smaller tasks would cost more to hand out than to do."""
_LABELLED_AHEAD = 8
"""Updates whose rows a supervised stage asks for early."""
_ATTEMPTS = 3
"""At an update whose rows are lost before the learners have them."""


class SummaryConfig(AlgorithmConfig):
    blueprint: Blueprint
    context: EnvContext
    stages: Sequence[Stage]

    def __init__(self) -> None:
        super().__init__(algo_class=SummaryAlgorithm)

    @classmethod
    def of(cls, blueprint: Blueprint, problem: Problem, stages: Sequence[Stage], placement: Placement) -> SummaryConfig:
        config, resources = cls(), placement.adjusted(blueprint.config.resources)
        config.blueprint, config.context, config.stages = blueprint, problem.context, stages
        # Tasks bring their documents. This env serves only RLlib's check, whose random step must call no user's code.
        env_config = {
            "problem": Problem(replace(problem.context, summary_terms=()), Split([problem.documents.rows([0])]))
        }
        config.environment(TurnTakingEnv, env_config=env_config)
        modules = multi_module_spec(blueprint, TurnTakingEnv(env_config))
        config.rl_module(rl_module_spec=modules)
        specs = modules.rl_module_specs
        config.multi_agent(
            policies={name: (None, spec.observation_space, spec.action_space, None) for name, spec in specs.items()},
            policy_mapping_fn=lambda agent, *_, **__: agent,
        )
        config.env_runners(
            env_runner_cls=LockstepRunner,
            num_env_runners=resources.env_runners,
            custom_resources_per_env_runner=placement.runner,
            create_env_on_local_worker=True,
            # Runners make the learners' rows themselves, and RLlib takes a second to build the connectors.
            add_default_connectors_to_module_to_env_pipeline=False,
        )
        config.learners(
            num_learners=resources.learners,
            num_cpus_per_learner=resources.cpus_per_learner,
            num_gpus_per_learner=resources.gpus_per_learner,
            custom_resources_per_learner=placement.learner,
            add_default_connectors_to_learner_pipeline=False,
        )
        config.framework("torch", torch_ddp_kwargs={"find_unused_parameters": True})
        config.reporting(log_gradients=False).debugging(log_sys_usage=False, log_level="ERROR")
        skip_runner_state_sync(config)  # Each task names the weights that it needs.
        return config

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(module_class=NetworkModule)

    def get_default_learner_class(self) -> type[SummaryLearner]:
        return SummaryLearner


class SummaryAlgorithm(TemporaryLogdir, Algorithm):
    """Call `begin`, then `train` until `updates` reaches the stage's. Each call leaves its figures in `record`."""

    @classmethod
    def get_default_config(cls) -> SummaryConfig:
        return SummaryConfig()

    def setup(self, config: SummaryConfig) -> None:
        with learner_rendezvous(config.num_gpus_per_learner):
            super().setup(config)
        self.runners = RunnerPool(self.env_runner_group)
        self.learners = LearnerPool(self.learner_group)
        self.readers = Readers(0 if is_embedded() else config.num_env_runners + config.num_learners)
        self._versions = itertools.count()
        self._seconds: Counter[str] = Counter()
        runner_hosts = self.env_runner_group.foreach_env_runner(_host_name, local_env_runner=False)
        say(describe_hosts(runner_hosts, self.on_learners(_host_name) if config.num_learners else []))

    def cleanup(self) -> None:
        for processes in (self.runners, self.learners, self.readers):
            processes.stop()  # RLlib would wait for each to finish what it is doing.
        super().cleanup()

    def restore_env_runners(self, env_runner_group: Any) -> list[int]:
        """Left to `RunnerPool`. RLlib would overwrite the weights of a runner that was only out of reach for a time."""
        return []

    def begin(self, stage: Stage, documents: Split, weights: Weights, optimizer_state: Weights, updates: int) -> None:
        """Starts or resumes a stage after so many updates, from all of the model's weights."""
        self._stage, self._documents, self._order = stage, documents, Order(stage, documents.sentence_counts)
        self.updates = updates
        self.rate_scale = 1.0
        self._requested: dict[int, tuple[list[RolloutTask], Pending]] = {}
        self._selected: dict[int, list[Selection]] = {}
        self._validation: Background | None = None
        self.on_learners(partial(SummaryLearner.begin, stage=stage, weights=weights, optimizer_state=optimizer_state))
        self._start = self._latest = self._snapshot(weights)

    def on_learners(self, call: Callable[[SummaryLearner], Any], first_only: bool = False) -> list[Any]:
        return self.learners.submit([call] * (1 if first_only else len(self.learners)))()

    def trained_weights(self) -> Weights:
        return self.on_learners(SummaryLearner.trained_weights, first_only=True)[0]  # type: ignore[no-any-return]

    def optimizer_state(self) -> Weights:
        return self.on_learners(SummaryLearner.optimizer_state, first_only=True)[0]  # type: ignore[no-any-return]

    def training_step(self) -> None:
        steps = range(self.updates, self._stage.iteration_end(self.updates))
        terms: Counter[str] = Counter()
        totals: Counter[str] = Counter()
        self._seconds.clear()
        for step in steps:
            with self._timed("sampling"):
                tasks, batches = self.sampled(step)
            for batch in batches:
                totals.update(batch.totals)
            with self._timed("update"):
                terms.update(self._learn(step, tasks, batches))
            del self._requested[step]
        self.updates = steps.stop
        self.record = self._stage.objective().figures({name: total / len(steps) for name, total in terms.items()})
        self.record |= _episode_means(totals)
        self.record |= {f"seconds/{part}": seconds / len(steps) for part, seconds in self._seconds.items()}
        self.metrics.log_dict({name.replace("/", "_"): value for name, value in self.record.items()}, window=1)

    def sampled(self, step: int) -> tuple[list[RolloutTask], list[RunnerBatch]]:
        """Later steps are queued before this one is awaited, so that the runners work on during the update.

        If it is ready, they are queued once the update has begun, as the learners would wait meanwhile.
        """
        if step not in self._requested or not self._requested[step][1].have_arrived():
            self._request(step)
        tasks, pending = self._requested[step]
        return tasks, pending.results()

    def _request(self, step: int) -> None:
        stage = self._stage
        if stage.on_policy:  # Never past a checkpoint: a resumed run would lack the older weights.
            end = min(step + 1 + stage.overlaps, stage.iteration_end(step))
        else:
            end = min(step + 1 + _LABELLED_AHEAD, stage.updates)
        for later in range(step, end):
            if later not in self._requested:
                tasks = self._tasks(later)
                self._requested[later] = tasks, self.runners.submit("sample", tasks)
        if self._validation:
            self._validation.advance()

    def _tasks(self, step: int) -> list[RolloutTask]:
        stage, snapshots = self._stage, (self._start, self._latest) if self._stage.on_policy else ()
        selections = self._selected.pop(step, None) or self._select(step)
        return [
            RolloutTask(stage, each, stage.step_seed(step, number, 1), snapshots)
            for number, each in enumerate(selections)
        ]

    def _select(self, step: int) -> list[Selection]:
        indices = self._order[step]
        most = len(indices) if self._stage.on_policy else math.ceil(len(indices) / _LABELLED_TOGETHER)
        parts = np.array_split(indices, min(max(len(self.runners.actors), 1), most))
        return [self.readers.ask(self.readers.select(self._documents, part)) for part in parts]

    def _learn(self, step: int, tasks: Sequence[RolloutTask], batches: Sequence[RunnerBatch]) -> Counter[str]:
        terms: Counter[str] = Counter()
        if not any(batch.sizes for batch in batches):
            return terms
        schedule = self._stage.schedule
        remaining = 1 - step / self._stage.updates if schedule.decay == "linear" else 1
        rate = schedule.rate_factor * self.rate_scale * remaining
        for _ in range(_ATTEMPTS):
            shares = deal(batches, len(self.learners))
            calls = [partial(SummaryLearner.learn, share=share, step=step, rate=rate) for share in shares]
            wait = self.learners.submit(calls)
            self._request(step)
            # Documents need no weights, so they are fetched an update before the tasks that name them are made.
            if not self._selected and (later := max(self._requested) + 1) < self._stage.updates:
                self._selected[later] = self._select(later)
            if all(outcomes := wait()):
                break
            say(RUNNER_LOST)
            batches = self.runners.submit("sample", tasks).results()
        else:
            raise RuntimeError(f"The rows of update {step} were lost {_ATTEMPTS} times on their way to the learners.")
        for outcome in outcomes:
            terms.update(outcome.terms)
        if outcomes[0].weights is not None:
            self._latest = Snapshot(next(self._versions), outcomes[0].weights)
        return terms

    def validate(self, documents: Split, rows: int, weights: Weights) -> Background:
        """Begins to score these trained weights. Training may go on meanwhile."""
        snapshots = (self._start, self._snapshot(weights))
        indices = np.argsort(documents.sentence_counts[:rows], stable=True)
        tasks = (
            RolloutTask(self._stage, self.readers.select(documents, part), seed, snapshots)
            for seed, part in enumerate(chunks(indices, _VALIDATED_TOGETHER))
        )
        self._validation = Background(self.runners, "validate", tasks)
        return self._validation

    def beside_search(self, documents: Split, before: Weights, after: Weights) -> dict[str, Any] | None:
        """What the rewards pay these trained weights and a search, on a few documents. None if searching is dear."""
        if not (terms := compared_terms(self.config.context)):
            return None
        few = self.readers.select(documents, range(min(len(documents), MOST_DOCUMENTS)))
        [(count, found)] = self.runners.submit("search", [RolloutTask(self._stage, few, 0)]).results()
        if not count:
            return None
        own = {"before": before, "after": after}
        figures = {name: means(self.validate(documents, count, each).results()) for name, each in own.items()}
        figures["search"] = found
        return {"documents": count} | {name: comparable(each, terms) for name, each in figures.items()}

    def encode(self, documents: Split, weights: Weights) -> Iterator[pa.RecordBatch]:
        """Each shard's sentence vectors under these weights. The learners make the next while these are stored."""
        self.on_learners(lambda learner: learner.networks.load(weights))
        edges = itertools.pairwise(itertools.accumulate(map(len, documents.shards), initial=0))
        selections = (self.readers.select(documents, range(*each)) for each in edges)
        previous: Callable[[], list[pa.RecordBatch]] = list
        for turn in chunks(selections, len(self.learners)):
            following = self.learners.submit([partial(SummaryLearner.encode, documents=each) for each in turn])
            yield from previous()
            previous = following
        yield from previous()

    def _snapshot(self, weights: Weights) -> Snapshot:
        return Snapshot(next(self._versions), ray.put(Packed.of(weights)) if self.runners.actors else weights)

    @contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[part] += time.perf_counter() - started  # type: ignore[assignment]


def _episode_means(totals: Counter[str]) -> dict[str, float]:
    if not totals:
        return {}
    episodes, rewrites = totals.pop("episodes"), totals.pop("rewrites")
    return {"copy_rate": 1 - rewrites / totals["sentences"]} | {
        name: total / episodes for name, total in totals.items()
    }


def _host_name(_: object) -> str:
    return socket.gethostname()
