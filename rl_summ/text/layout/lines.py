"""The blocks of plain text, from the look of its lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from rl_summ.text.layout.blocks import Block, Kind
from rl_summ.text.layout.line_kinds import UNDERLINE, kinds_of
from rl_summ.text.layout.wrapping import ends_sentence, hard_breaks, is_unfinished
from rl_summ.text.sentences import Span

LINE = re.compile(r"([^\r\n]*+)(?:\r\n|\r|\n|$)")
_QUOTE_MARKS = re.compile(r"[ \t]*+>(?!>> \w)[ \t>]*+")
LIST_MARKER = re.compile(
    r"(?:[•‣◦▪●○■►✓\uf0b7\uf0a7]|(?:[-*+–·]|\(?(?P<number>\d{1,3})[.)]|\(?(?:[a-z]|[ivx]{2,4})\)|[a-h]\.)(?=\s))\s*+(?=\S)"
)
_DEEPEST = 8
_NARROW = 40
_LONGEST_HEADING = 200


class Lists:
    """The lists that are open at a line, outermost first."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self.last_number = 0

    def item(self, indent: int, marker: re.Match[str]) -> int:
        """Its depth. An item is nested when it is indented further, or has a new style of marker."""
        style = _style(marker)
        self._open = [each for each in self._open[:_DEEPEST] if each[0] <= indent + 1]
        alike = (at for at, each in enumerate(self._open) if each[1] == style and each[0] >= indent - 1)
        self._open[next(alike, len(self._open)) :] = [(indent, style)]
        self.last_number = int(marker["number"] or self.last_number)
        return len(self._open)

    def paragraph(self, indent: int) -> int:
        self._open = [each for each in self._open if each[0] < indent]
        return len(self._open)


def trimmed(text: str, start: int, end: int) -> Span:
    stretch = text[start:end]
    first = end - len(stretch.lstrip())
    return first, first + len(stretch.strip())


def plain_blocks(text: str, start: int) -> Iterator[Block]:
    lists = Lists()
    lines = ((match.span(1), _QUOTE_MARKS.match(text, *match.span(1))) for match in LINE.finditer(text, start))
    for is_quoted, run in groupby(lines, lambda line: line[1] is not None):
        spans = [(marks.end() if marks else first, last) for (first, last), marks in run]
        for block in line_blocks(text, spans, lists, is_markdown=False):
            block.voice = "quotation" if is_quoted else "own"
            yield block


def line_blocks(text: str, lines: Sequence[Span], lists: Lists, *, is_markdown: bool) -> Iterator[Block]:
    for is_filled, run in groupby(lines, lambda line: bool(text[line[0] : line[1]].strip())):
        if is_filled:
            yield from _paragraph(text, list(run), lists, is_markdown)


def _paragraph(text: str, lines: list[Span], lists: Lists, is_markdown: bool) -> Iterator[Block]:
    spans = [trimmed(text, *line) for line in lines]
    texts = [text[start:end] for start, end in spans]
    indents = [len(text[line[0] : span[0]].expandtabs(4)) for line, span in zip(lines, spans)]
    kinds: list[Kind] = kinds_of(texts, [0] * len(texts) if is_markdown else indents)
    for at, (line, under) in enumerate(pairwise(texts)):
        is_underlined = kinds[at] == "prose" and UNDERLINE.fullmatch(under) and len(line) <= _LONGEST_HEADING
        if is_underlined and (not at or kinds[at - 1] != "prose" or ends_sentence(texts[at - 1])):
            kinds[at] = "prose" if line.endswith((".", ",")) else "heading"
    for kind, run in groupby(range(len(lines)), kinds.__getitem__):
        places = list(run)
        own = slice(places[0], places[-1] + 1)
        if kind == "prose":
            yield from _prose(spans[own], texts[own], indents[own], lists, is_markdown)
        else:
            yield from (Block(kind, *span) for span in spans[own])


def _prose(spans: list[Span], texts: list[str], indents: list[int], lists: Lists, is_markdown: bool) -> Iterator[Block]:
    block, indent = None, 0
    markers = [LIST_MARKER.match(text) for text in texts]
    styles = Counter(_style(marker) for marker in markers if marker)
    for at, is_hard in enumerate([True, *hard_breaks(texts, is_markdown)]):
        (start, end), marker = spans[at], markers[at]
        is_listed = marker is not None and (styles[_style(marker)] > 1 or (len(texts) == 2 and len(texts[0]) < _NARROW))
        is_in_list = block is not None and block.depth > 0
        is_hanging = block is not None and block.kind == "item" and indents[at] > indent and _is_cut(texts[at - 1])
        marker = None if is_hanging and is_unfinished(texts[at - 1]) else marker
        if marker and (is_hard or opens_item(marker, texts[at - 1], is_in_list, lists.last_number, is_listed)):
            following = Block("item", start + marker.end(), end, lists.item(indents[at], marker))
        elif block and (is_hanging or not is_hard):
            block.end = end
            continue
        else:
            following = Block("prose", start, end, lists.paragraph(indents[at]))
        if block:
            yield block
        block, indent = following, indents[at]
    if block:
        yield block


def _is_cut(line: str) -> bool:
    return len(line) >= _NARROW and not ends_sentence(line) and not line.endswith(":")


def _style(marker: re.Match[str]) -> str:
    return re.sub(r"[a-z]+", "a", re.sub(r"\d+", "1", marker[0].strip()))


def opens_item(marker: re.Match[str], above: str, is_in_list: bool, last_number: int, is_listed: bool = False) -> bool:
    """Or else a wrap has put a number, a dash or "(b)" at the start of the line. `is_listed`: others look like it."""
    if ends_sentence(above) or above.endswith((":", ";", "; and", "; or")):
        return True
    if marker["number"] and is_in_list and int(marker["number"]) == last_number + 1:
        return True
    if marker["number"]:
        return not is_unfinished(above) and (marker["number"] == "1" or (is_in_list and len(above) < _NARROW))
    is_bullet = marker[0][0] not in "-–(" and not marker[0][0].isalpha()
    return is_in_list or is_bullet or (is_listed and not is_unfinished(above))
