"""Transcripts: where each speaker's turn begins, and which of its sentences say nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rl_summ.text.english import HESITATIONS
from rl_summ.text.layout.headings import is_statement
from rl_summ.text.layout.wrapping import ends_sentence
from rl_summ.text.lexicon import FUNCTION_WORDS
from rl_summ.text.sentences import is_spaced, one_line

_DAY = r"(?:\d{1,4}(?:[/.-]\d{1,4}){1,2},?|(?:Today|Yesterday)\ at)\ "
_TIME = rf"[\[(]?(?:{_DAY})?\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?:\ ?[APap][Mm])?[\])]?"
_PART = r"(?:[a-z]{1,3}['’-])?[^\W_a-z][\w.'’-]{0,30}+|d[aeiu]|v[ao]n|der|of|for|the|and"
_NAME = rf"[^\W\d][\w.'’-]{{0,30}}+(?:,?\ (?:{_PART})){{0,6}}"
_ANY_NAME = r"[^\s:]{1,30}+(?:\ [^\s:]{1,30}+){0,3}"
"""People sign in as "cy dunn", "Cy | Acme" or a telephone number."""
_AT_LINE_START = re.compile(
    rf"""(?<![^\r\n\ufeff])[ ]?(?:[-*]\ )?(?:(?P<stamp>{_TIME})\ (?:-\ |(?P<sender>From\ ))?)?(?:\*\*|\[)?
    (?P<name>{_NAME})(?P<role>\ \((?!\d)[^:\r\n]{{1,150}}\))?(?(sender)\ to\ [^:\r\n]{{1,60}})(?:\*\*|\])?
    (?: (?:\ {_TIME})?(?::(?:\*\*)?(?:[ \t]++|(?![^\r\n]))|：)
    | (?(stamp)|[ \t]++(?:[—-]\ )?{_TIME})[ \t]*+(?![^\r\n]) )  # A name and a time need no colon.
    """,
    re.VERBOSE,
)
_ANY_LABEL = re.compile(rf"(?<![^\r\n])(?:{_TIME}\ (?:-\ )?)?(?P<name>{_ANY_NAME})(?P<role>):\ ", re.VERBOSE)
_AFTER_SENTENCE = re.compile(r"[.?!] ++((?:[A-Z][\w'’-]*+ ){0,2}[A-Z][\w'’-]*+): ")
_FENCED = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_NEW_PARAGRAPH = re.compile(r"(?:[.?!。][\"”)]?[ \t]*+\r?|\n\r?)\n[ \t]*+[^\sa-z]")
_SPEECH = re.compile(r"\b(?:i|we|you|my|our|me|let's|okay|yeah|yes|u[mh]|thanks)\b|[?？我你私]", re.IGNORECASE)
_FIELDS = frozenset(("from", "to", "cc", "date", "sent", "subject", "title", "note", "warning", "example", "tip"))
_LONGEST_TURN = 1000
"""On average, in characters."""

_EMPTY = FUNCTION_WORDS.union(
    HESITATIONS,
    """me us no not don didn doesn isn ll re ve let mean know think guess see like really actually maybe kind sort thing
    things stuff something bit lot very much good great fine nice cool sure exactly true thank thanks sorry please
    hello hi bye everyone all one get got go going gonna wanna say basically""".split(),  # noqa: SIM905
)
_TERSE = 4
_WORD = re.compile(r"[^\W\d_]{2,}|\d+")


class Turn(NamedTuple):
    start: int
    """Of the speaker's label. What is said runs from `end` to the next turn."""
    end: int
    speaker: str


def find_turns(text: str) -> list[Turn]:
    """Empty unless most paragraphs open with a name, several names do, and what follows reads as speech."""
    if text.count(":") + text.count("：") < 2:
        return []
    text = text.replace("\xa0", " ").replace("\u202f", " ")
    text = _FENCED.sub(lambda code: "`" * len(code[0]), text) if "```" in text else text
    labels = {each.end(): each for each in _AT_LINE_START.finditer(text)}
    names = [each["name"] for each in labels.values()] + _AFTER_SENTENCE.findall(text)
    counts = Counter(name for name in names if name.lower() not in _FIELDS)
    if len(counts) < 2:
        return []
    regulars = [name for name, count in counts.most_common(50) if count > 1 and not name.islower()]
    turns = {label.end(): _turn(label) for label in _opening_turns(text, labels.values(), counts)}
    if len(regulars) > 1:
        for each in _within_lines(text, regulars, counts, len(turns)):
            turns.setdefault(each.end(), _turn(labels.get(each.end(), each)))
    # With a turn a line, any name that opens one is a speaker's.
    if 2 * len(turns) > sum(map(bool, map(str.strip, text.splitlines()))):
        turns = {each.end(): _turn(each) for each in _ANY_LABEL.finditer(text) if _is_name(each["name"])} | turns
    found = sorted(turns.values())
    paragraphs = max(1 + len(_NEW_PARAGRAPH.findall(text)), len(text) // _LONGEST_TURN)
    if len({turn.speaker for turn in found}) < 2 or len(found) < paragraphs * (0.3 if regulars else 0.8):
        return []
    ends = pairwise([*found, Turn(len(text), 0, "")])
    said = (text[turn.end : following.start].lstrip().partition("\n")[0] for turn, following in ends)
    return found if sum(map(bool, map(_SPEECH.search, said))) > len(found) * (0.2 if regulars else 0.5) else []


def _within_lines(text: str, regulars: list[str], names: Iterable[str], opening: int) -> list[re.Match[str]]:
    """Line breaks get lost. Where most are still there, "bad news for Bob: " only mentions him."""
    full = [name for name in names if name.split()[-1] in regulars and name.split()[0].lower() not in _EMPTY]
    found = list(re.finditer(rf" (?P<name>{'|'.join(map(re.escape, regulars + full[:50]))})(?P<role>): ++", text))
    return [
        each for each in found if len(found) > opening or ends_sentence(text[max(0, each.start() - 30) : each.start()])
    ]


def _is_name(label: str) -> bool:
    """Rather than the start of a sentence, as "My reason is simple" is."""
    return not is_statement(label) and label.split()[0].lower() not in _EMPTY | _FIELDS


def _opening_turns(text: str, labels: Iterable[re.Match[str]], counts: Counter[str]) -> Iterator[re.Match[str]]:
    """A wrap can put "Monday:" at the start of a line, but hardly twice."""
    previous = 0
    for label in labels:
        above = text[max(0, label.start() - 40) : label.start()].replace("\r", "").removesuffix("\n")
        is_new = above.endswith("\n") or text.count("\n", previous, label.start()) < 2 or ends_sentence(above.rstrip())
        if counts[label["name"]] + is_new > 1:
            previous = label.end()
            yield label


def _turn(label: re.Match[str]) -> Turn:
    return Turn(*label.span(), one_line(label["name"] + (label["role"] or "")))


def is_filler(sentence: str) -> bool:
    """Such as "Yeah , okay ." One that hesitates or breaks off needs more to say than one that is whole."""
    if not is_spaced(sentence):
        return False
    words = _WORD.findall(sentence.lower())
    content = {word for word in words if word not in _EMPTY and not word.isdigit()}
    breaks_off = sentence[-1] in ",-" or (sentence[-1].isalpha() and bool(words) and words[-1] in _EMPTY)
    is_terse = len(words) <= _TERSE and ends_sentence(sentence) and not sentence[0].islower()  # "That is wrong."
    needed = 3 if breaks_off or not HESITATIONS.isdisjoint(words) else 1 if is_terse else 2
    return len(content) + 2 * any(map(str.isdigit, words)) < needed
