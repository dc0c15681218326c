"""Rewards that users bring: a function of one summary, or a class that scores a batch."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from inspect import Parameter
from numbers import Real
from typing import Any, NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.user_code import UserCode
from rl_summ.io.sources import EVERY_COLUMN
from rl_summ.rewards.protocol import Candidate

_instances: dict[tuple[type, str], Any] = {}
"""By class and options. One for each process, so that it loads its model once."""


class _Keywords(NamedTuple):
    """What can be passed by name."""

    is_required: dict[str, bool]
    takes_any: bool = False
    filled: tuple[str, ...] = ()
    """The names of the arguments that are passed by position."""
    texts: tuple[str, ...] = ()
    """Of those that are annotated as text, or are not annotated and have a text as their default."""

    @classmethod
    def of(cls, function: Callable[..., Any], by_position: int) -> "_Keywords":
        try:
            parameters = inspect.signature(function).parameters.values()
        except ValueError:  # Compiled code may have no signature.
            return cls({})
        kinds = {each.kind for each in parameters}
        filled = tuple(each.name for each in parameters if each.kind < Parameter.VAR_POSITIONAL)[:by_position]
        named = [each for each in parameters if each.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)]
        # `*args, **kwargs` is a wrapper's signature, and says nothing of what it wraps.
        takes_any = Parameter.VAR_KEYWORD in kinds and Parameter.VAR_POSITIONAL not in kinds
        texts = tuple(
            p.name for p in named if (type(p.default) if p.annotation is p.empty else p.annotation) in (str, "str")
        )
        return cls({p.name: p.default is p.empty for p in named if p.name not in filled}, takes_any, filled, texts)

    def typed(self, name: str, option: Any) -> Any:
        """A whole number can stand for its text. How 1.10 or `true` was spelled is no longer known."""
        if name in self.texts and isinstance(option, float | bool):
            raise InputError(
                f"The reward option {name!r} takes a text, not {option}. Quote it, as in {name}='\"...\"'."
            )
        return str(option) if name in self.texts and isinstance(option, int) else option

    def takes(self, name: str) -> bool:
        return name in self.is_required or (self.takes_any and name not in self.filled)


@dataclass(frozen=True)
class UserReward:
    """Gets the summary, the document and the reference, and by name its options and the columns that it names."""

    name: str
    given_as: str
    """The setting or flag that named it."""
    function: UserCode
    options: Mapping[str, Any] = field(default_factory=dict)

    def load(self) -> Any:
        try:
            found = self.function.load()
            if not hasattr(found, "score_batch") and not callable(found):
                raise TypeError("it is neither a function nor a class with the method score_batch")
        except Exception as error:
            raise _unloadable(self.given_as, str(self.function), error) from error
        return found

    def columns(self) -> dict[str, bool]:
        keywords, _, options = self._arguments(self.load())
        named = {name: is_required for name, is_required in keywords.is_required.items() if name not in options}
        return named | ({EVERY_COLUMN: False} if keywords.takes_any else {})

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        found = self.load()
        keywords, at_start, options = self._arguments(found)
        required = [name for name, is_required in keywords.is_required.items() if is_required]
        rows = [
            dict.fromkeys(required) | {name: value for name, value in each.columns.items() if keywords.takes(name)}
            for each in candidates
        ]
        if hasattr(found, "score_batch"):
            with _blaming(f"The reward '{self.name}', as it started,"):
                scorer = _instance(found, at_start) if isinstance(found, type) else found
            names = dict.fromkeys(name for row in rows for name in row)
            columns = {name: [row.get(name) for row in rows] for name in names}
            values = self._score_batch(partial(scorer.score_batch, **columns | options), candidates)
            return [self._finite(value, each) for value, each in zip(values, candidates)]
        scores = []
        for each, row in zip(candidates, rows):
            with _blaming(self._on(each)):
                value = found(each.summary, each.document, each.reference, **row | options)
            scores.append(self._finite(value, each))
        return scores

    def _arguments(self, found: Any) -> tuple[_Keywords, dict[str, Any], dict[str, Any]]:
        """What the scoring call takes, the options for a class's constructor, and the options for that call."""
        call = getattr(found, "score_batch", found)
        is_class = isinstance(found, type) and call is not found
        has_self = is_class and inspect.isfunction(inspect.getattr_static(found, "score_batch"))
        keywords, constructor = _Keywords.of(call, 3 + has_self), _Keywords.of(found, 0) if is_class else _Keywords({})
        at_start = {key: constructor.typed(key, value) for key, value in self.options.items() if constructor.takes(key)}
        options = {key: keywords.typed(key, value) for key, value in self.options.items() if key not in at_start}
        if unknown := [key for key in options if not keywords.takes(key)]:
            known = ", ".join([*constructor.is_required, *keywords.is_required]) or "none"
            raise InputError(
                f"The reward '{self.name}' has no argument for the option {unknown[0]!r}. It has: {known}."
            )
        if lacking := [key for key, is_required in constructor.is_required.items() if is_required > (key in at_start)]:
            raise InputError(f"The reward '{self.name}' needs the option {lacking[0]!r} to start.")
        return keywords, at_start, options

    def _score_batch(self, call: Callable[..., Any], candidates: Sequence[Candidate]) -> Sequence[object]:
        where = f"The reward '{self.name}', on the batch that starts with document {candidates[0].document_id},"
        with _blaming(where):
            values = call(*map(list, zip(*((c.summary, c.document, c.reference) for c in candidates))))
        values = values.tolist() if hasattr(values, "tolist") else values  # An array or a tensor.
        if not isinstance(values, list | tuple) or len(values) != len(candidates):
            raise InputError(f"{where} returned {values!r:.80} instead of a list of {len(candidates)} numbers.")
        return values

    def _finite(self, value: object, candidate: Candidate) -> float:
        value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's or PyTorch's scalar.
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{self._on(candidate)} returned {value!r:.80} instead of a finite number.")
        return float(value)

    def _on(self, candidate: Candidate) -> str:
        return f"The reward '{self.name}', on document {candidate.document_id},"


def load_reward(name: str, function: str, given_as: str, options: Mapping[str, Any]) -> UserReward:
    """Runs its file, but makes no instance of a class: only a process that scores needs that."""
    try:
        reward = UserReward(name, given_as, UserCode.find(function), options)
    except OSError as error:
        raise _unloadable(given_as, function, error) from error
    reward.columns()
    return reward


def _instance(kind: type, options: Mapping[str, Any]) -> Any:
    if (key := (kind, repr(options))) not in _instances:
        _instances[key] = kind(**deepcopy(options))  # If it changed them, it would not be found again.
    return _instances[key]


@contextmanager
def _blaming(who: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"{who} raised {type(error).__name__}: {error}") from error


def _unloadable(given_as: str, function: str, error: Exception) -> InputError:
    return InputError(f"{given_as}: cannot load {function}: {error}")
