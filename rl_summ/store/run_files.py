"""Reads what training and searching leave in a folder, without importing either."""

import base64
import json
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from rl_summ.common.credentials import shareable
from rl_summ.common.errors import InputError
from rl_summ.io.storage import Folder, absolute, is_uri
from rl_summ.store.migrations import migrated, newest
from rl_summ.store.migrations.records import RUN_STEPS, SEARCH_STEPS

RUN_FILE, LOG_FILE, SEARCH_FILE = "run.json", "metrics.jsonl", "search.json"
_TRAINED_FILE, _REFERENCES_FILE = "trained_documents.json", "references.json"
_STEPS: dict[str, Sequence[Callable[..., dict[str, Any]]]] = {RUN_FILE: RUN_STEPS, SEARCH_FILE: SEARCH_STEPS}


def read_run(folder: Folder) -> dict[str, Any] | None:
    return _read_versioned(folder, RUN_FILE, ["settings"])


def read_search(folder: Folder) -> dict[str, Any] | None:
    return _read_versioned(folder, SEARCH_FILE, ["metric", "settings", "trials"])


def write_record(folder: Folder, name: str, record: Mapping[str, Any]) -> None:
    """Of a run or a search. One that was migrated keeps the number of the format that it began in."""
    version = newest(_STEPS[name])
    content = {"began_in_format": version, **record, "format_version": version}
    folder.write(name, json.dumps(shareable(content), indent=1).encode())


def best_trial(folder: Folder) -> Folder | None:
    """The run folder of a search's best trial, if this is a search that has one."""
    search = read_search(folder)
    return folder / "trials" / search["best"] if search and search.get("best") else None


def best_repeats(folder: Folder) -> list[Folder]:
    """The run folders of each seed of a search's best point, if this is a search that repeats its points."""
    points = (read_search(folder) or {}).get("points")
    return [folder / "trials" / name for name in sorted(points[0]["trials"])] if points else []


def run_folder_of(model: str) -> Folder | None:
    """Where the run would be that made `model`, which is a run, a search, or a model folder inside one."""
    if model == "builtin":
        return None
    base, mark, query = model.partition("?") if is_uri(model) else (absolute(model), "", "")
    if PurePosixPath(base).name in ("model", "pretrained") and not read_run(Folder.at(model)):
        base = base.rstrip("/").rpartition("/")[0]
    folder = Folder.at(f"{base}{mark}{query}")
    return best_trial(folder) or folder


def read_trained_hashes(folder: Folder) -> set[int] | None:
    """The `text_hash` of each training document. None in a run of the first release."""
    if (stored := _read_versioned(folder, _TRAINED_FILE, ["hashes"])) is None:
        return None
    try:
        return {value for (value,) in struct.iter_unpack(">Q", base64.b64decode(stored["hashes"]))}
    except (ValueError, TypeError, struct.error) as error:
        raise InputError(f"{folder / _TRAINED_FILE} is damaged ({error}).") from error


def write_trained_hashes(folder: Folder, hashes: Iterable[int]) -> None:
    packed = base64.b64encode(b"".join(struct.pack(">Q", value) for value in sorted(hashes))).decode()
    folder.write(_TRAINED_FILE, json.dumps({"format_version": 1, "hashes": packed}).encode())


def read_references(folder: Folder) -> dict[str, Any] | None:
    """What a teacher wrote: each of `references` has a document's `id` and `digest`, and its `summary`."""
    return _read_versioned(folder, _REFERENCES_FILE, ["teacher", "key", "references"])


def write_references(folder: Folder, teacher: str, key: str, references: Sequence[dict[str, Any]]) -> None:
    content = {"format_version": 1, "teacher": teacher, "key": key, "references": references}
    folder.write(_REFERENCES_FILE, json.dumps(content, indent=1, ensure_ascii=False).encode(errors="replace"))


def read_log(folder: Folder) -> list[dict[str, Any]]:
    """Empty until the run's first checkpoint."""
    try:
        return [json.loads(line) for line in folder.read(LOG_FILE).splitlines()] if folder.has(LOG_FILE) else []
    except ValueError as error:
        raise InputError(f"{folder / LOG_FILE} is damaged ({error}).") from error


def _read_versioned(folder: Folder, name: str, keys: Sequence[str]) -> dict[str, Any] | None:
    if not folder.has(name):
        return None
    steps = _STEPS.get(name, ())
    try:
        content: dict[str, Any] = json.loads(folder.read(name))
        if (version := content["format_version"]) > newest(steps):
            raise InputError(f"{folder} has format {version}, from a newer rl-summ; upgrade to read it.")
        if missing := [key for key in keys if key not in content]:
            raise KeyError(missing[0])
        return migrated(content, version, steps, folder)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error.args[0]}" if isinstance(error, KeyError) else error
        raise InputError(f"{folder / name} is damaged ({cause}).") from error
