"""Summaries in the making, [documents, plans], and what the manager sees of each action, in training and search."""

from typing import NamedTuple

import numpy as np

from rl_summ.data.batch import Rows
from rl_summ.planning.board import SENTENCE_FACTS
from rl_summ.planning.outlook import BIGRAM_WORTH

STATE_FEATURES = 13
HISTORY_FEATURE = 0
"""Of the state's: rewrites less copies so far."""
OPTION_FEATURES = 12 + SENTENCE_FACTS
_REPEATED_SHARE = 0.6
_FRAGMENT_WORDS = 5
_UNLOCKED_SHARE = 0.5


class View(NamedTuple):
    """Arrays are [documents, plans, ...]."""

    options: np.ndarray
    """[options, OPTION_FEATURES]. The first is the predicted gain: expected hits less the price of the words."""
    state: np.ndarray
    """[STATE_FEATURES]"""
    allowed: np.ndarray
    """[1 + options], stopping first."""
    hits: np.ndarray
    """[options]"""


def tolerance(words: np.ndarray) -> np.ndarray:
    """Of a length in words."""
    return np.maximum(0.1 * words, 7)


class Plans:
    def __init__(self, board: Rows, count: int) -> None:
        self._board = board
        self._asked = {name: array[:, None] for name, array in board.items() if array.ndim == 1}
        documents, kinds = board["said"].shape
        self._documents = np.arange(documents)[:, None]
        self._ends = np.maximum.accumulate(np.pad(board["ends"], ((0, 0), (1, 0))), 1)  # Padding is 0.
        self._has_uses = np.diff(self._ends)[:, None] > 0
        self._uses = np.zeros((documents, count, kinds), np.int32)
        self.taken = np.zeros((documents, count, board["exists"].shape[1]), np.int32)
        """For each option, the step that took it, from 1."""
        self.hits, self.stems, self.words, self.count = np.zeros((4, documents, count), np.float32)
        self.alone = self._sums(self._chances(np.zeros_like(self._uses[:, :1]))) @ [1, BIGRAM_WORTH]
        """Each option's hits in an empty summary."""

    def _of_uses(self, values: np.ndarray) -> np.ndarray:
        """[documents, plans, kinds] to [documents, plans, uses]."""
        return np.stack([own.take(kind, 1) for own, kind in zip(values, self._board["kind"])])

    def _chances(self, earlier: np.ndarray) -> np.ndarray:
        """That each use of a gram matches, after so many earlier uses."""
        board = self._board
        _, kinds, depth = board["chances"].shape
        rows = ((self._documents * kinds + board["kind"]) * depth)[:, None]
        return board["chances"].take(rows + np.minimum(self._of_uses(earlier) + board["nth"][:, None], depth - 1))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """[documents, plans, uses] to [documents, plans, options, 2], of words and of bigrams."""
        documents, plans, uses = values.shape
        starts = self._ends[:, None] + uses * np.arange(documents * plans).reshape(documents, plans, 1)
        flat = np.concatenate([values.ravel(), [False]], dtype=np.float32)  # A last row may end at the very end.
        sums = np.add.reduceat(flat, starts.ravel()).reshape(starts.shape)[..., :-1]
        return (sums * self._has_uses).reshape(documents, plans, -1, 2)  # For an empty range it gives one element.

    @property
    def surplus(self) -> np.ndarray:
        return self.hits - self._asked["price"] * self.stems

    @property
    def score(self) -> np.ndarray:
        """In step with the expected ROUGE F1."""
        return self.hits / (self.stems + self._asked["reference_length"])

    @property
    def is_short(self) -> np.ndarray:
        """Of the length that was asked for."""
        words, sentences = self._asked["asked_words"], self._asked["asked_sentences"]
        return (self.words < words - tolerance(words)) | (self.count < np.maximum(sentences, 1))

    @property
    def is_long(self) -> np.ndarray:
        words = self._asked["asked_words"]
        return (words > 0) & (self.words > words + tolerance(words))

    def view(self) -> View:
        board, asked = self._board, self._asked
        matches = self._sums(self._chances(self._uses))
        hits, stems = matches @ [1, BIGRAM_WORTH], board["stems"][:, None]
        gain = hits - asked["price"][..., None] * stems
        said = self._sums(self._of_uses((self._uses > 0) | board["said"][:, None]))
        repeated = said / np.maximum(np.stack([stems, stems - 1], -1), 1)

        is_picked = (self.taken[..., ::2] + self.taken[..., 1::2]) > 0
        follows = self._of_neighbour("before", is_picked)
        # A sentence also earns what the next would, if that one points back to it.
        is_waiting = board["points_back"][:, None] & ~is_picked & (self.count + 2 <= asked["max_sentences"])[..., None]
        unlocked = self._of_neighbour("after", np.maximum(gain[..., ::2], gain[..., 1::2]).clip(0) * is_waiting)
        gain += _UNLOCKED_SHARE * unlocked.repeat(2, 2)
        allowed = self._allowed(is_picked, follows, np.where(stems > 1, repeated[..., 1], repeated[..., 0]))
        other = np.arange(gain.shape[2]) ^ 1
        has_other = board["exists"][:, None, other]
        best = np.where(allowed[..., 1:], gain, -5).max(2)
        room = np.where(asked["asked_words"] > 0, asked["asked_words"] - self.words, 0)
        columns = [
            gain,
            *(matches / 5).transpose(3, 0, 1, 2),
            hits / np.maximum(stems, 1),
            stems / 15 - 1.5,
            (self.alone - hits) / 3,
            *repeated.transpose(3, 0, 1, 2),
            (gain - gain[..., other]) * has_other,
            (stems - stems[..., other]) / 10 * has_other,
            follows.repeat(2, 2),
            np.tanh((room[..., None] - board["words"][:, None]) / 20) * (asked["asked_words"] > 0)[..., None],
            *board["facts"].repeat(2, 1).transpose(2, 0, 1)[:, :, None],
        ]
        state = [
            (np.sign(self.taken) @ np.resize([-1, 1], gain.shape[2])) / np.maximum(self.count, 2),
            best / 3,
            self.surplus / asked["usual_length"] * 10,
            self.score * 3,
            asked["price"] * 3,
            self.stems / asked["usual_length"],
            np.tanh(self.count / 4),
            self.count == 0,
            np.tanh(room / 40),
            asked["asked_words"] > 0,
            asked["asked_sentences"] > 0,
            np.tanh(np.log(asked["usual_length"] / 50)),
            asked["focus"],
        ]
        return View(_stacked(columns, gain.shape), _stacked(state, best.shape), allowed, hits)

    def _of_neighbour(self, side: str, values: np.ndarray) -> np.ndarray:
        """[documents, plans, candidates]. Zero where that neighbour is no candidate."""
        padded = np.concatenate([np.zeros_like(values[..., :1]), values], 2)
        return padded[self._documents, :, self._board[side]].transpose(0, 2, 1)

    def _allowed(self, is_picked: np.ndarray, follows: np.ndarray, repeated: np.ndarray) -> np.ndarray:
        """Options with a flaw are taken only to reach the length, and then those with the mildest."""
        board, asked = self._board, {name: array[..., None] for name, array in self._asked.items()}
        target, now, count = asked["asked_words"], self.words[..., None], self.count[..., None]
        words, is_first = now + board["words"][:, None], (count == 0) & ~asked["continues"]
        overshoots = (target > 0) & (words > target + tolerance(target))
        is_chopped, repeats = words > asked["max_words"], repeated >= _REPEATED_SHARE
        is_fragment = is_first & (words < _FRAGMENT_WORDS) & is_chopped.any(2, keepdims=True)
        dangles = (board["points_back"][:, None] & ~follows).repeat(2, 2)
        flaws = (
            overshoots
            + 2 * is_chopped
            + 4 * (dangles | is_fragment)
            + 8 * board["is_furniture"][:, None]
            + 16 * repeats
        )

        is_useless = is_chopped | (overshoots & (words - target > target - now)) | (repeats & (target > 0))
        free = board["exists"][:, None] & ~is_picked.repeat(2, 2) & (count < asked["max_sentences"])
        free &= is_first | ~is_useless
        mildest = np.where(free, flaws, 32).min(2, keepdims=True) * self.is_short[..., None]
        free &= flaws <= mildest
        return np.concatenate([~self.is_short[..., None] | ~free.any(2, keepdims=True), free], 2)

    def reorder(self, parents: np.ndarray) -> None:
        for name in ("_uses", "taken", "hits", "stems", "words", "count"):
            setattr(self, name, getattr(self, name)[self._documents, parents])

    def add(self, options: np.ndarray, hits: np.ndarray) -> None:
        """Takes each plan's option, or none for -1. `hits` are the options' own, from the view."""
        documents, plans = np.nonzero(options >= 0)
        chosen = options[documents, plans]
        self.count[documents, plans] += 1
        self.taken[documents, plans, chosen] = self.count[documents, plans]
        self.hits[documents, plans] += hits[documents, plans]
        self.stems[documents, plans] += self._board["stems"][documents, chosen]
        self.words[documents, plans] += self._board["words"][documents, chosen]
        starts, ends = self._ends[documents, 2 * chosen], self._ends[documents, 2 * chosen + 2]
        owner = np.repeat(np.arange(len(chosen)), ends - starts)
        uses = np.arange(len(owner)) + (ends - (ends - starts).cumsum())[owner]
        np.add.at(self._uses, (documents[owner], plans[owner], self._board["kind"][documents[owner], uses]), 1)


def _stacked(columns: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    stacked = np.empty((*shape, len(columns)), np.float32)
    for index, column in enumerate(columns):
        stacked[..., index] = column
    return stacked
