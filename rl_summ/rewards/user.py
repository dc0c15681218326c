"""Rewards that users bring: a function of one summary, or a class that scores a batch."""

import importlib
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.rewards.protocol import Candidate


@dataclass(frozen=True)
class UserReward:
    """Holds a user's file as text, so that it reaches machines that lack the file, whatever the file defines."""

    name: str
    given_as: str
    """The setting or flag that named it."""
    attribute: str
    location: str
    """A file's path, or the name of an installed module."""
    code: bytes | None
    """The file's."""

    def load(self) -> Any:
        try:
            module = importlib.import_module(self.location) if self.code is None else _run(self.location, self.code)
            found = getattr(module, self.attribute)
            if not hasattr(found, "score_batch") and not callable(found):
                raise TypeError("it is neither a function nor a class with the method score_batch")
        except Exception as error:
            raise _unloadable(self.given_as, f"{self.location}:{self.attribute}", error) from error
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
    location, _, attribute = function.rpartition(":")
    try:
        file = Path(location).absolute() if location.endswith(".py") else _file_in_working_folder(location)
        code = file.read_bytes() if file else None
    except OSError as error:
        raise _unloadable(given_as, function, error) from error
    reward = UserReward(name, given_as, attribute, str(file or location), code)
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


def _file_in_working_folder(module: str) -> Path | None:
    """A lone module there is the user's own file. Packages, as they import their other parts, must be installed."""
    sys.path.append(str(Path.cwd()))
    file = Path.cwd() / f"{module}.py"
    return file if file.is_file() else None


@cache
def _run(path: str, code: bytes) -> ModuleType:
    module = ModuleType(f"rl_summ_reward_{Path(path).stem}")
    module.__file__, sys.modules[module.__name__] = path, module
    sys.path.append(str(Path(path).parent))  # As for a script.
    exec(compile(code, path, "exec"), vars(module))
    return module


def _unloadable(given_as: str, function: str, error: Exception) -> InputError:
    return InputError(f"{given_as}: cannot load {function}: {error}")
