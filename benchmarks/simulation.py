"""A simulation of RL on more runners and learners than this machine has cores.

The algorithm, the actors, the documents, the rows and the weights are real. Sampling and the update are replaced by
waits, of the CPU time that they take here. Documents go through readers, as they do on a cluster.
"""

import argparse
import json
import os
import pickle
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1")  # Read when torch and numpy are imported.

import numpy as np
import psutil
from torch.overrides import TorchFunctionMode

from benchmarks.reinforcing import Bench
from benchmarks.waiting import WaitingLearner, WaitingRunner, WaitingStage
from rl_summ.cluster import ray_compat
from rl_summ.cluster.connection import connected
from rl_summ.cluster.placement import Placement
from rl_summ.cluster.readers import Readers
from rl_summ.cluster.rendezvous import learner_rendezvous
from rl_summ.common.console import say
from rl_summ.config.loading import changed
from rl_summ.data.batch import shrunk
from rl_summ.io.sources import open_source
from rl_summ.training.algorithm import SummaryAlgorithm, SummaryConfig
from rl_summ.training.learner_pool import LearnerPool
from rl_summ.training.rollout import Rollout
from rl_summ.training.sample_batches import RunnerBatch, deal

_GPU_SHARE = 0.1
"""Assumed, not measured: a GPU does torch's part of an update in this share of one CPU core's time."""
_FULL_CORPUS = 287_113
_ROWS = 640
_WARM_UP = 3
_MEASURED = 8
"""Tasks."""


class _TorchClock(TorchFunctionMode):
    """Adds up the CPU time inside torch's operations."""

    seconds = 0.0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        started = time.thread_time()
        result = function(*args, **(kwargs or {}))
        self.seconds += time.thread_time() - started
        return result


def _cpu_time(work: Callable[[], object]) -> float:
    """Other work on the machine does not count."""
    started = time.thread_time()
    work()
    return time.thread_time() - started


def _update(learner: Any, batch: Any) -> None:
    learner._objective = learner._stage.objective()  # It keeps a batch's advantages.
    learner._take_steps(batch)


