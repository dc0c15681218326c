"""Excel workbooks, from their XML: the visible rows of every visible sheet that has the columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain, islice
from xml.etree.ElementTree import Element

from rl_summ.io.columns import Choice, Column, MissingColumnError, NumberedRow, Record, choose_columns, shown_names
from rl_summ.io.extracted import raised
from rl_summ.io.files import File
from rl_summ.io.readers.grid import HEADER_SEARCH_ROWS, Unknown, data_rows, filled, is_header, missing_header
from rl_summ.io.readers.office import Package, is_on, open_package, value
from rl_summ.io.watch import warn

_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_BUILT_IN_DATES = {str(number) for number in (*range(14, 23), 45, 47)}
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_TRUE = ("1", "true")
_LONGEST_GAP = 100


def read_xlsx(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    with open_package(file, "an Excel workbook", "workbook") as (package, workbook):
        cells = _Cells(package, workbook)
        listed = [(each, *package.links.get(value(each, "id"), ("", ""))) for each in workbook.iterfind("sheets/sheet")]
        sheets = {
            value(sheet, "name"): path
            for sheet, kind, path in listed
            if kind == "worksheet" and sheet.get("state", "visible") == "visible"
        }
        tables, missing = {}, {}
        for name, path in sheets.items():
            title, place = (name, f"{file.name}, sheet {name!r}") if len(sheets) > 1 else ("", file.name)
            try:
                tables[title] = _open_sheet(cells.rows(path, place), place, columns)
            except MissingColumnError as error:
                missing[title] = error
        if not tables:
            raise next(iter(missing.values()), MissingColumnError(f"{file.name} has no visible sheet."))
        if missing:
            warn(f"{file.name} has sheets that lack the columns, which are not read: {shown_names(list(missing))}.")
        for title, (choice, rows) in tables.items():
            for row, values in rows:
                with file.reading_row(f"{title}:{row}" if title else row):
                    record = choice.record(row, values)
                    yield record._replace(sheet=title, problem=getattr(record.values[0], "why", ""))


def _open_sheet(
    rows: Iterator[tuple[int, list[str]]], name: str, columns: Sequence[Column]
) -> tuple[Choice, Iterator[NumberedRow]]:
    first = list(islice(rows, HEADER_SEARCH_ROWS))
    width = max((len(cells) for _, cells in first), default=0)
    top = [_fitted(cells, width) for _, cells in first]
    at = next((at for at in range(len(top)) if is_header(top, at, columns)), None)
    if at is None:
        raise missing_header(name, top, columns)
    names = top[at][:1] if filled(top[at]) == 1 and top[at][0] else top[at]
    body = ((row, _fitted(cells, len(names))) for row, cells in chain(first[at + 1 :], rows))
    return choose_columns(names, data_rows(body, names), columns, name)


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


class _Cells:
    def __init__(self, package: Package, workbook: Element) -> None:
        self._package, self._strings, styles = package, list(package.linked("sharedStrings")), package.linked("styles")
        is_1904 = value(workbook.find("workbookPr"), "date1904") in _TRUE
        self._epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
        codes = {value(each, "numFmtId"): value(each, "formatCode") for each in styles.iterfind("numFmts/numFmt")}
        dates = _BUILT_IN_DATES | {key for key, code in codes.items() if re.search("(?i)[dy]", _LITERAL.sub("", code))}
        struck = {str(at) for at, font in enumerate(styles.iterfind("fonts/font")) if is_on(font.find("strike"))}
        blank = {key for key, code in codes.items() if code == ";;;"}
        self._styles = {
            str(at): (style.get("numFmtId") in dates, style.get("fontId") in struck or style.get("numFmtId") in blank)
            for at, style in enumerate(styles.iterfind("cellXfs/xf"))
        }

    def rows(self, path: str, place: str) -> Iterator[tuple[int, list[str]]]:
        """Empty rows keep their places, but not a long run of them, nor those that formatting leaves at the end."""
        row, waiting, hidden, hidden_columns = 0, 1, set(), set[int]()
        has_warned = False
        for element in self._package.elements(path):
            if element.tag == "col" and element.get("hidden") in _TRUE:
                hidden_columns.update(range(int(element.attrib["min"]), int(element.attrib["max"]) + 1))
            elif element.tag == "row":
                row, at, cells = int(element.get("r", row + 1)), 0, list[str]()
                for cell in element:
                    at = _column(cell.get("r", "").rstrip("0123456789")) or at + 1
                    if len(cell) and at in hidden_columns:
                        if not has_warned:
                            warn(f"{place} has hidden columns, which are not read.")
                        has_warned = True
                    elif len(cell) and ((text := self._text(cell)) or isinstance(text, Unknown)):
                        cells += [""] * (at - len(cells))
                        cells[at - 1] = text
                if cells and element.get("hidden") in _TRUE:
                    hidden.add(row)
                elif cells:
                    gap = range(waiting, row) if row - waiting <= _LONGEST_GAP else ()
                    yield from ((empty, []) for empty in gap if empty not in hidden)
                    yield row, cells
                    waiting = row + 1
                element.clear()
        if hidden:
            warn(f"{place} has {len(hidden):,} hidden or filtered row(s), from row {min(hidden)}, which are not read.")

    def _text(self, cell: Element) -> str:
        kind, stored = cell.get("t", "n"), cell.findtext("v", "")
        is_date, is_struck = self._styles.get(cell.get("s", "0"), (False, False))
        if kind == "inlineStr" or (kind == "s" and stored):
            return _unescaped(_rich(self._strings[int(stored)] if kind == "s" else cell.find("is"), is_struck))
        if kind == "e" or (not stored and kind != "str" and cell.find("f") is not None):
            unknown = Unknown()
            unknown.why = (
                f"the cell holds the error {stored}."
                if stored
                else "the cell's formula has no stored result. Open the workbook in a spreadsheet, and save it."
            )
            return unknown
        if is_struck or not stored:
            return ""
        if kind != "n":
            return str(stored in _TRUE) if kind == "b" else _unescaped(stored)
        if is_date and 0 <= float(stored) < 2_900_000:
            return str(self._epoch + timedelta(seconds=round(float(stored) * 86_400)))
        return stored if stored.lstrip("-").isdigit() else str(float(stored))


def _rich(string: Element | None, is_struck: bool) -> str:
    """A run's own format replaces the cell's. Phonetic guides are left out."""
    parts = []
    for run in () if string is None else string:
        own = run.find("rPr")
        if run.tag in ("t", "r") and not (is_struck if own is None else is_on(own.find("strike"))):
            text = run.findtext("t", run.text or "")
            parts.append(raised(text) if own is not None and value(own.find("vertAlign")) == "superscript" else text)
    return "".join(parts)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum(26**at * (int(letter, 36) - 9) for at, letter in enumerate(letters[::-1][:3]))
