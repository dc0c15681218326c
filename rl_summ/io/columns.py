"""Which columns of a table to read, and their cells as text."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SUMMARY_CHARS

# In order of preference. A column serves once and the text chooses first, which settles what `abstract` is.
TEXT_NAMES = (
    *("article", "text", "document", "body", "content", "dialogue", "transcript", "passages"),
    *("abstract", "report", "story", "description", "source", "input"),
)
SUMMARY_NAMES = ("summary", "highlights", "tldr", "abstract", "target", "reference")
OPTIONAL_NAMES = ("id", "query")
_NEVER_TEXT = set(SUMMARY_NAMES) - set(TEXT_NAMES) | {"title", "headline", "query"}
_NOT_UNICODE = "is not valid Unicode. If the file is not UTF-8, name its encoding, as in --encoding cp1252"
_NESTED = "holds nested data, not text"
_MAX_NAMES_SHOWN = 30
_SAMPLED_ROWS = 20
_LABEL_WORDS, _LABEL_CHARS = 4, 40

NumberedRow = tuple[int, Sequence[object]]


class MissingColumnError(InputError):
    """Told apart so that readers can look further down for the header."""


class CellError(InputError):
    """Of a row whose id could still be read."""

    def __init__(self, message: str, row_id: str = "") -> None:
        super().__init__(message)
        self.row_id = row_id


@dataclass(frozen=True)
class Column:
    """A column that the caller needs."""

    role: str
    usual_names: tuple[str, ...]
    max_chars: int
    advice: str
    given_name: str | None = None

    @classmethod
    def text(cls, name: str | None, setting: str = "data.text_column") -> Column:
        return cls("text", TEXT_NAMES, MAX_DOCUMENT_CHARS, f"Name the right one with {setting}.", name)

    @classmethod
    def summary(cls, name: str | None) -> Column:
        return cls("summary", SUMMARY_NAMES, MAX_SUMMARY_CHARS, "Name the right one with data.summary_column.", name)


class Record(NamedTuple):
    row: int  # From 1, as a spreadsheet or an editor shows it.
    id: str  # Empty where the table has none.
    cells: tuple[str, ...]  # One for each column that was asked for.
    values: Sequence[object]  # The same, as they are stored.
    choice: Choice
    sheet: str = ""  # Of a workbook that has several.
    problem: str = ""  # Why the text is empty, if the row seems to have one elsewhere.
    query: str = ""
    passages: tuple[str, ...] = ()  # Where the text's column has that name.
    stored: Callable[[], Mapping[str, object]] = dict  # Gives every column by name, as it is stored.

    @property
    def place(self) -> int | str:
        return f"{self.sheet}:{self.row}" if self.sheet else self.row


@dataclass(frozen=True, eq=False)
class Choice:
    """The columns of one table that are read."""

    place: str
    columns: Sequence[Column]
    positions: list[int | None]
    """Of the id, of each column, and of the query. The first and the last may be missing."""
    names: list[str]
    passed_over: str | None = None
    """A column that has the text's usual name, but no prose."""
    header: Sequence[str] = ()

    def describe(self) -> str:
        chosen = (f"the {column.role} from the column {name!r}" for column, name in zip(self.columns, self.names))
        why = f" ({self.passed_over!r} holds only labels or links)" if self.passed_over else ""
        return f"reading {' and '.join(chosen)}{why}"

    def record(self, row: int, cells: Sequence[object]) -> Record:
        """From all the cells of a row."""
        record = self.record_of(row, [None if position is None else cells[position] for position in self.positions])
        return record._replace(stored=lambda: dict(zip(self.header, cells)))

    def record_of(self, row: int, values: Sequence[object]) -> Record:
        """From the values at `positions`."""
        row_id = _as_label(values[0])
        cells: list[str] = []
        passages: tuple[str, ...] = ()
        for value, column in zip(values[1:-1], self.columns, strict=True):
            try:
                if not cells and self._has_passages:
                    passages = _as_passages(value)
                cells.append("\n\n".join(passages) if passages and not cells else _as_text(value))
            except (TypeError, ValueError, RecursionError) as error:
                cause = 'is not a JSON list, such as ["One.", "Two."]' if isinstance(error, ValueError) else _NESTED
                cause = _NOT_UNICODE if isinstance(error, UnicodeError) else cause
                raise CellError(f"{self.place}, row {row}: the {column.role} {cause}.", row_id) from error
            if len(cells[-1]) > column.max_chars:
                raise CellError(
                    f"{self.place}, row {row}: the {column.role} is longer than "
                    f"the limit of {column.max_chars:,} characters.",
                    row_id,
                )
        return Record(row, row_id, tuple(cells), values[1:-1], self, query=_as_label(values[-1]), passages=passages)

    @cached_property
    def _has_passages(self) -> bool:
        return plain_name(self.names[0]) == "passages"


