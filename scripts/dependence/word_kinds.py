"""Makes rl_summ/text/word_kinds.safetensors: python -m scripts.dependence.word_kinds"""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import log_softmax

from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.text.word_kinds import FILE, LEARNED_TAGS

DECAY = 0.1


def fit(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Softmax regression. The weights' last row is the bias."""
    inputs, wanted = np.pad(vectors, ((0, 0), (0, 1)), constant_values=1), np.eye(len(LEARNED_TAGS))[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(inputs @ flat.reshape(-1, len(LEARNED_TAGS)), 1)
        slope = (inputs.T @ (np.exp(logs) - wanted)).ravel()
        return DECAY * flat @ flat / 2 - (logs * wanted).sum(), DECAY * flat + slope

    best = minimize(loss, np.zeros(inputs.shape[1] * len(LEARNED_TAGS)), jac=True, method="L-BFGS-B")
    return best.x.reshape(-1, len(LEARNED_TAGS)).astype(np.float32)


if __name__ == "__main__":
    lines = [line.split() for line in Path(__file__).with_suffix(".txt").read_text().splitlines()[1:]]
    vectors = public_vocabulary().embed(word for _, *words in lines for word in words)
    labels = np.array([LEARNED_TAGS.index(tag) for tag, *words in lines for _ in words])
    is_held_out = np.arange(len(labels)) % 5 == 0
    weights = fit(vectors[~is_held_out], labels[~is_held_out])
    guesses = (vectors[is_held_out] @ weights[:-1] + weights[-1]).argmax(1)
    print(f"Right on a held-out fifth: {np.mean(guesses == labels[is_held_out]):.0%}")
    save_file({"weights": fit(vectors, labels)}, FILE)
