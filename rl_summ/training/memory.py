"""Keeps the allocator and the garbage collector from stalling a process that samples or learns."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def avoid_memory_stalls() -> None:
    """A process that outlives the training must call `gc.unfreeze` after it."""
    # Otherwise each full collection walks all that torch and Ray imported, which takes longer than an update.
    gc.freeze()
    # By default glibc unmaps large blocks when they are freed, and the next update faults every page in again.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
