"""`rl-summ batch` beside as many independent `rl-summ summarize` processes, and its memory at ten times the rows.

A job takes minutes, in which a machine's speed drifts. So the sides take short turns, and each is timed over its own.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import Row
from rl_summ.common.iterables import chunks
from rl_summ.io.sources import open_source

_COMMAND = [sys.executable, "-m", "rl_summ"]
_JOB_TURN_SECONDS, _OTHER_TURN_SECONDS = 3, 1
_PRINTED_TOGETHER = 250


class Side:
    """Processes that run only in their turns."""

    def __init__(self, commands: Sequence[Sequence[object]]) -> None:
        self._spent, self._since = 0.0, time.perf_counter()
        self.processes = [psutil.Popen([*_COMMAND, *map(str, each)], stdout=subprocess.PIPE) for each in commands]
        self.family: list[psutil.Process] = []
        self._pause()

    def clock(self) -> float:
        return self._spent + (time.perf_counter() - self._since if self._since else 0)

    def turn(self, seconds: float) -> bool:
        """Whether any of them is still running."""
        self._since = time.perf_counter()
        self.tell("resume")
        _, running = psutil.wait_procs(self.processes, seconds)
        self._pause()
        return bool(running)

    def tell(self, action: str) -> None:
        for each in self.family:
            with suppress(psutil.NoSuchProcess):
                getattr(each, action)()

    def _pause(self) -> None:
        running = [each for each in self.processes if each.is_running()]
        self.family = [each for own in running for each in (own, *own.children(recursive=True))]
        self.tell("suspend")
        self._spent, self._since = self.clock(), 0


@contextmanager
def started(*commands: Sequence[object]) -> Iterator[Side]:
    side = Side(commands)
    try:
        yield side
    finally:
        side.tell("kill")


def write_table(path: Path, source: str, rows: int) -> Path:
    with pq.ParquetWriter(path, pa.schema({"text": pa.string()}), use_dictionary=False) as writer:
        for chunk in chunks(islice(open_source(source).rows("train"), rows), 5_000):
            writer.write_table(pa.table({"text": [row.text for row in chunk]}))
    return path


def summarize_rate(side: Side, process: psutil.Popen) -> float:
    """Without its start-up and the first filling of its caches, so that a short run can stand for a long one."""
    times = [side.clock() for _ in process.stdout][_PRINTED_TOGETHER - 1 :: _PRINTED_TOGETHER]
    return _PRINTED_TOGETHER * (len(times) - 1) / (times[-1] - times[0])


def run_batch(table: Path, model: str, workers: int, beside: Side | None = None) -> tuple[float, float]:
    """Seconds for the whole command, and its peak GB. Says on standard error where the CPU time went."""
    out, peak, cpu = table.with_suffix(".out"), 0, {}
    with started(["batch", table, "--out", out, "--model", model, "--workers", workers]) as job:
        for turn in count():
            if not job.turn(_JOB_TURN_SECONDS):
                break
            with suppress(psutil.NoSuchProcess):
                cpu |= {each.pid: (each.name(), sum(each.cpu_times()[:2])) for each in job.family}
                if turn % 2 == 0:  # Slow to read. It counts shared pages, such as the object store's, once.
                    peak = max(peak, sum(each.memory_full_info().pss for each in job.family))
            if beside:
                beside.turn(_OTHER_TURN_SECONDS)
    if (
        job.processes[0].returncode
        or pq.read_table(out, columns=["summary"]).drop_null().num_rows != pq.read_metadata(table).num_rows
    ):
        raise SystemExit("The job failed, or did not summarize every row.")
    print("CPU seconds:", ", ".join(f"{name} {used:.1f}" for name, used in cpu.values()), file=sys.stderr)
    return job.clock(), peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a news corpus with a train split")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    model, workers = arguments.model, arguments.workers
    with tempfile.TemporaryDirectory() as folder:
        whole = write_table(Path(folder, "whole.parquet"), arguments.data, arguments.rows)
        rows = pq.read_metadata(whole).num_rows
        tenth = write_table(Path(folder, "tenth.parquet"), arguments.data, rows // 10)
        summarize = ["summarize", whole, "--model", model, "--json"]
        with ThreadPoolExecutor(workers) as pool, started(*[summarize] * workers) as others:
            rates = [pool.submit(summarize_rate, others, each) for each in others.processes]
            seconds, large = run_batch(whole, model, workers, others)
        what = f"`batch --workers {workers}` on {rows:,} articles, whole command"
        alone = sum(each.result() for each in rates)
        print(Row(what, "independent `summarize` processes", "documents/s", [rows / seconds], [alone]), flush=True)
        _, small = run_batch(tenth, model, workers)
        print(Row("Its peak memory", "a tenth of the articles", "GB", [large], [small]))


if __name__ == "__main__":
    main()
