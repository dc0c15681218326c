"""The blocks of Markdown. Inside a paragraph, lines are read as in plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from rl_summ.text.layout.blocks import Block, Kind, Voice
from rl_summ.text.layout.lines import LINE, Lists, line_blocks, trimmed
from rl_summ.text.sentences import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SIGNS = re.compile(r"(?<![^\r\n]) {0,3}(?:\#{1,6} [^\r\n]{1,200}(?![^\r\n])|```|~~~[a-z])|\]\((?:https?:|[#/.])")
_FIRST_PREFIX = re.compile(r"(?:\s*+(?:>|(?:[-*+]|\d{1,9}[.)])(?=\s|$)))*+")
_QUOTE_PREFIX = re.compile(r"[\s>]*+")
_HTML_HEADING = re.compile(r"\s*<(h[1-6]|summary)\b[^<>]*>(.{1,300}?)</\1>", re.DOTALL)
_HTML_PROSE = re.compile(r"\s*<(?:p|div|ul|ol|li|center|br|img)\b(?!.*<(?:table|pre|script|style|h\d))", re.DOTALL)
_ADMONITION = re.compile(r"\s*(?:!!!|\?\?\?) ")
_KINDS: dict[str, Kind] = {"fence": "code", "code_block": "code", "table_open": "table", "html_block": "code"}


def looks_like_markdown(text: str) -> bool:
    return any(sign in text for sign in ("# ", "```", "~~~", "](")) and _SIGNS.search(text) is not None


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Its inline tokens carry no offsets, and its search for link definitions is quadratic.
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "reference"])


def markdown_blocks(text: str, start: int) -> Iterator[Block]:
    lines = [match.span(1) for match in LINE.finditer(text, start)]
    depth = quotes = 0
    opens_item = is_aside = False
    previous_line = ""
    for token in _parser().parse(text[start:]):
        if token.type.startswith("list_item"):
            depth += token.nesting
            opens_item = token.nesting > 0
        elif token.type.startswith("blockquote"):
            quotes += token.nesting
            is_aside = token.map is not None and "[!" in text[slice(*lines[token.map[0]])][:8]  # "> [!NOTE]"
        elif token.map and (token.type in _KINDS or token.type in ("paragraph_open", "heading_open")):
            own = lines[token.map[0] : token.map[1]]
            own = [_content(text, line, _QUOTE_PREFIX if quotes else None) for line in own]
            own[0] = _content(text, own[0], _FIRST_PREFIX if depth or quotes else None)
            voice: Voice = "quotation" if quotes and not is_aside else "own"
            for index, block in enumerate(_blocks(text, token.type, token.markup, own, previous_line)):
                block.depth, block.voice = block.depth + depth, voice
                if opens_item and not index and block.kind == "prose":
                    block.kind = "item"
                yield block
            opens_item, previous_line = False, text[slice(*own[0])]


def _content(text: str, line: Span, prefix: re.Pattern[str] | None) -> Span:
    match = prefix and prefix.match(text, *line)
    return (match.end() if match else line[0]), line[1]


def _blocks(text: str, token: str, markup: str, lines: list[Span], previous_line: str) -> Iterator[Block]:
    start, end = lines[0][0], lines[-1][1]
    if token == "heading_open" and markup.startswith("#"):
        title = text[start:end].strip().lstrip("#")
        start = text.index(title, start)
        yield Block("heading", *trimmed(text, start, start + len(re.sub(r"\s#+$", "", title))), level=len(markup))
    elif token == "html_block" and (heading := _HTML_HEADING.match(text, start, end)):
        yield Block("heading", *trimmed(text, *heading.span(2)))
    elif (
        token not in _KINDS  # Also a heading with a line under it.
        or (token == "html_block" and _HTML_PROSE.match(text, start, end))
        or (token == "code_block" and _ADMONITION.match(previous_line))
    ):
        yield from line_blocks(text, lines, Lists(), is_markdown=True)
    else:
        yield Block(_KINDS[token], start, end)
