"""A web page's main content, through turbohtml, which parses as browsers do."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, cast

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_HTML_CHARS
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, check_length, naming
from rl_summ.io.readers.html_pieces import Piece, pieces_of
from rl_summ.io.readers.html_styles import keep_what_is_seen
from rl_summ.io.readers.text import decoded

if TYPE_CHECKING:
    from turbohtml import Element, Node

_XML_ENCODING = re.compile(rb"""<\?xml[^<>]+encoding=["'](?!(?i:utf-16))([\w-]+)""")
_XHTML = re.compile(r"""<html\b[^<>]*\bxmlns=""")
_SELF_CLOSED = re.compile(r"<(?!br)(\w++)([^<>]*)/>")
_END_TAG = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_WHOLE_PAGE = re.compile(r"<(?:html|body|head|main|article|!doctype)\b", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_LEAST_IF_MARKED, _LEAST_IF_GUESSED = 0.15, 0.7
"""A container with a smaller share of the page's prose is not trusted, and the whole body is read."""


def read_html(file: File) -> Extracted:
    import turbohtml

    content = file.read_bytes(4 * MAX_HTML_CHARS)
    head = turbohtml.parse(content[:100_000])
    label = head.encoding if head.encoding_confidence == "certain" else None
    if not label:
        file.refuse_unless_text(content)
        label = (declared := _XML_ENCODING.match(content)) and declared[1].decode()
    source = decoded(content, file.name, file.encoding, label)
    with naming(file.name):
        return parse_html(source)


def parse_html(source: str) -> Extracted:
    body = _visible_body(check_length(source, MAX_HTML_CHARS, "A document", "HTML"))
    pieces = pieces_of(body)
    return Extracted(_joined(_main_content(body, pieces) if _WHOLE_PAGE.search(source) else pieces), is_markdown=True)


def fragment_as_markdown(source: str) -> str:
    """For HTML that is all content, such as an e-mail's."""
    return _joined(pieces_of(_visible_body(source)))


def _visible_body(source: str) -> Element:
    import turbohtml

    if _XHTML.search(source, 0, 2000):  # In HTML, <title/> would take in the rest of the page.
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    page = turbohtml.parse(_END_TAG.sub("<wbr page-end>", _CONTROLS.sub(" ", source)), positions=False)
    if (body := page.select_one("body")) is None:
        raise InputError("the page has only frames. Give the page that is shown in them.")
    try:
        keep_what_is_seen(page, body)
    except (RecursionError, ValueError) as error:
        raise InputError("the page's style sheets are too intricate.") from error
    return body


def _main_content(body: Element, pieces: list[Piece]) -> list[Piece]:
    """All from the title to the end of the content. Elsewhere, what is set apart under a name is furniture."""
    container = _container(body, pieces)
    inside, around = {container, *container.iter_elements()}, {container, *container.ancestors}
    places = [at for at, piece in enumerate(pieces) if piece.element in inside] or [0]
    titles = [at for at, piece in enumerate(pieces) if piece.element.tag == "h1" and piece.prose]
    first, last = places[0], places[-1]
    if titles and container == body:
        first = titles[0] if _prose(pieces[: titles[0]]) < _prose(pieces) / 3 else 0
    elif not any(first <= at <= last for at in titles):
        first = max((at for at in titles if at < first), default=first)
    apart: set[Node] = set()
    for element in body.select("aside, header, [class], [id], [role]"):
        if element not in around and element not in apart:
            apart.update((element, *element.iter_elements()))
    if end := body.select_one("wbr[page-end]"):  # What was added after the end tag is no part of the site's frame.
        apart.difference_update(end.following)
    return [each for at, each in enumerate(pieces) if first <= at <= last or (each.prose and each.element not in apart)]


def _container(body: Element, pieces: list[Piece]) -> Element:
    """What the page marks as its content, or else its densest prose; then wider, to take in other such parts."""
    densest = body.main_content() or body
    article = densest.closest("article")
    marked = article if article and article.select_one("h1") else body.select_one("main, [role=main]")
    container = part = marked or article or densest
    while part not in (body, body.parent):
        parent, shape = cast("Element", part.parent), _shape(part)
        others = (other for other in parent.select(":scope > *") if other.tag == part.tag and other != part)
        if shape and shape in map(_shape, others):
            container = parent
        part = parent
    inside = {container, *container.iter_elements()}
    kept = _prose([piece for piece in pieces if piece.element in inside])
    return container if kept > _prose(pieces) * (_LEAST_IF_MARKED if marked else _LEAST_IF_GUESSED) else body


def _shape(element: Element) -> str | None:
    """What the parts of one text have in common, such as the rank of their headings."""
    sign = None if element.tag == "section" else element.select_one(_HEADINGS) or element.select_one("article")
    return sign.tag if sign else element.tag if element.tag in ("section", "article") else None


def _prose(pieces: list[Piece]) -> int:
    return sum(piece.prose for piece in pieces)


def _joined(pieces: list[Piece]) -> str:
    return "".join(f"{piece.markdown}\n\n" for piece in pieces)[:-1]