def measured_stage(bench: Bench, folder: Path) -> WaitingStage:
    """Samples and learns for real, in this process."""
    rollouts: list[Rollout] = []

    def sample(step: int) -> None:
        rollouts.append(bench.sample(bench.documents.examples(bench.order[step]), step))

    times = [_cpu_time(partial(sample, step)) for step in range(_WARM_UP + _MEASURED)]
    task, size = statistics.mean(times[_WARM_UP:]), bench.config.rl.batch_size
    shares = [deal([RunnerBatch.of(each.rows, each.totals)], 1)[0] for each in rollouts[_WARM_UP:]]
    with bench.algorithm(0) as algorithm:
        bench.restart(algorithm)
        [learner] = algorithm.on_learners(lambda learner: learner)
        learner.learn(shares[0], 0, rate=0)
        # Task by task: these differ in length, so joined they would be padded far more than one real batch is.
        with _TorchClock() as clock:  # In one pass: two passes differ by more than the time outside torch.
            whole = statistics.mean(_cpu_time(partial(_update, learner, share.batch())) for share in shares)
        weights = sum(array.nbytes for array in algorithm.trained_weights().values())
    in_torch = clock.seconds / _MEASURED
    python, on_gpu = whole - in_torch, _GPU_SHARE * in_torch
    rollout = sorted(map(pickle.dumps, rollouts), key=len)[len(rollouts) // 2]
    (folder / "rollout").write_bytes(rollout)
    sent = statistics.mean(len(pickle.dumps(list(map(shrunk, each.rows.values())))) for each in rollouts)
    documents = statistics.mean(bench.documents.rows(bench.order[step]).nbytes for step in range(_MEASURED))
    print(
        f"For {size} documents: sampling {task * 1000:.0f} ms; update {whole * 1000:.0f} ms on a CPU core, with "
        f"{in_torch * 1000:.0f} in torch, so {on_gpu * 1000:.0f} assumed on a GPU. "
        f"Documents {documents / 1e6:.2f} MB, "
        f"rows {sent / 1e6:.2f} MB, weights {weights / 1e6:.2f} MB.\n",
        flush=True,
    )
    own = (getattr(bench.stage, field.name) for field in fields(bench.stage))
    return WaitingStage(
        *own, rollout=folder / "rollout", sampling_seconds=task, python_seconds=python, gpu_seconds=on_gpu / size
    )


def simulate(bench: Bench, stage: WaitingStage, sizes: Sequence[tuple[int, int]]) -> Iterator[str]:
    """The runners are started once, as that is most of the time, and each row uses some of them."""
    most = max(runners for runners, _ in sizes)
    settings = changed(bench.config, {"resources": {"env_runners": most, "learners": 1}, "rl.overlap": True})
    blueprint = replace(bench.networks.blueprint, config=settings)
    config = SummaryConfig.of(blueprint, bench.problem, [stage], Placement({}, {}))
    say(f"Starting {most} runners.")
    algorithm = config.env_runners(env_runner_cls=WaitingRunner).learners(learner_class=WaitingLearner).build_algo()
    actors, algorithm.readers = algorithm.runners.actors, Readers(most)
    yield "| Runners | Learners | Batch | Documents/s | Efficiency | Main process, CPU an update | Cores busy | Epoch |"
    yield "|---|---|---|---|---|---|---|---|"
    alone = None
    try:
        for runners, learners in sizes:
            _use_learners(algorithm, learners)
            algorithm.runners.actors, batch = actors[:runners], runners * settings.rl.batch_size
            wall, own, everyone = _seconds_an_update(algorithm, bench, replace(stage, config=settings), batch)
            alone = alone or batch / wall / runners
            yield (
                f"| {runners} | {learners} | {batch:,} | {batch / wall:,.0f} | {batch / wall / runners / alone:.2f} "
                f"| {own * 1000:.1f} ms | {everyone / wall:.2f} | {_FULL_CORPUS / batch * wall / 60:.1f} min |"
            )
        usages = [each.memory_info() for each in _processes()]
        yield f"\nPrivate memory: {sum(usage.rss - usage.shared for usage in usages) / 1e9:.1f} GB."
    finally:
        algorithm.stop()


def _use_learners(algorithm: SummaryAlgorithm, count: int) -> None:
    if count != len(algorithm.learners):
        algorithm.learners.stop()
        algorithm.learner_group.shutdown()
        config = algorithm.config.copy(copy_frozen=False).learners(num_learners=count)
        with learner_rendezvous(0):
            algorithm.learner_group = config.build_learner_group(rl_module_spec=config.rl_module_spec)
        algorithm.learners = LearnerPool(algorithm.learner_group)


def _seconds_an_update(algorithm: SummaryAlgorithm, bench: Bench, stage: WaitingStage, batch: int) -> np.ndarray:
    """On the clock, of the main process's CPU, and of all processes' CPU. It times one whole iteration."""
    first = stage.iteration_end(0)
    algorithm.begin(stage, bench.documents, bench.weights, {}, first - _WARM_UP)
    # A batch may be larger than this corpus.
    algorithm._order = np.random.default_rng(0).integers(len(bench.documents), size=(2 * first + 1, batch))
    algorithm.train()
    processes = _processes()
    everyone, started = _cpu_seconds(processes), np.array([time.perf_counter(), time.process_time()])
    algorithm.train()
    spent = [*([time.perf_counter(), time.process_time()] - started), _cpu_seconds(processes) - everyone]
    return np.array(spent) / (algorithm.updates - first)


def _processes() -> list[Any]:
    """This one, and those of its descendants that will outlast a measurement."""
    children = psutil.Process().children(recursive=True)
    return [psutil.Process(), *(each for each in children if each.name() != "ray::IDLE")]


def _cpu_seconds(processes: Sequence[Any]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a news corpus with train and validation splits")
    parser.add_argument("--model", default="builtin", help="to continue from")
    parser.add_argument(
        "--sizes",
        nargs="+",
        default=["1x1", "8x1", "16x2", "32x4"],
        help="each is RUNNERSxLEARNERS; efficiency is against the first",
    )
    parser.add_argument("--documents", type=int, default=32, help="that each runner samples for an update")
    arguments = parser.parse_args()
    sizes = [tuple(map(int, size.split("x"))) for size in arguments.sizes]
    os.environ["RAY_OVERRIDE_RESOURCES"] = json.dumps({"CPU": sum(map(max, zip(*sizes)))})
    ray_compat.LARGEST_DIRECT_BYTES = 100 << 10  # As on a cluster.
    with connected(), tempfile.TemporaryDirectory() as folder:
        bench = Bench(open_source(arguments.data, limit=_ROWS), arguments.model, {"rl.batch_size": arguments.documents})
        for line in simulate(bench, measured_stage(bench, Path(folder)), sizes):
            print(line, flush=True)


if __name__ == "__main__":
    main()
