"""The reader for each format of table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import PurePosixPath

from rl_summ.common.errors import InputError
from rl_summ.io.columns import Column, Record
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, naming
from rl_summ.io.formats import string_reader
from rl_summ.io.readers.arrow import read_arrow, read_parquet
from rl_summ.io.readers.csv import read_csv
from rl_summ.io.readers.json import read_json, read_json_lines
from rl_summ.io.readers.xlsx import read_xlsx

READERS: dict[str, Callable[[File, Sequence[Column]], Iterator[Record]]] = {
    ".parquet": read_parquet,
    ".arrow": read_arrow,
    ".feather": read_arrow,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".xlsx": read_xlsx,
}
_DATASETS_BOOKKEEPING = ("state.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "cache-*.arrow")


def is_table(file: File) -> bool:
    return file.suffix in READERS


def is_bookkeeping(file: File) -> bool:
    """Whether this is one of the files that `datasets` keeps beside the rows."""
    name = PurePosixPath(file.relative_name).name
    return any(fnmatch(name, pattern) for pattern in _DATASETS_BOOKKEEPING)


def read_table(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    """Every row, but for the wholly empty ones of a table with several columns."""
    if not is_table(file):
        file.refuse_unreadable_format()
        raise InputError(f"{file.name} is not a table: its extension or --format must be one of {', '.join(READERS)}.")
    return READERS[file.suffix](file, columns)


def cell_texts(file: File, record: Record) -> tuple[Extracted, tuple[str, ...]]:
    """A row's text and its passages, read as the format that the user gave for the cells."""
    if not file.cell_format:
        return Extracted(record.cells[0]), record.passages
    with naming(f"{file.name}, row {record.row}"):
        read = string_reader(file.cell_format)
        return read(record.cells[0]), tuple(read(each).text for each in record.passages)
