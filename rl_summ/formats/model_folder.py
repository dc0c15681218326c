"""An exported model: a JSON config, a vocabulary and safetensors weights."""

import json
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load, save

from rl_summ.common.errors import InputError
from rl_summ.config.schema import Config
from rl_summ.io.storage import Folder, is_uri
from rl_summ.policies.blueprint import Blueprint
from rl_summ.policies.networks import Networks, Weights
from rl_summ.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
BUILTIN = Path(__file__).parents[1] / "model"
BUILTIN_POINTER = BUILTIN.with_name("pointer_model")
"""What `init_from=builtin` gives to settings without a planner. Stored runs began from these very weights."""

_CONFIG, _VOCABULARY, _WEIGHTS = "config.json", "vocabulary.json", "weights.safetensors"
_ABOUT_THE_RUN = {"init_from": True, "resources": True, "rewards": True, "data": {"source"}}


def save_model(blueprint: Blueprint, weights: Weights, folder: Folder) -> None:
    settings = blueprint.config.model_dump(exclude=_ABOUT_THE_RUN)  # type: ignore[arg-type]
    config = {"format_version": FORMAT_VERSION, "files": sorted(blueprint.files), "settings": settings}
    for name, content in blueprint.files.items():
        folder.write(name, content)
    folder.write(_VOCABULARY, blueprint.vocabulary.to_json())
    folder.write(_WEIGHTS, save(weights))
    folder.write(_CONFIG, json.dumps(config, indent=1).encode())  # Last, as it marks a model.


def load_model(location: str | None) -> Networks:
    """From a model folder, a run folder, or a URI of either. None or "builtin": the model inside the package."""
    location, prefix = _find(location)

    def read(name: str) -> bytes:
        if ".." in name or (content := _read(location, f"{prefix}{name}")) is None:
            raise ValueError(f"{name} is missing")
        return content

    try:
        config = json.loads(read(_CONFIG))
        if config["format_version"] > FORMAT_VERSION:
            raise ValueError(f"it has format {config['format_version']}, from a newer rl-summ; upgrade to read it")
        files = {name: read(name) for name in config["files"]}
        networks = Networks(Blueprint(Config(**config["settings"]), Vocabulary.from_json(read(_VOCABULARY)), files))
        weights = load(read(_WEIGHTS))
        if missing := networks.tensors.keys() - weights.keys():
            raise ValueError(f"{_WEIGHTS} lacks {min(missing)}")
        networks.load(weights)
    except (ValueError, KeyError, TypeError, SafetensorError) as error:
        cause = f"{_CONFIG} lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"Cannot load the model in {location}: {cause}.") from error
    return networks


def model_files(location: str | None) -> dict[str, bytes]:
    """What another machine needs to load the same model."""
    location, prefix = _find(location)
    folder = Folder.at(location) / prefix.rstrip("/") if prefix else Folder.at(location)
    return {name: folder.read(name) for name in folder.names() if not name.startswith(".") and name != "README.md"}


def _find(location: str | None) -> tuple[str, str]:
    location = str(BUILTIN) if location in (None, "builtin") else str(location)
    prefix = next((prefix for prefix in ("", "model/") if _read(location, prefix + _CONFIG) is not None), None)
    if prefix is None:
        raise InputError(f"{location} holds no model: expected {_CONFIG} there or in its `model` folder.")
    return location, prefix


def _read(location: str, name: str) -> bytes | None:
    if is_uri(location):
        folder = Folder.at(location)
        return folder.read(name) if folder.has(name) else None
    path = Path(location).expanduser() / name  # Without pyarrow, whose import would delay the first summary.
    return path.read_bytes() if path.is_file() else None
