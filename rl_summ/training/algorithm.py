"""The RLlib algorithm. One instance takes a model through all its stages."""

from __future__ import annotations

import itertools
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
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from rl_summ.cluster.placement import Placement, describe_hosts
from rl_summ.cluster.ray_compat import TemporaryLogdir, skip_runner_state_sync
from rl_summ.cluster.rendezvous import learner_rendezvous
from rl_summ.common.console import say
from rl_summ.common.iterables import chunks
from rl_summ.data.batch import Rows, join
from rl_summ.data.corpus import Split
from rl_summ.envs.episode import Rules
from rl_summ.envs.multi_agent import TurnTakingEnv
from rl_summ.envs.problem import Problem
from rl_summ.policies.blueprint import Blueprint
from rl_summ.policies.networks import Weights
from rl_summ.policies.rl_modules import NetworkModule, multi_module_spec
from rl_summ.training.learner import SummaryLearner
from rl_summ.training.order import Order
from rl_summ.training.rollout import Rollout
from rl_summ.training.runner import Job, LockstepRunner, Snapshot
from rl_summ.training.runner_pool import RunnerPool
from rl_summ.training.stages import Stage
from rl_summ.training.validation import means

_VALIDATED_TOGETHER = 64


class SummaryConfig(AlgorithmConfig):
    blueprint: Blueprint
    rules: Rules
    stages: Sequence[Stage]

    def __init__(self) -> None:
        super().__init__(algo_class=SummaryAlgorithm)

    @classmethod
    def of(cls, blueprint: Blueprint, problem: Problem, stages: Sequence[Stage], placement: Placement) -> SummaryConfig:
        config, resources = cls(), placement.adjusted(blueprint.config.resources)
        config.blueprint, config.rules, config.stages = blueprint, problem.rules, stages
        # Jobs bring their documents, so this env serves only RLlib's check, whose random step must call no user's code.
        env_config = {
            "problem": Problem(replace(problem.rules, summary_terms=()), Split([problem.documents.rows([0])]))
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
        )
        config.learners(
            num_learners=resources.learners,
            num_cpus_per_learner=resources.cpus_per_learner,
            num_gpus_per_learner=resources.gpus_per_learner,
            custom_resources_per_learner=placement.learner,
        )
        config.framework("torch", torch_ddp_kwargs={"find_unused_parameters": True})
        config.reporting(log_gradients=False).debugging(log_sys_usage=False, log_level="ERROR")
        skip_runner_state_sync(config)  # Each job names the weights that it needs.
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
        self._versions = itertools.count()
        self._seconds: Counter[str] = Counter()
        runner_hosts = self.env_runner_group.foreach_env_runner(_host_name, local_env_runner=False)
        say(describe_hosts(runner_hosts, self.on_learners(_host_name) if config.num_learners else []))

    def restore_env_runners(self, env_runner_group: Any) -> list[int]:
        """Left to `RunnerPool`. RLlib would overwrite the weights of a runner that was only out of reach for a time."""
        return []

    def begin(self, stage: Stage, documents: Split, weights: Weights, optimizer_state: Weights, updates: int) -> None:
        """Starts or resumes a stage after so many updates, from all of the model's weights."""
        self._stage, self._documents, self._order = stage, documents, Order(stage, documents.sentence_counts)
        self.updates = updates
        self.rate_scale = 1.0
        self.on_learners(partial(SummaryLearner.begin, stage=stage, weights=weights, optimizer_state=optimizer_state))
        self._start = self._latest = self._snapshot(weights)

    def on_learners(self, call: Callable[[SummaryLearner], Any], first_only: bool = False) -> list[Any]:
        results = self.learner_group.foreach_learner(
            call, remote_actor_ids=[0] if first_only else None, healthy_only=False
        )
        return [_unwrap(result) for result in results]

    def learners_are_alive(self) -> bool:
        return all(result.ok for result in self.learner_group.foreach_learner(lambda _: None, healthy_only=False))

    def trained_weights(self) -> Weights:
        return self.on_learners(SummaryLearner.trained_weights, first_only=True)[0]  # type: ignore[no-any-return]

    def optimizer_state(self) -> Weights:
        return self.on_learners(SummaryLearner.optimizer_state, first_only=True)[0]  # type: ignore[no-any-return]

    def training_step(self) -> None:
        steps = range(self.updates, self._stage.iteration_end(self.updates))
        terms: Counter[str] = Counter()
        totals: Counter[str] = Counter()
        self._seconds.clear()
        for step, rollouts in zip(steps, self.sampled(steps)):
            for rollout in rollouts:
                totals.update(rollout.totals)
            terms.update(self._learn(step, rollouts))
        self.updates = steps.stop
        self.record = self._stage.objective().figures({name: total / len(steps) for name, total in terms.items()})
        self.record |= _episode_means(totals)
        self.record |= {f"seconds/{part}": seconds / len(steps) for part, seconds in self._seconds.items()}
        self.metrics.log_dict({name.replace("/", "_"): value for name, value in self.record.items()}, window=1)

    def sampled(self, steps: range) -> Iterator[list[Rollout]]:
        """With overlap, a step is queued before the last is awaited, so a runner waits for no other's share."""
        upcoming = None
        for step in steps:
            with self._timed("sampling"):
                wait = upcoming or self._request(step)
                upcoming = self._request(step + 1) if self._stage.overlaps and step + 1 in steps else None
                rollouts = wait()
            yield rollouts

    def _request(self, step: int) -> Callable[[], list[Rollout]]:
        indices = self._order[step]
        parts = np.array_split(indices, min(max(len(self.runners.actors), 1), len(indices)))
        snapshots = (self._start, self._latest) if self._stage.on_policy else ()
        seeds = (self._stage.step_seed(step, part, 1) for part in itertools.count())
        jobs = [Job(self._stage, self._documents.rows(part), seed, snapshots) for part, seed in zip(parts, seeds)]
        return self.runners.submit("sample", jobs)

    def _learn(self, step: int, rollouts: Sequence[Rollout]) -> Counter[str]:
        terms: Counter[str] = Counter()
        with self._timed("update"):
            batch = learner_batch([rollout.rows for rollout in rollouts], max(self.config.num_learners, 1))
            if not batch.policy_batches:
                return terms
            remaining = 1 - step / self._stage.updates if self._stage.schedule.decay == "linear" else 1
            timesteps = {"step": step, "rate": self.rate_scale * remaining}
            results = self.learner_group.update(batch=batch, timesteps=timesteps, return_state=self._stage.on_policy)
        for result in results:
            terms.update(result["terms"])
            if result["weights"]:
                with self._timed("weight_sync"):
                    self._latest = self._snapshot(result["weights"])
        return terms

    def validate(self, documents: Split, rows: int) -> dict[str, float]:
        snapshots = (self._start, self._snapshot(self.trained_weights()))
        indices = np.argsort(documents.sentence_counts[:rows], stable=True)
        jobs = (
            Job(self._stage, documents.rows(part), seed, snapshots)
            for seed, part in enumerate(chunks(indices, _VALIDATED_TOGETHER))
        )
        return means(self.runners.submit("validate", jobs)())

    def encode(self, documents: Split, weights: Weights) -> Iterator[pa.RecordBatch]:
        """Each shard's sentence vectors under these weights."""
        self.on_learners(lambda learner: learner.networks.load(weights))
        for shards in chunks(documents.shards, max(self.config.num_learners, 1)):
            # A copy, or pickling would take the whole memory-mapped file along.
            calls = [partial(SummaryLearner.encode, documents=pa.concat_batches([shard])) for shard in shards]
            yield from filter(None, self.on_learners(partial(_own_call, calls)))

    def _snapshot(self, weights: Weights) -> Snapshot:
        return Snapshot(next(self._versions), ray.put(weights) if self.runners.actors else weights)

    @contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[part] += time.perf_counter() - started  # type: ignore[assignment]


