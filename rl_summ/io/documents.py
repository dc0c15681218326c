"""Documents to summarize: from files, folders and standard input."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.installs import explaining_missing_readers
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_HTML_CHARS
from rl_summ.io.bounded import bounded
from rl_summ.io.columns import CellError, Column, Record
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import STANDARD_INPUT, File, check_length, list_files, read_lines
from rl_summ.io.formats import read_document, string_reader
from rl_summ.io.readers.json import is_json_object, parse_json_lines
from rl_summ.io.reading import ReadOptions
from rl_summ.io.tables import cell_texts, is_table, read_table
from rl_summ.io.watch import tell, warn

_HTML_IN_A_CELL = re.compile(r"</(?:p|div|li|html|table)>", re.IGNORECASE)
_BAD_ROWS_AT_THE_TOP = 1_000


class Input(NamedTuple):
    id: str
    text: str
    is_markdown: bool = False
    file: str = ""
    """Its file's name, when several files are read."""
    problem: InputError | None = None
    """Why the text is missing. Without an id, the problem is a file's, and the rest of that file is not read."""
    query: str = ""
    """From a table's column of that name."""
    passages: tuple[str | Extracted, ...] = ()
    """Likewise. `text` is then these, with blank lines between them."""


def read_documents(
    paths: Sequence[str], text_column: str | None = None, format: str | None = None, encoding: str | None = None
) -> Iterator[Input]:
    """Texts are as stored, line ends included, since offsets refer to them. A problem does not stop other files."""
    reading = ReadOptions(format, encoding)
    for path in paths or ["-"]:
        try:
            listing = None if path == "-" else list_files(path)
        except InputError as error:
            yield Input("", "", file=path, problem=error)
            continue
        for file in reading.files_of(listing) if listing else [reading.applied_to(STANDARD_INPUT)]:
            shown = file.name if len(paths) > 1 or (listing and listing.is_folder) else ""
            try:
                yield from (each._replace(file=shown) for each in read_file(file, text_column))
            except InputError as error:
                yield Input("", "", file=shown, problem=error)


def read_file(file: File, text_column: str | None = None) -> Iterator[Input]:
    """One file's documents. A problem that ends the reading is raised."""
    return bounded(_read, file, text_column)


def read_past_bad_rows(table: File, text_column: str | None = None) -> Iterator[Input]:
    """A row that cannot be read is a document with a problem. So, last, is whatever ends the reading."""
    try:
        yield from bounded(_read_past_bad_rows, table, text_column)
    except InputError as error:
        yield Input(table.name, "", problem=error)


def _read_past_bad_rows(table: File, text_column: str | None) -> Iterator[Input]:
    bad: list[Input] = []
    is_readable = False

    def note(place: int | str, error: InputError) -> None:
        if not is_readable and len(bad) == _BAD_ROWS_AT_THE_TOP:
            raise InputError(f"{table.name} is not read further, as its first {len(bad):,} rows are all bad.")
        row_id = error.row_id if isinstance(error, CellError) else ""
        bad.append(Input(row_id or f"{table.name}:{place}", "", problem=InputError(str(error))))

    try:
        for document in _read(replace(table, on_bad_row=note), text_column):
            is_readable = True
            yield from (*bad, document)
            bad.clear()
    except InputError:
        yield from bad
        raise
    yield from bad


def _read(file: File, text_column: str | None) -> Iterator[Input]:
    columns = [Column.text(text_column, setting="--text-column")]
    with explaining_missing_readers(file.name):
        if is_table(file):
            yield from _rows(file, read_table(file, columns))
        elif file.is_standard_input and file.format in (None, ".md", ".markdown", ".html", ".htm"):
            yield from _read_standard_input(file, columns)
        else:
            yield Input(file.name, *read_document(file))


def _read_standard_input(file: File, columns: Sequence[Column]) -> Iterator[Input]:
    """JSON Lines, given as they arrive, or one document."""
    with file.open_text() as stream:
        lines = read_lines(stream, file.name)
        first = next(lines, "")
        if is_json_object(first):
            rows = parse_json_lines(chain([first], lines), file, columns)
            yield from _rows(replace(file, cell_format=file.format), rows)
            return
        limit = MAX_HTML_CHARS if file.format in (".html", ".htm") else MAX_DOCUMENT_CHARS
        text = check_length(first + stream.read(max(0, limit + 1 - len(first))), limit, file.name, "text")
    yield Input(file.name, *string_reader(file.format)(text))


def _rows(file: File, records: Iterable[Record]) -> Iterator[Input]:
    choice, has_warned, has_queries = None, bool(file.cell_format), False
    for record in records:
        if record.choice is not choice:
            choice = record.choice
            tell(f"{choice.place}: {choice.describe()}.")
        if not has_warned and (has_warned := bool(_HTML_IN_A_CELL.search(record.cells[0]))):
            warn(f"{file.name}, row {record.row} holds HTML. Give --format html to read the cells as HTML.")
        problem = InputError(f"{choice.place}, row {record.row}: {record.problem}") if record.problem else None
        if record.query and not has_queries:
            tell(f"{choice.place}: the column 'query' steers the summaries.")
            has_queries = True
        row_id = record.id or f"{file.name}:{record.place}"
        document, passages = cell_texts(file, record)
        yield Input(row_id, *document, problem=problem, query=record.query, passages=passages)
