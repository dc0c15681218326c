"""What stands under an e-mail: the signature, the small print, and the messages that it answers or forwards."""

import re
from collections.abc import Sequence

from rl_summ.text.layout.blocks import Block, Voice, is_on_next_line
from rl_summ.text.layout.headings import is_statement
from rl_summ.text.layout.wrapping import ends_sentence, is_in_title_case

_SIGN_OFF = re.compile(
    r"""(?:(?:many\ |with\ )?thanks|thank\ you|(?:best|kind(?:est)?|warm(?:est)?|with\ \w+)?\ ?(?:regards|wishes)|best
    |all\ the\ best|cheers|(?:yours\ )?(?:sincerely|faithfully|truly)(?:\ yours)?|yours|respectfully|take\ care|thx)
    (?:\ again|\ in\ advance|\ (?:so|very)\ much|\ and\ (?:\w+\ )?regards|\ for\ your\ \w+)?
    (?:[,.!]?[\ \t\\]*+(?:[\r\n]|$)|,\ (?-i:[A-Z]\w+)(?:\ (?-i:[A-Z]\w+))?$)""",
    re.IGNORECASE | re.VERBOSE,
)
_CARD = re.compile(
    r"""[A-Z][\w.'-]++(?:\ [A-Z][\w.'-]*+){1,2}\ *\r?\n(?:[^\r\n]{1,80}\r?\n){0,4}?
    [^\r\n]{0,40}?(?:\d[\d\ ()-]{8,}\d|\w@\w|www\.)[^\r\n]{0,60}(?![^\r\n])""",
    re.VERBOSE,
)
_SMALL_PRINT = re.compile(r"this\s(?:e-?mail|message)|\b(?:recipient|addressee|disclaimer|unsubscribe)", re.IGNORECASE)
_POSTSCRIPT = ("P.S", "PS")
_WROTE = re.compile(r"(?:wrote|schrieb .*|écrit ?|escribió):$")
_EARLIER = re.compile(r"[-\s]*original message|\**Sent:", re.IGNORECASE)
_FORWARDED = re.compile(r"[-\s]*(?:begin )?forwarded message", re.IGNORECASE)
_SIGNATURE_BLOCKS, _SIGNATURE_WORDS = 10, 8


def mark_signatures(source: str, blocks: Sequence[Block], texts: Sequence[str]) -> None:
    """From "Regards," or "--", or a name over a telephone number, to the next sentence. Then any small print."""
    has_prose, is_signed, left = False, False, 0
    for at, (block, text) in enumerate(zip(blocks, texts)):
        sign_off = _SIGN_OFF.match(text) if block.kind == "prose" else None
        is_attached = at > 0 and is_on_next_line(source, blocks[at - 1], block)
        is_motto = is_attached and left > 0 and (left < _SIGNATURE_BLOCKS or "\n" in texts[at - 1])
        opens = text == "--" or (sign_off and _is_signature(text[sign_off.end() :]))
        if has_prose and (opens or (not is_attached and _opens_card(source, block))):
            block.kind, is_signed, left = "metadata", True, _SIGNATURE_BLOCKS
        elif left and (block.kind in ("metadata", "table") or (block.kind == "prose" and _is_signature(text))):
            block.kind, left = "metadata", left - 1
        elif (
            is_signed
            and block.kind == "prose"
            and not text.startswith(_POSTSCRIPT)
            and (is_motto or _SMALL_PRINT.search(text))
        ):
            block.kind = "metadata"
        else:
            has_prose |= block.has_sentences
            is_signed, left = is_signed and text.startswith(_POSTSCRIPT), 0


def _opens_card(source: str, block: Block) -> bool:
    card = _CARD.match(source, block.start) if block.kind == "prose" else None
    return card is not None and _is_signature(card[0])


def _is_signature(text: str) -> bool:
    return all(
        is_in_title_case(line)
        or (len(line.split()) <= _SIGNATURE_WORDS and not is_statement(line) and not ends_sentence(line))
        or "|" in line
        for line in text.splitlines()
    )


def mark_other_messages(blocks: Sequence[Block], texts: Sequence[str]) -> None:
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
