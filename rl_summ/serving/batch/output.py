"""A batch job's folder: Parquet parts, a record of the job, and `_SUCCESS` once it is complete.

Readers of Parquet folders pass over names that start with `_` or `.`.
"""

import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rl_summ.common.errors import InputError
from rl_summ.io.outputs import is_lease
from rl_summ.io.storage import PARTIAL_FILE, Folder
from rl_summ.store.migrations import migrated, newest
from rl_summ.store.migrations.batches import ROW_STEPS

FORMAT_VERSION = newest(ROW_STEPS)

RECORD, _SUCCESS = "_batch.json", "_SUCCESS"
_PART = re.compile(r"part-\d{5,}-\d{6,}-[0-9a-f]{12}\.parquet")
_WAITING_PART = re.compile(rf"\.{_PART.pattern}\.waiting")
_SENTENCE = pa.struct(
    {
        "text": pa.string(),
        "action": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "section": pa.string(),
        "page": pa.int64(),
        "score": pa.float64(),
        "passage": pa.int64(),
    }
)
_COLUMNS = {
    "id": pa.string(),
    "summary": pa.string(),
    "sentences": pa.list_(_SENTENCE),
    "error": pa.string(),
    "relevance": pa.float64(),
}
_DOCUMENT_COLUMNS = {"document": pa.string(), "documents": pa.list_(pa.string())}
"""The second is for a row of several passages."""


class Part(NamedTuple):
    name: str
    documents: int
    errors: int
    first_error: str | None
    content: bytes | None = None
    """None if the folder has it already."""

    @classmethod
    def of(cls, name: str, rows: Sequence[Mapping[str, Any]], with_document: bool) -> "Part":
        # A file's name can hold bytes that are not Unicode, which Parquet refuses.
        rows = json.loads(json.dumps(rows, ensure_ascii=False).encode(errors="replace"))
        columns = _COLUMNS | (_DOCUMENT_COLUMNS if with_document else {})
        table, content = pa.Table.from_pylist(rows, pa.schema(columns)), io.BytesIO()
        pq.write_table(table, content, compression="zstd", write_page_checksum=True)
        return cls._counted(name, table)._replace(content=content.getvalue())

    @classmethod
    def stored(cls, folder: Folder, name: str) -> "Part | None":
        """None if it is missing or damaged."""
        return None if (table := _table(folder, name)) is None else cls._counted(name, table)

    @classmethod
    def done(cls, folder: Folder, name: str) -> "Part | None":
        """In its place, or still waiting for it."""
        part = cls.stored(folder, name if folder.has(name) else _hidden(name))
        return part and part._replace(name=name)

    @classmethod
    def _counted(cls, name: str, table: pa.Table) -> "Part":
        errors = table["error"].drop_null()
        return cls(name, len(table), len(errors), errors[0].as_py() if len(errors) else None)


