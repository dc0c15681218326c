"""Parquet and Arrow, a batch at a time and without pandas."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

from rl_summ.common.errors import InputError
from rl_summ.io.columns import Column, Record, find_columns, is_empty, make_record
from rl_summ.io.files import File

if TYPE_CHECKING:
    from pyarrow import RecordBatch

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
            if not file.compression or _starts_with(stored, _PARQUET_MAGIC):
                yield stored
            else:
                with file.open_bytes() as content:
                    yield io.BytesIO(content.read())
    except ArrowException as error:
        raise InputError(f"{file.name} is damaged, cut short or not a {file.suffix} file: {error}") from error


def _starts_with(stream: BinaryIO, magic: bytes) -> bool:
    start = stream.read(len(magic))
    stream.seek(0)
    return start == magic


def _records(
    batches: Iterable[RecordBatch], names: list[str], file: File, columns: Sequence[Column]
) -> Iterator[Record]:
    positions = find_columns(names, columns, file.name)
    # A stored batch can be a whole table, too much to turn into Python strings at once.
    parts = (batch.slice(start, _BATCH_ROWS) for batch in batches for start in range(0, len(batch), _BATCH_ROWS))
    row = 0
    for part in parts:
        picked = [[None] * len(part) if position is None else part[position].to_pylist() for position in positions]
        for index, values in enumerate(zip(*picked, strict=True)):
            row += 1
            if not all(map(is_empty, values)) or not all(is_empty(cells[index].as_py()) for cells in part.columns):
                yield make_record(file.name, row, values, columns)
