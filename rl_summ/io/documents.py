"""Input that is not for training: documents to summarize, and outputs to score."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SUMMARY_CHARS
from rl_summ.io.columns import Column, Record
from rl_summ.io.files import ENCODING, File, check_length, explaining_read_errors, list_files, read_lines
from rl_summ.io.readers.json import is_json_object, parse_json_lines
from rl_summ.io.readers.text import read_story, read_text
from rl_summ.io.tables import is_bookkeeping, is_table, read_table

_STDIN = "stdin"
_SCORE_ADVICE = "Scoring needs the columns prediction and reference."
_SCORE_COLUMNS = (
    Column("prediction", ("prediction", "predictions"), MAX_SUMMARY_CHARS, _SCORE_ADVICE),
    Column("reference", ("reference", "references"), MAX_SUMMARY_CHARS, _SCORE_ADVICE),
)


def read_documents(paths: Sequence[str], text_column: str | None = None) -> Iterator[tuple[str, str]]:
    """The id and text of each document. Texts are as stored, line ends included, since offsets refer to them."""
    columns = [Column.text(text_column, setting="--text-column")]
    # Every path is checked before the first document is given.
    files = [file for path in paths or ["-"] for file in ([None] if path == "-" else _files_at(path))]
    for file in files:
        if file is None:
            yield from _read_standard_input(columns)
        elif is_table(file):
            yield from _identified(read_table(file, columns), file.name)
        else:
            yield file.name, read_story(file)[0] if file.suffix == ".story" else read_text(file)


def read_predictions(path: str) -> tuple[list[str], list[str]]:
    """A system's outputs and their references. An empty prediction is kept: it scores zero."""
    predictions, references = [], []
    for file in _files_at(path):
        for row, _, (prediction, reference) in read_table(file, _SCORE_COLUMNS):
            if not reference.strip():
                raise InputError(f"{file.name}, row {row}: the reference is empty. Fill it in or remove the row.")
            predictions.append(with_unix_line_ends(prediction))
            references.append(with_unix_line_ends(reference))
    if not predictions:
        raise InputError(f"{path} has no rows to score.")
    return predictions, references


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _files_at(path: str) -> list[File]:
    listing = list_files(path)
    return [file for file in listing.files if not (listing.is_folder and is_bookkeeping(file))]


def _read_standard_input(columns: Sequence[Column]) -> Iterator[tuple[str, str]]:
    stream = io.TextIOWrapper(sys.stdin.buffer, ENCODING, newline="")
    try:
        with explaining_read_errors(_STDIN):
            lines = read_lines(stream, _STDIN)
            first = next(lines, "")
            if is_json_object(first):
                yield from _identified(parse_json_lines(chain([first], lines), _STDIN, columns), _STDIN)
            else:
                text = first + stream.read(max(0, MAX_DOCUMENT_CHARS + 1 - len(first)))
                yield _STDIN, check_length(text, MAX_DOCUMENT_CHARS, _STDIN, "text")
    finally:
        stream.detach()  # Or the wrapper would close standard input with itself.


def _identified(records: Iterable[Record], name: str) -> Iterator[tuple[str, str]]:
    return ((record.id or f"{name}:{record.row}", record.cells[0]) for record in records)
