"""The user's `--format` and `--encoding`, applied to files."""

from __future__ import annotations

import codecs
from dataclasses import replace

from rl_summ.common.errors import InputError
from rl_summ.io.files import File, Listing
from rl_summ.io.formats import DOCUMENT_FORMATS, suffix_of
from rl_summ.io.tables import READERS, is_bookkeeping, is_table


class ReadOptions:
    def __init__(self, format: str | None = None, encoding: str | None = None) -> None:
        self.format = suffix_of(format) if format else None
        if self.format and self.format not in READERS and self.format not in DOCUMENT_FORMATS:
            names = ", ".join(suffix[1:] for suffix in (*DOCUMENT_FORMATS, *READERS))
            raise InputError(f"There is no format {format!r}. --format takes: {names}.")
        try:
            "".encode(encoding or "utf-8")
            self.encoding = codecs.lookup(encoding).name if encoding else None
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {encoding!r}. --encoding takes cp1252, utf-16 and the like."
            ) from None

    def applied_to(self, file: File) -> File:
        document = DOCUMENT_FORMATS.get(self.format or "")
        if document and document.parse and is_table(file):
            return replace(file, cell_format=self.format, encoding=self.encoding)
        return replace(file, format=self.format, encoding=self.encoding)

    def files_of(self, listing: Listing) -> list[File]:
        return [self.applied_to(file) for file in listing.files if not (listing.is_folder and is_bookkeeping(file))]
