"""What a site puts in and after a text: comments, teasers, advertisements. A name alone is too weak a sign."""

import re

from turbohtml import Element, Node, Text

from rl_summ.io.readers.html_styles import first_element

HEADINGS = "h1, h2, h3, h4, h5, h6"
_FIXTURE = re.compile(
    r"(?<!\S)(?:sidebar|(?:entry-)?footer|advert|advertisement|ad-slot|author-bio|jp-relatedposts)(?!\S)"
)
# A text's own sections have the names below too, so what they hold has to bear the name out.
_COMMENTS, _IN_COMMENTS = re.compile(r"\bcomments?\b"), ":is(li, div, article)[class*=comment i], form"
_NOTICE = re.compile(r"cookie|consent")
_TOPIC = re.compile(r"\b(?:related|share|sharing|social|newsletter|subscribe|recommended|promo|sidebar|ads?)\b")
_IN_TOPIC = f"form, input, :is({HEADINGS}) > a[href]:not([href^='#'])"
_OPENING, _LONGEST_TEASER = 200, 400  # In letters.


def drop_extras(body: Element) -> None:
    """Only once the page's own text has begun: a forum is all comments, and an index is all teasers."""
    read, waiting = 0, list[Node](body)[::-1]
    while waiting:
        if isinstance(node := waiting.pop(), Text):
            read += len("".join(node.data.split()))
        elif isinstance(node, Element) and node.tag != "a":
            read *= node.tag != "h1"
            name = f"{node.attr('class') or ''} {node.attr('id') or ''}".lower().replace("_", "-")
            is_comments = bool(_COMMENTS.search(name) and node.select_one(_IN_COMMENTS))
            is_extra = is_comments or _is_teaser(node) or (read >= _OPENING and _is_fixture(node, name))
            if not is_extra or node.select_one("h1, main"):
                waiting += list(node)[::-1]
            elif node.tag == "section" and _is_section(node):
                read += prose(node)
            elif read >= _OPENING and (is_comments or 2 * prose(node) < read):
                node.extract()


def _is_teaser(element: Element) -> bool:
    heading = element.select_one(HEADINGS) if element.tag == "article" else None
    link = heading and (heading.select_one("a[href]") or heading.closest("a[href]"))
    return bool(link and "#" not in str(link.attr("href")) and prose(element) < _LONGEST_TEASER)


def _is_fixture(element: Element, name: str) -> bool:
    if _FIXTURE.search(name):
        return True
    if _NOTICE.search(name):
        return bool(element.select_one("button")) and not _is_section(element)
    is_borne_out = _TOPIC.search(name) and (element.tag == "aside" or element.select_one(_IN_TOPIC))
    return bool(is_borne_out) and not _is_section(element)


def _is_section(element: Element) -> bool:
    """Built like its neighbour, from which only its id tells it."""

    def build(each: Element | None) -> tuple[str | None, ...]:
        heading = each.select_one(HEADINGS) if each else None
        return (each.tag, each.attr("class"), heading.tag if heading else None) if each else ()

    beside = map(first_element, (element.previous_siblings, element.next_siblings))
    return any((own := build(element))[1:]) and own in map(build, beside)


def prose(element: Element) -> int:
    return len("".join(element.text.split())) - sum(len("".join(a.text.split())) for a in element.select("a[href]"))
