"""`rl-summ serve` with one replica under load from this process, beside `summarize_many`."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice

os.environ["OMP_NUM_THREADS"] = "1"  # Read when torch is imported.

import aiohttp
import numpy as np
import psutil

from benchmarks.timing import Row, rate
from rl_summ import Summarizer
from rl_summ.io.sources import open_source

_TURNS = 3
_BUSY, _TOO_MANY = 96, 512


async def load(url: str, texts: list[str], clients: int, requests: int) -> tuple[float, dict[int, list[float]]]:
    """Summaries a second, and the milliseconds of each answer by its status. A client sends one request at a time."""
    bodies = islice(cycle([json.dumps({"text": text}).encode() for text in texts]), requests)
    times: dict[int, list[float]] = {}

    async def client(session: aiohttp.ClientSession) -> None:
        for body in bodies:
            sent = time.perf_counter()
            async with session.post(f"{url}/summarize", data=body) as response:
                await response.read()
            times.setdefault(response.status, []).append(1000 * (time.perf_counter() - sent))

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        started = time.perf_counter()
        await asyncio.gather(*(client(session) for _ in range(clients)))
        return len(times[200]) / (time.perf_counter() - started), times


def cpu_seconds(service: psutil.Process) -> Counter[str]:
    used = Counter({"the load": time.process_time()})
    for each in (service, *service.children(recursive=True)):
        used[each.cmdline()[0].rpartition("/")[2].split(".")[0]] += sum(each.cpu_times()[:2])
    return used


def show_latency(clients: int, per_second: float, times: dict[int, list[float]]) -> None:
    for status, own in sorted(times.items()):
        p50, p99 = np.percentile(own, [50, 99])
        served = f"{per_second:.0f}" if status == 200 else ""
        print(f"| {clients} | {status} | {len(own):,} | {served} | {p50:.0f} ms | {p99:.0f} ms |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a news corpus with a validation split")
    parser.add_argument("--requests", type=int, default=1_200, help="in each of three turns")
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    requests = arguments.requests
    texts = [row.text for row in islice(open_source(arguments.data).rows("validation"), requests)]
    summarizer = Summarizer.load(arguments.model)
    summarizer.summarize_many(texts)

    def direct() -> int:
        return len(summarizer.summarize_many(texts))

    command = [sys.executable, "-m", "rl_summ", "serve", "--port", "0", "--model", arguments.model]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            url = service.stdout.readline().strip()
            asyncio.run(load(url, texts, _BUSY, len(texts)))  # As above, this fills the caches of words.
            theirs, turns, used = [], [], Counter[str]()
            for _ in range(_TURNS):
                start = time.process_time()
                theirs.append(rate(direct))
                before = cpu_seconds(service)
                used["summarize_many"] += (before["the load"] - start) * requests / len(texts)
                turns.append(asyncio.run(load(url, texts, _BUSY, requests)))
                used += cpu_seconds(service) - before
            shares = (f"{name} {1000 * seconds / _TURNS / requests:.2f}" for name, seconds in used.most_common())
            print("CPU ms a document:", ", ".join(shares), file=sys.stderr)
            ours = [per_second for per_second, _ in turns]
            print(Row(f"One replica, {_BUSY} clients", "`summarize_many`", "documents/s", ours, theirs))
            print("\n| Clients | Status | Answers | Summaries a second | p50 | p99 |\n|---|---|---|---|---|---|")
            show_latency(1, *asyncio.run(load(url, texts, 1, requests // 6)))
            show_latency(8, *asyncio.run(load(url, texts, 8, requests // 3)))
            show_latency(_BUSY, np.median(ours), {200: [each for _, times in turns for each in times[200]]})
            show_latency(_TOO_MANY, *asyncio.run(load(url, texts, _TOO_MANY, requests)))
        finally:
            service.terminate()


if __name__ == "__main__":
    main()
