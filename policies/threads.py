"""Keeps torch usable across a fork. OpenMP's threads do not survive one, and a child waits for them for ever."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Result = TypeVar("Result")

_IMPORTED_BY = os.getpid()


def on_own_thread(work: Callable[[], Result]) -> Result:
    """OpenMP's threads belong to the thread that first needs them, so none outlives this call."""
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(work).result()


@contextmanager
def alone_after_fork() -> Iterator[None]:
    """A forked child uses one thread, as its parent may have started more."""
    if os.getpid() == _IMPORTED_BY or (threads := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
