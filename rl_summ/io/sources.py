"""Documents, with their summaries or alone, from a file, a folder, a URI or the hub. See docs/data.md."""

from __future__ import annotations

import copy
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rl_summ.common.credentials import without_credentials
from rl_summ.common.errors import InputError
from rl_summ.io.columns import Column, MissingColumnError, is_empty, plain_name, shown_names
from rl_summ.io.files import File, list_files, with_unix_line_ends
from rl_summ.io.formats import DOCUMENT_FORMATS
from rl_summ.io.hub import download, is_hub_id
from rl_summ.io.parts import Pair, Part, find_parts, has_summaries
from rl_summ.io.reading import ReadOptions
from rl_summ.io.splits import TRAIN, VALIDATION, Holdout, group_by_split, in_usual_order, named_splits, standard_name
from rl_summ.io.storage import is_uri
from rl_summ.io.tables import is_table

__all__ = ["Row", "Skipped", "Source", "is_hub_id", "is_remote", "open_source"]

SAMPLE = Path(__file__).parents[1] / "data" / "sample.jsonl"
READING_SETTINGS = {"text_column", "summary_column", "query_column", "summaries", "format", "encoding", "limit"}
"""The settings under `data` that are arguments of `open_source`."""
EVERY_COLUMN = "*"
_PLACES_SHOWN = 5
_ROWS_SEARCHED = 200
"""For the names of the columns, as JSON Lines may leave some out of a row."""


class Row(NamedTuple):
    id: str
    text: str
    summary: str
    is_markdown: bool = False
    query: str = ""
    passages: tuple[str, ...] = ()
    """Where the row has a list of them. `text` is then these, with blank lines between them."""
    columns: Mapping[str, Any] = {}
    """Those that `Source.showing` named, as JSON could hold them."""


class Skipped(NamedTuple):
    file: str
    row: int | str
    reason: str


def open_source(
    source: str | None,
    *,
    text_column: str | None = None,
    summary_column: str | None = None,
    query_column: str | None = None,
    summaries: bool | None = True,
    format: str | None = None,
    encoding: str | None = None,
    limit: int | None = None,
) -> Source:
    """Open a path, a URI or a hub id; None is the bundled sample. `limit` keeps the first usable rows of each split.

    `summaries` False reads the documents alone, and None reads their summaries if there are any.
    """
    if limit is not None and limit < 1:
        raise InputError(f"data.limit must be at least 1, not {limit}.")
    location = "the bundled sample" if source is None else source
    reading = ReadOptions(format, encoding)

    def columns_of(files: list[File]) -> list[Column]:
        both = [Column.text(text_column), Column.summary(summary_column)]
        is_read = (summary_column is not None or has_summaries(files, both)) if summaries is None else summaries
        return both if is_read else both[:1]

    if source is not None and is_hub_id(source):
        splits = {
            split: [Part(reading.applied_to(each.file)) for each in own] for split, own in download(source).items()
        }
        columns = columns_of([part.file for own in splits.values() for part in own])
        return Source(location, splits, columns, limit, reading, query_column, has_own_splits=True)
    listing = list_files(str(SAMPLE) if source is None else source)
    files = reading.files_of(listing)
    columns = columns_of(files)
    parts = _without_side_workbooks(find_parts(files, location, columns), columns)
    splits = group_by_split(parts, listing)
    read = {file.name for part in parts for file in (part.file, part.summary_file) if file}
    unread = [file for file in files if file.name not in read and (is_table(file) or file.suffix in DOCUMENT_FORMATS)]
    own = splits or {TRAIN: parts}
    return Source(location, own, columns, limit, reading, query_column, has_own_splits=bool(splits), unread=unread)


def is_remote(source: str | None) -> bool:
    """Whether opening it would contact another machine. Only the user may ask for that, and never a stored folder."""
    return source is not None and (is_hub_id(source) or (is_uri(source) and not source.startswith("file:///")))


def _without_side_workbooks(parts: list[Part], columns: Sequence[Column]) -> list[Part]:
    """Beside other tables, a workbook may be the original of one of them, or notes about them."""
    others = [part for part in parts if part.file.suffix != ".xlsx"]
    splits = named_splits(parts)
    stems, has_splits = {part.file.stem for part in others}, any(part.file.stem in splits for part in others)

    def is_data(workbook: Part) -> bool:
        return (
            workbook.file.stem not in stems and has_splits == (workbook.file.stem in splits) and workbook.has(columns)
        )

    return [part for part in parts if not others or part.file.suffix != ".xlsx" or is_data(part)]


