"""Excel workbooks, through openpyxl: every visible sheet that has the columns."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rl_summ.common.limits import MAX_XLSX_XML_BYTES
from rl_summ.io.columns import Choice, Column, MissingColumnError, NumberedRow, Record, choose_columns, shown_names
from rl_summ.io.files import File
from rl_summ.io.readers.grid import HEADER_SEARCH_ROWS, data_rows, filled, is_header, missing_header
from rl_summ.io.readers.office import open_archive
from rl_summ.io.watch import warn


def read_xlsx(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    import openpyxl

    with open_archive(file, "an Excel workbook", MAX_XLSX_XML_BYTES) as archive:
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions, which are not read.
        workbook = openpyxl.load_workbook(archive, read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        tables, missing = {}, {}
        for sheet in sheets:
            title = sheet.title if len(sheets) > 1 else ""
            try:
                tables[title] = _open_sheet(sheet, f"{file.name}, sheet {title!r}" if title else file.name, columns)
            except MissingColumnError as error:
                missing[title] = error
        if not tables:
            raise next(iter(missing.values()), MissingColumnError(f"{file.name} has no visible sheet."))
        if missing:
            warn(f"{file.name} has sheets that lack the columns, which are not read: {shown_names(list(missing))}.")
        for title, (choice, rows) in tables.items():
            for row, cells in rows:
                with file.reading_row(f"{title}:{row}" if title else row):
                    yield choice.record(row, cells)._replace(sheet=title)


def _open_sheet(sheet: Any, name: str, columns: Sequence[Column]) -> tuple[Choice, Iterator[NumberedRow]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = ([_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    width = max(map(len, top), default=0)
    top = [_fitted(row, width) for row in top]
    at = next((at for at in range(len(top)) if is_header(top, at, columns)), None)
    if at is None:
        raise missing_header(name, top, columns)
    names = top[at][:1] if filled(top[at]) == 1 and top[at][0] else top[at]
    body = _up_to_last_filled(chain(top[at + 1 :], rows), at + 2, len(names))
    return choose_columns(names, data_rows(body, names), columns, name)


def _up_to_last_filled(rows: Iterator[list[str]], first: int, width: int) -> Iterator[tuple[int, list[str]]]:
    """Formatting makes a sheet store empty rows below its table."""
    waiting = first
    for row, cells in enumerate(rows, first):
        if filled(cells):
            yield from ((empty, [""] * width) for empty in range(waiting, row))
            yield row, _fitted(cells, width)
            waiting = row + 1


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    return "" if value is None else unescape(value) if isinstance(value, str) else str(value)
