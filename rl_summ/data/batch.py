"""Arrays on their way to a network.

Every array has one row per item on its first axis, and zero means padding on every other axis. So rows from several
runners can be joined, and split over learners, without knowing what they hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

if TYPE_CHECKING:
    from torch import Tensor

Rows = dict[str, np.ndarray]
Batch = dict[str, "Tensor"]


def pad(arrays: Sequence[np.ndarray], dtype: DTypeLike | None = None) -> np.ndarray:
    """Stacks arrays of one rank and any sizes."""
    shape = map(max, zip(*(array.shape for array in arrays)))
    stacked = np.zeros((len(arrays), *shape), dtype or arrays[0].dtype)
    for row, array in enumerate(arrays):
        stacked[row, *map(slice, array.shape)] = array  # type: ignore[index]
    return stacked


def join(parts: Sequence[Rows]) -> Rows:
    """One set of rows from several that were padded to different sizes."""
    if len(parts) == 1:
        return parts[0]
    joined = {}
    for key in parts[0]:
        arrays = [part[key] for part in parts]
        widths = map(max, zip(*(array.shape[1:] for array in arrays)))
        joined[key], start = np.zeros((sum(map(len, arrays)), *widths), arrays[0].dtype), 0
        for array in arrays:
            joined[key][start:][tuple(map(slice, array.shape))] = array
            start += len(array)
    return joined
