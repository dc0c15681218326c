"""A system's outputs, to score."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SCORED_CHARS, MAX_SCORED_ROWS, MAX_SUMMARY_CHARS
from rl_summ.io.bounded import bounded
from rl_summ.io.columns import Column, Record, is_empty, plain_name
from rl_summ.io.files import File, list_files, with_unix_line_ends
from rl_summ.io.reading import ReadOptions
from rl_summ.io.tables import read_table
from rl_summ.text.layout.splitting import summary_sentences

_ADVICE = "Scoring needs the columns prediction and reference."
_COLUMNS = (
    Column("prediction", ("prediction", "predictions"), MAX_SUMMARY_CHARS, _ADVICE),
    Column("reference", ("reference", "references"), MAX_SUMMARY_CHARS, _ADVICE),
)


class _Row(NamedTuple):
    prediction: str
    references: list[str]

    @property
    def text(self) -> str:
        """What earns its reading more time, and counts towards the limit."""
        return "\n".join([self.prediction, *self.references])


def read_predictions(
    path: str, format: str | None = None, encoding: str | None = None
) -> tuple[list[str], list[list[str]]]:
    """Each output and its references. An empty prediction is kept: it scores zero."""
    rows, characters = [], 0
    for file in ReadOptions(format, encoding).files_of(list_files(path)):
        for row in bounded(_rows, file):
            rows.append(row)
            if len(rows) > MAX_SCORED_ROWS or (characters := characters + len(row.text)) > MAX_SCORED_CHARS:
                raise InputError(
                    f"{path} is over the limit of {MAX_SCORED_ROWS:,} rows or {MAX_SCORED_CHARS:,} characters. "
                    "Score it in parts."
                )
    if not rows:
        raise InputError(f"{path} has no rows to score.")
    return [_plain(row.prediction) for row in rows], [list(map(_plain, row.references)) for row in rows]


def _rows(file: File) -> Iterator[_Row]:
    for record in read_table(file, _COLUMNS):
        prediction, reference = record.cells
        if is_empty(reference):
            raise InputError(f"{file.name}, row {record.row}: the reference is empty. Fill it in or remove the row.")
        yield _Row(prediction, _alternatives(record) or [reference])


def _alternatives(record: Record) -> list[str]:
    """A list under `references` is several of them. Under `reference` it is the sentences of one."""
    value = record.values[1]
    if isinstance(value, list) and plain_name(record.choice.names[1]) == "references":
        return [str(each) for each in value if not is_empty(each)]
    return []


def _plain(text: str) -> str:
    """A sentence a line, which ROUGE-L needs."""
    return "\n".join(summary_sentences(unicodedata.normalize("NFC", with_unix_line_ends(text))))
