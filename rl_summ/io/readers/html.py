"""A web page's main content, through turbohtml, which parses as browsers do."""

import re
from typing import cast

import turbohtml
from turbohtml import Element

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_HTML_CHARS
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, check_length, naming
from rl_summ.io.readers.html_extras import HEADINGS, drop_extras, prose
from rl_summ.io.readers.html_markdown import as_markdown
from rl_summ.io.readers.html_styles import keep_what_is_seen
from rl_summ.io.readers.text import decoded

_XML_ENCODING = re.compile(rb"""<\?xml[^<>]+encoding=["'](?!(?i:utf-16))([\w-]+)""")
_XHTML = re.compile(r"""<html\b[^<>]*\bxmlns=""")
_SELF_CLOSED = re.compile(r"<(?!br)(\w++)([^<>]*)/>")
_END_TAG = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_WHOLE_PAGE = re.compile(r"<(?:html|body|head|main|article|!doctype)\b", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FRAME = "footer:not(:is(article, main, section, blockquote) *), body > aside, [role=banner], [role=contentinfo]"
_SET_APART = "aside, header, [class], [id], [role]"
_LEAST_IF_MARKED, _LEAST_IF_GUESSED = 0.15, 0.7  # With less of the page's prose, the whole body is read instead.


def read_html(file: File) -> Extracted:
    content = file.read_bytes(4 * MAX_HTML_CHARS)
    head = turbohtml.parse(content[:100_000])
    label = head.encoding if head.encoding_confidence == "certain" else None
    if not label:
        file.refuse_unless_text(content)
        label = (declared := _XML_ENCODING.match(content)) and declared[1].decode()
    source = decoded(content, file.name, file.encoding, label)
    with naming(file.name):
        return parse_html(source)


def parse_html(source: str, *, is_all_content: bool = False) -> Extracted:
    body = _visible_body(check_length(source, MAX_HTML_CHARS, "A document", "HTML"))
    if not is_all_content:
        body.remove(_FRAME)
    if not is_all_content and _WHOLE_PAGE.search(source):
        drop_extras(body)
        _drop_frame(body)
    return Extracted(as_markdown(body), is_markdown=True)


def _visible_body(source: str) -> Element:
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


def _drop_frame(body: Element) -> None:
    """Keeps all from the title to the end of the content. Elsewhere, what is set apart under a name is furniture."""
    container, order = _container(body), [body, *body.select("*")]
    first = order.index(container)
    last = first + len(container.select("*"))
    titles = [at for at, element in enumerate(order[: last + 1]) if element.tag == "h1" and prose(element)]
    if titles and (container == body or titles[-1] < first):
        title = titles[0] if container == body else titles[-1]
        is_early = 3 * len(body.text.partition(order[title].text)[0].strip()) < len(body.text)
        first = title if is_early or container != body else first
    around = {*order[first].ancestors, *container.ancestors}
    for at, element in enumerate(order):
        if "page-end" in element.attrs:  # What was added after the end tag is no part of the site's frame.
            break
        if at and not first <= at <= last and element not in around and element.matches(_SET_APART):
            element.extract()


def _container(body: Element) -> Element:
    """What the page marks as its content, or else its densest prose; then wider, to take in other such parts."""
    densest = body.main_content() or body
    article = densest.closest("article")
    marked = article if article and article.select_one("h1") else body.select_one("main, [role=main]")
    container = part = marked or article or densest
    while part not in (body, body.parent):
        parent, shape = cast("Element", part.parent), _shape(part)
        others = (other for other in parent.select(":scope > *") if other.tag == part.tag and other != part)
        if shape and any(other.tag == "article" or _shape(other) == shape for other in others):
            container = parent
        part = parent
    return container if prose(container) > prose(body) * (_LEAST_IF_MARKED if marked else _LEAST_IF_GUESSED) else body


def _shape(element: Element) -> str | None:
    """What the parts of one text have in common, such as the rank of their headings."""
    sign = None if element.tag == "section" else element.select_one(HEADINGS) or element.select_one("article")
    return sign.tag if sign else element.tag if element.tag in ("section", "article") else None
