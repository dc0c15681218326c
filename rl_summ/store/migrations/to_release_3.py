"""To model format 3, and format 2 of runs, searches and checkpoints."""

from collections.abc import Mapping
from typing import Any

from rl_summ.common.credentials import shareable
from rl_summ.config.loading import NO_PRESET, flatten
from rl_summ.config.removed import why_removed
from rl_summ.io.storage import Folder
from rl_summ.store.migrations import to_release_2
from rl_summ.store.migrations.settings import Json, Model, filled
from rl_summ.store.stage_keys import origin_of

_ADDED = {
    "data": {"vocabulary_min_documents": 2, "query_column": None},
    "word_vectors": {"source": "corpus"},
    "coherence": {"kind": "arc2"},
    "rl": {"encoder_rate_share": 1},
    "decoding": {"forecast_weight": 1},
}
"""At the values that do what the second release did."""
_FIRST_PRESETS = ("demo", "hysum", "hysum-bert", "hysum-paper", "rnes", "rnes-paper")


def settings(stored: Json) -> Json:
    return filled(_without_removed(to_release_2.settings(stored)), _ADDED)


def model(stored: Model) -> Model:
    return stored._replace(settings=settings(stored.settings))


def checkpoint(stored: Json) -> Json:
    return stored


def run(stored: Json, folder: Folder) -> Json:
    """The vocabulary is known once a model has been written. Until then the run lends no stage."""
    names = (name for name in ("pretrained/vocabulary.json", "model/vocabulary.json") if folder.has(name))
    origin = next((origin_of(stored["data"], folder.read(name), stored["fine_tuned"]) for name in names), None)
    return _record(stored, "settings") | {"origin": origin}


def search(stored: Json, _: Folder) -> Json:
    return {"seeds": [], "points": []} | _record(stored, "common_settings")


def _record(stored: Json, key: str) -> Json:
    """The presets' copies give way to what a command must name itself, for each preset that it may have used.

    The first release kept no copies. Its presets, like the defaults, are told apart only by their task.
    """
    stored = shareable(stored)
    own = dict(flatten(stored[key]))
    presets = {NO_PRESET: {}} | stored.pop("presets", {name: {} for name in _FIRST_PRESETS})
    commands = {
        preset: ["task", *(name for name, value in values.items() if own.get(name, value) != value)]
        for preset, values in presets.items()
    }
    return stored | {key: settings(stored[key]), "commands": commands, "began_in_format": 1}


def _without_removed(section: Mapping[str, Any], prefix: str = "") -> Json:
    return {
        name: _without_removed(value, f"{prefix}{name}.") if isinstance(value, dict) else value
        for name, value in section.items()
        if not why_removed(prefix + name)
    }
