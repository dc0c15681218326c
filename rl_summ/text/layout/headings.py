"""Headings that nothing marks as such."""

import re
from collections.abc import Sequence

from rl_summ.text.layout.blocks import Block, is_on_next_line
from rl_summ.text.layout.wrapping import COLONS, ends_sentence, is_in_title_case, is_unfinished
from rl_summ.text.sentences import count_words, is_spaced
from rl_summ.text.signals import SUBJECTS, VERBS

_SECTION_NUMBER = re.compile(r"(?:\d+(?:\.\d+)+\.?|(?:Section|Article|Chapter|Part) \w+[.:]|[IVX]+\.) ")
_QUESTION_WORDS = ("what", "why", "how", "when", "where", "who")
_TIME = re.compile(r"\d\d?:\d\d")
_HEADLINE_VERBS = {"may", "says", "say", "set", "hit", "put", "do", "faces", "wants", "shows", "claims", "held"}
_PLAIN_VERBS = VERBS - _HEADLINE_VERBS - {"found"}
"""Headlines have verbs too, but seldom these."""
_HEADING_WORDS, _LABEL_WORDS, _HEADINGS_IN_A_ROW = 14, 4, 4
_LONG_LINE = 80


def mark_headings(source: str, blocks: Sequence[Block], texts: Sequence[str]) -> None:
    """A few short lines without a stop are headings when real content follows. Many are a note or a poem."""
    run: list[int] = []
    for at, (block, text) in enumerate(zip(blocks, texts)):
        is_introduced = at > 0 and texts[at - 1].endswith(COLONS) and blocks[at - 1].kind == "prose"
        may_be_heading = not block.depth if block.kind == "prose" else _is_numbered_alone(source, blocks, at)
        if may_be_heading and not is_introduced and _is_like_heading(text, block.kind == "item"):
            run.append(at)
        elif block.kind != "metadata" and run:
            if block.kind == "item" and text[0].islower() and not texts[run[-1]].endswith(":"):
                run.pop()  # The items finish its sentence.
            if block.kind != "prose" or ends_sentence(text) or text[-1] in COLONS or len(text) > _LONG_LINE:
                headings = run if len(run) <= _HEADINGS_IN_A_ROW else run[-1:]
            else:
                headings = run if run == [at - 1] and _is_label_of_lines(source, blocks, at - 1) else []
            for index in headings:
                blocks[index].kind, blocks[index].depth, blocks[index].is_guessed = "heading", 0, True
            run = []


def _is_label_of_lines(source: str, blocks: Sequence[Block], at: int) -> bool:
    """A word or two after a blank line, right above lines without stops: "Timeline"."""
    block = blocks[at]
    is_apart = at > 0 and not is_on_next_line(source, blocks[at - 1], block)
    return is_apart and source.count(" ", block.start, block.end) < 2 and is_on_next_line(source, block, blocks[at + 1])


def _is_numbered_alone(source: str, blocks: Sequence[Block], at: int) -> bool:
    """A list of one item, with a paragraph under it, is a numbered section."""
    block, around = blocks[at], [*blocks[max(at - 1, 0) : at], *blocks[at + 1 : at + 2]]
    is_numbered = source[max(0, block.start - 6) : block.start].strip(" .)")[-1:].isdigit()
    is_short = block.end - block.start <= _LONG_LINE and source[block.end - 1] != ":"
    is_alone = all(other.kind != "item" for other in around) and around[-1].kind != "code"
    return block.kind == "item" and block.depth == 1 and is_numbered and is_short and is_alone


def _is_like_heading(text: str, is_item: bool) -> bool:
    bare = text[:300].strip("*_")
    words = bare.split(maxsplit=_HEADING_WORDS)
    if not words or len(words) > _HEADING_WORDS or "\n" in text or "\r" in text:
        return False
    if not is_spaced(bare) and (count_words(bare) > _HEADING_WORDS or "。" in bare or bare[-1] == "："):
        return False
    is_bold = text[:2] == text[-2:] == "**" and "*" not in bare
    if bare.endswith(":"):
        return len(words) <= _LABEL_WORDS and not is_statement(bare)
    if ends_sentence(bare):
        is_marked = is_item or is_bold or bare.isupper() or _SECTION_NUMBER.match(bare) is not None
        is_title = (
            bare[-1] == "." and len(words) < 2 * _LABEL_WORDS and is_in_title_case(bare) and not is_statement(bare)
        )
        return (is_marked and is_title) or (is_bold and bare[-1] == "?")
    if (
        bare[0].islower()
        or _TIME.match(bare)
        or not any(map(str.isalpha, bare))
        or is_unfinished(bare)
        or ". " in _SECTION_NUMBER.sub("", bare)
    ):
        return False
    is_labelled = ": " in bare and not is_in_title_case(bare) and words[0].endswith(":")
    return is_bold or is_in_title_case(bare) or not (is_statement(bare) or is_labelled)


def is_statement(line: str) -> bool:
    words = line.lower().replace("’", "'").split()
    if not words or words[0] in _QUESTION_WORDS:
        return False
    return words[0].partition("'")[0] in SUBJECTS or words[0] == "please" or not _PLAIN_VERBS.isdisjoint(words[1:])
