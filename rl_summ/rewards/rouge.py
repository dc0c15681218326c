"""ROUGE of a summary that grows a sentence at a time. It equals rouge-score's F1 with `rougeLsum`."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, repeat
from typing import NamedTuple

import numpy as np

from rl_summ.rewards import rouge_kernels as kernels
from rl_summ.rewards.protocol import Candidate
from rl_summ.text.stems import TOKENIZERS, RougeTokenizer

HYSUM_WEIGHTS = (1 / 3, 1.0, 1.0)
"""Of ROUGE-1, -2 and -L: HySum's eq. 17."""
RNES_WEIGHTS = (0.4 / 3, 1 / 3, 0.5 / 3)
"""RNES's 0.4, 1 and 0.5, over 3 as in its authors' code."""
WEIGHTS = {"copy_or_rewrite": HYSUM_WEIGHTS, "take_or_skip": RNES_WEIGHTS}
"""By `task`."""


@dataclass(frozen=True)
class Rouge:
    weights: Sequence[float]

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [Reference(c.reference, c.tokenizer, self.weights).score(c.summary.split("\n")) for c in candidates]


class Candidates(NamedTuple):
    """What `Reference.candidate` gives for each of several sentences, end to end."""

    words: np.ndarray
    word_starts: np.ndarray
    positions: np.ndarray
    position_starts: np.ndarray

    def at(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        own = slice(index, index + 2)
        return self.words[slice(*self.word_starts[own])], self.positions[slice(*self.position_starts[own])]


class Reference:
    """A reference summary, indexed once for all the episodes on its document."""

    def __init__(self, summary: str, tokenizer: RougeTokenizer, weights: Sequence[float]) -> None:
        self._tokenize = TOKENIZERS[tokenizer].tokenize
        sentences = [self._tokenize(line) for line in summary.split("\n")]
        self._ids: dict[str, int] = {}
        ids = [self._ids.setdefault(stem, len(self._ids)) for stems in sentences for stem in stems]
        self._words = np.array(ids, np.int32)
        self.ends = np.cumsum([len(stems) for stems in sentences])
        self._pairs, self._counts = kernels.index_reference(self._words, len(self._ids))
        self._weights = np.array(weights, np.float64)
        self._state_size = kernels.TOTALS + len(self._counts) + len(ids) + len(self._ids)
        self._candidates: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._sentence_scores: dict[str, list[float]] = {}

    def weighted(self, weights: Sequence[float]) -> Reference:
        """The same index under other weights."""
        other = copy.copy(self)
        other._weights, other._sentence_scores = np.array(weights, np.float64), {}
        return other

    def candidate(self, sentence: str) -> tuple[np.ndarray, np.ndarray]:
        """A sentence's word numbers, and the reference positions that its longest common subsequences cover."""
        if (known := self._candidates.get(sentence)) is None:
            words = np.fromiter(map(self._ids.get, self._tokenize(sentence), repeat(-1)), np.int32)
            known = self._candidates[sentence] = words, kernels.lcs_positions(self._words, self.ends, words)
        return known

    def empty_state(self) -> np.ndarray:
        return np.zeros(self._state_size, np.int32)

    def add(self, state: np.ndarray, sentence: str) -> float:
        """Appends a sentence to the summary in `state`, and returns the whole summary's score."""
        return self.add_candidate(state, *self.candidate(sentence))

    def add_candidate(self, state: np.ndarray, words: np.ndarray, positions: np.ndarray) -> float:
        return kernels.add_sentence(self._words, self._pairs, self._counts, self._weights, state, words, positions)

    def candidates(self, sentences: Sequence[str]) -> Candidates:
        stems = list(map(self._tokenize, sentences))
        words = np.fromiter(map(self._ids.get, chain.from_iterable(stems), repeat(-1)), np.int32)
        starts = np.array([0, *accumulate(map(len, stems))])
        return Candidates(words, starts, *kernels.all_lcs_positions(self._words, self.ends, words, starts))

    def scores_after(self, state: np.ndarray, candidates: Candidates) -> np.ndarray:
        """Of the summary in `state`, with each one of these appended."""
        return kernels.try_sentences(self._words, self._pairs, self._counts, self._weights, *candidates, state)

    def score(self, sentences: Iterable[str]) -> float:
        state, score = self.empty_state(), 0.0
        for sentence in sentences:
            score = self.add(state, sentence)
        return score

    def sentence_scores(self, sentence: str) -> list[float]:
        """Against each reference sentence alone."""
        if (scores := self._sentence_scores.get(sentence)) is None:
            found = kernels.sentence_scores(
                self._words, self.ends, self._pairs, self._weights, *self.candidate(sentence)
            )
            scores = self._sentence_scores[sentence] = found.tolist()
        return scores
