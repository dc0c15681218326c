"""`rl-summ batch` beside one `rl-summ summarize` process, and its memory at ten times the rows."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count, cycle, islice
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import Row
from rl_summ.common.iterables import chunks
from rl_summ.io.sources import open_source

_COMMAND = [sys.executable, "-m", "rl_summ"]
_DISTINCT = 10_000


def write_table(path: Path, texts: list[str], rows: int) -> Path:
    with pq.ParquetWriter(path, pa.schema({"text": pa.string()}), use_dictionary=False) as writer:
        for chunk in chunks(islice(cycle(texts), rows), 5_000):
            writer.write_table(pa.table({"text": chunk}))
    return path


def summarize_rate(table: Path) -> float:
    """Without its start-up, so that a short run can stand for a long one."""
    with subprocess.Popen([*_COMMAND, "summarize", table, "--json"], stdout=subprocess.PIPE) as process:
        times = [time.perf_counter() for _ in process.stdout]
    skipped = 250  # Its first batch.
    return (len(times) - skipped) / (times[-1] - times[skipped - 1])


def run_batch(table: Path, workers: int) -> tuple[float, float]:
    """Seconds for the whole command, and its peak GB. Says on standard error where the CPU time went."""
    out, started, peak, cpu = table.with_suffix(".out"), time.perf_counter(), 0, {}
    process = psutil.Popen([*_COMMAND, "batch", table, "--out", out, "--workers", str(workers)], stdout=sys.stderr)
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
    parser.add_argument("--data", required=True, help="a news corpus; its articles are repeated as needed")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--characters", type=int, help="cut each article to this length")
    parser.add_argument("--memory", action="store_true", help="compare with a tenth of the rows, not with summarize")
    arguments = parser.parse_args()
    rows = arguments.rows
    articles = islice(open_source(arguments.data).rows("train"), min(rows, _DISTINCT))
    texts = [row.text[: arguments.characters] for row in articles]
    with tempfile.TemporaryDirectory() as folder:
        whole = write_table(Path(folder, "whole.parquet"), texts, rows)
        tenth = write_table(Path(folder, "tenth.parquet"), texts, max(rows // 10, 500))
        what = f"`batch --workers {arguments.workers}` on {rows:,} articles"
        if arguments.memory:
            large, small = (run_batch(table, arguments.workers)[1] for table in (whole, tenth))
            print(Row(f"{what}, peak memory", "a tenth of them", "GB", [large], [small], "flat"))
            return
        alone = summarize_rate(tenth)
        seconds, _ = run_batch(whole, arguments.workers)
        print(
            Row(f"{what}, whole command", "one `summarize` process", "documents/s", [rows / seconds], [alone], "1.7×")
        )
        # Each worker's first part ends its start-up.
        parts = sorted(whole.with_suffix(".out").glob("*.parquet"), key=lambda path: path.stat().st_mtime)
        if later := parts[arguments.workers :]:
            elapsed = later[-1].stat().st_mtime - parts[arguments.workers - 1].stat().st_mtime
            steady = sum(pq.read_metadata(path).num_rows for path in later) / elapsed
            print(Row("The same, after start-up", "one `summarize` process", "documents/s", [steady], [alone], ""))


if __name__ == "__main__":
    main()
