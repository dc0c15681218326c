"""HTML's elements as the paragraphs, headings, items, tables and code of Markdown."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from rl_summ.text.markup import as_code, escaped
from rl_summ.text.sentences import one_line

if TYPE_CHECKING:
    from turbohtml import Element

_HEADINGS = {**{f"h{level}": level for level in range(1, 7)}, "summary": 4, "dt": 4, "legend": 4}
_BLOCK_NAMES = """body main article section aside header footer hgroup div p pre ul ol menu li dl dd blockquote table
    caption thead tbody tfoot tr td th figure figcaption details dialog address form fieldset textarea center hr"""
_BLOCKS = {*_BLOCK_NAMES.split(), *_HEADINGS}
_RAISED, _LOWERED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻"), str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FORMULAS = {"mfrac": "({})/({})", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mroot": "({})^(1/{})"}
_BOLD_HEADING = 4
_LONGEST_TITLE = 100
_DEEPEST = 6
_LONGEST_CELL = 200


class Piece(NamedTuple):
    element: Element
    markdown: str
    prose: int
    """How many of its characters are outside links and buttons."""


def pieces_of(body: Element) -> list[Piece]:
    _spell_out(body)
    writer = _Writer(body)
    writer.element(body)
    return writer.pieces


def _spell_out(body: Element) -> None:
    """Puts into the text what only its place or a control shows, so that 10⁶ does not read 106. Innermost first."""
    for element in reversed(body.select("sup, sub, msup, msub, msubsup, mfrac, mroot, msqrt, q, input, select")):
        tag, text = element.tag, one_line(element.text)
        parts = [one_line(child.text) for child in element if hasattr(child, "tag")] + [""] * 3
        if tag == "sup":
            link = element.select_one("a[href*='#']") or element.closest("a[href*='#']")
            text = "" if link and one_line(link.text).strip("[]") in text else _raised(text)  # A footnote's mark goes.
        elif tag == "sub":
            follows_digit = element.previous_sibling and element.previous_sibling.text[-1:].isdigit()
            text = text.translate(_LOWERED) if follows_digit else text
        elif tag == "input":
            kind = (element.attr("type") or "text").lower()
            text = element.attr("value") or "" if kind in ("text", "number", "date", "email", "tel") else ""
            text = ("☒ " if element.checked else "☐ ") if kind in ("checkbox", "radio") else text
        elif tag == "select":
            text = ((chosen := element.select_one("option[selected]")) and chosen.text) or ""
        else:
            forms = {"q": f'"{text}"', "msqrt": f"√({text})", "msup": parts[0] + _raised(parts[1])}
            text = forms[tag] if tag in forms else _FORMULAS[tag].format(*parts)
        element.tag = "span"
        element.text = text


def _raised(text: str) -> str:
    if re.fullmatch(r"[\d,+–−-]+", text):
        return text.translate(_RAISED)
    is_suffix = text in ("st", "nd", "rd", "th", "TM", "er", "e", "o", "a") or text.startswith("[")
    return f"^{text}" if any(map(str.isalnum, text)) and not is_suffix else text


class _Writer:
    def __init__(self, body: Element) -> None:
        self.pieces: list[Piece] = []
        self._blocks = [body]
        self._nearly_all = 0.9 * len(body.text.strip())
        self._runs: list[tuple[str, bool]] = []
        """The paragraph so far: each stretch of text, and whether it is code."""
        self._prose = self._links = 0
        self._has_button = False
        self._prefixes: list[str] = []
        """The marks of the open quotations and items. An item's marker turns to spaces once it is written."""

    def element(self, element: Element) -> None:
        """One call for each level, of which the parser allows 512."""
        from turbohtml import Element, Text

        tag, prefix = element.tag, self._prefix(element)
        if tag in _BLOCKS:
            self._end_paragraph()
            self._blocks.append(element)
        self._prefixes += prefix
        self._links += (is_link := tag == "button" or (tag == "a" and "href" in element.attrs))
        self._has_button |= tag == "button"
        for child in () if self._write_whole(element) else element:
            if isinstance(child, Element):
                self.element(child)
            elif isinstance(child, Text):
                self._runs.append((re.sub(r"\s+", " ", child.data), False))
                self._prose += 0 if self._links else len(child.data.strip(" \t\r\n|·•☐☒"))
        self._links -= is_link
        if tag in _BLOCKS:
            self._end_paragraph()
            self._blocks.pop()
        if prefix:
            self._prefixes.pop()

    def _prefix(self, element: Element) -> list[str]:
        # Editors nest a list in a list, outside its items.
        is_nested = element.tag in ("ul", "ol") and self._blocks[-1].tag in ("ul", "ol")
        prefix = "  " if is_nested else {"blockquote": "> ", "li": "- "}.get(element.tag)
        return [prefix] if prefix and len(self._prefixes) < _DEEPEST else []

    def _write_whole(self, element: Element) -> bool:
        """Whether it is one of the elements that are written in one go."""
        if element.tag == "pre":
            code = _text(element, "\n").strip("\r\n")
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            is_prose = "wrap" in element.attrs or len(code) > self._nearly_all  # As mail programs and archives use it.
            self._add(code if is_prose else f"{fence}\n{code}\n{fence}", len(code))
        elif element.tag == "table" and (rows := _data_rows(element)):
            if caption := element.select_one("caption"):
                self.element(caption)
            lines = [f"| {' | '.join(cell.replace('|', '¦') for cell in row)} |" for row in rows]
            lines.insert(1, "|" + " --- |" * len(rows[0]))
            self._add("\n".join(lines), sum(len(cell) for row in rows for cell in row))
        elif element.tag in ("code", "kbd", "tt", "samp") and not element.select_one("p, div, pre"):
            self._runs.append((one_line(_text(element, " ")), True))
            self._prose += 1
        elif element.tag == "br":
            self._runs.append(("\n", False))
        else:
            return False
        return True

    def _end_paragraph(self) -> None:
        block, runs, prose, has_button = self._blocks[-1], self._runs, self._prose, self._has_button
        self._runs, self._prose, self._has_button = [], 0, False
        if not (text := one_line("".join(run for run, _ in runs))):
            return
        markdown, plain = [], []
        for run, is_code in runs:
            if is_code and run:
                markdown += [escaped("".join(plain)), as_code(run)]
                plain.clear()
            else:
                plain.append(run)
        lines = [one_line(line) for line in "".join([*markdown, escaped("".join(plain))]).strip().split("\n")]
        is_question = has_button and not prose and "?" in text[-3:]  # Of an accordion.
        level = next((_HEADINGS[each.tag] for each in self._blocks[-2:] if each.tag in _HEADINGS), 0)
        if level or is_question or (not self._prefixes and _is_bold_title(block, text)):
            self._add(f"{'#' * (level or _BOLD_HEADING)} {' '.join(lines)}", prose)
        elif any(each.tag in ("caption", "figcaption") for each in self._blocks[-3:]):
            self._add(f"![{escaped(text)}](#)", prose)
        elif not prose and not text.endswith((".", "!", "?", "。")):
            self._add(f"[{escaped(text)}](#)", 0)
        else:
            self._add("\n".join(lines), prose)

    def _add(self, markdown: str, prose: int) -> None:
        first = "".join(self._prefixes)
        self._prefixes = [prefix.replace("-", " ") for prefix in self._prefixes]
        markdown = first + markdown.replace("\n", "\n" + "".join(self._prefixes))
        self.pieces.append(Piece(self._blocks[-1], markdown, prose))


def _text(element: Element, line_break: str) -> str:
    for each in element.select("br, p, div, li"):
        each.insert_adjacent_html("afterend", line_break)
    return element.text


def _is_bold_title(block: Element, text: str) -> bool:
    """People make headings by hand, as a paragraph all in bold."""
    if block.tag != "p" or len(text) > _LONGEST_TITLE or text.endswith((".", "!", "。")):
        return False
    return (bold := block.select_one("b, strong")) is not None and one_line(bold.text) == text


def _data_rows(table: Element) -> list[list[str]]:
    """Empty for a table that only lays out a page, as in many e-mails."""
    if table.attr("role") == "presentation" or table.select_one("table, h1, h2"):
        return []
    rows = [cells for row in table.select("tr") if (cells := [one_line(_text(c, " ")) for c in row.select("td, th")])]
    is_grid = sum(sum(map(bool, row)) > 1 for row in rows) > 1
    if not is_grid or (not table.select_one("th") and any(len(cell) > _LONGEST_CELL for row in rows for cell in row)):
        return []
    return [rows[0] + [""] * (max(map(len, rows)) - len(rows[0])), *rows[1:]]
