"""Networks' weights as plain arrays."""

import hashlib
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

WEIGHTS_FILE = "weights.safetensors"

Weights = dict[str, np.ndarray]
"""By names such as `manager.head.stop`."""


class Packed(NamedTuple):
    """Weights in one array for each type. Ray's cost is by the array, and runners fetch them for every update."""

    layout: list[tuple[str, str, tuple[int, ...], int, int]]
    """Each one's name, type and shape, and its start and end."""
    arrays: dict[str, np.ndarray]

    @classmethod
    def of(cls, weights: Weights) -> "Packed":
        layout, ends, parts = [], Counter[str](), defaultdict(list)
        for name, array in weights.items():
            kind = array.dtype.str
            layout.append((name, kind, array.shape, ends[kind], ends[kind] + array.size))
            ends[kind] += array.size
            parts[kind].append(array.ravel())
        return cls(layout, {kind: np.concatenate(each) for kind, each in parts.items()})

    def unpacked(self) -> Weights:
        return {name: self.arrays[kind][start:end].reshape(shape) for name, kind, shape, start, end in self.layout}


def digest(weights: Weights) -> str:
    summary = hashlib.sha256()
    for name in sorted(weights):
        summary.update(name.encode() + weights[name].tobytes())
    return summary.hexdigest()
