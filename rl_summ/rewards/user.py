"""Rewards that users bring: a function of one summary, or a class that scores a batch."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.common.user_code import UserCode
from rl_summ.rewards.protocol import Candidate


@dataclass(frozen=True)
class UserReward:
    name: str
    given_as: str
    """The setting or flag that named it."""
    function: UserCode

    def load(self) -> Any:
        try:
            found = self.function.load()
            if not hasattr(found, "score_batch") and not callable(found):
                raise TypeError("it is neither a function nor a class with the method score_batch")
        except Exception as error:
            raise _unloadable(self.given_as, str(self.function), error) from error
        return found

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        found = self.load()
        if hasattr(found, "score_batch"):
            values = self._score_batch(found, candidates)
            return [self._finite(value, each) for value, each in zip(values, candidates)]
        scores = []
        for each in candidates:
            with _blaming(self._on(each)):
                value = found(each.summary, each.document, each.reference)
            scores.append(self._finite(value, each))
        return scores

    def _score_batch(self, found: Any, candidates: Sequence[Candidate]) -> Sequence[object]:
        with _blaming(f"The reward '{self.name}', as it started,"):
            scorer = _instance(found) if isinstance(found, type) else found
        where = f"The reward '{self.name}', on the batch that starts with document {candidates[0].document_id},"
        with _blaming(where):
            values = scorer.score_batch(*map(list, zip(*((c.summary, c.document, c.reference) for c in candidates))))
        values = values.tolist() if hasattr(values, "tolist") else values  # An array or a tensor.
        if not isinstance(values, list | tuple) or len(values) != len(candidates):
            raise InputError(f"{where} returned {values!r:.80} instead of a list of {len(candidates)} numbers.")
        return values

    def _finite(self, value: object, candidate: Candidate) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{self._on(candidate)} returned {value!r:.80} instead of a finite number.")
        return float(value)

    def _on(self, candidate: Candidate) -> str:
        return f"The reward '{self.name}', on document {candidate.document_id},"


def load_reward(name: str, function: str, given_as: str) -> UserReward:
    """Runs its file, but makes no instance of a class: only a process that scores needs that."""
    try:
        reward = UserReward(name, given_as, UserCode.find(function))
    except OSError as error:
        raise _unloadable(given_as, function, error) from error
    reward.load()
    return reward


@cache
def _instance(kind: type) -> Any:
    """One for each process, so that it loads its model once."""
    return kind()


@contextmanager
def _blaming(who: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"{who} raised {type(error).__name__}: {error}") from error


def _unloadable(given_as: str, function: str, error: Exception) -> InputError:
    return InputError(f"{given_as}: cannot load {function}: {error}")
