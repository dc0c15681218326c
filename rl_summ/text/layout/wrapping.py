"""Which line breaks the writer meant, and which an editor made to fit a width."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from rl_summ.text.sentences import is_spaced
from rl_summ.text.signals import OPENERS, TITLES, UNFINISHED

_STOP = re.compile(r"(?:[.!?…。！？．｡][\"'”’»«“)\]*_」』）]*(?:\[\d+\]|[⁰¹²³⁴-⁹,])*(?<!,))$")
_ENTRY = re.compile(
    r"""(?:\[?\d[\d:]+\]?\ )?(?:\*\*)?[^\W\d][\w.'-]*+(?:\ [A-Z\d][\w.'-]*+){0,2}:(?:\*\*)?[ ]
    | \W{0,2}(?:\d\d?:\d\d|\d{4}-\d\d-\d\d)\b""",
    re.VERBOSE,
)
"""A speaker's name opens a turn of a dialogue, and a time opens an entry of a timeline."""
COLONS = (":", "：")
_UNFINISHED = UNFINISHED | {"The", "An", "Its", "Their", "Our", "Your", "My", "<", "=", "+", "&"}
_WIDEST = 200
_USUAL_NARROWEST = 40
_NARROWEST_UNSPACED = 18
_RAGGED = 0.85
"""Letters differ in width, so a full line of a printed page may have fewer of them than the longest."""
_LONGEST_LABEL = 6


def ends_sentence(line: str) -> bool:
    return _is_end(line[-30:])


@lru_cache(maxsize=1024)  # Several steps ask about each line.
def _is_end(tail: str) -> bool:
    return _STOP.search(tail) is not None and _last_word(tail).lower().strip("(.") not in TITLES


def is_unfinished(line: str) -> bool:
    """Its last word or mark needs more after it."""
    return (
        line.endswith((",", "(", "\u00ad", "，", "、"))
        or _last_word(line) in _UNFINISHED
        or (line[-1:] == "-" and line[-2:-1].isalnum())
    )


def is_in_title_case(line: str) -> bool:
    words = [word for word in re.findall(r"[^\W\d_][\w'’]*", line) if len(word) > 3 or word.isupper()]
    return bool(words) and not any(word.islower() for word in words)


def hard_breaks(lines: Sequence[str], is_markdown: bool) -> list[bool]:
    """For each break in a paragraph, whether no sentence runs across it."""
    if len(lines) < 2:
        return []
    width = min(max(map(len, lines)), _WIDEST)
    pairs = list(pairwise(lines))
    # How much of the width each line would fill with the next word on it.
    fills = [(len(line) + 1 + len(_first_word(below))) / width if len(line) <= _WIDEST else 0 for line, below in pairs]
    continued = [_is_continued(line, below) for line, below in pairs]
    has_stops = any(map(ends_sentence, lines))
    has_continued = any(continued)
    is_wrapped = has_continued or (len(lines) > 2 and ends_sentence(lines[-1]) and min(fills) > 1)
    entries = [_ENTRY.match(line) is not None for line in lines]
    has_entries = sum(entries) > 1

    breaks: list[bool] = []
    for at, (line, below) in enumerate(pairs):
        word = _first_word(below).strip("\"'“‘*_[(,.:")
        is_full = fills[at] > _RAGGED and (is_wrapped or len(line) >= _USUAL_NARROWEST)
        is_midway = at > 0 and not breaks[-1] and not ends_sentence(lines[at - 1])
        if has_entries and entries[at + 1] and (entries[at] or not is_unfinished(line)):
            is_hard = True
        elif not is_spaced(line[-1] + below[0]) and not continued[at]:  # A line may break between any two letters.
            is_short = len(line) < max(_NARROWEST_UNSPACED, _RAGGED * min(width, _USUAL_NARROWEST))
            is_hard = is_short or ends_sentence(line) or line.endswith(COLONS)
        elif continued[at]:
            is_hard = not has_stops and not is_unfinished(line) and fills[at] < 0.6 and not is_markdown
        elif line.endswith(":"):
            is_hard = not (has_continued and fills[at] > 1)
        elif ends_sentence(line):
            is_hard = not word[:1].islower() and not (
                has_continued and is_full and line.endswith(".") and _is_clipped(line)
            )
        elif line.endswith(".") or not word[:1].isalnum():  # After "Dr.", or before a bracket or code.
            is_hard = line[0].isupper() and not (line.endswith(".") or is_full or is_midway or is_markdown)
        elif word.istitle() and word.lower() in OPENERS and word != "I":
            is_hard = not (is_wrapped and fills[at] > 1 and (is_midway or (word == "The" and _is_name(below))))
        elif not is_midway and is_in_title_case(line) and not (is_wrapped and fills[at] > 1):
            is_hard = True
        else:
            is_hard = not (is_full or is_midway or (is_markdown and line.count(" ") >= _LONGEST_LABEL))
        breaks.append(is_hard)
    return breaks


def _is_continued(line: str, below: str) -> bool:
    is_in_brackets = (")" in below and line.count("(") > line.count(")")) or (
        "]" in below and line.count("[") > line.count("]")
    )
    goes_on = below[0].islower() or (below[0].isdigit() and line[0].islower())
    return is_unfinished(line) or is_in_brackets or (goes_on and not ends_sentence(line))


def _first_word(line: str) -> str:
    return line[:60].split(maxsplit=1)[0]


def _last_word(line: str) -> str:
    return line[-30:].rpartition(" ")[2]


def _is_clipped(line: str) -> bool:
    """Its last word is short enough for an abbreviation, or it is inside brackets: the words have to decide."""
    return len(_last_word(line)) <= 7 or line.count("(") != line.count(")")


def _is_name(line: str) -> bool:
    """As in "The Hague"."""
    return line[4:5].isupper()
