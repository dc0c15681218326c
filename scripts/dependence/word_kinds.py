"""Makes rl_summ/text/word_kinds.safetensors: python -m scripts.dependence.word_kinds FILE.parquet:COLUMN...

The files hold public text with capitals. The packaged weights used the training splits of the SQuAD, Natural Questions
and HotpotQA passages and of the product reviews.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import log_softmax

from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.text.word_kinds import FILE, LEARNED_TAGS
from scripts.dependence.passages import read_texts

DECAY = 0.1
ROWS_A_FILE = 3_000
INNER_WORD = re.compile(r"(?<=[a-z,] )[A-Za-z]+")


def capital_shares(sources: list[str]) -> np.ndarray:
    """How often each public word has a capital inside a sentence, in per cent. An unseen word has 50."""
    counts = Counter[str]()
    for source in sources:
        for text in set(read_texts(source, ROWS_A_FILE)):
            counts.update(INNER_WORD.findall(text))
    words = public_vocabulary().words
    upper = np.array([counts[word.title()] + counts[word.upper()] for word in words])
    return (100 * (upper + 0.2) / (upper + [counts[word] for word in words] + 0.4)).round().astype(np.uint8)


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
    save_file({"weights": fit(vectors, labels), "capitals": capital_shares(sys.argv[1:])}, FILE)
