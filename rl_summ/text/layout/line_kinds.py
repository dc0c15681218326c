"""Lines that are plainly not prose: code, tables, and what is said about a document rather than in it."""

import re
from collections.abc import Sequence

from rl_summ.text.layout.blocks import Kind
from rl_summ.text.layout.wrapping import ends_sentence, is_unfinished
from rl_summ.text.signals import UNFINISHED

UNDERLINE = re.compile(r"([=~^-])\1{2,}+|==")
_LONGEST_LINE = 400
_CODE_INDENT = 4
_NARROW = 40

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b\.?"
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b"
_DATE = rf"""(?:(?:{_MONTH}|{_DAY}|\d++(?:st|nd|rd|th|t|z)?|[ap]\.?m\b\.?|(?:at|on|of|utc|gmt|[a-z]{{1,2}}[sd]t|an?|last
    |ago|about|yesterday|today|edited|(?:second|minute|hour|day|week|month|year)s?)\b)[\s,./:+•·()–-]*+)++"""
_COMMENTED = re.compile(
    rf"""(?!the\ )(?:\S++\ ){{1,5}}?(?:commented|replied|wrote|posted|answered|added\ a\ comment\ -
    |(?:(?:re)?opened|closed|mentioned|self-assigned)\ this(?:\ (?:issue|pull\ request|as\ completed|in\ \#\d++))*
    |(?:added|removed)\ .{{1,60}}\ labels?)\ (?=.*(?:\d|ago|day|week|month|year)){_DATE}(?:comments?)?""",
    re.IGNORECASE | re.VERBOSE,
)
_FIELD = re.compile(r"[A-Z][\w -]{0,25}: (?:\S++ ?){1,6}(?<![.!?])")
_METADATA = re.compile(
    rf"""
    (?:(?:last\ )?(?:updated|modified|edited|revised|posted|published):?\ |version\ [\d.]++,?\ )?(?=.*\d){_DATE}
    | (?:from|to|b?cc|date|sent|subject|reply-to|attachments?|authors?|owner|status|severity|priority|version|labels
        |tags|assignee|reporter|created|tel|phone|mobile|fax|e-?mail|attendees|present|filename|start\ date)\ ?:\s
        (?:.{{0,100}}(?<![.!?])|.*@\S++)
    | (?:on|am|le|el)\ (?=.*\d).*\ (?:wrote|schrieb\ .*|a\ écrit\ ?|escribió): | (?:\S*@\S++\ )?wrote:
    | \[[^\[\]]++\]:\s*+\S*+(?:\s++["'(].*)? | \[\^[^\s\]]++\]:.*
    | (?:©|copyright\ (?:©|\(c\)|\d{{4}})).* | page\ \d++(?:\ (?:of|/)\ \d++)?
    | (?=.*+(?<=\d)).*?(?:\ ?\.){{5,}}+\ ?\d++ | [\W_]++\d++
    | (?-i:By(?:\ (?:[A-Z][\w.'-]*+,?|and)){{2,6}}(?<!\.))
    | (?:sent\ from\ my|get\ outlook\ for)(?:\ \S++){{1,4}} | -*+\ ?(?:begin\ )?(?:original|forwarded)\ message\ ?[:-]*+
    | (?:(?:\[?!)?\[[^\[\]]*+\]\([^()]*+\)(?:\]\([^()]*+\))?[\s|·]*+)++ | <?https?://\S++
    | -{{3,}}+[^.!?]{{1,40}}---
    | :::.* | (?:!!!|\?\?\?)\ .* | \[!\w++\] | [\W_]++(?<![\u2600-\U0001faff])
    """,
    re.IGNORECASE | re.VERBOSE,
)
_GREETING = re.compile(
    r"(?:[Dd]ear|[Hh]i|[Hh]ello|[Hh]ey|Good (?:morning|afternoon|evening))\b(?: [\w.&/'-]++){0,4}[,:!]?"
)
_CODE = re.compile(
    r"""
    (?:\$|>>>|PS>)\ [a-z./].* | Traceback\ \(most.* | File\ ".*",\ line\ \d.* | at\ [\w$.<>]++\ ?\(.*\)
    | [\w.]+(?:Error|Exception):\ .* | \W?\d[\d\ :.,/TZ+-]{7,}+\W*+(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b.*
    | import\ [\w.]++(?:\ as\ \w++)?;?
    | from\ [\w.]++\ import\ .* | (?:def|class)\ \w++(?:\(.*)?: | \#(?:!/|include\b).*
    | (?:(?:const|let|var|export)\ )?[\w.\[\]]++\ ?[+:]?=\ ?\S.{0,200}(?<![.,])
    | [\w.]++\(.*\);? | .*+(?<=\{) | \}.{0,20}
    | (?=.*+(?<=;)).*(?:\w\(.*\)|\ =\ .*);
    | (?:sudo|pip|apt-get|npm|git|docker|kubectl|curl)\ (?:\S++\ ){0,5}(?:-{1,2}\w|install\b)[^,]*+(?<!\.)
    | SELECT\ .*\ FROM\ .* | <(\w++)[^<>]*+>.*</\1>(?<!</p>)(?<!</b>)(?<!</li>)(?<!</div>)
    """,
    re.VERBOSE,
)
_SYMBOLS = re.compile(r"[={}$<>_\\*#]|\w\(|\s--?\w|^[a-z].*/")
_GAP = re.compile(r"(?<=[^\s.!?:;,])(?:\t\s*+|\s{2,}+)(?=\S)")
_WORDS_IN_A_CELL = 5


