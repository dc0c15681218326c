"""The paired bootstrap over documents."""

import numpy as np

RESAMPLES = 2000
_SEED = 0
_WEIGHTS_AT_ONCE = 2_000_000


def resampled_means(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """From each document's totals and counts [documents, columns] to means [RESAMPLES, columns].

    Every column sees the same draws of documents, so the difference of two columns is paired.
    """
    rng = np.random.default_rng(_SEED)
    documents = len(totals)
    step = max(_WEIGHTS_AT_ONCE // documents, 1)
    means = []
    for done in range(0, RESAMPLES, step):
        draws = rng.integers(documents, size=(min(step, RESAMPLES - done), documents))
        weights = np.array([np.bincount(draw, minlength=documents) for draw in draws], np.float64)
        means.append((weights @ totals) / (weights @ counts))
    return np.concatenate(means)


def interval(resampled: np.ndarray) -> list[float]:
    """The middle 95%."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return [float(low), float(high)]
