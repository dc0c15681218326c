"""From what any release stored to today's formats, one step at a time. Reading applies the steps in memory.

To change a format, add a module with that release's steps, append them here, and keep a fixture of the new format.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rl_summ.store.migrations import to_release_2, to_release_3

Stored = TypeVar("Stored")

MODEL_STEPS = (to_release_2.model, to_release_3.model)
RUN_STEPS = (to_release_3.run,)
SEARCH_STEPS = (to_release_3.search,)
CHECKPOINT_STEPS = (to_release_3.checkpoint,)


def newest(steps: Sequence[object]) -> int:
    """Formats count from 1."""
    return len(steps) + 1


def migrated(stored: Stored, version: int, steps: Sequence[Callable[..., Stored]], *context: Any) -> Stored:
    for step in steps[version - 1 :]:
        stored = step(stored, *context)
    return stored
