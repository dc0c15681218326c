"""The text layer of a PDF, line by line, through PDFium."""

from __future__ import annotations

import ctypes
import math
import re
from typing import TYPE_CHECKING

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_PDF_PAGES
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, wrong_format
from rl_summ.io.readers.pdf_layout import Line, as_markdown
from rl_summ.io.watch import warn

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument, PdfPage, PdfTextPage

_HYPHEN_AT_LINE_END = "\x02"  # PDFium puts it in place of the hyphen and the line break.
_LINE = re.compile(r"\S(?:[^\r\n\x02]*[^\s\x02])?\x02?")
_WORD = re.compile(r"\S+")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", _HYPHEN_AT_LINE_END: "-"})
_CONTROLS = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_BOLD = re.compile(rb"bold|black|demi|-medi|cmbx|sfbx", re.IGNORECASE)
_MONOSPACED = re.compile(rb"mono|courier|consol|menlo|cmtt|sftt|nimbusmon", re.IGNORECASE)
_CELL_GAP = 1.5
"""In font sizes. Justified text has narrower spaces."""
_PAGES_SHOWN = 10


def read_pdf(file: File) -> Extracted:
    import pypdfium2 as pdfium

    content = file.read_bytes()
    try:
        with pdfium.PdfDocument(content) as document:
            pages, pictures = _read_pages(document, file.name)
    except pdfium.PdfiumError as error:
        if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{file.name} is an encrypted PDF. Save a copy without the password.") from error
        raise wrong_format(content, file.name, "a PDF", error) from error
    text = as_markdown(pages)
    if len(pictures) == len(pages) or not any(map(str.isalpha, text)):
        raise InputError(
            f"{file.name} has no text layer: it is a scanned PDF, or blank. Run it through an OCR program."
        )
    if pictures:
        shown = ", ".join(map(str, pictures[:_PAGES_SHOWN])) + ", ..." * (len(pictures) > _PAGES_SHOWN)
        warn(f"{file.name} has pages that are scanned or only pictures, which are not read: {shown}.")
    return Extracted(text, is_markdown=True)


def _read_pages(document: PdfDocument, name: str) -> tuple[list[list[Line]], list[int]]:
    """Also the numbers of the pages that have a picture, and no more text than a stamp."""
    from pypdfium2 import raw

    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"{name} has {len(document):,} pages; the limit is {MAX_PDF_PAGES:,}.")
    pages, pictures, characters = [], [], 0
    for number, page in enumerate(document, 1):
        text = page.get_textpage()
        if (characters := characters + text.count_chars()) > MAX_DOCUMENT_CHARS:
            raise InputError(f"{name}: the text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters.")
        pages.append(_lines(page, text))
        is_stamp = len(pages[-1]) <= 1 and not any(line.text.endswith(".") for line in pages[-1])
        if is_stamp and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
            pictures.append(number)
        page.close()
    return pages, pictures


def _lines(page: PdfPage, text: PdfTextPage) -> list[Line]:
    from pypdfium2 import raw

    # One for one with PDFium's indices, which its text of a whole range is not.
    characters = "".join(chr(min(raw.FPDFText_GetUnicode(text.raw, at), 0x10FFFF)) for at in range(text.count_chars()))
    height, lines = page.get_height() or 1, []
    for line in _LINE.finditer(characters):
        words = list(_WORD.finditer(characters, *line.span()))
        edges = [
            (text.get_charbox(word.start(), loose=True), text.get_charbox(word.end() - 1, loose=True)) for word in words
        ]
        # The second word is past any bullet, which may have a font of its own.
        sizes, fonts = zip(*(_font(text, words[at].start()) for at in (min(1, len(words) - 1), len(words) // 2, -1)))
        size = sorted(sizes)[1]
        cells = [words[0][0]]
        for word, (_, before), (after, _) in zip(words[1:], edges, edges[1:]):
            cells.append(("\t" if after[0] - before[2] > _CELL_GAP * size else " ") + word[0])
        shown = "".join(cells).translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        shown = "\t".join(_CONTROLS.sub("", cell) for cell in shown.split("\t")).strip()
        is_bold, is_monospaced = (all(map(style.search, fonts)) for style in (_BOLD, _MONOSPACED))
        left, bottom, right = edges[0][0][0], edges[len(edges) // 2][0][1], edges[-1][1][2]
        if shown:
            lines.append(Line(shown, left, right, bottom, bottom / height, size, is_bold, is_monospaced))
    return lines


def _font(text: PdfTextPage, at: int) -> tuple[float, bytes]:
    """Its size on the page, and its name."""
    from pypdfium2 import raw

    name, matrix = ctypes.create_string_buffer(128), raw.FS_MATRIX()
    raw.FPDFText_GetFontInfo(text.raw, at, name, len(name), None)
    raw.FPDFText_GetMatrix(text.raw, at, matrix)
    return round(raw.FPDFText_GetFontSize(text.raw, at) * math.hypot(matrix.c, matrix.d), 1) or 1.0, name.value