def learner_batch(parts: Sequence[dict[str, Rows]], learners: int) -> MultiAgentBatch:
    """Joins the runners' rows. `weight` turns a sum over rows into a mean over their targets."""
    batches = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        rows = join([part[name] for part in parts if name in part])
        size = len(rows["count"])
        rows = rows | {"weight": np.full(size, 1 / max(rows["count"].sum(), 1), np.float32)}
        if size < learners:  # RLlib skips a module that any learner has no rows for.
            rows = {key: array[np.arange(learners) % size] for key, array in rows.items()}
            rows["weight"][size:] = 0
        batches[name] = SampleBatch(rows)
    return MultiAgentBatch(batches, env_steps=max(map(len, batches.values()), default=0))


def _episode_means(totals: Counter[str]) -> dict[str, float]:
    if not totals:
        return {}
    episodes, rewrites = totals.pop("episodes"), totals.pop("rewrites")
    return {"copy_rate": 1 - rewrites / totals["sentences"]} | {
        name: total / episodes for name, total in totals.items()
    }


def _host_name(_: object) -> str:
    return socket.gethostname()


def _own_call(calls: Sequence[Callable[[SummaryLearner], Any]], learner: SummaryLearner) -> Any:
    return calls[learner.rank](learner) if learner.rank < len(calls) else None


def _unwrap(result: Any) -> Any:
    if not result.ok:
        raise result.get()
    return result.get()