def kinds_of(lines: Sequence[str], indents: Sequence[int]) -> list[Kind]:
    """Of the lines of one paragraph, without the space around them."""
    kinds: list[Kind] = []
    for at, line in enumerate(lines):
        above = lines[at - 1] if at and kinds[-1] == "prose" else ""
        below = lines[at + 1] if at + 1 < len(lines) else ""
        is_next_field = at and kinds[-1] == "metadata" and _FIELD.fullmatch(lines[at - 1]) and _FIELD.fullmatch(line)
        kinds.append("metadata" if is_next_field else _kind(line, above, below))
    for at in _table_rows(lines):
        kinds[at] = "table"
    if _is_code(lines, indents, kinds.count("code")):
        has_lead_in = kinds[0] == "prose" and lines[0].endswith(":") and indents[0] < _CODE_INDENT
        return ["prose" if has_lead_in and not at else "code" for at in range(len(lines))]
    for at in range(1, len(lines)):
        if kinds[at - 1] == "code" and kinds[at] == "prose" and indents[at] > indents[0]:
            kinds[at] = "code"
    return kinds


def _is_code(lines: Sequence[str], indents: Sequence[int], code_lines: int) -> bool:
    if min(indents) < _CODE_INDENT or ends_sentence(lines[-1]) or not lines[0][0].isalnum():
        return 2 * code_lines >= len(lines) and not any(map(ends_sentence, lines))
    is_terse = len(lines) > 1 and lines[0][0].isalpha() and all(line.count(" ") < 3 for line in lines)
    return bool(code_lines) or is_terse or 2 * sum(bool(_SYMBOLS.search(line[:200])) for line in lines) >= len(lines)


def _kind(line: str, above: str, below: str) -> Kind:
    """`above` is the line before, if that is prose."""
    if len(line) > _LONGEST_LINE:
        return "prose"
    if UNDERLINE.fullmatch(line) or line == "--" or line.endswith("> wrote:"):
        return "metadata"
    bare = line.replace("**", "").strip("*_") or line
    is_open = bool(above) and not ends_sentence(above) and not above.endswith(":")
    # A wrap can leave a date, an address or a formula alone on a line.
    if is_open and is_unfinished(above):
        return "prose"
    if _COMMENTED.fullmatch(bare) and not is_unfinished(bare) and below.partition(" ")[0] not in UNFINISHED - {"the"}:
        return "prose" if bare.endswith(".") and " commented " not in bare else "metadata"
    if is_open and (ends_sentence(line) or len(above) > _NARROW):
        return "prose"
    goes_on = bool(below) and (below[0].islower() or is_unfinished(line)) and line[0] != "["
    if _GREETING.fullmatch(bare) or (_METADATA.fullmatch(bare) and not goes_on):
        return "metadata"
    return "code" if _CODE.fullmatch(line) else "prose"


def _table_rows(lines: Sequence[str]) -> set[int]:
    """Lines in a frame, or with short cells that line up with a neighbour's."""
    rows = {at for at, line in enumerate(lines) if line[0] in "|│+" and line[-1] in "|│+" and len(line) > 2}
    cells = [_cell_edges(line) for line in lines] if len(lines) > 1 else []
    for at in range(1, len(cells)):
        if cells[at] & cells[at - 1]:
            rows.update((at - 1, at))
    return rows


def _cell_edges(line: str) -> set[object]:
    """What a row has in common with the next one, if it is a row."""
    if len(line) > _LONGEST_LINE:
        return set()
    if bars := line.count(" | ") + line.count("-|-"):
        return {("bars", bars)} if "`" not in line else set()
    gaps = [gap for gap in _GAP.finditer(line) if gap.start() > 3] if "  " in line or "\t" in line else []
    if not any(gap[0] != "  " for gap in gaps) or len(line.split()) > _WORDS_IN_A_CELL * (len(gaps) + 1):
        return set()
    # Numbers are set flush right, so rows may have only their count of cells in common.
    return {("gaps", len(gaps)), *(gap.end() for gap in gaps)}
