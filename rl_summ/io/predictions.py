"""A system's outputs, to score."""

from __future__ import annotations

import unicodedata

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SUMMARY_CHARS
from rl_summ.io.columns import Column, Record, is_empty, plain_name
from rl_summ.io.files import list_files, with_unix_line_ends
from rl_summ.io.reading import ReadOptions
from rl_summ.io.tables import read_table
from rl_summ.text.layout.splitting import summary_sentences

_ADVICE = "Scoring needs the columns prediction and reference."
_COLUMNS = (
    Column("prediction", ("prediction", "predictions"), MAX_SUMMARY_CHARS, _ADVICE),
    Column("reference", ("reference", "references"), MAX_SUMMARY_CHARS, _ADVICE),
)


def read_predictions(
    path: str, format: str | None = None, encoding: str | None = None
) -> tuple[list[str], list[list[str]]]:
    """Each output and its references. An empty prediction is kept: it scores zero."""
    predictions, references = [], []
    for file in ReadOptions(format, encoding).files_of(list_files(path)):
        for record in read_table(file, _COLUMNS):
            prediction, reference = record.cells
            if is_empty(reference):
                raise InputError(
                    f"{file.name}, row {record.row}: the reference is empty. Fill it in or remove the row."
                )
            predictions.append(_plain(prediction))
            references.append([_plain(each) for each in _alternatives(record) or [reference]])
    if not predictions:
        raise InputError(f"{path} has no rows to score.")
    return predictions, references


def _alternatives(record: Record) -> list[str]:
    """A list under `references` is several of them. Under `reference` it is the sentences of one."""
    value = record.values[1]
    if isinstance(value, list) and plain_name(record.choice.names[1]) == "references":
        return [str(each) for each in value if not is_empty(each)]
    return []


def _plain(text: str) -> str:
    """A sentence a line, which ROUGE-L needs."""
    return "\n".join(summary_sentences(unicodedata.normalize("NFC", with_unix_line_ends(text))))
