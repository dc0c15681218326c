"""A small file can unpack to any size, so such files are read in a child process that the system holds to a budget.

The budget grows with the file's size and with the text that comes out, which a real document pays for and a trick
does not. Time is the child's CPU time, so a busy machine refuses nothing more. Windows has no such limits.
"""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from rl_summ.common import limits
from rl_summ.common.errors import InputError
from rl_summ.io.files import File, read_whole
from rl_summ.io.watch import Watch, tell

T = TypeVar("T")

_PACKED = (".pdf", ".docx", ".xlsx", ".parquet", ".arrow", ".feather")
_MARKED_UP, _CHEAP_MARKUP_BYTES = (".html", ".htm", ".xhtml", ".eml"), 100_000
_SENT_BYTES = 32_000_000  # The child opens a larger file itself.
_CHUNK_ITEMS, _CHUNK_CHARS = 500, 1_000_000
# Each of these would reserve memory that it does not use.
_ENVIRONMENT = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

_idle: list[subprocess.Popen[bytes]] = []
_is_limited = False


def bounded(read: Callable[..., Iterable[T]], file: File, *arguments: object) -> Iterator[T]:
    """What `read(file, *arguments)` gives: things with a `text`."""
    is_packed = bool(file.compression) or file.suffix in _PACKED
    if is_packed or (file.suffix in _MARKED_UP and not file.is_standard_input):
        file, size = _sendable(file)
        if is_packed or size > _CHEAP_MARKUP_BYTES:
            return _in_child(read, file, arguments, size / 1e6)
    return iter(read(file, *arguments))


def prepare(paths: Iterable[str]) -> None:
    """Starts the child if one of these files will need it, so that it is ready by the time a model has loaded."""
    if any(path.lower().endswith(_PACKED) for path in paths):
        _idle.append(_take())


def earn(characters: int) -> None:
    """A reader that takes long over one document calls this as it finds the text."""
    if _is_limited:
        left = signal.getitimer(signal.ITIMER_PROF)[0]
        signal.setitimer(signal.ITIMER_PROF, left + characters * limits.READ_SECONDS_PER_CHAR)


def _sendable(file: File) -> tuple[File, int]:
    with file.open_stored() as stored:
        if stored.seekable() and not file.is_standard_input:
            if (size := stored.seek(0, os.SEEK_END)) > _SENT_BYTES:
                return file, size
            stored.seek(0)
        content = read_whole(stored, limits.MAX_WRAPPED_TABLE_BYTES, file.name, " for what comes through a pipe")
    return replace(file, content=content, filesystem=None), len(content)


def _in_child(read: Callable[..., Iterable[T]], file: File, arguments: object, megabytes: float) -> Iterator[T]:
    seconds = limits.READ_SECONDS + limits.READ_SECONDS_PER_MB * megabytes
    memory = round(limits.READ_MEMORY_MB + limits.READ_MEMORY_MB_PER_MB * megabytes)
    child, end = _take(), None
    try:
        pickle.dump((read, file, arguments, seconds, memory), child.stdin)
        child.stdin.flush()
        while end is None:
            items, messages, end, is_reusable = pickle.load(child.stdout)
            if is_reusable:  # Now, as the caller may not ask past the last item.
                _idle.append(child)
                child = None
            for message in messages:
                tell(message)
            yield from items
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        end = TimeoutError() if -child.wait() == getattr(signal, "SIGPROF", None) else MemoryError()
    finally:
        if child:
            _end(child)
    if isinstance(end, TimeoutError | MemoryError):
        cost = "time" if isinstance(end, TimeoutError) else f"memory ({memory:,} MB)"
        raise InputError(
            f"{file.name} is damaged, or unpacks to far more than a file of its size should: "
            f"reading it went past the limit on {cost}."
        )
    if not isinstance(end, StopIteration):
        raise end


def _take() -> Any:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _end(child)
        return child
    # Started afresh, since a fork is not safe beside threads. Its own session spares it a service's SIGTERM.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"import rl_summ.io.documents, {__name__} as child; child._serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,
    )


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()


@atexit.register
def _end_idle() -> None:
    for child in _idle:
        _end(child)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def _serve() -> None:
    """The child's loop, until its parent closes the pipe or is gone."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A library may print.
    while True:
        for answer in _answers(*pickle.load(sys.stdin.buffer)):
            answers.write(pickle.dumps(answer))
            answers.flush()


def _answers(read: Callable[..., Any], file: File, arguments: Any, seconds: float, memory: int) -> Iterator[object]:
    """Items and messages; at last also the exception that ends the reading, and whether to use this process again."""
    _limit(seconds, memory)
    items, characters, end, start = list[object](), 0, Exception(), time.process_time()
    with Watch() as watch:
        try:
            for item in read(file, *arguments):
                if len(items) == _CHUNK_ITEMS or characters > _CHUNK_CHARS:
                    yield items, watch.messages, None, False
                    items, watch.messages, characters = [], [], 0
                items.append(item)
                characters += len(item.text)
                earn(len(item.text))
            end = StopIteration()
        except (InputError, MemoryError) as error:
            end = type(error)(str(error)) if isinstance(error, InputError) else MemoryError()
        except Exception as error:  # A library's own may not survive pickling.
            end = RuntimeError(f"Reading {file.name} failed: {type(error).__name__}: {error}")
    earn(1_000_000)  # For handing the text over, and taking the next file.
    # Long work leaves the memory in pieces, which would count against the next file.
    is_fresh = time.process_time() - start < limits.READ_SECONDS / 2
    yield items, watch.messages, end, is_fresh and isinstance(end, StopIteration | InputError)


def _limit(seconds: float, memory: int) -> None:
    global _is_limited
    if _is_limited := sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_DATA, memory * 1_000_000), (resource.RLIMIT_CORE, 0)):
            with suppress(ValueError):  # The system's own limit is lower.
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
        signal.setitimer(signal.ITIMER_PROF, seconds)  # Unhandled, so it also ends a library's loop in C.
