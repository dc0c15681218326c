"""The files of a source that hold documents with their summaries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SUMMARY_CHARS
from rl_summ.io.columns import Column, Record
from rl_summ.io.files import File, Listing
from rl_summ.io.readers.text import read_story, read_text
from rl_summ.io.tables import READERS, count_rows, is_bookkeeping, is_table, read_table

_TEXT_SUFFIXES = (".txt", ".md")
_SUMMARY_MARK = ".summary"


@dataclass(frozen=True)
class Part:
    """A table, a story, or a text file with the file of its summary."""

    file: File
    summary_file: File | None = None

    def records(self, columns: Sequence[Column]) -> Iterator[Record]:
        if is_table(self.file):
            yield from read_table(self.file, columns)
        elif self.file.suffix == ".story":
            yield Record(1, self.file.stem, read_story(self.file))
        else:
            summary = read_text(self.summary_file, MAX_SUMMARY_CHARS, "summary") if self.summary_file else ""
            yield Record(1, self.file.stem, (read_text(self.file).rstrip(), summary.strip()))

    def size(self, columns: Sequence[Column]) -> int:
        return count_rows(self.file, columns) if is_table(self.file) else 1

    def digests(self) -> list[str]:
        return [f"{file.suffix}:{file.digest()}" for file in (self.file, self.summary_file) if file]


def find_parts(listing: Listing, name: str) -> list[Part]:
    """One kind of file is the data. The rest is taken to be notes about it, such as a README or a list of ids."""
    files = [file for file in listing.files if not (listing.is_folder and is_bookkeeping(file))]
    parts = (
        [Part(file) for file in files if file.suffix == ".story"]
        or _pair_texts([file for file in files if file.suffix in _TEXT_SUFFIXES])
        or [Part(file) for file in files if is_table(file)]
    )
    if parts:
        return parts
    for file in files:
        file.refuse_unreadable_format()
    raise InputError(
        f"{name} has no documents with summaries. Give tables ({', '.join(READERS)}), .story files, "
        f"or a folder in which each NAME.txt has a NAME{_SUMMARY_MARK}.txt beside it."
    )


def _pair_texts(files: list[File]) -> list[Part]:
    summaries = {file.stem.removesuffix(_SUMMARY_MARK): file for file in files if file.stem.endswith(_SUMMARY_MARK)}
    if not summaries:
        return []
    texts = [file for file in files if not file.stem.endswith(_SUMMARY_MARK)]
    if orphans := summaries.keys() - {file.stem for file in texts}:
        orphan = summaries[min(orphans)]
        raise InputError(f"{orphan.name} has no document: expected {min(orphans)}{orphan.suffix} beside it.")
    return [Part(file, summaries.get(file.stem)) for file in texts]
