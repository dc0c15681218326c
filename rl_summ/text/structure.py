"""A text's blocks, with those marked that only their neighbours give away: headings, signatures, earlier messages."""

import re
from collections.abc import Sequence

from rl_summ.text.blocks import Block, Voice
from rl_summ.text.lines import plain_blocks
from rl_summ.text.markdown import markdown_blocks
from rl_summ.text.signals import SUBJECTS, VERBS
from rl_summ.text.wrapping import ends_sentence, is_in_title_case, is_unfinished

_FRONT_MATTER = re.compile(
    r"""\ufeff?\s{0,10}(---|\+\+\+)[ \t]*+[\r\n]++(?=[\w"][^\r\n]*[:=]|\#)
    .{0,20000}?[\r\n](?:\1|\.\.\.)[ \t]*+(?![^\r\n])""",
    re.DOTALL | re.VERBOSE,
)
_SIGN_OFF = re.compile(
    r"""(?:(?:many\ |with\ )?thanks|thank\ you|(?:best|kind(?:est)?|warm(?:est)?|with\ \w+)?\ ?(?:regards|wishes)|best
    |all\ the\ best|cheers|(?:yours\ )?(?:sincerely|faithfully|truly)(?:\ yours)?|yours|respectfully|take\ care|thx)
    (?:\ again|\ in\ advance|\ (?:so|very)\ much|\ and\ (?:\w+\ )?regards|\ for\ your\ \w+)?
    (?:[,.!]?[\ \t\\]*+(?:[\r\n]|$)|,\ (?-i:[A-Z]\w+)(?:\ (?-i:[A-Z]\w+))?$)""",
    re.IGNORECASE | re.VERBOSE,
)
_WROTE = re.compile(r"(?:wrote|schrieb .*|écrit ?|escribió):$")
_EARLIER = re.compile(r"[-\s]*original message|\**Sent:", re.IGNORECASE)
_FORWARDED = re.compile(r"[-\s]*(?:begin )?forwarded message", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"(?:\d+(?:\.\d+)+\.?|(?:Section|Article|Chapter|Part) \w+[.:]|[IVX]+\.) ")
_QUESTION_WORDS = ("what", "why", "how", "when", "where", "who")
_PLAIN_VERBS = VERBS - {
    "may",
    "says",
    "say",
    "set",
    "hit",
    "put",
    "do",
    "faces",
    "wants",
    "shows",
    "claims",
    "held",
    "found",
}
"""Headlines have verbs too, but seldom these."""
_HEADING_WORDS, _LABEL_WORDS, _HEADINGS_IN_A_ROW = 14, 4, 4
_SIGNATURE_BLOCKS, _SIGNATURE_WORDS = 10, 8


def find_blocks(text: str, is_markdown: bool) -> list[Block]:
    front_matter = _FRONT_MATTER.match(text)
    start = front_matter.end() if front_matter else int(text.startswith("\ufeff"))
    blocks = [Block("metadata", 0, start)] if front_matter else []
    blocks += (markdown_blocks if is_markdown else plain_blocks)(text, start)
    if len(blocks) > 1:
        texts = [text[block.start : block.end] for block in blocks]
        _mark_signatures(blocks, texts)
        _mark_other_messages(blocks, texts)
        _mark_headings(text, blocks, texts)
    return blocks


def _mark_signatures(blocks: Sequence[Block], texts: Sequence[str]) -> None:
    """From "Regards," or "--" to the next sentence."""
    has_prose, left = False, 0
    for block, text in zip(blocks, texts):
        sign_off = _SIGN_OFF.match(text) if block.kind == "prose" else None
        if has_prose and (text == "--" or (sign_off and _is_signature(text[sign_off.end() :]))):
            block.kind, left = "metadata", _SIGNATURE_BLOCKS
        elif left and (block.kind in ("metadata", "table") or (block.kind == "prose" and _is_signature(text))):
            block.kind, left = "metadata", left - 1
        else:
            has_prose, left = has_prose or block.has_sentences, 0


