"""What stands under an e-mail: the signature, the small print, and the messages that it answers or forwards."""

import re
from collections.abc import Sequence

from rl_summ.text.layout.blocks import Block, Voice, is_on_next_line
from rl_summ.text.layout.headings import is_statement
from rl_summ.text.layout.wrapping import COLONS, ends_sentence, is_in_title_case
from rl_summ.text.sentences import Span, count_words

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
_SENT = re.compile(r"\w@\w|\d(?:\d{3}|[./]\d\d).{1,20}\b\d\d?[:.h]\d\d", re.DOTALL)
_FIELD = r"[^\W\d_]++(?: [^\W\d_]++)?"
_FIELDS = re.compile(rf"\n({_FIELD})\s?[:：].{{1,200}}+(?:\n{_FIELD}\s?[:：].{{1,400}}+){{3,}}+")
_FROM = ("from", "von", "de", "da", "van", "fra", "från", "od", "от", "发件人", "寄件者", "差出人", "보낸 사람")
_FORWARD_SUBJECT = re.compile(r"(?:fwd?|wg|tr|rv):", re.IGNORECASE)
_REPLY_SUBJECT, _YEAR = re.compile(r"\w{1,4} ?[:：]"), re.compile(r"20\d\d")
_LONGEST_HEADER = 200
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
        or (count_words(line) <= _SIGNATURE_WORDS and not is_statement(line) and not ends_sentence(line))
        or "|" in line
        for line in text.splitlines()
    )


def mark_other_messages(source: str, blocks: Sequence[Block], texts: Sequence[str]) -> None:
    """What an e-mail forwards is a quotation. What it replies to is not part of it."""
    headers = {index for at in range(len(blocks)) for index in _reply_header(source, blocks, texts, at)}
    fields = _earlier_fields(source, texts[0])
    is_forward = blocks[0].kind == "heading" and _FORWARD_SUBJECT.match(texts[0]) is not None
    rest: Voice | None = None
    has_prose = is_reply = False
    for at, (block, text) in enumerate(zip(blocks, texts)):
        is_field = block.end > fields[0] and block.start < fields[1]
        if at in headers or is_field:
            block.kind = "metadata"
        if block.kind == "metadata" and (block.voice == "own" or at in headers):
            is_reply = is_reply or at in headers or _WROTE.search(text[-100:]) is not None
            if _FORWARDED.match(text):
                rest = "quotation"
            elif has_prose and not rest and (is_field or _EARLIER.match(text)):
                rest = "quotation" if is_forward else "earlier message"
        elif is_reply and block.voice == "quotation" and not is_forward:
            block.voice = "earlier message"
        elif rest:
            block.voice = rest
        has_prose |= block.has_sentences


def _reply_header(source: str, blocks: Sequence[Block], texts: Sequence[str], at: int) -> range:
    """The blocks of a header that ends with this one. In any language, it has an address or a time, then a colon."""
    if not texts[at].endswith(COLONS) or at + 1 == len(blocks) or blocks[at + 1].voice != "quotation":
        return range(0)
    first = at
    while first > max(0, at - 2) and is_on_next_line(source, blocks[first - 1], blocks[first]):
        header = " ".join(texts[first : at + 1])
        if _YEAR.search(header) or (ends_sentence(texts[first - 1]) and _SENT.search(header) and header[0].isalpha()):
            break
        first -= 1
    header = " ".join(texts[first : at + 1])
    is_dated = _SENT.search(header) or (_REPLY_SUBJECT.match(texts[0]) and _YEAR.search(header))
    is_header = is_dated and len(header) <= _LONGEST_HEADER and "the" not in header.lower().split()
    return range(first, at + 1) if is_header else range(0)


def _earlier_fields(source: str, subject: str) -> Span:
    """Outlook's header, in any language: fields with a time, that open with "From" or repeat the subject."""
    for run in _FIELDS.finditer(source):
        last = re.split("[:：]", run[0].strip().rpartition("\n")[2], maxsplit=1)[1].strip()
        if _SENT.search(run[0]) and (run[1].lower() in _FROM or (len(last) > 3 and subject.endswith(f": {last}"))):
            return run.span()
    return len(source), 0
