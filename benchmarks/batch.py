"""`rl-summ batch` beside as many independent `rl-summ summarize` processes, and its memory at ten times the rows."""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import Row
from rl_summ.common.iterables import chunks
from rl_summ.io.sources import open_source

_COMMAND = [sys.executable, "-m", "rl_summ"]
_SUMMARIZED_ALONE = 2_000


def write_table(path: Path, source: str, rows: int) -> Path:
    with pq.ParquetWriter(path, pa.schema({"text": pa.string()}), use_dictionary=False) as writer:
        for chunk in chunks(islice(open_source(source).rows("train"), rows), 5_000):
            writer.write_table(pa.table({"text": [row.text for row in chunk]}))
    return path


def summarize_rate(table: Path, model: str) -> float:
    """Without its start-up and the filling of its caches, so that a short run can stand for a long one."""
    with subprocess.Popen(
        [*_COMMAND, "summarize", table, "--model", model, "--json"], stdout=subprocess.PIPE
    ) as process:
        times = [time.perf_counter() for _ in process.stdout]
    skipped = 250 * max(len(times) // 1_000, 1)  # It prints 250 at a time.
    return (len(times) - skipped) / (times[-1] - times[skipped - 1])


def run_batch(table: Path, model: str, workers: int) -> tuple[float, float]:
    """Seconds for the whole command, and its peak GB. Says on standard error where the CPU time went."""
    out, started, peak, cpu = table.with_suffix(".out"), time.perf_counter(), 0, {}
    command = [*_COMMAND, "batch", table, "--out", out, "--model", model, "--workers", str(workers)]
    process = psutil.Popen(command, stdout=sys.stderr)
    for turn in count():
        with suppress(psutil.TimeoutExpired):
            process.wait(1)
            break
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            cpu |= {each.pid: (each.name(), sum(each.cpu_times()[:2])) for each in family}
            if turn % 5 == 0:  # Slow to read. It counts shared pages, such as the object store's, once.
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
    seconds = time.perf_counter() - started
    if (
        process.returncode
        or pq.read_table(out, columns=["summary"]).drop_null().num_rows != pq.read_metadata(table).num_rows
    ):
        raise SystemExit("The job failed, or did not summarize every row.")
    print("CPU seconds:", ", ".join(f"{name} {used:.1f}" for name, used in cpu.values()), file=sys.stderr)
    return seconds, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a news corpus with a train split")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    model, workers, beside = arguments.model, arguments.workers, "independent `summarize` processes"
    with tempfile.TemporaryDirectory() as folder:
        whole = write_table(Path(folder, "whole.parquet"), arguments.data, arguments.rows)
        rows = pq.read_metadata(whole).num_rows
        tenth = write_table(Path(folder, "tenth.parquet"), arguments.data, rows // 10)
        few = write_table(Path(folder, "few.parquet"), arguments.data, min(rows, _SUMMARIZED_ALONE))
        with ThreadPoolExecutor(workers) as pool:
            alone = sum(pool.map(summarize_rate, [few] * workers, [model] * workers))
        seconds, large = run_batch(whole, model, workers)
        what = f"`batch --workers {workers}` on {rows:,} articles"
        print(Row(f"{what}, whole command", beside, "documents/s", [rows / seconds], [alone]), flush=True)
        # Each worker's first part ends its start-up.
        parts = sorted(whole.with_suffix(".out").glob("*.parquet"), key=lambda path: path.stat().st_mtime)
        if later := parts[workers:]:
            elapsed = later[-1].stat().st_mtime - parts[workers - 1].stat().st_mtime
            steady = sum(pq.read_metadata(path).num_rows for path in later) / elapsed
            print(Row("The same, after start-up", beside, "documents/s", [steady], [alone]), flush=True)
        _, small = run_batch(tenth, model, workers)
        print(Row("Its peak memory", "a tenth of the articles", "GB", [large], [small]))


if __name__ == "__main__":
    main()
