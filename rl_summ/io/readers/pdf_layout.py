"""From the placed lines of a PDF's pages to Markdown, with a form feed at the end of each page."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from rl_summ.io.extracted import TICKED, UNTICKED, as_row
from rl_summ.text.layout.blocks import PAGE_END, Kind
from rl_summ.text.layout.lines import LIST_MARKER, opens_item
from rl_summ.text.layout.wrapping import ends_sentence, is_unfinished
from rl_summ.text.markup import Markup, escaped
from rl_summ.text.sentences import UNSPACED
from rl_summ.text.signals import OPENERS

_PAGE_NUMBER = re.compile(r"(?i:page|p\.)? ?[-–]? ?(?:\d{1,4}|[ivx]{1,5}) ?(?:(?:of|/) ?\d+)? ?[-–]?")
_CAPTION = re.compile(r"(?:Fig\.|Figure|Table) \d[\d.]*[:.] ")
_UNSPACED_JOINT = re.compile(f"[{UNSPACED}\u3001-\u303f\uff01-\uff65]{{2}}")
_MARGIN = 0.075
"""Of the page's height. Text seldom comes closer to the edge than this."""
_OUTER = 0.15
_EDGE_LINES = 3
_LARGER, _SMALLER = 1.12, 0.88
_PARAGRAPH_GAP, _WIDEST_LEADING = 1.25, 2.6
_LONGEST_HEADING = 200
_SENTENCE_WORDS = 8
_LONGEST_RUNNING_HEAD = 60
_FOOTNOTES_BELOW = 0.25
_NEIGHBOURS = 6
_DEEPEST_INDENT = 6
"""In font sizes. Text further to the right is centred, or in another column."""


class Line(NamedTuple):
    text: str
    """With a tab at each wide gap."""
    left: float
    right: float
    bottom: float
    level: float
    """From 0 at the foot of the page to 1 at its head."""
    size: float
    is_bold: bool
    is_monospaced: bool
    page: int = 0


def as_markdown(pages: Sequence[Sequence[Line]]) -> str:
    placed = [[line._replace(page=number) for line in page] for number, page in enumerate(pages)]
    if not any(placed):
        return ""
    layout = _Layout(placed)
    body, asides = layout.parted(placed)
    waiting = deque(each for _, own in groupby(asides, lambda line: line.page) for each in layout.paragraphs(list(own)))
    paragraphs = [(0, 0, "")]
    for paragraph in layout.paragraphs(body):
        # An aside comes between neither the halves of a sentence, nor a list and its lead-in.
        is_bound = paragraphs[-1][2].endswith(":") or re.match(r" |- |\d+\. ", paragraph[2])
        while waiting and waiting[0][0] < min(paragraph[0] + 1, paragraph[1]) and not is_bound:
            paragraphs.append(waiting.popleft())
        paragraphs.append(paragraph)
    pieces, page = [], 0
    for first, last, text in [*paragraphs[1:], *waiting]:
        pieces += [*[PAGE_END * (first - page)] * (first > page), text]
        page = max(page, last)
    return "\n\n".join([*pieces, PAGE_END * (len(pages) - page)])


