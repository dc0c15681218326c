"""Messages and progress, on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rl_summ.common.credentials import without_credentials

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 30


def printable(text: str) -> str:
    """Spells out control characters, so that a user's text cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    print(printable(without_credentials(message)), file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int | None, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields `advance(amount, note="")`. A terminal gets a bar with the time left; a log gets a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = [TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()]
    columns += [TimeRemainingColumn(elapsed_when_finished=True), TextColumn("{task.fields[note]}", markup=False)]
    bar = Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty(), redirect_stdout=False)
    task = bar.add_task(title, total=total, completed=done, note="")
    started = last_line = time.monotonic()
    now_done = done

    def advance(amount: int, note: str = "") -> None:
        nonlocal last_line, now_done
        now_done += amount
        bar.update(task, completed=now_done, note=note)
        now = time.monotonic()
        if bar.disable and (now - last_line > _SECONDS_BETWEEN_LINES or now_done == total):
            left = (now - started) * max((total or 0) - now_done, 0) / max(now_done - done, 1)
            of_total = "" if total is None else f"/{total}, {timedelta(seconds=round(left))} left"
            say(f"{title} {now_done}{of_total}  {note}".rstrip())
            last_line = now

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance
