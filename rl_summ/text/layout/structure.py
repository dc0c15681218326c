"""A text's blocks, with those marked that only their neighbours give away: headings, signatures, earlier messages."""

import re

from rl_summ.text.layout.blocks import Block
from rl_summ.text.layout.headings import mark_headings
from rl_summ.text.layout.lines import plain_blocks
from rl_summ.text.layout.markdown import markdown_blocks
from rl_summ.text.layout.messages import mark_other_messages, mark_signatures

_FRONT_MATTER = re.compile(
    r"""\ufeff?\s{0,10}(---|\+\+\+)[ \t]*+[\r\n]++(?=[\w"][^\r\n]*[:=]|\#)
    .{0,20000}?[\r\n](?:\1|\.\.\.)[ \t]*+(?![^\r\n])""",
    re.DOTALL | re.VERBOSE,
)


def find_blocks(text: str, is_markdown: bool) -> list[Block]:
    front_matter = _FRONT_MATTER.match(text)
    start = front_matter.end() if front_matter else int(text.startswith("\ufeff"))
    blocks = [Block("metadata", 0, start)] if front_matter else []
    blocks += (markdown_blocks if is_markdown else plain_blocks)(text, start)
    if len(blocks) > 1:
        texts = [text[block.start : block.end] for block in blocks]
        mark_signatures(text, blocks, texts)
        mark_other_messages(blocks, texts)
        mark_headings(text, blocks, texts)
    return blocks
