"""A batch job's input, cut into shards that each become one part of the output.

The same input always gives the same shards, and a shard's name holds a hash of its content. So a part that exists
needs no work, and no list of finished documents has to be kept.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.iterables import document_batches
from rl_summ.common.limits import MAX_FILE_BYTES
from rl_summ.io.documents import Input, read_past_bad_rows
from rl_summ.io.files import File, read_whole
from rl_summ.io.tables import is_table
from rl_summ.io.watch import Watch

# Changing these renames every part, so that an unfinished job starts again.
FILES_IN_A_GROUP = 500
_SHARD_DOCUMENTS = 500
_SHARD_SIZE = 4_000_000


class Cell(NamedTuple):
    """A table's row, whose text has yet to be read as `format`."""

    row: Input
    format: str | None = None


Item = Cell | File
"""Getting the text out of a PDF or a page is slow, so that is left to the workers."""


class Shard(NamedTuple):
    name: str
    items: list[Item]
    notes: list[str]
    """What reading it had to say to the user."""


def read_shards(group: int, files: Sequence[File], text_column: str | None) -> Iterator[Shard]:
    with Watch() as watch:
        items = (item for file in files for item in _items(file, text_column))
        for number, own in enumerate(document_batches(items, _content, _SHARD_DOCUMENTS, _SHARD_SIZE)):
            notes, watch.messages = watch.messages, []
            yield Shard(f"part-{group:05d}-{number:06d}-{_digest(own)}.parquet", own, notes)


def _items(file: File, text_column: str | None) -> Iterator[Item]:
    if is_table(file):
        as_stored = replace(file, cell_format=file.cell_format and ".txt")
        yield from (Cell(row, file.cell_format) for row in read_past_bad_rows(as_stored, text_column))
        return
    try:
        file.refuse_unreadable_format()
        with file.open_stored() as stored:
            content = read_whole(stored, MAX_FILE_BYTES, file.name)
    except InputError as error:
        yield Cell(Input(file.name, "", problem=error))
    else:
        yield replace(file, content=content, filesystem=None)


def _content(item: Item) -> str | bytes:
    return item.row.text if isinstance(item, Cell) else item.content or b""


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
