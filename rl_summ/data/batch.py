"""Arrays on their way to a network.

Every array has one row per item on its first axis, and zero means padding on every other axis. So rows from several
runners can be joined, and split over learners, without knowing what they hold.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

if TYPE_CHECKING:
    from torch import Tensor

Rows = dict[str, np.ndarray]
Batch = dict[str, "Tensor"]

_WORTH_SHRINKING = 50_000
"""In bytes."""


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


@dataclass(frozen=True)
class Shrunk:
    """An array without its rows of padding, and perhaps in smaller integers. `join` restores it."""

    values: np.ndarray
    is_filled: np.ndarray
    dtype: np.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.is_filled), *self.values.shape[1:]

    def __getitem__(self, rows: slice) -> Shrunk:
        first, is_filled = self.is_filled[: rows.start or 0].sum(), self.is_filled[rows]
        return Shrunk(self.values[first : first + is_filled.sum()], is_filled, self.dtype)


def shrunk(rows: Rows) -> dict[str, np.ndarray | Shrunk]:
    """For sending: a runner's rows take half the room."""
    return {name: _shrunk(array) if array.nbytes >= _WORTH_SHRINKING else array for name, array in rows.items()}


def _shrunk(array: np.ndarray) -> Shrunk:
    is_filled = np.ascontiguousarray(array).reshape(len(array), -1).view(np.uint8).max(1) > 0
    values = array if is_filled.all() else array[is_filled]
    if array.dtype.kind == "i" and array.itemsize > 2 and values.view(f"u{array.itemsize}").max(initial=0) < 2**16:
        values = values.astype(np.uint16)
    return Shrunk(values, is_filled, array.dtype)


def join(parts: Sequence[Mapping[str, np.ndarray | Shrunk]]) -> Rows:
    """One set of rows from several that were padded to different sizes. An array that one lacks is all padding."""
    starts = np.cumsum([0, *(next(iter(part.values())).shape[0] for part in parts)])
    joined = {}
    for key in dict.fromkeys(key for part in parts for key in part):
        arrays = {start: part[key] for start, part in zip(starts, parts) if key in part}
        first = next(iter(arrays.values()))
        if len(parts) == 1 and isinstance(first, np.ndarray):
            joined[key] = first
            continue
        widths = map(max, zip(*(array.shape[1:] for array in arrays.values())))
        joined[key] = np.zeros((starts[-1], *widths), first.dtype)
        for start, array in arrays.items():
            own = joined[key][start:][tuple(map(slice, array.shape))]
            if isinstance(array, Shrunk):
                own[array.is_filled] = array.values
            else:
                own[:] = array
    return joined