def _as_passages(value: object) -> tuple[str, ...]:
    """Empty ones keep their places. CSV and Excel have no lists, so there a list is written in JSON."""
    if isinstance(value, str) and re.match(r"""\s*\[\s*["'{\[\]]""", value):
        value = json.loads(value, strict=False)
    return tuple(map(_as_text, value or [""])) if isinstance(value, list) else ()


def _as_label(value: object) -> str:
    return "" if is_empty(value) else str(value).strip().encode(errors="replace").decode()


def choose_columns(
    names: Sequence[str], rows: Iterable[NumberedRow], columns: Sequence[Column], place: str
) -> tuple[Choice, Iterator[NumberedRow]]:
    """By name, unless the text's column then holds labels and another holds prose. Also gives the rows back."""
    positions, passed_over = find_columns(names, columns, place), None
    remaining, seen = iter(rows), []
    may_differ = columns[0].role == "text" and columns[0].given_name is None
    if may_differ and (named := positions[1]) is not None:
        others = [at for at, name in enumerate(names) if at not in positions and plain_name(name) not in _NEVER_TEXT]
        sizes: Counter[int] = Counter()
        for row, cells in islice(remaining, _SAMPLED_ROWS):
            seen.append((row, cells))
            sizes.update({at: len(str(cells[at])) for at in others if is_prose(cells[at])})
            if not others or not _is_label(cells[named]):  # No further than needed: standard input may be waiting.
                break
        else:
            if sizes and not all(is_empty(cells[named]) for _, cells in seen):
                passed_over = names[named]
                positions[1] = max(sizes, key=lambda at: (plain_name(names[at]) in TEXT_NAMES, sizes[at]))
    chosen = [names[position] for position in positions[1:-1] if position is not None]
    return Choice(place, columns, positions, chosen, passed_over, names), chain(seen, remaining)


def _is_label(value: object) -> bool:
    if not isinstance(value, str):
        return not isinstance(value, list | bytes | dict)
    if len(words := value.split(maxsplit=_LABEL_WORDS)) == 1 and value.isascii() and len(value) > _LABEL_CHARS:
        return "/" in value
    return len(words) <= _LABEL_WORDS and len(value) <= _LABEL_CHARS and not value.rstrip().endswith(tuple(".!?。"))


def is_prose(value: object) -> bool:
    return isinstance(value, str) and not _is_label(value) and (" " in value or not value.isascii())


def plain_name(name: str) -> str:
    """A name without case, padding or punctuation: `TL;DR ` is `tldr`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_columns(names: Sequence[str], columns: Sequence[Column], file_name: str) -> list[int | None]:
    """As in `Choice`."""
    plain_names = [plain_name(name) for name in names]
    positions: dict[Column, int] = {}
    for column in sorted(columns, key=lambda column: column.given_name is None):
        if column.given_name is not None and column.given_name in names:
            matches = [position for position, name in enumerate(names) if name == column.given_name]
        else:
            wanted = column.usual_names if column.given_name is None else (plain_name(column.given_name),)
            free = [(position, name) for position, name in enumerate(plain_names) if position not in positions.values()]
            best = next((name for name in wanted if name and any(name == other for _, other in free)), None)
            matches = [position for position, name in free if name == best]
        if not matches:
            missing = f"{column.role} column" if column.given_name is None else f"column {column.given_name!r}"
            raise MissingColumnError(
                f"{file_name} has no {missing}. Its columns are: {shown_names(names)}. {column.advice}"
            )
        if len(matches) > 1:
            rivals = shown_names([names[position] for position in matches])
            raise InputError(f"{file_name} has more than one {column.role} column: {rivals}. Rename all but one.")
        positions[column] = matches[0]
    row_id, query = (plain_names.index(name) if name in plain_names else None for name in OPTIONAL_NAMES)
    return [row_id, *(positions[column] for column in columns), None if query in positions.values() else query]


def shown_names(names: Sequence[str]) -> str:
    # repr keeps terminal escapes harmless; the cut is for files whose first row is data.
    shown = [repr(name if len(name) <= 40 else f"{name[:40]}...") for name in names[:_MAX_NAMES_SHOWN]]
    return ", ".join(shown + ["..."] * (len(names) > _MAX_NAMES_SHOWN)) or "none"


def is_empty(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def _as_text(value: object) -> str:
    if isinstance(value, str):
        value.encode()  # JSON can spell half a surrogate pair, which nothing downstream could write.
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list) and not any(isinstance(part, list) for part in value):
        return "\n".join(map(_as_text, value))
    if isinstance(value, dict | list | tuple):
        raise TypeError(type(value))
    return "" if is_empty(value) else str(value)
