"""`train`: from a source to an exported model, through every stage that the settings need."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import ray
import torch

from rl_summ.cluster.connection import connected
from rl_summ.cluster.gpu import check_gpu
from rl_summ.cluster.placement import parallel_map, place
from rl_summ.common.console import progress as progress_bar
from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.config.loading import Commands
from rl_summ.config.schema import Config
from rl_summ.data.corpus import Split
from rl_summ.data.prepare import describe, source_of
from rl_summ.envs.episode import EnvContext
from rl_summ.envs.problem import Problem
from rl_summ.evaluation.training_overlap import record_training_documents
from rl_summ.io.cache import cache_lock, cached, key_of
from rl_summ.io.sources import Source
from rl_summ.io.splits import TRAIN, VALIDATION
from rl_summ.io.storage import Folder
from rl_summ.policies.stored import save_model
from rl_summ.rewards.protocol import Term
from rl_summ.rewards.terms import check_payable, check_selectable, code_of, for_collection, summary_terms, with_columns
from rl_summ.store.checkpoints import Checkpoints, Progress, Record
from rl_summ.store.run_files import RUN_FILE, read_log
from rl_summ.store.run_folder import (
    check_resumable,
    check_same_rewards,
    claimed,
    lent_result,
    renew_fingerprint,
    write_log,
    write_run,
)
from rl_summ.store.weights import Weights, digest
from rl_summ.training.algorithm import SummaryAlgorithm, SummaryConfig
from rl_summ.training.loggers import open_loggers
from rl_summ.training.questions import check_questions
from rl_summ.training.stage_loop import run_stage
from rl_summ.training.stages import ReinforcementStage, RelevanceStage, Stage, plan
from rl_summ.training.start import find_start
from rl_summ.training.starting_policy import StartingPolicy
from rl_summ.training.teaching import write_missing_references

_LEARNER_RESTARTS = 3

Listener = Callable[[list[Record]], None]


def train(
    config: Config,
    out: Folder,
    shared: Folder | None = None,
    listener: Listener | None = None,
    commands: Commands | None = None,
) -> list[Record]:
    """Trains or resumes, leaves the model in `out/model`, and returns the log.

    Runs with one `shared` folder train each stage that they have in common once. `listener` gets the log at each
    checkpoint, and may raise to stop the run. `commands` is recorded, for `load_config` to resume by.
    """
    check_payable(config)
    check_selectable(config)
    rewards = summary_terms(config.rewards)
    source = with_columns(source_of(config.data), rewards, [TRAIN, VALIDATION])
    with claimed(out, RUN_FILE, config, is_trial=shared is not None):
        renew_fingerprint(out, source)
        check_resumable(out, config, source.fingerprint)
        with connected(), _plain_errors(), open_loggers(config, out) as loggers:

            def tell(log: list[Record]) -> None:
                loggers.add(logged, log[logged.lines :])
                if listener:
                    listener(log)

            run = _Run(config, source, rewards, out, shared, tell, commands)
            logged = loggers.begin(out)
            try:
                log = run.finish()
                loggers.add(logged, log[logged.lines :])
                loggers.end(logged)
                return log
            finally:
                run.stop_algorithm()


class _Run:
    def __init__(
        self,
        config: Config,
        source: Source,
        rewards: list[Term],
        out: Folder,
        shared: Folder | None,
        listener: Listener | None,
        commands: Commands | None,
    ) -> None:
        self._settings, self._out, self._shared, self._listener = config, out, shared, listener
        self._placement = place(config.resources)
        check_gpu(config.resources, self._placement)
        self._mapper = partial(parallel_map, self._placement)
        say(source.describe())
        write_missing_references(source, config.resources, self._placement, out)
        code = code_of(rewards)
        check_same_rewards(out, code)
        self._start = start = find_start(config, source, self._mapper, out)
        say(describe(start.corpus))
        self._blueprint, self._config = start.networks.blueprint, start.networks.config
        rewards = for_collection(rewards, source.rows("train"), start.corpus.rouge_tokenizer)
        self._context = EnvContext(self._config, start.corpus.vocabulary, start.corpus.rouge_tokenizer, rewards)
        self._stages = start.stages_to_run(plan(self._config, len(start.corpus.splits["train"]), start.origin, code))
        if any(isinstance(stage, RelevanceStage) for stage in self._stages):
            check_questions(start.corpus.splits, self._mapper)
        self._algorithm: SummaryAlgorithm | None = None
        self._running_stage: Stage | None = None
        self._log = [record for record in read_log(out) if record["stage"] != "rl"] if start.is_pretrained else []
        about = {"fine_tuned": start.parent, "origin": start.origin, "reward_code": code, "corpus": start.facts}
        write_run(out, config, data=source.fingerprint, **about, **({"commands": commands} if commands else {}))
        record_training_documents(out, source, config.init_from)

    def finish(self) -> list[Record]:
        weights = self._start.first_weights(self._mapper)
        reinforced: tuple[Weights, Weights] | None = None
        for stage in self._stages:
            if stage.on_policy:
                if not self._start.is_pretrained:
                    save_model(self._blueprint, weights, self._out / "pretrained")
                stage = _held_near(stage, weights) if self._config.rl.kl_weight else stage
            result = self._result_of(stage, weights)
            if stage.on_policy and self._running_stage is stage:
                reinforced = {name: weights[name] for name in result.best}, result.best
            weights |= result.best
            self._log += result.log
            write_log(self._out, self._log)
        if self._stages or not self._out.has("model/config.json"):
            save_model(self._blueprint, weights, self._out / "model")
        if reinforced and not self._shared:
            self._record_reachable(*reinforced)
        return self._log

    def _record_reachable(self, before: Weights, after: Weights) -> None:
        try:
            found = self._running_algorithm().beside_search(self._start.corpus.splits["validation"], before, after)
        except InputError as error:  # The model is saved, and a reward need not suit every summary that a search tries.
            say(f"What the rewards can reach is not known. {getattr(error, 'cause', error)}")
        else:
            write_run(self._out, self._settings, reachable=found)

    def _result_of(self, stage: Stage, weights: Weights) -> Progress:
        own = Checkpoints.of_run(self._out, stage.name, stage.key)
        if result := own.result():
            return result
        pooled = Checkpoints(self._shared, stage.name, stage.key) if self._shared and not stage.on_policy else None
        with cache_lock(stage.key) if pooled else nullcontext():
            lent = lent_result(self._start.donor, stage.name, stage.key) if self._start.donor else None
            if result := lent or (pooled.result() if pooled else None):
                say(f"Reusing the {stage.name} stage.")
            else:
                result = self._train(stage, weights, own if own.has_begun else pooled or own)
                if pooled:
                    pooled.finish(result)
        own.finish(result)
        return result

    def _train(self, stage: Stage, weights: Weights, checkpoints: Checkpoints) -> Progress:
        self._running_stage, restarts = stage, 0
        while True:
            algorithm = self._running_algorithm()
            try:
                splits = self._start.corpus.splits
                if stage.freezes_encoder:
                    splits = self._with_encodings(algorithm, weights)
                return run_stage(algorithm, stage, splits, weights, checkpoints, self._on_save)
            except ray.exceptions.RayError:
                if restarts == _LEARNER_RESTARTS or not algorithm.learners.any_lost():
                    raise
                restarts += 1
                say("A learner was lost. Starting new ones from the last checkpoint.")
                self.stop_algorithm()

    def _on_save(self, stage_log: list[Record]) -> None:
        write_log(self._out, self._log + stage_log)
        if self._listener:
            self._listener(self._log + stage_log)

    def _with_encodings(self, algorithm: SummaryAlgorithm, weights: Weights) -> dict[str, Split]:
        splits = self._start.corpus.splits

        def build(folder: Path) -> None:
            schema = pa.schema({"encodings": pa.binary()})
            with progress_bar("encode", sum(map(len, splits.values()))) as advance:
                for name, split in splits.items():
                    with pa.ipc.new_file(folder / name, schema) as writer:
                        for shard in algorithm.encode(split, weights):
                            writer.write_batch(shard)
                            advance(len(shard))

        encoder = {name: array for name, array in weights.items() if name.startswith("manager.encoder.")}
        folder = cached("encodings", key_of(self._start.corpus.key, digest(encoder)), build)
        return {name: split.with_encodings(folder / name) for name, split in splits.items()}

    def _running_algorithm(self) -> SummaryAlgorithm:
        if self._algorithm is None:
            resources = self._config.resources
            torch.set_num_threads(1 if resources.learners else resources.cpus_per_learner)
            problem = Problem(self._context, self._start.corpus.splits["train"])
            self._algorithm = SummaryConfig.of(self._blueprint, problem, self._stages, self._placement).build_algo()
        return self._algorithm

    def stop_algorithm(self) -> None:
        gc.unfreeze()  # See `avoid_memory_stalls`.
        if algorithm := self._algorithm:
            self._algorithm = None
            algorithm.stop()


def _held_near(stage: Stage, weights: Weights) -> Stage:
    """From the weights before RL, which a resumed stage's own first ones are not."""
    assert isinstance(stage, ReinforcementStage)
    start = {name: array for name, array in weights.items() if name.startswith("manager.") and stage.trains(name)}
    return replace(stage, starting_policy=StartingPolicy(stage.key, partial(ray.get, ray.put(start))))


@contextmanager
def _plain_errors() -> Iterator[None]:
    """A user's mistake that a remote worker found reads like one found here."""
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise error.cause from None
        raise
