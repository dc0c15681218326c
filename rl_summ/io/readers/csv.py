"""CSV and TSV, as spreadsheets and scripts save them."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS
from rl_summ.io.columns import Column, MissingColumnError, Record, find_columns, is_empty, make_record
from rl_summ.io.files import File, read_lines

_HEADER_SEARCH_LINES = 20
_MAX_HEADER_CHARS = 100_000
_QUOTING_ADVICE = 'A cell with a separator, a line break or a quote must be in "quotes", with its own quotes doubled.'


class _Header(NamedTuple):
    row: int
    delimiter: str
    names: list[str]
    positions: list[int | None]


def read_csv(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    # The module's limit is global, and by default too low for a long document.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS + 1))
    with file.open_text() as stream:
        lines = read_lines(stream, file.name)
        top = list(islice(lines, _HEADER_SEARCH_LINES))
        header = _find_header(file, top, columns)
        rows = csv.reader(
            chain(top[header.row :], lines), delimiter=header.delimiter, skipinitialspace=True, strict=True
        )
        row = header.row
        try:
            for row, cells in enumerate(rows, header.row + 1):
                if all(map(is_empty, cells)) or _repeats_header(cells, header):
                    continue
                if len(cells) != len(header.names):
                    raise InputError(
                        f"{file.name}, row {row}: {len(cells)} cell(s) where the header has {len(header.names)}. "
                        f"Is the row cut short, or not part of the table? {_QUOTING_ADVICE}"
                    )
                values = [None if position is None else cells[position] for position in header.positions]
                yield make_record(file.name, row, values, columns)
        except csv.Error as error:
            raise InputError(f"{file.name}, row {row + 1}: {_explain(error)}") from error


def _find_header(file: File, top: list[str], columns: Sequence[Column]) -> _Header:
    """The first line that names the columns. That settles the separator too, which prose would mislead a sniffer on."""
    delimiters = "\t,;|" if file.suffix == ".tsv" else ",;\t|"
    for index, line in enumerate(top):
        for delimiter in sorted(delimiters, key=lambda delimiter: -_count_filled(line, delimiter)):
            names = _split(line, delimiter)
            # One name could be a mere value in a row of data; a title is narrower than the table below it.
            if len(columns) == 1 and index and 1 < len(names) <= _count_filled(top[index - 1], delimiter):
                continue
            try:
                return _Header(index + 1, delimiter, names, find_columns(names, columns, file.name))
            except MissingColumnError:
                continue
    raise _missing_column(file, top, delimiters, columns)


def _missing_column(file: File, top: list[str], delimiters: str, columns: Sequence[Column]) -> InputError:
    """The error for the likeliest header: the first line with several cells."""
    splits = [max((_split(line, delimiter) for delimiter in delimiters), key=len) for line in top if line.strip()]
    if not splits:
        return InputError(f"{file.name} is empty.")
    names = next((cells for cells in splits if sum(not is_empty(cell) for cell in cells) > 1), splits[0])
    try:
        find_columns(names, columns, file.name)
    except MissingColumnError as error:
        return error
    return InputError(f"{file.name}: cannot tell which row is the header. Remove the rows above it.")


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:_MAX_HEADER_CHARS]], delimiter=delimiter, skipinitialspace=True))


def _count_filled(line: str, delimiter: str) -> int:
    return sum(not is_empty(cell) for cell in _split(line, delimiter))


def _repeats_header(cells: list[str], header: _Header) -> bool:
    """As in exports joined end to end."""
    return len(cells) > 1 and cells == header.names


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters, or its quote is never closed."
    if "end of data" in str(error):
        return "a quote is never closed. Is the file cut short?"
    return f"a cell goes on after its closing quote. {_QUOTING_ADVICE}"
