"""Which of the documents about to be scored a model has trained on. They are matched by their text."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rl_summ.common.errors import InputError
from rl_summ.io.cache import cached
from rl_summ.io.sources import Source
from rl_summ.io.splits import TRAIN, VALIDATION, text_hash
from rl_summ.io.storage import Folder
from rl_summ.store.migrations.resuming import likely_sources
from rl_summ.store.run_files import read_run, read_trained_hashes, run_folder_of, write_trained_hashes


def record_training_documents(out: Folder, source: Source, init_from: str | None) -> None:
    """A model has also trained on what the one that it started from did."""
    if read_trained_hashes(out) is None:
        inherited = _trained_hashes(init_from, source.location) if init_from else None
        write_trained_hashes(out, _hashes_of(source) | (inherited or set()))


def part_to_score(source: Source, split: str | None, models: Sequence[str]) -> tuple[Source, str | None, list[str]]:
    """The source and split to score, and warnings. Split None is a whole source.

    A split that the user or the source names is scored as it is, so that its figures can be compared with others'.
    """
    split = split or (VALIDATION if source.has_own_splits else None)
    known = {model: _trained_hashes(model, source.location) for model in models}
    warnings = [
        f"The documents of {model}'s training cannot be found, so some may be among those scored."
        for model, own in known.items()
        if own is None
    ]
    scored = _hashes_in(source, split) if any(known.values()) else []
    seen = {model: own for model, own in known.items() if own and not own.isdisjoint(scored)}
    if not seen:
        return source, split, warnings
    trained = set().union(*(own for own in known.values() if own))
    count = sum(each in trained for each in scored)
    fact = f"{', '.join(seen)} trained on {count:,} of these {len(scored):,} documents of {source.name}"
    if split is None:
        with suppress(InputError):  # Too few documents to have a validation part.
            if trained.issuperset(_hashes_in(source, TRAIN)) and trained.isdisjoint(_hashes_in(source, VALIDATION)):
                return source, VALIDATION, [*warnings, f"{fact}, so only its validation part is scored."]
        with suppress(InputError):  # There are no others.
            rest = source.without(lambda text: text_hash(text) in trained)
            next(rest.rows(None))
            return rest, None, [*warnings, f"{fact}, so only the others are scored."]
    return source, split, [*warnings, f"{fact}, so the scores are higher than new documents would get."]


def _trained_hashes(model: str, data: str) -> set[int] | None:
    """Empty for a model outside a run folder. None for an earlier release's run whose data cannot be found."""
    if not (folder := run_folder_of(model)) or not (run := read_run(folder)):
        return set()
    if (recorded := read_trained_hashes(folder)) is not None:
        return recorded
    with suppress(InputError):
        return next(map(_hashes_of, likely_sources(run, data)), None)
    return None


def _hashes_in(source: Source, split: str | None) -> list[int]:
    return [text_hash(row.text) for row in source.rows(split)]


def _hashes_of(source: Source) -> set[int]:
    """Of its training documents. Cached, as a search asks for each trial and a large corpus is slow to read."""

    def build(folder: Path) -> None:
        np.save(folder / "hashes.npy", np.array(_hashes_in(source, TRAIN), np.uint64))

    return set(np.load(cached("training-documents", source.fingerprint, build) / "hashes.npy").tolist())
