"""Time and memory of a whole training. Alone, it measures any command: python -m benchmarks.scaling COMMAND..."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator

import psutil

from benchmarks.timing import Row, in_turns


def time_and_memory(command: list[str], cache: str) -> tuple[float, float]:
    """Seconds, and the peak private memory in GB of all its processes. Mapped files are left out."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=os.environ | {"RL_SUMM_CACHE": cache}, stdout=sys.stderr)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            usages = [each.memory_info() for each in (process, *process.children(recursive=True))]
            peak = max(peak, sum(usage.rss - usage.shared for usage in usages))
        time.sleep(0.5)
    if process.returncode:
        raise SystemExit(process.returncode)
    return time.perf_counter() - started, peak / 1e9


def more_rows(data: str, rows: int) -> Iterator[Row]:
    stages = ("manager_pretraining", "rl")

    def training(limit: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "rl_summ", "train", "hysum", "--data", data, "--out", f"{folder}/run"]
            settings = [f"data.limit={limit}", *(f"{stage}.min_updates=0" for stage in stages)]
            return time_and_memory(command + settings, folder)

    (long, large), (short, small) = (zip(*each) for each in in_turns(training, 10 * rows, rows, repeats=1))
    what, beside = f"Preparing and training on {10 * rows:,} rows", f"{rows:,} rows"
    yield Row(what, beside, "s", long, short)
    yield Row("The same, private memory", beside, "GB", large, small)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty_cache:
        print("{:.0f} s, {:.2f} GB".format(*time_and_memory(sys.argv[1:], empty_cache)))
