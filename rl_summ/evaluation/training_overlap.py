"""Whether a model has trained on the data that it is about to be scored on."""

from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.formats.run_files import best_trial, read_run
from rl_summ.io.sources import READING_SETTINGS, Source, open_source
from rl_summ.io.storage import Folder, absolute, is_uri


def default_split(source: Source, models: Iterable[str]) -> tuple[str | None, str | None]:
    """Validation, or None for all of a source without splits that no model has seen. Also a warning, if one has."""
    if source.has_own_splits:
        return "validation", None
    if seen := _trained_on(source.name, models):
        return "validation", f"{', '.join(seen)} trained on {source.name}, so only its validation part is scored."
    return None, None


def _trained_on(data: str, models: Iterable[str]) -> list[str]:
    """The models whose run names this source, or one with the same content. An exported model alone does not tell."""

    @cache
    def fingerprint(**reading: Any) -> str | None:
        try:
            return open_source(data, **reading).fingerprint
        except InputError:  # It lacks the run's columns, so it is other data.
            return None

    def has_read(run: dict[str, Any]) -> bool:
        settings = run["settings"]["data"]
        reading = {name: settings.get(name) for name in READING_SETTINGS}
        return bool(settings["source"] == absolute(data) or run["data"] == fingerprint(**reading))

    return [model for model in models if model != "builtin" and (run := _run_of(model)) and has_read(run)]


def _run_of(model: str) -> dict[str, Any] | None:
    """`model` is a run, a search, or a model folder inside one."""
    base, mark, query = model.partition("?") if is_uri(model) else (absolute(model), "", "")
    if PurePosixPath(base).name in ("model", "pretrained") and not read_run(Folder.at(model)):
        base = base.rstrip("/").rpartition("/")[0]
    folder = Folder.at(f"{base}{mark}{query}")
    return read_run(best_trial(folder) or folder)
