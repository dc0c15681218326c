"""A batch job's input, cut into shards that each become one part of the output.

The same input always gives the same shards, and a shard's name holds a hash of its content. So a part that exists
needs no work, and no list of finished documents has to be kept.
"""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_FILE_BYTES
from rl_summ.io.documents import Input, read_past_bad_rows
from rl_summ.io.files import File
from rl_summ.io.tables import is_table

# Changing these renames every part, so that an unfinished job starts again.
FILES_IN_A_GROUP = 500
_SHARD_DOCUMENTS = 500
_SHARD_SIZE = 4_000_000

_MEGABYTE = 1_000_000


class Cell(NamedTuple):
    """A table's row, whose text has yet to be read as `format`."""

    row: Input
    format: str | None = None


Item = Cell | File
"""Getting the text out of a PDF or a page is slow, so that is left to the workers."""


class Shard(NamedTuple):
    name: str
    items: list[Item]
    notes: str
    """What reading it had to say to the user."""


def read_shards(group: int, files: Sequence[File], text_column: str | None) -> Iterator[Shard]:
    notes = io.StringIO()
    with redirect_stderr(notes):
        items = (item for file in files for item in _items(file, text_column))
        for number, own in enumerate(_bounded(items)):
            yield Shard(f"part-{group:05d}-{number:06d}-{_digest(own)}.parquet", own, notes.getvalue())
            notes.seek(0)
            notes.truncate()


def _items(file: File, text_column: str | None) -> Iterator[Item]:
    if is_table(file):
        as_stored = replace(file, cell_format=file.cell_format and ".txt")
        yield from (Cell(row, file.cell_format) for row in read_past_bad_rows(as_stored, text_column))
        return
    try:
        file.refuse_unreadable_format()
        with file.open_stored() as stored:
            content = b"".join(islice(iter(partial(stored.read, _MEGABYTE), b""), MAX_FILE_BYTES // _MEGABYTE + 1))
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{file.name} is over the limit of {MAX_FILE_BYTES:,} bytes.")
    except InputError as error:
        yield Cell(Input(file.name, "", problem=error))
    else:
        yield replace(file, content=content, filesystem=None)


def _bounded(items: Iterable[Item]) -> Iterator[list[Item]]:
    shard: list[Item] = []
    size = 0
    for item in items:
        shard.append(item)
        size += len(item.row.text if isinstance(item, Cell) else item.content or b"")
        if len(shard) == _SHARD_DOCUMENTS or size >= _SHARD_SIZE:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _digest(items: Iterable[Item]) -> str:
    digest = hashlib.sha256()
    for item in items:
        if isinstance(item, Cell):
            row = item.row
            about, content = [row.id, row.query, str(row.problem or ""), item.format], row.text.encode()
            about += [str(list(map(len, row.passages)))] if row.passages else []
        else:
            about, content = [item.name, item.format, item.encoding], item.content or b""
        digest.update(json.dumps([*about, len(content)]).encode() + content)
    return digest.hexdigest()[:12]