class Output:
    """At no moment does the folder hold a document twice, and parts go only when all that replace them are written.

    So while it holds a part that this run has not met again, which may be of input that has changed, new parts wait
    under hidden names.
    """

    def __init__(self, folder: Folder, job: Mapping[str, Any], reading: Sequence[str | None]) -> None:
        """`job` has what the parts' names do not cover. `reading` are the options that a user may mend, or mistype."""
        self._folder, self._job, self._reading = folder, job, list(reading)
        names = folder.entries()
        self._unmet = set(filter(_PART.fullmatch, names))
        self._waiting: list[Part] = []
        self._was_complete, self._has_summaries = _SUCCESS in names, False
        record = self._checked_record() if RECORD in names else {}
        self._earlier_reading, self._format = record.get("reading"), record.get("format_version", FORMAT_VERSION)

    def begin(self) -> None:
        if self._format < FORMAT_VERSION:  # Before the record names the new one.
            for name in self._unmet:
                _migrate(self._folder, name, self._format)
        self._write_record(self._earlier_reading if self._unmet else self._reading)
        if self._was_complete:
            self._folder.delete(_SUCCESS)

    def add(self, part: Part) -> None:
        self._has_summaries |= part.documents > part.errors
        is_there = part.name in self._unmet
        self._unmet.discard(part.name)
        must_wait = bool(self._unmet) and not is_there
        if part.content:
            self._folder.write(_hidden(part.name) if must_wait else part.name, part.content)
        if must_wait or not (is_there or part.content):  # An earlier run may have left it waiting.
            self._waiting.append(part._replace(content=None))
        if not self._unmet:
            self._show_waiting()

    def finish(self) -> None:
        self._refuse_a_loss()
        for name in self._unmet:
            self._folder.delete(name)
        self._show_waiting()
        self._write_record(self._reading)
        self._tidy()
        if self._has_summaries:
            self._folder.write(_SUCCESS, b"")

    def _tidy(self) -> None:
        """A killed command's lease would be taken for a part by whoever reads the folder."""
        for name in self._folder.entries():
            if PARTIAL_FILE.fullmatch(name) or _WAITING_PART.fullmatch(name) or is_lease(self._folder, name):
                self._folder.delete(name)

    def _show_waiting(self) -> None:
        while self._waiting:
            name = self._waiting.pop().name
            self._folder.rename(_hidden(name), name)

    def _refuse_a_loss(self) -> None:
        """Errors replace summaries only if the source itself has changed, and not in all of its documents."""
        if self._has_summaries and self._reading == self._earlier_reading:
            return
        old = [part for name in self._unmet if (part := Part.stored(self._folder, name))]
        (summaries_before, errors_before), (summaries, errors) = _counts(old), _counts(self._waiting)
        if summaries < summaries_before and (errors > errors_before or not self._has_summaries):
            self._tidy()
            if self._was_complete:
                self._folder.write(_SUCCESS, b"")
            cause = next((part.first_error for part in self._waiting if part.errors), "The source has no documents.")
            raise InputError(
                f"{self._folder} is left as it was, as {summaries_before - summaries:,} of its summaries would be "
                f"lost. Check --text-column, --format and --encoding, or choose another --out. {cause}"
            )

    def _write_record(self, reading: Sequence[str | None] | None) -> None:
        record = {"format_version": FORMAT_VERSION, "job": self._job, "reading": reading}
        self._folder.write(RECORD, json.dumps(record, indent=1).encode())

    def _checked_record(self) -> dict[str, Any]:
        folder, job = self._folder, self._job
        try:
            record = json.loads(folder.read(RECORD))
            is_newer, before = record["format_version"] > FORMAT_VERSION, dict(record["job"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / RECORD} is damaged. Choose another --out.") from error
        if is_newer:
            raise InputError(f"{folder} was written by a newer rl-summ. Upgrade, or choose another --out.")
        changed = [key for key in sorted(before.keys() | job.keys()) if before.get(key) != job.get(key)]
        if changed and (self._unmet or any(map(_WAITING_PART.fullmatch, folder.entries()))):
            differences = "; ".join(_difference(key, before.get(key), job.get(key)) for key in changed)
            raise InputError(f"{folder} holds another job: {differences}. Choose another --out.")
        return dict(record)


def _table(folder: Folder, name: str) -> pa.Table | None:
    """None if it is missing or damaged."""
    if not folder.has(name):
        return None
    content = pa.BufferReader(folder.read(name))
    try:
        return pq.ParquetFile(content, page_checksum_verification=True).read(use_threads=False)
    except (pa.ArrowException, OSError):
        return None


def _migrate(folder: Folder, name: str, version: int) -> None:
    """Readers of a folder take its columns from one part, so all must have the same."""
    if (table := _table(folder, name)) is not None:
        rows = [migrated(row, version, ROW_STEPS) for row in table.to_pylist()]
        folder.write(name, Part.of(name, rows, "document" in table.column_names).content or b"")


def _hidden(name: str) -> str:
    return f".{name}.waiting"


def _counts(parts: Sequence[Part]) -> tuple[int, int]:
    """Of summaries, and of errors."""
    return sum(part.documents - part.errors for part in parts), sum(part.errors for part in parts)


def _difference(key: str, before: object, now: object) -> str:
    if key == "model":
        return "it used another model"
    before, now = ("not given" if value is None else json.dumps(value, ensure_ascii=False) for value in (before, now))
    return f"{key} was {before} and is now {now}"
