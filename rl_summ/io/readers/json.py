"""JSON Lines, streamed, and JSON, read whole."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.io.columns import (
    OPTIONAL_NAMES,
    SUMMARY_NAMES,
    Column,
    MissingColumnError,
    Record,
    choose_columns,
    find_columns,
    is_empty,
    is_prose,
    plain_name,
)
from rl_summ.io.files import MAX_LINE_CHARS, File, read_lines

MAX_JSON_CHARS = 250_000_000
_KEY_SEARCH_ROWS = 20
_ALSO_OF_COLLECTIONS = ("abstract", "report", "description", "source", "input")

_NumberedObjects = Iterator[tuple[int, dict[str, Any]]]


def read_json_lines(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    with file.open_text() as stream:
        yield from parse_json_lines(read_lines(stream, file.name), file, columns)


def parse_json_lines(lines: Iterable[str], file: File, columns: Sequence[Column]) -> Iterator[Record]:
    def values() -> Iterator[tuple[int, Any]]:
        for row, line in enumerate(lines, 1):
            if not line.isspace():
                with file.reading_row(row):
                    yield row, _parse(line, file.name, row)

    return _records(values(), file, columns)


def read_json(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    with file.open_text() as stream:
        top = stream.readline(MAX_LINE_CHARS)
        if is_json_object(top):
            # `datasets` and Spark write JSON Lines under the name .json.
            lines, gap = read_lines(stream, file.name), []
            for line in lines:
                gap.append(line)
                if not line.isspace():
                    yield from parse_json_lines(chain([top], gap, lines), file, columns)
                    return
        content = top + stream.read(MAX_JSON_CHARS + 1 - len(top))
    if len(content) > MAX_JSON_CHARS:
        raise InputError(f"{file.name} is over the limit of {MAX_JSON_CHARS:,} characters for JSON. Use JSON Lines.")
    rows = _rows_in(_parse(content, file.name, 1), file.name, columns) if content.strip() else []
    yield from _records(enumerate(rows, 1), file, columns)


def is_json_object(line: str) -> bool:
    try:
        return line.lstrip().startswith("{") and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _parse(content: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(content.rstrip())
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        advice = " JSON Lines has one whole object a line; other JSON needs a name that ends in .json."
        raise InputError(
            f"{name}, {place}: not valid JSON ({error.msg.removesuffix(' at')})."
            + (advice if content.strip() in ("[", "{") else "")
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {first_line}: the JSON is nested too deeply or has a huge number.") from error


def _rows_in(content: Any, name: str, columns: Sequence[Column]) -> list[Any]:
    """A list of rows, bare or under one key; pandas' columns by index; or a single row."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    values = list(content.values())
    if values and all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        indices = dict.fromkeys(chain.from_iterable(values))
        return [{key: column.get(index) for key, column in content.items()} for index in indices]
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if tables and _is_document(content, tables, columns):
        return [content]
    # Lists of strings alone could be columns of many documents or the sentences of one.
    if len(tables) > 1 or (values and not tables and all(isinstance(value, list) for value in values)):
        raise InputError(f"{name} is not one table. Save one list of objects, with an object for each document.")
    return tables[0] if tables else [content]


def _is_document(content: dict[str, Any], tables: list[list[Any]], columns: Sequence[Column]) -> bool:
    """Whether an object is one document with its comments or authors, rather than a wrapper around the rows."""

    def text_key(fields: dict[str, Any]) -> str | None:
        keys = [key for key, value in fields.items() if not any(value is table for table in tables)]
        try:
            return keys[find_columns(keys, columns, "")[1] or 0]
        except MissingColumnError:
            return None

    if (key := text_key(content)) is None:
        return False
    if plain_name(key) not in _ALSO_OF_COLLECTIONS or not any(text_key(table[0]) for table in tables):
        return True
    return any(plain_name(other) in ("comments", "replies") for other in content) and is_prose(content[key])


def _records(values: Iterable[tuple[int, Any]], file: File, columns: Sequence[Column]) -> Iterator[Record]:
    names, objects = _find_keys(_filled_objects(values, file), file.name, columns)
    objects, first = tee(objects)
    sample = ((row, [_lookup(fields, key) for key in names]) for row, fields in first)
    choice = choose_columns(names, sample, columns, file.name)[0]
    del first, sample  # Or every row would be kept for them.
    keys = ["" if position is None else names[position] for position in choice.positions]
    for row, fields in objects:
        with file.reading_row(row):
            record = choice.record_of(row, [_lookup(fields, key) for key in keys])
            if record.values[0] is None and (other := _other_text_key(fields, keys, columns[0])):
                record = record._replace(problem=f"it has no {keys[1]!r}, but {other!r}. Use one key in every row.")
            yield record._replace(stored=fields.copy)


def _other_text_key(fields: dict[str, Any], keys: list[str], column: Column) -> str | None:
    others = {key: value for key, value in fields.items() if key not in keys and plain_name(key) not in SUMMARY_NAMES}
    usual = set(column.usual_names).difference(_ALSO_OF_COLLECTIONS)
    named = (key for key, value in others.items() if plain_name(key) in usual and not is_empty(value))
    prose = (key for key, value in others.items() if is_prose(value) and keys[1] not in fields)
    return next(chain(named, prose), None)


def _filled_objects(values: Iterable[tuple[int, Any]], file: File) -> _NumberedObjects:
    for row, value in values:
        if not isinstance(value, dict | None):
            with file.reading_row(row):
                raise InputError(f'{file.name}, row {row}: expected a JSON object, such as {{"text": "..."}}.')
        elif value and (len(value) == 1 or not all(map(is_empty, value.values()))):
            yield row, value


def _find_keys(objects: _NumberedObjects, name: str, columns: Sequence[Column]) -> tuple[list[str], _NumberedObjects]:
    """Writers omit empty fields, so read on, but no further than needed: standard input may be waiting."""
    seen = []
    names: list[str] = []
    missing = None
    for row, fields in objects:
        seen.append((row, fields))
        known = set(map(plain_name, names))
        names += [key for key in fields if plain_name(key) not in known]
        try:
            find_columns(names, columns, name)
        except MissingColumnError as error:
            missing = error
            if len(seen) == _KEY_SEARCH_ROWS:
                break
        else:
            # Later rows may still have an id or a query.
            return names + [key for key in OPTIONAL_NAMES if key not in map(plain_name, names)], chain(seen, objects)
    raise missing or InputError(f"{name} is empty.")


def _lookup(fields: dict[str, Any], key: str) -> Any:
    if key in fields:
        return fields[key]
    return next((value for other, value in fields.items() if plain_name(other) == plain_name(key)), None)
