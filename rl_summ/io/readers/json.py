"""JSON Lines, streamed, and JSON, read whole."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.io.columns import Column, MissingColumnError, Record, find_columns, is_empty, make_record, plain_name
from rl_summ.io.files import MAX_LINE_CHARS, File, read_lines

MAX_JSON_CHARS = 250_000_000
_KEY_SEARCH_ROWS = 20

_NumberedObjects = Iterator[tuple[int, dict[str, Any]]]


def read_json_lines(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    with file.open_text() as stream:
        yield from parse_json_lines(read_lines(stream, file.name), file.name, columns)


def parse_json_lines(lines: Iterable[str], name: str, columns: Sequence[Column]) -> Iterator[Record]:
    values = ((row, _parse(line, name, row)) for row, line in enumerate(lines, 1) if not line.isspace())
    return _records(values, name, columns)


def read_json(file: File, columns: Sequence[Column]) -> Iterator[Record]:
    with file.open_text() as stream:
        top = stream.readline(MAX_LINE_CHARS)
        if is_json_object(top):
            # `datasets` and Spark write JSON Lines under the name .json.
            lines, gap = read_lines(stream, file.name), []
            for line in lines:
                gap.append(line)
                if not line.isspace():
                    yield from parse_json_lines(chain([top], gap, lines), file.name, columns)
                    return
        content = top + stream.read(MAX_JSON_CHARS + 1 - len(top))
    if len(content) > MAX_JSON_CHARS:
        raise InputError(f"{file.name} is over the limit of {MAX_JSON_CHARS:,} characters for JSON. Use JSON Lines.")
    rows = _rows_in(_parse(content, file.name, 1), file.name) if content.strip() else []
    yield from _records(enumerate(rows, 1), file.name, columns)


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


def _rows_in(content: Any, name: str) -> list[Any]:
    """A list of rows, bare or under one key; pandas' columns by index; or a single row."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    values = list(content.values())
    if values and all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        indices = dict.fromkeys(chain.from_iterable(values))
        return [{key: column.get(index) for key, column in content.items()} for index in indices]
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    # Lists of strings alone could be columns of many documents or the sentences of one.
    if len(tables) > 1 or (values and not tables and all(isinstance(value, list) for value in values)):
        raise InputError(f"{name} is not one table. Save one list of objects, with an object for each document.")
    return tables[0] if tables else [content]


def _records(values: Iterable[tuple[int, Any]], name: str, columns: Sequence[Column]) -> Iterator[Record]:
    keys, objects = _find_keys(_filled_objects(values, name), name, columns)
    for row, fields in objects:
        yield make_record(name, row, [_lookup(fields, key) for key in keys], columns)


def _filled_objects(values: Iterable[tuple[int, Any]], name: str) -> _NumberedObjects:
    for row, value in values:
        if not isinstance(value, dict | None):
            raise InputError(f'{name}, row {row}: expected a JSON object, such as {{"text": "..."}}.')
        if value and not all(map(is_empty, value.values())):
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
            positions = find_columns(names, columns, name)
        except MissingColumnError as error:
            missing = error
            if len(seen) == _KEY_SEARCH_ROWS:
                break
        else:
            # Only the id can be absent here, and later rows may still have one.
            return ["id" if position is None else names[position] for position in positions], chain(seen, objects)
    raise missing or InputError(f"{name} is empty.")


def _lookup(fields: dict[str, Any], key: str) -> Any:
    if key in fields:
        return fields[key]
    return next((value for other, value in fields.items() if plain_name(other) == plain_name(key)), None)
