"""The formats that are read, by name, and the reader of each that holds one document.

A reader that needs a library is imported only when it is called, so other input never waits for that library.
"""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.installs import explaining_missing_readers
from rl_summ.common.limits import MAX_DOCUMENT_CHARS
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, check_length
from rl_summ.io.readers.text import read_story, read_text


class DocumentFormat(NamedTuple):
    read: Callable[[File], Extracted]
    parse: Callable[[str], Extracted] | None = None
    """For a format that a string, such as a table's cell, can hold."""


def _reader(name: str) -> Callable[[Any], Extracted]:
    return lambda source: resolve_name(f"rl_summ.io.readers.{name}")(source)


_HTML = DocumentFormat(_reader("html:read_html"), _reader("html:parse_html"))
_TEXT = DocumentFormat(lambda file: Extracted(read_text(file)), Extracted)
_MARKDOWN = DocumentFormat(lambda file: Extracted(read_text(file), True), lambda text: Extracted(text, True))
DOCUMENT_FORMATS = {
    **dict.fromkeys((".txt", ".text", ".rst"), _TEXT),
    **dict.fromkeys((".md", ".markdown"), _MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _HTML),
    ".eml": DocumentFormat(_reader("email:read_email"), _reader("email:parse_email")),
    ".pdf": DocumentFormat(_reader("pdf:read_pdf")),
    ".docx": DocumentFormat(_reader("docx:read_docx")),
    **dict.fromkeys((".vtt", ".srt"), DocumentFormat(_reader("captions:read_captions"))),
    ".story": DocumentFormat(lambda file: Extracted(read_story(file)[0])),
}


def suffix_of(format: str) -> str:
    return "." + format.lower().removeprefix(".")


def read_document(file: File) -> Extracted:
    """A file with an unknown extension is plain text."""
    document = DOCUMENT_FORMATS.get(file.suffix, _TEXT).read(file)
    check_length(document.text, MAX_DOCUMENT_CHARS, file.name, "text")
    return document


def string_reader(format: str | None) -> Callable[[str], Extracted]:
    known = DOCUMENT_FORMATS.get(suffix_of(str(format or "text")))
    if not (parse := known and known.parse):
        raise InputError(f"A string's format is text, markdown, html or eml, not {format!r}.")

    def read(text: str) -> Extracted:
        if not isinstance(text, str):
            raise InputError(f"A document must be a str, not {type(text).__name__}.")
        with explaining_missing_readers(str(format)):
            return parse(text)

    return read
