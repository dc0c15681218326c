"""What CSV files and a workbook's sheets share: a header that may have titles above it, and rows of cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from rl_summ.common.errors import InputError
from rl_summ.io.columns import Column, MissingColumnError, find_columns, is_empty, plain_name

HEADER_SEARCH_ROWS = 20
_LONGEST_NAME = 60
_MOST_WORDS_IN_A_NAME = 5


class Unknown(str):
    """An empty cell that should have had a value."""

    why = ""


def is_header(top: Sequence[Sequence[str]], at: int, columns: Sequence[Column]) -> bool:
    if not _names_columns(top[at], columns):
        return False
    if len(columns) > 1:
        return True
    # One name could be a mere value in a row of data, or a title: "Report", "Source: helpdesk".
    width = filled(top[at])
    if at and 1 < len(top[at]) <= filled(top[at - 1]) and not _is_label(top[at - 1]):
        return False
    below = [row for row in top[at + 1 :] if filled(row)]
    if _is_label(top[at]):
        return not any(_names_columns(row, columns) for row in below)
    for row in takewhile(_could_be_names, below):
        is_wider = filled(row) > width
        if _names_columns(row, columns) and (is_wider or (width == 1 and plain_name(row[0]) != plain_name(top[at][0]))):
            return False
        if is_wider and width == 1 < len(top[at]) and top[at][0]:
            return False
    return True


def _could_be_names(row: Sequence[str]) -> bool:
    return all(len(cell) <= _LONGEST_NAME and len(cell.split()) <= _MOST_WORDS_IN_A_NAME for cell in row)


def _is_label(row: Sequence[str]) -> bool:
    return bool(row) and row[0].rstrip().endswith(":")


def _names_columns(row: Sequence[str], columns: Sequence[Column]) -> bool:
    try:
        find_columns(row, columns, "")
    except MissingColumnError:
        return False
    except InputError:  # It names one twice, which is said when the columns are chosen.
        return True
    return True


def filled(row: Sequence[object]) -> int:
    return sum(not is_empty(cell) for cell in row)


def missing_header(name: str, top: Sequence[Sequence[str]], columns: Sequence[Column]) -> InputError:
    """The error for the likeliest header: the first row with several cells."""
    if not (rows := [row for row in top if filled(row)]):
        return MissingColumnError(f"{name} is empty.")
    try:
        find_columns(next((row for row in rows if filled(row) > 1), rows[0]), columns, name)
    except MissingColumnError as error:
        return error
    return InputError(f"{name}: cannot tell which row is the header. Remove the rows above it.")


def data_rows(
    rows: Iterable[tuple[int, Sequence[object]]], names: Sequence[str]
) -> Iterator[tuple[int, Sequence[object]]]:
    """Without those that only space the table out, or that repeat the header, as in exports joined end to end."""
    header = [plain_name(name) for name in names]
    for row, cells in rows:
        if not (filled(cells) or len(cells) == len(names) == 1 or Unknown in map(type, cells)):
            continue
        first = str(cells[0])
        may_be_header = len(first) <= len(names[0]) + _LONGEST_NAME and (len(cells) > 1 or first.startswith("\ufeff"))
        if not (
            may_be_header and plain_name(first) == header[0] and [plain_name(str(cell)) for cell in cells] == header
        ):
            yield row, cells
