"""A web page's main content. trafilatura says which text that is; the page's own elements give it its structure."""

from __future__ import annotations

import re
import warnings
from itertools import pairwise
from typing import TYPE_CHECKING

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_HTML_CHARS
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, check_length, naming
from rl_summ.io.readers.html_pieces import Piece, pieces_of
from rl_summ.io.readers.text import read_text

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_DECLARED_ENCODING = re.compile(
    rb"""<meta[^<>]+charset=["']?([\w-]+)|<\?xml[^<>]+encoding=["']([\w-]+)""", re.IGNORECASE
)
_WHOLE_PAGE = re.compile(r"<(?:html|body|head|main|article|!doctype)\b", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WORD = re.compile(r"\w+")


def read_html(file: File) -> Extracted:
    source = read_text(file, MAX_HTML_CHARS, "HTML", declared=_declared_encoding)
    with naming(file.name):
        return parse_html(source)


def parse_html(source: str) -> Extracted:
    root = _parse(check_length(source, MAX_HTML_CHARS, "A document", "HTML"))
    pieces = pieces_of(root)
    return Extracted(_joined(_main_content(root, pieces) if _WHOLE_PAGE.search(source) else pieces), is_markdown=True)


def fragment_as_markdown(source: str) -> str:
    """For HTML that is all content, such as an e-mail's."""
    return _joined(pieces_of(_parse(source)))


def _declared_encoding(head: bytes) -> str | None:
    match = None if head.startswith(b"\xef\xbb\xbf") else _DECLARED_ENCODING.search(head)
    name = (match[1] or match[2]).decode().lower() if match else None
    # As browsers read these labels.
    return "cp1252" if name in ("iso-8859-1", "latin1") else None if name in ("utf-16", "us-ascii") else name


def _parse(source: str) -> HtmlElement:
    from lxml import html

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = html.etree.fromstring(_CONTROLS.sub(" ", source).encode(), parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise InputError("the HTML's elements are nested too deeply.")
    return html.Element("html") if root is None else root


def _main_content(root: HtmlElement, pieces: list[Piece]) -> list[Piece]:
    """trafilatura's own output loses short lists and lead-ins, and on small pages runs headings into the text."""
    with warnings.catch_warnings(action="ignore"):  # About proxies, for the downloads that are never made here.
        import trafilatura

    text = trafilatura.extract(root, include_comments=False, include_formatting=False, fast=True) or ""
    known = {pair for line in text.splitlines() for pair in _pairs(line)}
    kept = [2 * sum(map(known.__contains__, pairs := _pairs(piece.text))) > len(pairs) for piece in pieces]
    if not any(is_kept and piece.kind == "prose" for piece, is_kept in zip(pieces, kept)):
        return pieces
    for at in range(1, len(pieces)):  # A list belongs to the text above it, unless it is a list of links.
        kept[at] |= kept[at - 1] and pieces[at].kind in ("item", "code", "table") and not pieces[at].is_link
    for at in reversed(range(len(pieces) - 1)):  # A heading or lead-in belongs to what is under it.
        piece, below = pieces[at : at + 2]
        is_same_list = piece.kind == below.kind == "item" and not piece.is_link
        kept[at] |= kept[at + 1] and (piece.kind == "heading" or piece.text.endswith(":") or is_same_list)
    return [piece for piece, is_kept in zip(pieces, kept) if is_kept]


def _pairs(text: str) -> list[tuple[str, ...]]:
    words = _WORD.findall(text)
    return list(pairwise(words)) or [tuple(words)]


def _joined(pieces: list[Piece]) -> str:
    return "".join(f"{piece.markdown}\n\n" for piece in pieces)[:-1]
