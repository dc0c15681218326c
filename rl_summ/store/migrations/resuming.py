"""The steps for a run or search of format 1 that need more than its own files: its data, or the model it began from."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from safetensors.numpy import load

from rl_summ.common.errors import InputError
from rl_summ.io.sources import READING_SETTINGS, Source, is_remote, open_source
from rl_summ.io.storage import absolute
from rl_summ.store.migrations import Json
from rl_summ.store.weights import WEIGHTS_FILE, digest

EARLIER_BUILTIN = (
    "It began from a model inside another release. Add init_from=FOLDER, with that release's rl_summ/model, "
    "or for a pointer its rl_summ/pointer_model."
)


def reads_the_same_files(record: Json, source: Source) -> bool:
    """Whether the first release gave these files the record's fingerprint. It read no workbooks."""
    if record["began_in_format"] > 1 or source.teacher_name:
        return False
    content = {
        split: digests
        for split, parts in source.parts.items()
        if (digests := [part.digests() for part in parts if part.file.suffix != ".xlsx"])
    }
    data = record["common_settings" if "trials" in record else "settings"]["data"]
    arguments = [data["text_column"], data["summary_column"], data["limit"]]
    return bool(hashlib.sha256(json.dumps([content, arguments]).encode()).hexdigest()[:32] == record["data"])


def began_from(run: Json, model: dict[str, bytes]) -> bool:
    """The run hashed some of its parent's networks as they were stored then. A migrated parent cannot be checked."""
    if json.loads(model["config.json"])["format_version"] > 2:
        return True
    weights = load(model[WEIGHTS_FILE])
    parts = {name: "gate" if name.startswith("manager.gate.") else name.partition(".")[0] for name in weights}
    kinds = set(parts.values())
    subsets = (subset for size in range(len(kinds), 0, -1) for subset in combinations(kinds, size))
    return any(digest({n: weights[n] for n in weights if parts[n] in each}) == run["fine_tuned"] for each in subsets)


def likely_sources(run: Json, data: str) -> list[Source]:
    """The run kept only a fingerprint of its data. If that has changed, its rows now are the best guess."""
    sources = list(_possible_sources(run, data))
    exact = [source for source in sources if source.fingerprint == run["data"]]
    named = [
        source for source in sources if run["settings"]["data"]["source"] in (source.location, absolute(source.name))
    ]
    return exact + named


def _possible_sources(run: Json, data: str) -> Iterator[Source]:
    """The data at hand, which may be a copy, and the run's own unless it would have to be downloaded."""
    settings = run["settings"]["data"]
    reading = {name: settings[name] for name in READING_SETTINGS if name in settings}
    own = settings["source"]
    for location in dict.fromkeys([data] if is_remote(own) else [data, own]):
        with suppress(InputError):  # It is gone, or it lacks the run's columns.
            yield open_source(location, **reading)
