"""From what any release stored to today's formats, one step at a time. Reading applies the steps in memory.

To change a format, append a step to its list in `models.py`, `records.py` or `batches.py`, and keep a fixture of it.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Json = dict[str, Any]
Stored = TypeVar("Stored")


def newest(steps: Sequence[object]) -> int:
    """Formats count from 1."""
    return len(steps) + 1


def migrated(stored: Stored, version: int, steps: Sequence[Callable[..., Stored]], *context: Any) -> Stored:
    for step in steps[version - 1 :]:
        stored = step(stored, *context)
    return stored
