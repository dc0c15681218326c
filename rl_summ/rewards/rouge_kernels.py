"""Compiled inner loops of incremental ROUGE.

Words are numbered within one reference; -1 is any word that it lacks. `pairs[a, b]` numbers its bigrams after its
words, or is -1, and `counts` holds how often each word and bigram occurs in it.

A summary's state is one array: four totals, then how often it holds each word and bigram, then which reference
positions lie on the union of longest common subsequences, then how many of those positions each word has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

LENGTH, LAST, UNIGRAM_HITS, BIGRAM_HITS, LCS_HITS, TOTALS = range(6)


def _compiled(function: Callable[..., Any]) -> Any:
    try:
        return njit(function, cache=True)
    except RuntimeError:  # Neither the install nor the home can be written, so each process compiles.
        return njit(function)


@_compiled
def index_reference(words: np.ndarray, kinds: int) -> tuple[np.ndarray, np.ndarray]:
    pairs = np.full((kinds, kinds), -1, np.int16)
    counts = np.zeros(kinds + len(words), np.int32)
    used = kinds
    for position, word in enumerate(words):
        counts[word] += 1
        if position:
            if pairs[words[position - 1], word] < 0:
                pairs[words[position - 1], word] = used
                used += 1
            counts[pairs[words[position - 1], word]] += 1
    return pairs, counts[:used]


@_compiled
def lcs_positions(words: np.ndarray, ends: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    """Reference positions on a longest common subsequence with each reference sentence; ties go as in rouge-score."""
    # A run of words that the reference lacks breaks ties as a single one does.
    candidate, size = candidate.copy(), 0
    for word in candidate:
        candidate[size] = word
        size += word >= 0 or size == 0 or candidate[size - 1] >= 0
    positions, table = np.empty(len(words), np.int32), np.zeros((len(words) + 1, size + 1), np.int16)
    found = start = 0
    for end in ends:
        for i in range(1, end - start + 1):
            word, above, row, longest = words[start + i - 1], table[i - 1], table[i], 0
            for j in range(size):
                longest = max(longest, above[j + 1], above[j] + (word == candidate[j]))
                row[j + 1] = longest
        i, j = end - start, size
        while i > 0 and j > 0:
            if words[start + i - 1] == candidate[j - 1]:
                positions[found] = start + i - 1
                found += 1
                i, j = i - 1, j - 1
            elif table[i, j - 1] > table[i - 1, j]:
                j -= 1
            else:
                i -= 1
        start = end
    return positions[:found]


@_compiled
def all_lcs_positions(
    words: np.ndarray, ends: np.ndarray, candidates: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of candidates that lie end to end from `starts`. Their positions do too, from the second result."""
    positions = np.empty(min(len(words) * len(starts), len(candidates) * len(ends)), np.int32)
    firsts = np.zeros_like(starts)
    for at in range(len(starts) - 1):
        own = lcs_positions(words, ends, candidates[starts[at] : starts[at + 1]])
        firsts[at + 1] = firsts[at] + len(own)
        for place, position in enumerate(own):
            positions[firsts[at] + place] = position
    return positions[: firsts[-1]], firsts


@_compiled
def add_sentence(
    words: np.ndarray,
    pairs: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    candidate: np.ndarray,
    positions: np.ndarray,
) -> float:
    """Appends a sentence to the summary in `state`, and returns its weighted ROUGE-1, -2 and summary-level L."""
    held = state[TOTALS:]
    on_union = held[len(counts) :]
    union_counts = on_union[len(words) :]
    for word in candidate:
        if word >= 0:
            held[word] += 1
            state[UNIGRAM_HITS] += held[word] <= counts[word]
            state[LCS_HITS] += held[word] <= union_counts[word]
            pair = pairs[state[LAST], word] if state[LENGTH] and state[LAST] >= 0 else -1
            if pair >= 0:
                held[pair] += 1
                state[BIGRAM_HITS] += held[pair] <= counts[pair]
        state[LAST] = word
        state[LENGTH] += 1
    for position in positions:
        if not on_union[position]:
            on_union[position] = 1
            union_counts[words[position]] += 1
            state[LCS_HITS] += union_counts[words[position]] <= held[words[position]]
    # F1 is twice the hits over the two lengths.
    both = state[LENGTH] + len(words)
    word_hits = weights[0] * state[UNIGRAM_HITS] + weights[2] * state[LCS_HITS]
    return 2 * word_hits / max(both, 1) + 2 * weights[1] * state[BIGRAM_HITS] / max(both - 2, 1)


@_compiled
def try_sentences(
    words: np.ndarray,
    pairs: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    firsts: np.ndarray,
    state: np.ndarray,
) -> np.ndarray:
    """What `add_sentence` would return for each. Their words lie end to end from `starts`, and positions likewise."""
    scores = np.empty(len(starts) - 1)
    for at in range(len(scores)):
        own = candidates[starts[at] : starts[at + 1]], positions[firsts[at] : firsts[at + 1]]
        scores[at] = add_sentence(words, pairs, counts, weights, state.copy(), own[0], own[1])
    return scores


@_compiled
def sentence_scores(
    words: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
    weights: np.ndarray,
    candidate: np.ndarray,
    positions: np.ndarray,
) -> np.ndarray:
    """Weighted ROUGE of one sentence against each reference sentence alone."""
    scores = np.zeros(len(ends))
    start = 0
    for index, end in enumerate(ends):
        counts = np.zeros(len(pairs) + len(words), np.int32)
        for position in range(start, end):
            counts[words[position]] += 1
            if position > start:
                counts[pairs[words[position - 1], words[position]]] += 1
        state = np.zeros(TOTALS + len(counts) + end - start + len(pairs), np.int32)
        own = positions[(positions >= start) & (positions < end)] - start
        scores[index] = add_sentence(words[start:end], pairs, counts, weights, state, candidate, own)
        start = end
    return scores
