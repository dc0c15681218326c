"""An exported model: a JSON config, a vocabulary, safetensors weights and, for a planner, ONNX graphs.

Reading a folder needs no torch, and migrates one of an earlier format in memory.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from rl_summ.common.errors import InputError
from rl_summ.common.installs import explaining_missing_readers
from rl_summ.config.schema import Config
from rl_summ.io.storage import Folder, is_uri
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.damage import naming_damage
from rl_summ.store.migrations import migrated, newest
from rl_summ.store.migrations.models import MODEL_STEPS, Model
from rl_summ.store.weights import WEIGHTS_FILE, Weights
from rl_summ.text.public_vocabulary import read_vocabulary

FORMAT_VERSION = newest(MODEL_STEPS)
BUILTIN = Path(__file__).parents[1] / "model"

_CONFIG, _VOCABULARY = "config.json", "vocabulary.json"
_ABOUT_THE_RUN = {
    "init_from": True,
    "resources": True,
    "rewards": True,
    "data": {"source", "teacher", "teacher_options"},
}
_graph_settings = attrgetter(
    *("task", "word_vectors.size", "worker.kind", "worker.hidden_size", "worker.features"),
    *(f"manager.{name}" for name in ("kind", "words", "context", "features", "token_features", "hidden_size")),
)


@dataclass(frozen=True)
class StoredModel:
    location: str
    blueprint: Blueprint
    weights: bytes
    graphs: dict[str, bytes]
    """All that summarizing needs, or none."""

    def arrays(self) -> Weights:
        with self.checking_weights():
            arrays = load(self.weights)
            if broken := [name for name, array in arrays.items() if not np.isfinite(array).all()]:
                raise ValueError(f"{min(broken)} holds NaN or infinity")
        return arrays

    def explaining(self) -> AbstractContextManager[None]:
        """Turns a `ValueError` into a message about this model."""
        return _explained(self.location)

    @contextmanager
    def checking_weights(self) -> Iterator[None]:
        with self.explaining(), naming_damage(WEIGHTS_FILE):
            yield


def write_model(blueprint: Blueprint, weights: Weights, folder: Folder, graphs: dict[str, bytes]) -> None:
    """`graphs` are all the ONNX graphs that summarizing needs, or none."""
    binaries = {WEIGHTS_FILE: save(weights)} | graphs
    config = {
        "format_version": FORMAT_VERSION,
        "files": sorted(blueprint.files),
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in binaries.items()},
        "settings": blueprint.config.model_dump(exclude=_ABOUT_THE_RUN),  # type: ignore[arg-type]
    }
    for name, content in {**blueprint.files, _VOCABULARY: blueprint.vocabulary.to_json(), **binaries}.items():
        folder.write(name, content)
    folder.write(_CONFIG, json.dumps(config, indent=1).encode())  # Last, as it marks a model.


def read_model(location: str | None) -> StoredModel:
    """From a model folder, a run folder, or a URI of either. None or "builtin": the model inside the package."""
    place, prefix = _find(location)

    def read(name: str) -> bytes:
        if ".." in name or (content := _read(place, prefix + name)) is None:
            raise ValueError(f"{name} is missing")
        return content

    with _explained(place):
        content = read(_CONFIG)
        with naming_damage(_CONFIG):
            stored = json.loads(content)
        if stored["format_version"] > FORMAT_VERSION:
            raise ValueError(f"it has format {stored['format_version']}, from a newer rl-summ; upgrade to read it")
        checksums = dict(stored.get("sha256", {}))
        content = read(_VOCABULARY)
        with naming_damage(_VOCABULARY):
            vocabulary = read_vocabulary(content)

        # Torch can stand in for a graph that is missing.
        graphs = {name: _read(place, prefix + name) for name in checksums if re.fullmatch(r"\w+\.onnx", name)}
        weights = read(WEIGHTS_FILE)
        present = {name: graph for name, graph in graphs.items() if isinstance(graph, bytes)}
        for name, content in {WEIGHTS_FILE: weights, **present}.items():
            if name in checksums and hashlib.sha256(content).hexdigest() != checksums[name]:
                raise ValueError(f"{name} is damaged: its checksum is not the one in {_CONFIG}")
        settings, whole = stored["settings"], present if present == graphs else {}
        files = {name: read(name) for name in stored["files"]}
        if stored["format_version"] < FORMAT_VERSION:
            with naming_damage(WEIGHTS_FILE):
                model = Model(settings, load(weights), files)
            settings, arrays, files = migrated(model, stored["format_version"], MODEL_STEPS)
        blueprint = Blueprint(Config(**settings), vocabulary, files)
    if stored["format_version"] < FORMAT_VERSION:
        weights, whole = _completed(blueprint.config, arrays)
    return StoredModel(place, blueprint, weights, whole)


def _completed(config: Config, weights: Weights) -> tuple[bytes, dict[str, bytes]]:
    """The packaged model lends a migrated one its judge of relevance, and its graphs if their networks are alike."""
    packaged = read_model(None)
    is_alike = _graph_settings(config) == _graph_settings(packaged.blueprint.config)
    return save(packaged_relevance() | weights), packaged.graphs if is_alike else {}


def packaged_relevance() -> Weights:
    """It reads only the public vocabulary, so it fits every model."""
    return {name: array for name, array in read_model(None).arrays().items() if name.startswith("manager.relevance.")}


def model_files(location: str | None) -> dict[str, bytes]:
    """What another machine needs to load the same model, as it is stored."""
    location, prefix = _find(location)
    folder = Folder.at(location) / prefix.rstrip("/") if prefix else Folder.at(location)
    return {name: folder.read(name) for name in folder.names() if not name.startswith(".") and name != "README.md"}


@contextmanager
def _explained(location: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        cause = f"{_CONFIG} lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"Cannot load the model in {location}: {cause}.") from error


def _find(location: str | None) -> tuple[str, str]:
    location = str(BUILTIN) if location in (None, "builtin") else str(location)
    prefix = next((prefix for prefix in ("", "model/") if _read(location, prefix + _CONFIG) is not None), None)
    if prefix is None:
        raise InputError(f"{location} holds no model: expected {_CONFIG} there or in its `model` folder.")
    return location, prefix


def _read(location: str, name: str) -> bytes | None:
    if is_uri(location):
        with explaining_missing_readers(location):
            folder = Folder.at(location)
        return folder.read(name) if folder.has(name) else None
    path = Path(location).expanduser() / name  # Without pyarrow, whose import would delay the first summary.
    return path.read_bytes() if path.is_file() else None
