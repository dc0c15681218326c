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
    """Stacks arrays of one rank and any sizes. No axis is left empty, as ONNX could not reshape that."""
    if not arrays[0].ndim:
        return np.array(arrays, dtype or arrays[0].dtype)
    shape = (max(1, *sizes) for sizes in zip(*(array.shape for array in arrays)))
    stacked = np.zeros((len(arrays), *shape), dtype or arrays[0].dtype)
    for row, array in enumerate(arrays):
        stacked[row, *map(slice, array.shape)] = array  # type: ignore[index]
    return stacked


def stack(documents: Sequence[Rows]) -> Rows:
    """From each document's own arrays. One that a document lacks is all padding."""
    like = {name: array for each in documents for name, array in each.items()}
    empty = {name: np.zeros_like(array, shape=(0,) * array.ndim) for name, array in like.items()}
    return {name: pad([each.get(name, absent) for each in documents]) for name, absent in empty.items()}


def join(parts: Sequence[Rows]) -> Rows:
    """One set of rows from several that were padded to different sizes. An array that one lacks is all padding."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(next(iter(part.values()))) for part in parts)])
    joined = {}
    for key in dict.fromkeys(key for part in parts for key in part):
        arrays = {start: part[key] for start, part in zip(starts, parts) if key in part}
        widths = map(max, zip(*(array.shape[1:] for array in arrays.values())))
        joined[key] = np.zeros_like(next(iter(arrays.values())), shape=(starts[-1], *widths))
        for start, array in arrays.items():
            joined[key][start:][tuple(map(slice, array.shape))] = array
    return joined
