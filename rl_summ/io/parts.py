"""The files of a source that hold documents, with their summaries or alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SUMMARY_CHARS
from rl_summ.io.bounded import bounded
from rl_summ.io.columns import Choice, Column, MissingColumnError
from rl_summ.io.documents import read_file
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File
from rl_summ.io.formats import DOCUMENT_FORMATS
from rl_summ.io.readers.arrow import count_parquet_rows
from rl_summ.io.readers.text import read_story, read_text
from rl_summ.io.tables import READERS, cell_texts, is_table, read_table

_TEXT_SUFFIXES = (".txt", ".md")
_SUMMARY_MARK = ".summary"


class Pair(NamedTuple):
    place: int | str
    """A row's number, after its sheet's name in a workbook that has several."""
    id: str
    document: Extracted
    summary: str
    query: str = ""
    passages: tuple[str, ...] = ()
    stored: Mapping[str, object] = {}
    """All of a row's columns by name, where they were asked for."""
    choice: Choice | None = None

    @property
    def text(self) -> str:
        """What earns its reading more time."""
        return self.document.text + self.summary


@dataclass(frozen=True)
class Part:
    """A table, a story, or a document with the file of its summary."""

    file: File
    summary_file: File | None = None

    def pairs(self, columns: Sequence[Column], with_stored: bool = False, most: int | None = None) -> Iterator[Pair]:
        if is_table(self.file):
            yield from bounded(_rows, self.file, columns, with_stored, most)
        elif self.file.suffix == ".story":
            text, summary = read_story(self.file)
            yield Pair(1, self.file.stem, Extracted(text), summary)
        else:
            summary = read_text(self.summary_file, MAX_SUMMARY_CHARS, "summary") if self.summary_file else ""
            [whole] = read_file(self.file)
            yield Pair(1, self.file.stem, Extracted(whole.text.rstrip(), whole.is_markdown), summary.strip())

    def choice(self, columns: Sequence[Column]) -> Choice | None:
        """Refuses a table that lacks the columns."""
        first = next(self.pairs(columns, most=1), None) if is_table(self.file) else None
        return first.choice if first else None

    def has(self, columns: Sequence[Column]) -> bool:
        """Whether it is a table with these columns."""
        try:
            return self.choice(columns) is not None
        except MissingColumnError:
            return False

    def size(self, columns: Sequence[Column]) -> int:
        """At least as many as `pairs` gives."""
        if self.file.suffix == ".parquet":
            return count_parquet_rows(self.file)
        return sum(1 for _ in self.pairs(columns)) if is_table(self.file) else 1

    def digests(self) -> list[str]:
        return [f"{file.suffix}:{file.digest()}" for file in (self.file, self.summary_file) if file]


def _rows(table: File, columns: Sequence[Column], with_stored: bool, most: int | None) -> Iterator[Pair]:
    for record in islice(read_table(table, columns), most):
        (document, passages), summary = cell_texts(table, record), "".join(record.cells[1:])
        stored = record.stored() if with_stored else {}
        yield Pair(record.place, record.id, document, summary, record.query, passages, stored, record.choice)


def find_parts(files: list[File], name: str, columns: Sequence[Column]) -> list[Part]:
    """One kind of file is the data. The rest is taken to be notes about it, such as a README or a list of ids."""
    if len(columns) == 1:
        parts, wanted, loose = _without_summaries(files, columns), "documents", "or a folder of documents"
    else:
        parts, wanted = _with_summaries(files), "documents with summaries"
        loose = f".story files, or a folder in which each document has a NAME{_SUMMARY_MARK}.txt beside it"
    if parts:
        return parts
    for file in files:
        file.refuse_unreadable_format()
    raise InputError(
        f"{name} has no {wanted}. Give tables ({', '.join(READERS)}; --format names one of these for any file), "
        f"{loose}."
    )


def has_summaries(files: list[File], columns: Sequence[Column]) -> bool:
    return any(not is_table(part.file) or part.has(columns) for part in _with_summaries(files))


def _with_summaries(files: list[File]) -> list[Part]:
    return (
        [Part(file) for file in files if file.suffix == ".story"]
        or _pair_documents([file for file in files if file.suffix in DOCUMENT_FORMATS])
        or [Part(file) for file in files if is_table(file)]
    )


def _without_summaries(files: list[File], columns: Sequence[Column]) -> list[Part]:
    """The same files as with them; or else every document, where no table has a text column."""
    parts = [Part(part.file) for part in _with_summaries(files)]
    documents = [Part(file) for file in files if file.suffix in DOCUMENT_FORMATS]
    return parts if not documents or any(not is_table(part.file) or part.has(columns) for part in parts) else documents


def _pair_documents(files: list[File]) -> list[Part]:
    summaries = {
        file.stem.removesuffix(_SUMMARY_MARK): replace(file, format=None)
        for file in files
        if file.stem.endswith(_SUMMARY_MARK) and file.own_suffix in _TEXT_SUFFIXES
    }
    if not summaries:
        return []
    documents = [file for file in files if not file.stem.endswith(_SUMMARY_MARK)]
    if orphans := summaries.keys() - {file.stem for file in documents}:
        orphan = summaries[min(orphans)]
        raise InputError(f"{orphan.name} has no document: expected {min(orphans)}{orphan.suffix} beside it.")
    # A text beside a PDF of the same name is taken to be that PDF's text.
    waiting = summaries.keys() - {file.stem for file in documents if file.own_suffix in _TEXT_SUFFIXES}
    return [
        Part(file, summaries.get(file.stem))
        for file in documents
        if file.own_suffix in _TEXT_SUFFIXES or file.stem in waiting
    ]
