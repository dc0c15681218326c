"""Documents with their summaries, from a file, a folder, a URI or the hub. See docs/data.md."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.io.columns import Column, is_empty
from rl_summ.io.documents import read_documents, read_predictions, with_unix_line_ends
from rl_summ.io.files import list_files
from rl_summ.io.hub import download, is_hub_id
from rl_summ.io.parts import Part, find_parts
from rl_summ.io.splits import TRAIN, VALIDATION, Holdout, group_by_split, in_usual_order, standard_name
from rl_summ.io.tables import is_table

__all__ = ["Row", "Skipped", "Source", "is_hub_id", "open_source", "read_documents", "read_predictions"]

SAMPLE = Path(__file__).parents[1] / "data" / "sample.jsonl"
READING_SETTINGS = {"text_column", "summary_column", "format", "encoding", "limit"}
"""The settings under `data` that are arguments of `open_source`."""
_SKIPPED_PLACES_SHOWN = 5


class Row(NamedTuple):
    id: str
    text: str
    summary: str


class Skipped(NamedTuple):
    file: str
    row: int
    reason: str


def open_source(
    source: str | None,
    *,
    text_column: str | None = None,
    summary_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    limit: int | None = None,
) -> Source:
    """Open a path, a URI or a hub id; None is the bundled sample. `limit` keeps the first usable rows of each split."""
    if limit is not None and limit < 1:
        raise InputError(f"data.limit must be at least 1, not {limit}.")
    name = "the bundled sample" if source is None else source
    columns = (Column.text(text_column), Column.summary(summary_column))
    if source is not None and is_hub_id(source):
        return Source(name, download(source), columns, limit, has_own_splits=True)
    listing = list_files(str(SAMPLE) if source is None else source, format, encoding)
    parts = find_parts(listing, name)
    named_splits = group_by_split(parts, listing)
    return Source(name, named_splits or {TRAIN: parts}, columns, limit, has_own_splits=bool(named_splits))


class Source:
    """Rows by split, read from the files anew each time. Made by `open_source`."""

    def __init__(
        self,
        name: str,
        parts: dict[str, list[Part]],
        columns: tuple[Column, Column],
        limit: int | None,
        *,
        has_own_splits: bool,
    ) -> None:
        self.name = name
        self.has_own_splits = has_own_splits
        self._parts = {split: parts[split] for split in in_usual_order(parts)}
        self._columns = columns
        self._limit = limit
        self._makes_validation = TRAIN in parts and VALIDATION not in parts
        self._skipped: dict[Skipped, None] = {}  # An ordered set.
        self.splits = in_usual_order([*parts, VALIDATION] if self._makes_validation else parts)
        self._check_columns()

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the content and the arguments, not with where the files lie."""
        content = {split: [part.digests() for part in parts] for split, parts in self._parts.items()}
        arguments = [*(column.given_name for column in self._columns), self._limit]
        return hashlib.sha256(json.dumps([content, arguments]).encode()).hexdigest()[:32]

    def rows(self, split: str | None) -> Iterator[Row]:
        """The usable rows of a split, or with None those of the whole source."""
        if split is None:
            return (row for stored in self._parts for row in self._limited(self._read(stored), stored))
        split = self._known(split)
        if self._is_made(split):
            holdout = self._holdout
            return self._limited((row for row in self._read(TRAIN) if holdout.split_of(row.text) == split), split)
        return self._limited(self._read(split), split)

    def size(self, split: str | None) -> int:
        """An upper estimate of the rows, for progress bars."""
        if split is None:
            return sum(map(self._stored_size, self._parts))
        split = self._known(split)
        if not self._is_made(split):
            return self._stored_size(split)
        size = self._holdout.held_out_rows if split == VALIDATION else self._holdout.kept_rows
        return min(size, self._limit or size)

    @property
    def skipped(self) -> list[Skipped]:
        """The rows passed over in the reading so far."""
        return list(self._skipped)

    def skipped_report(self) -> str | None:
        skipped = self.skipped
        if not skipped:
            return None
        reasons = ", ".join(f"{count:,} with {why}" for why, count in Counter(row.reason for row in skipped).items())
        places = ", ".join(f"{row.file}:{row.row}" for row in skipped[:_SKIPPED_PLACES_SHOWN])
        more = f" and {len(skipped) - _SKIPPED_PLACES_SHOWN:,} more" if len(skipped) > _SKIPPED_PLACES_SHOWN else ""
        return f"Skipped {len(skipped):,} row{'s' * (len(skipped) > 1)} ({reasons}): {places}{more}"

    def _check_columns(self) -> None:
        for parts in self._parts.values():
            for part in parts:
                if is_table(part.file):
                    next(part.records(self._columns), None)

    def _known(self, split: str) -> str:
        if standard_name(split) not in self.splits:
            raise InputError(f"{self.name} has no split {split!r}. Its splits are: {', '.join(self.splits)}.")
        return standard_name(split)

    def _is_made(self, split: str) -> bool:
        return self._makes_validation and split in (TRAIN, VALIDATION)

    @cached_property
    def _holdout(self) -> Holdout:
        # Over every row whatever the limit, or a model trained with one limit could be scored on its own training rows.
        return Holdout.choose((row.text for row in self._read(TRAIN)), self.name)

    def _stored_size(self, split: str) -> int:
        size = sum(part.size(self._columns) for part in self._parts[split])
        return min(size, self._limit or size)

    def _limited(self, rows: Iterator[Row], split: str) -> Iterator[Row]:
        first = next(rows, None)
        if first is None:
            where = f"The {split} split of {self.name}" if self.has_own_splits else self.name
            raise InputError(
                f"{where} has no row with both a text and a summary. {self.skipped_report() or ''}".strip()
            )
        yield first
        yield from islice(rows, self._limit and self._limit - 1)

    def _read(self, stored_split: str) -> Iterator[Row]:
        for part in self._parts[stored_split]:
            for row, row_id, (text, summary) in part.records(self._columns):
                if is_empty(text) or is_empty(summary):
                    self._skipped[Skipped(part.file.name, row, "empty text" if is_empty(text) else "empty summary")] = (
                        None
                    )
                else:
                    row_id = row_id or f"{part.file.relative_name}:{row}"
                    yield Row(row_id, with_unix_line_ends(text), with_unix_line_ends(summary))
