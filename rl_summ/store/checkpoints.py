"""A stage's progress and result, as safetensors files that carry their own checksum."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.io.storage import Folder
from rl_summ.store.migrations import migrated, newest
from rl_summ.store.migrations.models import CHECKPOINT_STEPS
from rl_summ.store.weights import Weights, digest

Record = dict[str, float | str]
"""One line of the training log."""

_KEPT = 2
_ARRAYS = ("weights", "best", "optimizer")
_NAME = re.compile(r"(?:stages|checkpoints)/([a-z]+)-([0-9a-f]{16})(?:-\d+)?\.safetensors")


@dataclass
class Progress:
    updates: int = 0
    rate_scale: float = 1.0
    best_score: float | None = None
    log: list[Record] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)
    best: Weights = field(default_factory=dict)
    """The weights with the best validation so far: in the end, the stage's result."""
    optimizer: Weights = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        arrays = {f"{group}/{name}": array for group in _ARRAYS for name, array in getattr(self, group).items()}
        rest = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name not in _ARRAYS}
        rest["format_version"] = newest(CHECKPOINT_STEPS)
        arrays["progress"] = np.frombuffer(json.dumps(rest).encode(), np.uint8)
        return save(arrays | {"checksum": np.frombuffer(digest(arrays).encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, content: bytes) -> Progress:
        arrays = load(content)
        if arrays.pop("checksum").tobytes() != digest(arrays).encode():
            raise ValueError("its checksum is wrong")
        stored = json.loads(arrays.pop("progress").tobytes()) | {group: {} for group in _ARRAYS}
        for key, array in arrays.items():
            group, _, name = key.partition("/")
            stored[group][name] = array
        return cls(**migrated(stored, stored.pop("format_version", 1), CHECKPOINT_STEPS))


class Filed(NamedTuple):
    stage: str
    key: str
    name: str


def filed_stages(folder: Folder) -> list[Filed]:
    """Its results, and then its checkpoints."""
    names = (f"{part}/{name}" for part in ("stages", "checkpoints") for name in (folder / part).names())
    return [Filed(match[1], match[2], match[0]) for match in map(_NAME.fullmatch, names) if match]


def read_progress(folder: Folder, name: str) -> Progress | None:
    """None if it is damaged."""
    try:
        return _read(folder, name)
    except _DamagedError:
        return None


class _DamagedError(Exception):
    """Not an `InputError`: a file that only cannot be read just now must never be taken for damaged and deleted."""


def _read(folder: Folder, name: str) -> Progress:
    content = folder.read(name)
    try:
        return Progress.from_bytes(content)
    except (SafetensorError, ValueError, KeyError) as error:
        raise _DamagedError(f"{folder / name} is damaged ({error}).") from error


class Checkpoints:
    """One stage's files in a run folder."""

    def __init__(self, run: Folder, stage: str, key: str) -> None:
        self._unfinished, self._finished = run / "checkpoints", run / "stages"
        self._prefix = f"{stage}-{key}"

    @classmethod
    def of_run(cls, run: Folder, stage: str, key: str) -> Checkpoints:
        """A run has each stage once. Its files keep the key that they began with, although an upgrade changes it."""
        return cls(run, stage, next((each.key for each in filed_stages(run) if each.stage == stage), key))

    @property
    def has_begun(self) -> bool:
        return bool(self._names())

    def _names(self) -> list[str]:
        return [name for name in self._unfinished.names() if name.startswith(self._prefix)]

    def latest(self) -> Progress:
        for name in reversed(self._names()):
            try:
                return _read(self._unfinished, name)
            except _DamagedError as error:
                say(f"{error} Going back to the state before it.")
                self._unfinished.delete(name)
        return Progress()

    def save(self, progress: Progress) -> None:
        self._unfinished.write(f"{self._prefix}-{progress.updates:09d}.safetensors", progress.to_bytes())
        for name in self._names()[:-_KEPT]:
            self._unfinished.delete(name)

    def result(self) -> Progress | None:
        if not self._finished.has(name := f"{self._prefix}.safetensors"):
            return None
        try:
            return _read(self._finished, name)
        except _DamagedError as error:
            raise InputError(f"{error} Restore it, or delete it to train that stage again.") from error

    def finish(self, progress: Progress) -> None:
        result = Progress(progress.updates, best_score=progress.best_score, log=progress.log, best=progress.best)
        self._finished.write(f"{self._prefix}.safetensors", result.to_bytes())
        for name in self._unfinished.names():
            if self._prefix in name:  # Also what a killed process had half written.
                self._unfinished.delete(name)
