"""HTML's elements as the paragraphs, headings, items, tables and code of Markdown."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.text.layout.blocks import Kind
from rl_summ.text.markup import as_code, escaped
from rl_summ.text.sentences import one_line

if TYPE_CHECKING:
    from lxml.html import HtmlElement


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NOT_CONTENT = _tags(
    """head script style template noscript nav footer figcaption caption button select textarea svg iframe dialog
    del s strike rt annotation"""
)
_NOT_CONTENT_ROLES = _tags("navigation banner contentinfo search dialog doc-noteref doc-endnotes")
_NOT_CONTENT_CLASSES = _tags("headerlink sr-only visually-hidden mw-editsection gmail_signature moz-signature byline")
_HEADINGS = {**{f"h{level}": level for level in range(1, 7)}, "summary": 4, "dt": 4}
_BLOCKS = _tags(
    """html body main article section aside header div p ul ol li dl dd blockquote table thead tbody tfoot tr td th
    figure details address form fieldset center hr"""
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_NOTE = re.compile(r"(?:foot|end)note-")
_SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_BOLD_HEADING = 4
_LONGEST_TITLE = 100
_DEEPEST = 6
_MOST_PARAGRAPHS_IN_A_CELL = 2


class Piece(NamedTuple):
    kind: Kind
    text: str
    markdown: str
    is_link: bool = False


def pieces_of(root: HtmlElement) -> list[Piece]:
    writer = _Writer()
    try:
        writer.element(root)
    except RecursionError as error:
        raise InputError("the HTML's elements are nested too deeply.") from error
    writer.end_paragraph()
    return writer.pieces


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._runs: list[tuple[str, bool]] = []
        """The paragraph so far: each stretch of text, and whether it is code."""
        self._has_unlinked_text = False
        self._links = 0
        self._prefixes: list[str] = []
        """The marks of the open quotations and items. An item's marker turns to spaces once it is written."""

    def element(self, element: HtmlElement) -> None:
        tag = element.tag
        if not isinstance(tag, str) or _is_left_out(element):
            return
        if tag in _BLOCKS or tag in _HEADINGS or tag == "pre":
            self.end_paragraph()
        if tag == "pre":
            code = element.text_content().strip("\r\n")
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            self._add("code", code, f"{fence}\n{code}\n{fence}")
        elif tag == "table" and (rows := _data_rows(element)):
            lines = [f"| {' | '.join(cell.replace('|', '¦') for cell in row)} |" for row in rows]
            lines.insert(1, "|" + " --- |" * len(rows[0]))
            self._add("table", " ".join(map(" ".join, rows)), "\n".join(lines))
        elif tag in ("code", "kbd", "tt", "samp"):
            self._runs.append((one_line(element.text_content()), True))
        elif tag == "sup":
            self._write(_raised(element))
        elif tag == "br":
            self._runs.append(("\n", False))
        else:
            self._container(element)

    def _container(self, element: HtmlElement) -> None:
        tag = element.tag
        prefix = {"blockquote": "> ", "li": "- "}.get(tag) if len(self._prefixes) < _DEEPEST else None
        # Editors nest a list in a list, outside its items.
        if tag in ("ul", "ol") and element.getparent().tag in ("ul", "ol") and len(self._prefixes) < _DEEPEST:
            prefix = "  "
        if prefix:
            self._prefixes.append(prefix)
        self._links += tag == "a"
        self._write('"' * (tag == "q") + (element.text or ""))
        for child in element:
            self.element(child)
            self._write(child.tail)
        self._write('"' * (tag == "q"))
        self._links -= tag == "a"
        if tag in _BLOCKS or tag in _HEADINGS:
            self.end_paragraph(
                _HEADINGS.get(tag, 0) or (_BOLD_HEADING if not self._prefixes and _is_bold_title(element) else 0)
            )
        if prefix:
            self._prefixes.pop()

    def _write(self, text: str | None) -> None:
        if text:
            self._runs.append((re.sub(r"\s+", " ", text), False))
            self._has_unlinked_text |= not self._links and any(map(str.isalnum, text))

    def end_paragraph(self, heading_level: int = 0) -> None:
        runs, is_link = self._runs, not self._has_unlinked_text
        self._runs, self._has_unlinked_text = [], False
        if not (text := one_line("".join(run for run, _ in runs))):
            return
        markdown, plain = "", ""
        for run, is_code in runs:
            if is_code and run:
                markdown, plain = markdown + escaped(plain) + as_code(run), ""
            else:
                plain += run
        lines = [one_line(line) for line in (markdown + escaped(plain)).strip().split("\n")]
        if heading_level:
            self._add("heading", text, f"{'#' * heading_level} {' '.join(lines)}")
        elif is_link and not any(is_code for _, is_code in runs) and not text.endswith((".", "!", "?")):
            self._add("item" if "- " in self._prefixes else "metadata", text, f"[{escaped(text)}](#)", is_link)
        else:
            self._add("item" if "- " in self._prefixes else "prose", text, "\n".join(lines))

    def _add(self, kind: Kind, text: str, markdown: str, is_link: bool = False) -> None:
        first = "".join(self._prefixes)
        self._prefixes = [prefix.replace("-", " ") for prefix in self._prefixes]
        self.pieces.append(Piece(kind, text, first + markdown.replace("\n", "\n" + "".join(self._prefixes)), is_link))


def _is_left_out(element: HtmlElement) -> bool:
    return element.tag in _NOT_CONTENT or (
        len(element.attrib) > 0
        and (
            "hidden" in element.attrib
            or element.get("role") in _NOT_CONTENT_ROLES
            or not _NOT_CONTENT_CLASSES.isdisjoint(element.get("class", "").split())
            or bool(_HIDDEN.search(element.get("style", "")) or _NOTE.match(element.get("id", "")))
        )
    )


def _is_bold_title(element: HtmlElement) -> bool:
    """People make headings by hand, as a paragraph all in bold."""
    if element.tag != "p" or len(element) != 1 or element[0].tag not in ("b", "strong"):
        return False
    text: str = element.text_content().strip()
    return text == element[0].text_content().strip() and len(text) <= _LONGEST_TITLE and not text.endswith((".", "!"))


def _raised(element: HtmlElement) -> str:
    """A link to a footnote goes. Anything else stays apart from its base, or 10⁶ would read 106."""
    text: str = element.text_content().strip()
    if element.find(".//a") is not None or element.getparent().tag == "a":
        return ""
    if re.fullmatch(r"[\d,–−-]+", text):
        return text.translate(_SUPERSCRIPTS)
    return f"^{text}" if text[:1].isalnum() and text not in ("st", "nd", "rd", "th", "TM") else text


def _data_rows(table: HtmlElement) -> list[list[str]]:
    """Empty for a table that only lays out a page, as in many e-mails."""
    if table.get("role") == "presentation" or next(table.iterdescendants("table", "h1", "h2"), None) is not None:
        return []
    cells = [list(row.iterchildren("td", "th")) for row in table.iter("tr")]
    rows = [[one_line(" ".join(cell.itertext())) for cell in row] for row in cells]
    is_grid = sum(sum(map(bool, row)) > 1 for row in rows) > 1
    has_long_cell = any(len(cell.findall(".//p")) > _MOST_PARAGRAPHS_IN_A_CELL for row in cells for cell in row)
    if not (is_grid and not has_long_cell) and table.find(".//th") is None:
        return []
    rows = [row for row in rows if row]
    return [rows[0] + [""] * (max(map(len, rows)) - len(rows[0])), *rows[1:]] if rows else []