def _is_signature(text: str) -> bool:
    return all(
        is_in_title_case(line)
        or (len(line.split()) <= _SIGNATURE_WORDS and not _is_statement(line) and not ends_sentence(line))
        or "|" in line
        for line in text.splitlines()
    )


def _mark_other_messages(blocks: Sequence[Block], texts: Sequence[str]) -> None:
    """What an e-mail forwards is a quotation. What it replies to is not part of it."""
    rest: Voice | None = None
    has_prose = is_reply = False
    for block, text in zip(blocks, texts):
        if block.kind == "metadata" and block.voice == "own":
            is_reply = _WROTE.search(text[-100:]) is not None or is_reply
            if _FORWARDED.match(text):
                rest = "quotation"
            elif has_prose and not rest and _EARLIER.match(text):
                rest = "earlier message"
        elif is_reply and block.voice == "quotation":
            block.voice = "earlier message"
        elif rest:
            block.voice = rest
        has_prose |= block.has_sentences


def _mark_headings(source: str, blocks: Sequence[Block], texts: Sequence[str]) -> None:
    """A few short lines without a stop are headings when real content follows. Many are a note or a poem."""
    run: list[Block] = []
    for at, (block, text) in enumerate(zip(blocks, texts)):
        is_alone = all(other.kind != "item" for other in (*blocks[max(at - 1, 0) : at], *blocks[at + 1 : at + 2]))
        is_introduced = at > 0 and texts[at - 1].endswith(":") and blocks[at - 1].kind == "prose"
        if block.kind == "item" and block.depth == 1:
            is_numbered = source[max(0, block.start - 6) : block.start].strip(" .)")[-1:].isdigit()
            may_be_heading = is_numbered and is_alone and not is_introduced and text.count(" ") < 2 * _LABEL_WORDS
        else:
            may_be_heading = block.kind == "prose" and not block.depth and not is_introduced
        if may_be_heading and _is_like_heading(text, block.kind == "item"):
            run.append(block)
        elif block.kind != "metadata":
            has_content = block.kind != "prose" or ends_sentence(text) or text[-1] == ":" or len(text) > 80
            if block.kind == "item" and text[0].islower() and run and not texts[at - 1].endswith(":"):
                run.pop()  # The items finish its sentence.
            for heading in run if has_content and len(run) <= _HEADINGS_IN_A_ROW else run[-1:] * has_content:
                heading.kind, heading.depth, heading.is_guessed = "heading", 0, True
            run = []


def _is_like_heading(text: str, is_item: bool) -> bool:
    bare = text[:300].strip("*_")
    words = bare.split()
    if not words or len(words) > _HEADING_WORDS or "\n" in text or "\r" in text:
        return False
    is_bold = text[:2] == text[-2:] == "**" and "*" not in bare
    if bare.endswith(":"):
        return len(words) <= _LABEL_WORDS and not _is_statement(bare)
    if ends_sentence(bare):
        is_marked = is_item or is_bold or bare.isupper() or _SECTION_NUMBER.match(bare) is not None
        is_title = (
            bare[-1] == "." and len(words) < 2 * _LABEL_WORDS and is_in_title_case(bare) and not _is_statement(bare)
        )
        return (is_marked and is_title) or (is_bold and bare[-1] == "?")
    if bare[0].islower() or is_unfinished(bare) or ". " in _SECTION_NUMBER.sub("", bare):
        return False
    is_labelled = ": " in bare and not is_in_title_case(bare) and words[0].endswith(":")
    return is_bold or is_in_title_case(bare) or not (_is_statement(bare) or is_labelled)


def _is_statement(line: str) -> bool:
    words = line.lower().replace("’", "'").split()
    if not words or words[0] in _QUESTION_WORDS:
        return False
    return words[0].partition("'")[0] in SUBJECTS or words[0] == "please" or not _PLAIN_VERBS.isdisjoint(words[1:])
