"""The steps of run.json and search.json. The first two releases both wrote format 1."""

from rl_summ.common.credentials import shareable
from rl_summ.config.loading import NO_PRESET, flatten
from rl_summ.io.storage import Folder
from rl_summ.store.migrations import Json
from rl_summ.store.migrations.one_manager import ADVISED_TAGGER, is_advised
from rl_summ.store.migrations.settings import of_release_3
from rl_summ.store.stage_keys import origin_of

_FIRST_PRESETS = ("demo", "hysum", "hysum-bert", "hysum-paper", "rnes", "rnes-paper")


def replaced_settings(record: Json, settings: Json) -> list[str]:
    """Those that did nothing in a run or search, and have got other values."""
    is_replaced = record["began_in_format"] == 1 and is_advised(settings)
    return [f"worker.{name}" for name in ADVISED_TAGGER if is_replaced]


def _run_to_2(stored: Json, folder: Folder) -> Json:
    """The vocabulary is known once a model has been written. Until then the run lends no stage."""
    names = (name for name in ("pretrained/vocabulary.json", "model/vocabulary.json") if folder.has(name))
    origin = next((origin_of(stored["data"], folder.read(name), stored["fine_tuned"]) for name in names), None)
    return _record(stored, "settings") | {"origin": origin}


def _search_to_2(stored: Json, _: Folder) -> Json:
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
    return stored | {key: of_release_3(stored[key]), "commands": commands, "began_in_format": 1}


RUN_STEPS = (_run_to_2,)
SEARCH_STEPS = (_search_to_2,)
