"""The text layer of a PDF, through PDFium."""

import pypdfium2 as pdfium

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_PDF_PAGES
from rl_summ.io.bounded import earn
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, wrong_format
from rl_summ.io.readers.pdf_layout import Line, as_markdown
from rl_summ.io.readers.pdf_page import Page
from rl_summ.io.watch import warn

_PAGES_SHOWN = 10


def read_pdf(file: File) -> Extracted:
    content = file.read_bytes()
    try:
        with pdfium.PdfDocument(content) as document:
            pages, pictures, unseen = _read_pages(document, file.name)
    except pdfium.PdfiumError as error:
        if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{file.name} is an encrypted PDF. Save a copy without the password.") from error
        raise wrong_format(content, file.name, "a PDF", error) from error
    text = as_markdown(pages)
    if len(pictures) == len(pages) or not any(map(str.isalpha, text)):
        raise InputError(
            f"{file.name} has no text layer: it is a scanned PDF, or blank. Run it through an OCR program."
        )
    for what, numbers in (("pages that are scanned or only pictures", pictures), ("invisible words on pages", unseen)):
        if numbers:
            shown = ", ".join(map(str, numbers[:_PAGES_SHOWN])) + ", ..." * (len(numbers) > _PAGES_SHOWN)
            warn(f"{file.name} has {what}, which are not read: {shown}.")
    return Extracted(text, is_markdown=True)


def _read_pages(document: pdfium.PdfDocument, name: str) -> tuple[list[list[Line]], list[int], list[int]]:
    """Also the numbers of the pages with a picture and no more text than a stamp, and of those with unseen words."""
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"{name} has {len(document):,} pages; the limit is {MAX_PDF_PAGES:,}.")
    document.init_forms()
    pages, pictures, unseen, characters, numbered = [], [], [], 0, set[int]()
    for number, stored in enumerate(document, 1):
        pages.append(lines := (page := Page(stored)).lines(numbered))
        earn(found := sum(len(line.text) for line in lines))
        if (characters := characters + found) > MAX_DOCUMENT_CHARS:
            raise InputError(f"{name}: the text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters.")
        if page.pictures and len(lines) <= 1 and not any(line.text.endswith(".") for line in lines):
            pictures.append(number)
        if page.has_unseen_words:
            unseen.append(number)
        stored.close()
    return pages, pictures, unseen
