"""Quotations that run over several sentences."""

import re
from collections.abc import Iterator, Sequence

from rl_summ.text.sentences import UNSPACED, Span

_MARK = re.compile(
    rf"""["'“”‘’„«»「」](?:
    (?P<opens>(?<![^\s(\[:—].)(?<![”’」])(?=[^\s,.)]) | (?<=«)(?<!\S.) | (?<=「) | (?<=[{UNSPACED}：，。]“))
    | (?<=\S.)(?!\w) | (?<=[»」]) | (?<=”)(?=[{UNSPACED}]))""",
    re.VERBOSE,
)
_CLOSERS = {'"': '"”', "“": '”"', "„": '“”"', "«": "»", "»": "«", "'": "'’", "‘": "’'", "「": "」"}
_SINGLE = "'‘"
_LONGEST = 2000
_POSSESSIVE = re.compile(r"s. (?!(?:s?he |they |(?:[A-Z]\w+ ){0,3})(?:said|says|told|added)\b)\w")
"""As in "the players' union". A mark before a stop, or before "said", closes its quotation."""


def missing_quotes(paragraph: str, sentences: Sequence[Span]) -> list[tuple[str, str]]:
    """The marks that each sentence needs before and after it, to show by itself what is quoted."""
    marks = [("", "")] * len(sentences)
    at = 0
    for first, last, opener, closer in _quotations(paragraph) if len(sentences) > 1 else ():
        while at < len(sentences) and sentences[at][1] <= first:
            at += 1
        for index in range(at, len(sentences)):
            start, end = sentences[index]
            if start >= last:
                break
            before, after = marks[index]
            marks[index] = before + opener * (first < start), after + closer * (last >= end)
    return marks


def _quotations(paragraph: str) -> Iterator[tuple[int, int, str, str]]:
    """Where each outermost one opens and closes, and its marks. One that goes on in a new paragraph is not closed."""
    opened = None
    for mark in _MARK.finditer(paragraph):
        if opened and (mark.start() - opened.start() > _LONGEST):
            opened = None
        if opened and mark["opens"] is None and mark[0] in _CLOSERS[opened[0]]:
            if not (opened[0] in _SINGLE and _POSSESSIVE.match(paragraph, mark.start() - 1)):
                yield opened.start(), mark.start(), opened[0], mark[0]
                opened = None
        elif mark["opens"] is not None and (not opened or opened[0] in (mark[0], *_SINGLE)):
            if opened and opened[0] == mark[0] and paragraph[mark.start() - 2] in ".!?":
                yield opened.start(), mark.start() - 1, opened[0], _CLOSERS[opened[0]][0]
            opened = mark
    if opened and opened[0] not in _SINGLE and len(paragraph) - opened.start() <= _LONGEST:
        yield opened.start(), len(paragraph), opened[0], _CLOSERS[opened[0]][0]
