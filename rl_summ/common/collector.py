"""The garbage collector, in a process that this package owns."""

import gc

_ALLOCATIONS_A_COLLECTION = 20_000


def collect_less_often() -> None:
    """At Python's 700, it takes a tenth of a short command's time, walking what was imported."""
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
