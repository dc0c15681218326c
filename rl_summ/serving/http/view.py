"""A source as the page shows it: without markup, and with each sentence of the summary marked where it came from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from rl_summ.serving.http.messages import Block, Piece
from rl_summ.text.layout.blocks import is_on_next_line
from rl_summ.text.layout.document import read_layout
from rl_summ.text.layout.lines import trimmed
from rl_summ.text.sentences import Span

_LINE = re.compile(r"[^\r\n]+")
_RULE = re.compile(r"[\s>]*+(?:(?:```|~~~).*|[-=_*|:+\s]*)")
_CELL = re.compile(r"(?:\\.|[^|])+")
_NUMBER = re.compile(r"\(?\w+[.)]")
_WRAP = re.compile(r"(?<![.!?:؟。])\r?\n")


class Mark(NamedTuple):
    """A stretch that a sentence of the summary keeps or cuts."""

    start: int
    end: int
    sentence: int
    is_cut: bool


def marks_of(sentence: int, span: Span, cuts: Sequence[Span]) -> Iterator[Mark]:
    edges = [span[0], *(edge for cut in cuts for edge in cut), span[1]]
    return (Mark(edges[at], edges[at + 1], sentence, bool(at % 2)) for at in range(len(edges) - 1))


class Source:
    def __init__(self, text: str, is_markdown: bool, marks: Sequence[Mark]) -> None:
        self._text, self._marks = text, sorted(marks)
        self._blocks, self._markup = read_layout(text, is_markdown)

    def blocks(self) -> list[Block]:
        shown: list[Block] = []
        for above, block in zip([None, *self._blocks], self._blocks):
            span = block.start, block.end
            if block.kind == "table":
                rows = [[self._pieces(*cell) for cell in self._cells(*line)] for line in self._lines(*span)]
            elif block.kind == "code":
                rows = [[[Piece(self._text[start:end])]] for start, end in self._lines(*span)]
            else:
                number = _NUMBER.search(self._text, above.end if above else 0, block.start)
                marker = [Piece(f"{number[0] if number else '•'} ")] if block.kind == "item" else []
                rows = [[marker + self._pieces(*span)]] if self._lines(*span) else []
            is_continued = above and above.kind == block.kind and is_on_next_line(self._text, above, block)
            if is_continued and block.kind in ("table", "code") and shown and shown[-1].kind == block.kind:
                shown[-1].rows += rows  # Plain text has a block for each of their lines.
            elif rows:
                shown.append(Block(kind=block.kind, depth=block.depth + (block.voice != "own"), rows=rows))
        return shown

    def _lines(self, start: int, end: int) -> list[Span]:
        return [line.span() for line in _LINE.finditer(self._text, start, end) if not _RULE.fullmatch(line[0])]

    def _cells(self, start: int, end: int) -> list[Span]:
        cells = _CELL.finditer(self._text, *trimmed(self._text, start, end))
        return [trimmed(self._text, *cell.span()) for cell in cells]

    def _pieces(self, start: int, end: int) -> list[Piece]:
        tidied = self._markup.tidy(start, end)
        text = _WRAP.sub(lambda wrap: " " * len(wrap[0]), tidied.text)
        first = bisect_right(self._marks, start, key=attrgetter("end"))
        last = bisect_left(self._marks, end, key=attrgetter("start"))
        pieces, done = [], 0
        for mark in self._marks[first:last]:
            left, right = (bisect_left(range(len(text)), edge, key=tidied.source_end) for edge in mark[:2])
            pieces += [Piece(text[done:left]), Piece(text[left:right], mark.sentence, mark.is_cut)]
            done = right
        return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]
