"""Reads what training and searching leave in a folder, without importing either."""

import json
from collections.abc import Sequence
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.io.storage import Folder

FORMAT_VERSION = 1
RUN_FILE, LOG_FILE, SEARCH_FILE = "run.json", "metrics.jsonl", "search.json"


def read_run(folder: Folder) -> dict[str, Any] | None:
    return _read_versioned(folder, RUN_FILE, ["settings"])


def read_search(folder: Folder) -> dict[str, Any] | None:
    return _read_versioned(folder, SEARCH_FILE, ["metric", "settings", "trials"])


def best_trial(folder: Folder) -> Folder | None:
    """The run folder of a search's best trial, if this is a search that has one."""
    search = read_search(folder)
    return folder / "trials" / search["best"] if search and search.get("best") else None


def best_repeats(folder: Folder) -> list[Folder]:
    """The run folders of each seed of a search's best point, if this is a search that repeats its points."""
    points = (read_search(folder) or {}).get("points")
    return [folder / "trials" / name for name in sorted(points[0]["trials"])] if points else []


def read_log(folder: Folder) -> list[dict[str, Any]]:
    """Empty until the run's first checkpoint."""
    try:
        return [json.loads(line) for line in folder.read(LOG_FILE).splitlines()] if folder.has(LOG_FILE) else []
    except ValueError as error:
        raise InputError(f"{folder / LOG_FILE} is damaged ({error}).") from error


def _read_versioned(folder: Folder, name: str, keys: Sequence[str]) -> dict[str, Any] | None:
    if not folder.has(name):
        return None
    try:
        content: dict[str, Any] = json.loads(folder.read(name))
        is_newer = content["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / name} is damaged ({error}).") from error
    if is_newer:
        raise InputError(f"{folder} has format {content['format_version']}, from a newer rl-summ; upgrade to read it.")
    if missing := [key for key in keys if key not in content]:
        raise InputError(f"{folder / name} is damaged (it lacks {missing[0]}).")
    return content
