"""A text's blocks, with those marked that only their neighbours give away: headings, signatures, earlier messages."""

import re
from itertools import pairwise

from rl_summ.text.layout.blocks import Block, is_on_next_line
from rl_summ.text.layout.headings import mark_headings
from rl_summ.text.layout.lines import plain_blocks
from rl_summ.text.layout.markdown import markdown_blocks
from rl_summ.text.layout.messages import mark_other_messages, mark_signatures
from rl_summ.text.layout.restructured import unshown_blocks
from rl_summ.text.layout.transcripts import Turn, find_turns

_FRONT_MATTER = re.compile(
    r"""\ufeff?\s{0,10}(---|\+\+\+)[ \t]*+[\r\n]++(?=[\w"][^\r\n]*[:=]|\#)
    .{0,20000}?[\r\n](?:\1|\.\.\.)[ \t]*+(?![^\r\n])""",
    re.DOTALL | re.VERBOSE,
)
_UNKNOWN_LABEL = re.compile(r"(?<![^\r\n])[^:\r\n]{1,100}: ")


def find_blocks(text: str, is_markdown: bool, is_restructured: bool) -> list[Block]:
    front_matter = _FRONT_MATTER.match(text)
    start = front_matter.end() if front_matter else int(text.startswith("\ufeff"))
    turns = [] if is_restructured else [turn for turn in find_turns(text) if turn.end > start]
    apart = list(unshown_blocks(text)) if is_restructured else [Block("metadata", *turn[:2]) for turn in turns]
    rest = _without(text, apart)
    blocks = [Block("metadata", 0, start)] if front_matter else []
    blocks += (markdown_blocks if is_markdown else plain_blocks)(rest, start)
    _mark_speakers(rest, blocks, turns)
    written = [block for block in blocks if not block.speaker]
    if len(written) > 1:
        texts = [rest[block.start : block.end] for block in written]
        mark_signatures(rest, written, texts)
        mark_other_messages(rest, written, texts)
        mark_headings(rest, written, texts)
    return sorted([*blocks, *apart], key=lambda block: block.start) if apart else blocks


def _without(text: str, blocks: list[Block]) -> str:
    """A text of the same length, with a blank line in the place of each."""
    pieces, done = [], 0
    for block in blocks:
        start = max(done, block.start)
        pieces += [text[done:start], f"\n{' ' * (block.end - start - 2)}\n"[: block.end - start]]
        done = block.end
    return "".join([*pieces, text[done:]])


def _mark_speakers(text: str, blocks: list[Block], turns: list[Turn]) -> None:
    """A turn ends at a heading, a stage direction or any label. The last one also ends with its paragraph."""
    at, speaker = 0, ""
    for above, block in pairwise([None, *blocks]) if turns else ():
        assert block
        is_first = False
        while at < len(turns) and turns[at].end <= block.start:
            at, speaker, is_first = at + 1, turns[at].speaker, True
        is_wrapped = above and is_on_next_line(text, above, block) and "\n" in text[above.start : above.end]
        is_aside = text[block.start : block.start + 1] + text[block.end - 1] in ("[]", "()")
        is_other = block.kind == "heading" or is_aside or _UNKNOWN_LABEL.match(text, block.start)
        if not is_first and (is_other or (at == len(turns) and not is_wrapped)):
            speaker = ""
        block.speaker = speaker
        if is_aside:
            block.kind = "metadata"
