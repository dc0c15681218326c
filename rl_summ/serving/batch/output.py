"""A batch job's folder: Parquet parts, a record of the job, and `_SUCCESS` once it is complete.

Readers of Parquet folders pass over names that start with `_` or `.`.
"""

import io
import json
from collections.abc import Mapping, Sequence, Set
from fnmatch import fnmatch
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rl_summ.common.errors import InputError
from rl_summ.io.storage import Folder
from rl_summ.store.run_folder import LEASE_FILE

FORMAT_VERSION = 1

_RECORD, _SUCCESS = "_batch.json", "_SUCCESS"
_PARTS, _CUT_SHORT = "part-*-*-*.parquet", ".*.partial"
_SENTENCE = pa.struct(
    {
        "text": pa.string(),
        "action": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "section": pa.string(),
        "page": pa.int64(),
        "score": pa.float64(),
    }
)
_COLUMNS = {"id": pa.string(), "summary": pa.string(), "sentences": pa.list_(_SENTENCE), "error": pa.string()}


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
        columns = _COLUMNS | ({"document": pa.string()} if with_document else {})
        table, content = pa.Table.from_pylist(rows, pa.schema(columns)), io.BytesIO()
        pq.write_table(table, content, compression="zstd", write_page_checksum=True)
        return cls._counted(name, table)._replace(content=content.getvalue())

    @classmethod
    def stored(cls, folder: Folder, name: str) -> "Part | None":
        """None if it is missing or damaged."""
        if not folder.has(name):
            return None
        content = pa.BufferReader(folder.read(name))
        try:
            return cls._counted(name, pq.ParquetFile(content, page_checksum_verification=True).read(use_threads=False))
        except (pa.ArrowException, OSError):
            return None

    @classmethod
    def _counted(cls, name: str, table: pa.Table) -> "Part":
        errors = table["error"].drop_null()
        return cls(name, len(table), len(errors), errors[0].as_py() if len(errors) else None)


def check_same_job(folder: Folder, job: Mapping[str, Any]) -> None:
    """Refuses a folder that holds anything but this job's parts. `job` has what the parts' names do not cover."""
    names = folder.names()
    if _RECORD not in names:
        if others := [name for name in names if not name.startswith(".") and not LEASE_FILE.fullmatch(name)]:
            raise InputError(f"{folder} holds other files, such as {others[0]}. Give --out a new or empty folder.")
        return
    try:
        record = json.loads(folder.read(_RECORD))
        version, before = record["format_version"], record["job"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / _RECORD} is damaged. Choose another --out.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a newer rl-summ. Upgrade, or choose another --out.")
    changed = [key for key in sorted(before.keys() | job.keys()) if before.get(key) != job.get(key)]
    if changed and any(fnmatch(name, _PARTS) for name in names):
        differences = "; ".join(_difference(key, before.get(key), job.get(key)) for key in changed)
        raise InputError(f"{folder} holds another job: {differences}. Choose another --out.")


def _difference(key: str, before: object, now: object) -> str:
    if key == "model":
        return "it used another model"
    before, now = ("not given" if value is None else json.dumps(value, ensure_ascii=False) for value in (before, now))
    return f"{key} was {before} and is now {now}"


def begin(folder: Folder, job: Mapping[str, Any]) -> None:
    folder.write(_RECORD, json.dumps({"format_version": FORMAT_VERSION, "job": job}, indent=1).encode())
    if folder.has(_SUCCESS):
        folder.delete(_SUCCESS)


def finish(folder: Folder, parts: Set[str]) -> None:
    """Any other part is of input that has changed since it was written."""
    for name in folder.names():
        if fnmatch(name, _CUT_SHORT) or (fnmatch(name, _PARTS) and name not in parts):
            folder.delete(name)
    folder.write(_SUCCESS, b"")
    # A killed command's lease would be taken for a part by whoever reads the folder.
    for name in filter(LEASE_FILE.fullmatch, folder.names()):
        folder.delete(name)
