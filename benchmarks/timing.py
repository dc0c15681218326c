"""Ratios of two timings, taken in turns so that a change in the machine's load reaches both."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

REPEATS = 3

Work = TypeVar("Work")
Figure = TypeVar("Figure")


class Row(NamedTuple):
    what: str
    beside: str
    unit: str
    ours: Sequence[float]
    theirs: Sequence[float]

    def __str__(self) -> str:
        ratios = [ours / theirs for ours, theirs in zip(self.ours, self.theirs)]
        ours, theirs = (_figure(statistics.median(each)) for each in (self.ours, self.theirs))
        ratio = _figure(float(ours.replace(",", "")) / float(theirs.replace(",", "")))  # Of the figures as printed.
        spread = f"{_figure(min(ratios))} to {_figure(max(ratios))}"
        return f"| {self.what} | {self.beside} | {ours} / {theirs} {self.unit} | **{ratio}×** ({spread}) |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rate(work: Callable[[], int]) -> float:
    """`work` returns how many things it did."""
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def in_turns(measure: Callable[[Work], Figure], *works: Work, repeats: int = REPEATS) -> list[list[Figure]]:
    rounds = [[measure(work) for work in works] for _ in range(repeats)]
    return [list(each) for each in zip(*rounds)]
