"""Word documents, through mammoth. Headers, footers, comments and tracked deletions are left out."""

import re

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_DOCX_XML_BYTES
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File
from rl_summ.io.readers.html import fragment_as_markdown
from rl_summ.io.readers.office import open_archive

_STYLES = {
    "h1:fresh": ("='Title'",),
    "h2:fresh": ("='Subtitle'",),
    "blockquote > p:fresh": ("='Quote'", "='Intense Quote'", "='Block Text'", "='Quotations'"),
    "pre:separator('\\n')": ("^='Code'", "='Source Code'", "='HTML Preformatted'", "='Preformatted Text'", "='macro'"),
    "ul > li:fresh": ("='List Bullet'", "='List'"),
    "ol > li:fresh": ("='List Number'",),
    "ul|ol > li > ul > li:fresh": ("^='List Bullet '", "^='List Number '"),
    "!": ("^='toc'", "='caption'", "='header'", "='footer'", "='Signature'"),
}
_STYLE_MAP = "\n".join(
    [f"p[style-name{name}] => {path}" for path, names in _STYLES.items() for name in names]
    + [f"r[style-name='{name}'] => code" for name in ("Verbatim Char", "HTML Code", "Code", "Code Char")]
    + ["r[style-name='footnote reference'] => !", "r[style-name='endnote reference'] => !"]
)
_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")


def read_docx(file: File) -> Extracted:
    import mammoth

    characters = 0

    def count(part: str, chunk: bytes) -> None:
        """Converting is slow, so a text past the limit is refused before that."""
        nonlocal characters
        characters += len(b"".join(_TEXT.findall(chunk)).decode(errors="ignore")) * part.startswith("word/document")
        if characters > MAX_DOCUMENT_CHARS:
            raise InputError(f"{file.name}: the text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters.")

    with open_archive(file, "a Word document", MAX_DOCX_XML_BYTES, count) as archive:
        html = mammoth.convert_to_html(
            archive, style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=lambda image: []
        ).value
    return Extracted(fragment_as_markdown(html), is_markdown=True)
