"""CSV and TSV, as spreadsheets and scripts save them."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS
from rl_summ.io.columns import Column, NumberedRow, Record, choose_columns
from rl_summ.io.files import File, read_lines
from rl_summ.io.readers.grid import HEADER_SEARCH_ROWS, data_rows, filled, is_header, missing_header

_MAX_HEADER_CHARS = 100_000
_QUOTING_ADVICE = 'A cell with a separator, a line break or a quote must be in "quotes", with its own quotes doubled.'


def read_csv(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    # The module's limit is global, and by default too low for a long document.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS + 1))
    with file.open_text() as stream:
        lines = read_lines(stream, file.name)
        top = list(islice(lines, HEADER_SEARCH_ROWS))
        at, delimiter = _find_header(file, top, columns)
        names = _split(top[at], delimiter)
        rows = data_rows(_rows(chain(top[at + 1 :], lines), delimiter, at + 1, file), names)
        choice, numbered = choose_columns(names, _of_width(len(names), rows, file), columns, file.name)
        for row, cells in numbered:
            with file.reading_row(row):
                yield choice.record(row, cells)


def _rows(lines: Iterable[str], delimiter: str, header_row: int, file: File) -> Iterator[NumberedRow]:
    """A blank line is no row, even in a table of one column."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    row = header_row
    while True:
        row, lines_before = row + 1, reader.line_num
        try:
            if cells := next(reader):
                yield row, cells
        except StopIteration:
            return
        except csv.Error as error:
            first, last = row, row + reader.line_num - lines_before - 1
            span = f" So rows {first} to {last} are not read: is a quote in row {first} left open?" * (last > first)
            for row in range(first, last + 1):
                with file.reading_row(row):
                    raise InputError(f"{file.name}, row {first}: {_explain(error)}{span}") from error


def _of_width(width: int, rows: Iterable[NumberedRow], file: File) -> Iterator[NumberedRow]:
    for row, cells in rows:
        with file.reading_row(row):
            if len(cells) != width:
                raise InputError(
                    f"{file.name}, row {row}: {len(cells)} cell(s) where the header has {width}. "
                    f"Is the row cut short, or not part of the table? {_QUOTING_ADVICE}"
                )
            yield row, cells


def _find_header(file: File, top: list[str], columns: Sequence[Column]) -> tuple[int, str]:
    """The first line that names the columns. That settles the separator too, which prose would mislead a sniffer on."""
    delimiters = "\t,;|" if file.suffix == ".tsv" else ",;\t|"
    grids = {delimiter: [_split(line, delimiter) for line in top] for delimiter in delimiters}
    for at in range(len(top)):
        splits = {delimiter: grid[at] for delimiter, grid in grids.items() if len(grid[at]) > 1}
        for delimiter in sorted(splits, key=lambda delimiter: -filled(splits[delimiter])):
            if is_header(grids[delimiter], at, columns):
                return at, delimiter
        # A line of one cell may be a title above a table with any separator.
        if not splits and all(is_header(grid, at, columns) for grid in grids.values()):
            return at, delimiters[0]
    raise missing_header(file.name, [max(splits, key=len) for splits in zip(*grids.values())], columns)


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:_MAX_HEADER_CHARS]], delimiter=delimiter, skipinitialspace=True))


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters, or its quote is never closed."
    if "end of data" in str(error):
        return "a quote is never closed. Is the file cut short?"
    return f"a cell goes on after its closing quote. {_QUOTING_ADVICE}"
