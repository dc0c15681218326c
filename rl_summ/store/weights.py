"""Networks' weights as plain arrays."""

import hashlib

import numpy as np

WEIGHTS_FILE = "weights.safetensors"

Weights = dict[str, np.ndarray]
"""By names such as `manager.head.stop`."""


def digest(weights: Weights) -> str:
    summary = hashlib.sha256()
    for name in sorted(weights):
        summary.update(name.encode() + weights[name].tobytes())
    return summary.hexdigest()