class _Layout:
    def __init__(self, pages: list[list[Line]]) -> None:
        styles: Counter[tuple[float, bool, bool]] = Counter()
        for line in (line for page in pages for line in page if line.size):
            styles[line.size, line.is_bold, line.is_monospaced] += len(line.text)
        self._size: float
        self._size, self._is_bold, self._is_monospaced = styles.most_common(1)[0][0] if styles else (10, False, False)
        for page in pages:  # A form's answers have no size of their own.
            page[:] = [line if line.size else line._replace(size=self._size) for line in page]
        pairs = [pair for page in pages for pair in pairwise(page) if pair[0].bottom > pair[1].bottom]
        wrapped = [pair for pair in pairs if pair[1].text[0].islower()] or pairs
        steps = sorted((line.bottom - below.bottom) / line.size for line, below in wrapped)
        self._leading = min(steps[len(steps) // 3], _WIDEST_LEADING) if steps else 1.2
        self._markup = Markup("\n".join(line.text for page in pages for line in page), is_markdown=False)

    def parted(self, pages: list[list[Line]]) -> tuple[list[Line], list[Line]]:
        """The body, and the small print at the pages' edges. Only page numbers and what pages repeat are dropped."""
        by_height = [sorted(page, key=lambda line: line.bottom) for page in pages]
        edges = [page[:_EDGE_LINES] + page[-_EDGE_LINES:] for page in by_height]
        seen = Counter(each for page in edges for each in set().union(*map(_likenesses, page)))
        often = max(2, min(len(pages) // 3, 3))
        kept, asides = [], []
        for page, rising in zip(pages, by_height):
            apart = [*self._set_apart(rising), *self._set_apart(rising[::-1])]
            furniture = set()
            for line in (*apart, *rising[:1], *rising[-1:]):
                is_outside = line in apart and not _OUTER < line.level < 1 - _OUTER
                repeats = [seen[each] for each in _likenesses(line)]
                if line.size > _LARGER * self._size:  # It may be a chapter's title, or the document's.
                    is_running = is_outside and (line.level < _OUTER or (line.page and repeats[0] >= often))
                else:
                    is_running = is_outside or _is_label(line)
                is_number = _PAGE_NUMBER.fullmatch(line.text) and (line in apart or line.text[0] in "Pp")
                if is_number or (is_running and max(repeats) >= often):
                    furniture.add(line)
            margin = {line for line in apart if self._is_in_margin(line)} - furniture
            asides += [line for line in page if line in margin]
            kept += [line for line in page if line not in furniture and line not in margin]
        runs = [list(run) for _, run in groupby(kept, lambda line: line.size < _SMALLER * self._size)]
        body: list[Line] = []
        for run, after in zip(runs, [*runs[1:], []]):
            is_foot = after and run[-1].level < _FOOTNOTES_BELOW and after[0].level > run[-1].level
            is_note = is_foot and run[0].size < _SMALLER * self._size and run[0].page == run[-1].page
            (asides if is_note else body).extend(run)
        return body, sorted(asides, key=lambda line: (line.page, line.level < _MARGIN))

    def _is_in_margin(self, line: Line) -> bool:
        is_minor = line.size < self._size or (line.size == self._size and _is_label(line))
        return is_minor and (line.level < _MARGIN or (line.level > 1 - _MARGIN and line.size < self._size))

    def _set_apart(self, lines: list[Line]) -> list[Line]:
        """The first few, if a gap parts them from the rest."""
        gaps = [
            at + 1 for at, (line, other) in enumerate(pairwise(lines[: _EDGE_LINES + 1])) if self._is_gap(line, other)
        ]
        return lines[: gaps[-1]] if gaps else lines[: len(lines) == 1]

    def _is_gap(self, line: Line, other: Line) -> bool:
        return abs(line.bottom - other.bottom) > _PARAGRAPH_GAP * self._leading * max(line.size, other.size)

    def paragraphs(self, lines: list[Line]) -> Iterator[tuple[int, int, str]]:
        """The first and last page of each, and its Markdown."""
        self._lines = lines
        self._lead_in_left: float | None = None
        self._item_lefts: list[float] = []
        for kind, run in groupby(range(len(lines)), self._kind):
            paragraph: list[Line] = []
            for at in run:
                if paragraph and self._opens_paragraph(kind, at, paragraph[0]):
                    yield paragraph[0].page, paragraph[-1].page, self._written(kind, paragraph)
                    paragraph = []
                paragraph.append(lines[at])
            yield paragraph[0].page, paragraph[-1].page, self._written(kind, paragraph)

    def _kind(self, at: int) -> Kind:
        line = self._lines[at]
        around = [other for other in self._lines[max(at - 1, 0) : at + 2] if other is not line]
        if _has_cells(line) and any(map(_has_cells, around)):
            return "table"
        if line.size > _LARGER * self._size:
            return "heading"
        if at and self._is_wrapped_from_body(at):  # A word in another font may fill the last line of a sentence.
            return "prose"
        if line.is_monospaced and not self._is_monospaced:
            return "code"
        goes_on = is_unfinished(line.text) or any(below.text[0].islower() for below in self._lines[at + 1 : at + 2])
        is_title = line.is_bold and not self._is_bold and not ends_sentence(line.text) and not goes_on
        return "heading" if is_title else "prose"

    def _is_wrapped_from_body(self, at: int) -> bool:
        above, line = self._lines[at - 1], self._lines[at]
        is_body = above.size == line.size and not (above.is_monospaced or above.is_bold or _has_cells(above))
        is_open = not (ends_sentence(above.text) or above.text.endswith(":"))
        return is_body and is_open and self._is_full(at - 1) and not self._is_gap(above, line)

    def _is_full(self, at: int) -> bool:
        """Whether the next word would not have fitted in this line's column."""
        line, word = self._lines[at], self._lines[at + 1].text.split()[0]
        near = self._lines[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        right = max(other.right for other in near if abs(other.left - line.left) <= 4 * line.size)
        needed = (len(word) + 2) * (line.right - line.left) / len(line.text)
        return line.right + needed > right - 0.12 * (right - line.left)

    def _opens_paragraph(self, kind: Kind, at: int, first: Line) -> bool:
        above, line = self._lines[at - 1], self._lines[at]
        is_new_column = line.page != above.page or line.bottom > above.bottom + line.size
        if line.text[0] in UNTICKED + TICKED:
            return True
        if kind != "prose":
            return is_new_column or (kind == "heading" and (line.size != above.size or self._is_gap(above, line)))
        marker, own = LIST_MARKER.match(line.text), LIST_MARKER.match(first.text)
        if marker and (
            not self._is_full(at - 1) or opens_item(marker, above.text, bool(own), int((own and own["number"]) or 0))
        ):
            return True
        if not is_new_column and self._is_gap(above, line):
            return not (is_unfinished(above.text) and line.text[0].islower())
        if is_unfinished(above.text) or (line.text[0].islower() and not above.text.endswith(":")):
            return False
        if ends_sentence(above.text) or above.text.endswith(":"):
            return (
                not self._is_full(at - 1)
                or (not is_new_column and abs(line.left - above.left) > line.size and above is not first)
                or (above.text.endswith(":") and line.left > above.left + line.size)
            )
        word = line.text.split()[0]
        return not self._is_full(at - 1) or (above is first and word != "I" and word.lower() in OPENERS)

    def _written(self, kind: Kind, lines: list[Line]) -> str:
        if kind in ("code", "table"):
            self._item_lefts = []
        if kind == "code":
            return "\n".join(["````", *(line.text for line in lines), "````"])
        if kind == "table":
            return "\n".join(as_row(line.text.split("\t")) for line in lines)
        text = "".join([*(self._with_joint(*pair) for pair in pairwise(lines)), lines[-1].text]).replace("\t", " ")
        is_sentence = text.endswith(".") and text.count(" ") >= _SENTENCE_WORDS
        if len(text) <= _LONGEST_HEADING and kind == "heading" and not is_sentence:
            self._item_lefts, self._lead_in_left = [], None
            return f"## {escaped(text)}"
        if UNTICKED in text or (len(text) <= _LONGEST_HEADING and _CAPTION.match(text)):
            self._item_lefts = []
            return as_row([text]) + f"\n\n{PAGE_END}" * text.count(PAGE_END)
        return self._item_or_paragraph(text, lines[0])

    def _with_joint(self, line: Line, below: Line) -> str:
        page_ends = PAGE_END * (below.page - line.page)
        if _UNSPACED_JOINT.fullmatch(line.text[-1] + below.text[0]):
            return line.text + page_ends
        if line.text[-1] not in "-\u00ad\u2010" or not line.text[-2:-1].isalnum():
            return f"{line.text} {page_ends}"
        if page_ends:  # Tidying joins the word, across the page's end.
            return f"{line.text}\n{page_ends}"
        return line.text[:-1] + self._markup.joint(line.text[-41:-1], below.text)

    def _item_or_paragraph(self, text: str, first: Line) -> str:
        """Some programs draw a bullet as a shape: then only the indent under a colon shows the list."""
        marker = LIST_MARKER.match(text)
        lefts = [left for left in self._item_lefts if left < first.left - first.size / 2]
        if marker:
            self._item_lefts, self._lead_in_left = [*lefts, first.left], None
            number = f"{marker['number']}." if marker["number"] else "-"
            return f"{'    ' * min(len(lefts), 3)}{number} {escaped(text[marker.end() :])}"
        if lefts and _is_indented(first, lefts[-1]):  # A further paragraph of an item.
            self._item_lefts = lefts
            return "    " * min(len(lefts), 4) + escaped(text)
        if self._lead_in_left is not None and _is_indented(first, self._lead_in_left):
            return f"- {escaped(text)}"
        self._item_lefts, self._lead_in_left = [], first.left if text.endswith(":") else None
        return escaped(text)


def _likenesses(line: Line) -> list[tuple[str, int]]:
    """Running heads are the same, or have a number that counts the pages. In a sentence, it has to say so."""
    text, is_sentence = line.text[:200], ends_sentence(line.text)
    numbers = re.finditer(r"(?i)(?<=page )\d{1,4}" if is_sentence else r"\d{1,4}", text)
    counted = (f"{int(each[0]) - line.page} {re.sub('[0-9]+', '0', text)}" for each in numbers)
    return [(each, round(line.level * 50)) for each in (line.text, *counted)]


def _is_label(line: Line) -> bool:
    is_sentence = ends_sentence(line.text) or is_unfinished(line.text) or line.text[0].islower()
    return not is_sentence and len(line.text) < _LONGEST_RUNNING_HEAD


def _is_indented(line: Line, left: float) -> bool:
    return line.size / 2 < line.left - left < _DEEPEST_INDENT * line.size


def _has_cells(line: Line) -> bool:
    marker = LIST_MARKER.match(line.text)
    return "\t" in line.text[marker.end() if marker else 0 :]