def _few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _PLACES_SHOWN:,} more" if len(names) > _PLACES_SHOWN else ""
    return ", ".join(names[:_PLACES_SHOWN]) + more


class Source:
    """Rows by split, read from the files anew each time. Made by `open_source`."""

    teacher_name: str | None = None
    """Of the function that wrote the summaries, if one did."""
    shown: Sequence[str] = ()
    """The names of the columns that its rows hold."""

    def __init__(
        self,
        location: str,
        parts: dict[str, list[Part]],
        columns: Sequence[Column],
        limit: int | None,
        reading: ReadOptions,
        query_column: str | None,
        *,
        has_own_splits: bool,
        unread: Sequence[File] = (),
    ) -> None:
        self.location, self.name = location, without_credentials(location)
        self.has_own_splits = has_own_splits
        self.has_summaries = len(columns) > 1
        """Otherwise each row's summary is empty."""
        self.parts = {split: parts[split] for split in in_usual_order(parts)}
        self._columns = columns
        self._limit = limit
        self._is_left_out: Callable[[str], bool] = lambda _: False
        self._makes_validation = TRAIN in parts and VALIDATION not in parts
        self._skipped: dict[Skipped, None] = {}  # An ordered set.
        self.splits = in_usual_order([*parts, VALIDATION] if self._makes_validation else parts)
        self._reading, self._unread = reading, unread
        self._choices = [choice for own in self.parts.values() for part in own if (choice := part.choice(columns))]
        self._query_column = query_column
        self._names: dict[str, list[str]] = {}
        if query_column and all(self.lacking(query_column, split) for split in self.parts):
            self._check_query_column(None)  # Otherwise a split is checked when it is read.

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the content and the arguments, not with where the files lie."""
        content = {split: [part.digests() for part in parts] for split, parts in self.parts.items()}
        arguments = [*(column.given_name for column in self._columns), self._limit]
        # Only when they apply, so that the first release's runs keep their fingerprints.
        by_content = [choice.names for choice in self._choices if choice.passed_over]
        if self._reading.format or self._reading.encoding or by_content:
            arguments.append(json.dumps([self._reading.format, self._reading.encoding, by_content]))
        arguments += [f"query: {self._query_column}"] if self._query_column else []
        return hashlib.sha256(json.dumps([content, arguments]).encode()).hexdigest()[:32]

    def showing(self, columns: Iterable[str]) -> Source:
        """With these columns in each row that has them. `EVERY_COLUMN` is all but the text's and the summary's."""
        other = copy.copy(self)
        other.shown = sorted(columns)
        return other

    def lacking(self, column: str, split: str | None) -> tuple[str, str] | None:
        """What lacks the column in a split, or with None in any, and its own columns, both as a message has them."""
        own = split and self._known(split)
        for stored in [TRAIN if self._is_made(own) else own] if own else self.parts:
            names = self._column_names(stored)
            wanted = self._query_column if self._query_column and plain_name(column) == "query" else column
            if plain_name(wanted) not in map(plain_name, names):
                return f"the {stored} split of {self.name}" if self.has_own_splits else self.name, shown_names(names)
        return None

    def without(self, is_left_out: Callable[[str], bool]) -> Source:
        """To read whole, without the rows that have certain texts. They do not count towards the limit."""
        other = copy.copy(self)
        other._is_left_out = is_left_out
        return other

    def rows(self, split: str | None) -> Iterator[Row]:
        """The usable rows of a split, or with None those of the whole source."""
        if split is None:
            kept = {own: (row for row in self._read(own) if not self._is_left_out(row.text)) for own in self.parts}
            return (row for stored, rows in kept.items() for row in self._limited(rows, stored))
        split = self._known(split)
        if self._is_made(split):
            holdout = self._holdout
            return self._limited((row for row in self._read(TRAIN) if holdout.split_of(row.text) == split), split)
        return self._limited(self._read(split), split)

    def size(self, split: str | None) -> int:
        """An upper estimate of the rows, for progress bars."""
        if split is None:
            return sum(map(self._stored_size, self.parts))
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
        places = _few([f"{row.file}:{row.row}" for row in skipped])
        return f"Skipped {len(skipped):,} row{'s' * (len(skipped) > 1)} ({reasons}): {places}"

    def describe(self) -> str:
        """What was decided without asking: the splits with their files, and the columns."""
        files = {split: _few([part.file.relative_name for part in parts]) for split, parts in self.parts.items()}
        if self.has_own_splits:
            lines = [f"The {split} split: {names}." for split, names in files.items()]
            lines += ["The validation split: a tenth of the train split, set aside."] * self._makes_validation
        else:
            lines = [f"No splits are named in: {files[TRAIN]}."]
        by_choice: dict[str, list[str]] = {}
        for choice in self._choices:
            place = choice.place.removeprefix(self.name.rstrip("/") + "/")
            by_choice.setdefault(choice.describe(), []).append(place)
        lines += [f"{_few(places)}: {choice}." for choice, places in by_choice.items()]
        if self._unread:
            lines.append(f"Not read as data: {_few([file.relative_name for file in self._unread])}.")
        return "\n".join(lines)

    def _known(self, split: str) -> str:
        if standard_name(split) not in self.splits:
            raise InputError(f"{self.name} has no split {split!r}. Its splits are: {', '.join(self.splits)}.")
        return standard_name(split)

    def _column_names(self, stored_split: str) -> list[str]:
        if stored_split not in self._names:
            parts = self.parts[stored_split]
            pairs = (pair for part in parts for pair in part.pairs(self._columns, True, _ROWS_SEARCHED))
            tables = islice(pairs, _ROWS_SEARCHED) if any(is_table(part.file) for part in parts) else ()
            self._names[stored_split] = list(dict.fromkeys(name for pair in tables for name in pair.stored))
        return self._names[stored_split]

    def _check_query_column(self, split: str | None) -> None:
        if self._query_column and (lack := self.lacking(self._query_column, split)):
            place, names = lack
            raise MissingColumnError(
                f"No queries: {place} has no column {self._query_column!r}. Its columns are: {names}. "
                "Name the right one with data.query_column."
            )

    def _is_made(self, split: str) -> bool:
        return self._makes_validation and split in (TRAIN, VALIDATION)

    @cached_property
    def _holdout(self) -> Holdout:
        # Over every row whatever the limit, or a model trained with one limit could be scored on its own training rows.
        return Holdout.choose((row.text for row in self._read(TRAIN)), self.name)

    def _stored_size(self, split: str) -> int:
        size = sum(part.size(self._columns) for part in self.parts[split])
        return min(size, self._limit or size)

    def _limited(self, rows: Iterator[Row], split: str) -> Iterator[Row]:
        first = next(rows, None)
        if first is None:
            where = f"The {split} split of {self.name}" if self.has_own_splits else self.name
            wanted = "both a text and a summary" if self.has_summaries else "a text"
            raise InputError(f"{where} has no row with {wanted}. {self.skipped_report() or ''}".strip())
        yield first
        yield from islice(rows, self._limit and self._limit - 1)

    def _read(self, stored_split: str) -> Iterator[Row]:
        self._check_query_column(stored_split)
        for part in self.parts[stored_split]:
            for pair in part.pairs(self._columns, with_stored=bool(self.shown or self._query_column)):
                text, is_markdown = pair.document
                if is_empty(text) or (self.has_summaries and is_empty(pair.summary)):
                    reason = "empty text" if is_empty(text) else "empty summary"
                    self._skipped[Skipped(part.file.name, pair.place, reason)] = None
                else:
                    row_id = pair.id or f"{part.file.relative_name}:{pair.place}"
                    summary = with_unix_line_ends(pair.summary) if self.has_summaries else ""
                    query, columns = self._beside_text(pair)
                    passages = tuple(map(with_unix_line_ends, pair.passages))
                    yield Row(row_id, with_unix_line_ends(text), summary, is_markdown, query, passages, columns)

    def _beside_text(self, pair: Pair) -> tuple[str, dict[str, Any]]:
        """The query, and the columns that are shown. Names match without case or punctuation."""
        if not self.shown and not self._query_column:
            return pair.query, {}
        stored, query = pair.stored, pair.query
        values = {plain_name(name): value for name, value in stored.items()}
        if self._query_column:
            query = "" if is_empty(value := values.get(plain_name(self._query_column))) else str(value).strip()
        named = sorted(set(self.shown) - {EVERY_COLUMN})
        columns = {name: values[plain_name(name)] for name in named if plain_name(name) in values}
        if EVERY_COLUMN in self.shown:
            read = {name for choice in self._choices for name in choice.names} - {"passages"}
            columns = {name: value for name, value in stored.items() if name and name not in read} | columns
        if {"query", EVERY_COLUMN} & {*self.shown} and (self._query_column or "query" in values):
            columns["query"] = query
        return query, json.loads(json.dumps(columns, default=str))
