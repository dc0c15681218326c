"""Parquet and Arrow, a batch at a time and without pandas."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, BinaryIO

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_WRAPPED_TABLE_BYTES
from rl_summ.io.columns import Column, Record, choose_columns, is_empty
from rl_summ.io.files import File

if TYPE_CHECKING:
    from pyarrow import Array, RecordBatch

_BATCH_ROWS = 128
_PARQUET_MAGIC = b"PAR1"
_ARROW_FILE_MAGIC = b"ARROW1"


def read_parquet(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    from pyarrow.parquet import ParquetFile

    with _open_seekable(file) as stream:
        table = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        yield from _records(table.iter_batches(_BATCH_ROWS, use_threads=False), table.schema_arrow.names, file, columns)


def count_parquet_rows(file: File) -> int:
    from pyarrow.parquet import ParquetFile

    with _open_seekable(file) as stream:
        return int(ParquetFile(stream).metadata.num_rows)


def read_arrow(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    from pyarrow import ipc

    with _open_seekable(file) as stream:
        if _starts_with(stream, _ARROW_FILE_MAGIC):
            table = ipc.open_file(stream)
            batches = map(table.get_batch, range(table.num_record_batches))
        else:  # The stream form, which `datasets` writes.
            batches = table = ipc.open_stream(stream)
        yield from _records(batches, table.schema.names, file, columns)


@contextmanager
def _open_seekable(file: File) -> Iterator[BinaryIO]:
    from pyarrow import ArrowException

    try:
        with file.open_stored() as stored:
            # By pandas' convention, data.parquet.gzip is compressed inside, not wrapped.
            if stored.seekable() and (not file.compression or _starts_with(stored, _PARQUET_MAGIC)):
                yield stored
            else:
                yield io.BytesIO(file.read_bytes(MAX_WRAPPED_TABLE_BYTES))
    except MemoryError:
        raise
    except ArrowException as error:
        raise InputError(f"{file.name} is damaged, cut short or not a {file.suffix} file: {error}") from error


def _starts_with(stream: BinaryIO, magic: bytes) -> bool:
    start = stream.read(len(magic))
    stream.seek(0)
    return start == magic


def _records(
    batches: Iterable[RecordBatch], names: list[str], file: File, columns: Sequence[Column]
) -> Iterator[Record]:
    # A stored batch can be a whole table, too much to turn into Python strings at once.
    parts = (batch.slice(start, _BATCH_ROWS) for batch in batches for start in range(0, len(batch), _BATCH_ROWS))
    first = list(islice(parts, 1))
    top = ((at, [_sampled(cells, at) for cells in part.columns]) for part in first for at in range(len(part)))
    choice, _ = choose_columns(names, top, columns, file.name)
    positions, row = choice.positions, 0
    for part in chain(first, parts):
        picked = [[None] * len(part) if position is None else _values(part[position]) for position in positions]
        for index, values in enumerate(zip(*picked, strict=True)):
            row += 1
            is_kept = len(names) == 1 or not all(map(is_empty, values))
            if is_kept or not all(map(is_empty, _stored(part, index).values())):
                with file.reading_row(row):
                    yield choice.record_of(row, values)._replace(stored=partial(_stored, part, index))


def _stored(part: RecordBatch, at: int) -> dict[str, object]:
    return {name: _values(cells[at : at + 1])[0] for name, cells in zip(part.schema.names, part.columns)}


def _values(cells: Array) -> list[object]:
    try:
        return list(cells.to_pylist())
    except (OverflowError, ValueError):  # Such as a date past the year 9999, or a string that is not UTF-8.
        if len(cells) > 1:
            return [_values(cells[at : at + 1])[0] for at in range(len(cells))]
        kind = str(cells.type)
        return [kind] if cells.type.num_fields else cells.cast("binary" if "string" in kind else "string").to_pylist()


def _sampled(cells: Array, at: int) -> object:
    """A time is no text, and converting one would import pandas."""
    is_time = any(kind in str(cells.type) for kind in ("timestamp", "duration"))
    return None if is_time else _values(cells[at : at + 1])[0]
