"""Which actions are allowed. The envs and the search both ask here.

Action 0 stops, 1 + 2i copies sentence i and 2 + 2i rewrites it. Arrays are [documents, plans, ...].
"""

import numpy as np

from rl_summ.data.batch import Rows

_FRAGMENT_WORDS = 5
"""Under a limit, the start of a good sentence says more than a whole one that is shorter, leans on another or is
beside the point."""


def tolerance(words: np.ndarray) -> np.ndarray:
    """Of a length in words."""
    return np.maximum(0.1 * words, 7)


class PartialSummaries:
    """So many summaries in the making of each document, under `Options.limits`."""

    def __init__(self, limits: Rows, count: int) -> None:
        self._limits = {name: array[:, None] for name, array in limits.items()}
        self._holds, documents = limits["holds"], len(limits["said"])
        self._documents = np.arange(documents)[:, None]
        self.picks = np.zeros((documents, count, 1), np.int64)
        """The actions so far, after a first 0."""
        self.count, self.words, self.tokens = np.zeros((3, documents, count), np.int64)
        self._repeated = self._limits["said"].repeat(count, 1)
        self._is_spent = np.zeros((documents, count, limits["exists"].shape[1]), bool)

    def add(self, actions: np.ndarray) -> None:
        limits, is_pick, option = self._limits, actions > 0, (actions - 1).clip(0)
        words, tokens, wording = (limits[name][self._documents, 0, option] for name in ("words", "tokens", "wording"))
        self.picks = np.concatenate([self.picks, actions[..., None]], 2)
        self.count, self.words, self.tokens = (
            self.count + is_pick,
            self.words + words * is_pick,
            self.tokens + tokens * is_pick,
        )
        self._repeated = self._repeated | (self._holds[self._documents, option // 2] & is_pick[..., None])
        ahead = np.arange(self._is_spent.shape[2]) // 2 - option[..., None] // 2
        is_alike = (limits["wording"] == wording[..., None]) & (limits["wording"] > 0)
        is_passed = (ahead < 0) & limits["in_order"][..., None]
        self._is_spent = self._is_spent | (((ahead == 0) | is_alike | is_passed) & is_pick[..., None])

    def reorder(self, parents: np.ndarray) -> None:
        for name in ("picks", "count", "words", "tokens", "_repeated", "_is_spent"):
            setattr(self, name, getattr(self, name)[self._documents, parents])

    @property
    def is_short(self) -> np.ndarray:
        """Of the length that was asked for, or empty."""
        words, sentences = self._limits["asked_words"], self._limits["asked_sentences"]
        return (self.words < words - tolerance(words)) | (self.count < np.maximum(sentences, 1))

    @property
    def is_long(self) -> np.ndarray:
        words = self._limits["asked_words"]
        return (words > 0) & (self.words > words + tolerance(words))

    def allowed(self) -> np.ndarray:
        """[actions]. Options with a flaw are allowed only to reach the length, and then those with the mildest."""
        limits = {name: array[..., None] if array.ndim == 2 else array for name, array in self._limits.items()}
        target, now, count = limits["asked_words"], self.words[..., None], self.count[..., None]
        words, is_first = now + limits["words"], (count == 0) & ~limits["continues"]
        overshoots = (target > 0) & (words > target + tolerance(target))
        is_chopped = (words > limits["max_words"]) | (self.tokens[..., None] + limits["tokens"] > limits["max_tokens"])
        is_relevant, repeats = limits["is_relevant"].repeat(2, 2), self._repeated.repeat(2, 2)
        says_little = (words < _FRAGMENT_WORDS) | limits["leans"] | (is_relevant < is_relevant.any(2, keepdims=True))
        is_makeshift = is_first & says_little & is_chopped.any(2, keepdims=True)
        flaws = overshoots + 2 * is_chopped + 4 * is_makeshift + 8 * limits["is_unfit"] + 16 * repeats

        is_far = overshoots & (words - target > target - now)
        is_useless = is_chopped | is_far | (repeats & (limits["asked_sentences"] == 0))
        free = limits["exists"] & ~self._is_spent & (count < limits["max_sentences"]) & (is_first | ~is_useless)
        is_short = self.is_short[..., None]
        free &= flaws <= np.where(free, flaws, 32).min(2, keepdims=True) * is_short
        is_due = free & (is_short | (limits["fills"] & is_relevant))
        return np.concatenate([~is_due.any(2, keepdims=True), free], 2)
