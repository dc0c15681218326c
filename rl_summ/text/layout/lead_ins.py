"""The words before a list or a quotation that say how to take it: "Never do any of the following:"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rl_summ.text.layout.blocks import Block, is_on_next_line
from rl_summ.text.layout.headings import is_statement
from rl_summ.text.layout.lines import LIST_MARKER
from rl_summ.text.layout.wrapping import COLONS, ends_sentence, is_unfinished
from rl_summ.text.sentences import count_words, one_line

_REVERSES = re.compile(
    r"""n['’]t\b|\b(?:no|not|never|none|neither|cannot|don['’]?ts|avoid\w*|non-?\ ?goals?|out\ of\ scope|prohibit\w+
    |forbid\w*|banned|disallowed|exclu\w+|except\w*|unsupported|myths?|misconceptions?|false|untrue|wrong|mistakes
    |anti-?patterns|rejected|ruled\ out|refrain)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_AHEAD = re.compile(
    r"""\b(?:follows|these|below(?!\ (?:\W?\d|the\b|zero|average))|following
    (?!\ (?:an?|the|his|her|their|its|our|day|night|morning|afternoon|evening|week|weekend|month|year|season|\w+day)\b)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SERIES = re.compile(r",.* (?:and|or) .*\.$")
_CONDITION = re.compile(r"(?:if|when|unless|only|in case)\b", re.IGNORECASE)
_NAMES_LIST = re.compile(r"\bthe following\b", re.IGNORECASE)
_OPENS_INLINE_LIST = re.compile(r":\s+(?:\(?[a1i]\)|1\.|•)\s")
_NUMBER = re.compile(r"(\d+)[.)]\s+$")
_LABEL_WORDS = 4
_LONGEST_UNMARKED_ITEM = 100
_MOST_UNMARKED_ITEMS = 12


class LeadIn(NamedTuple):
    parts: tuple[str, ...] = ()
    """Outermost first, in a nested list."""
    words: int = 0
    reverses: bool = False
    """The items alone would say the opposite."""

    def then(self, text: str) -> "LeadIn":
        reverses = self.reverses or _REVERSES.search(text) is not None
        return LeadIn((*self.parts, text), self.words + count_words(text), reverses)

    def said_by(self, speaker: str) -> "LeadIn":
        return LeadIn((f"{speaker}:", *self.parts), self.words + count_words(speaker), self.reverses)


_NONE = LeadIn()


class LeadIns:
    """Follows a document's blocks in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._by_depth = [_NONE]
        """What governs the items at each depth. A quotation counts as an item, after a colon."""
        self._after_colon = False
        self._over_section = _NONE
        """A heading such as "Non-goals" governs every list under it."""
        self._level, self._over_subsections = 0, (0, _NONE)
        """It also governs the sections inside its own: those whose level is over the one that it is kept with."""
        self._over_labels = _NONE
        """What governs a run of labelled lists: "Never do these:", "Indoors:", items, "Outdoors:", items."""
        self._last_numbered = (0, _NONE)
        """A list that goes on counting after a remark is still the same list."""
        self._unmarked_left, self._first_unmarked, self._margin = 0, "", 0
        self.is_in_unmarked = self._expects_list = self._is_unused = self._is_in_doubt = False

    def of(self, block: Block, above: Block | None, opening: str) -> LeadIn | None:
        """Lines under a prohibition or a condition are its items even without markers. None: there is no telling."""
        self._is_unused = False
        if block.kind == "item" and block.depth == 1:
            self._follow_numbers(block)
        if self._is_in_doubt and block.depth >= len(self._by_depth) - 1:
            return None
        left, is_first = self._unmarked_left, self._unmarked_left == _MOST_UNMARKED_ITEMS
        is_attached = self.is_in_unmarked = False
        if left and block.kind == "prose" and above and above.kind in ("prose", "heading"):
            is_attached = is_on_next_line(self._text, above, block)
            is_short = block.end - block.start <= _LONGEST_UNMARKED_ITEM
            self.is_in_unmarked = is_attached or (self._expects_list and is_short)
        self._unmarked_left = left - 1 if self.is_in_unmarked else 0
        if self.is_in_unmarked:
            self._expects_list &= not is_attached
            if is_first and above:
                self._first_unmarked, self._margin = opening, self._column(above)
                return self._by_depth[-1]
            return self._after_first_unmarked(block, opening) if is_attached else None
        if block.voice == "quotation" and not block.depth and self._after_colon:
            return self._by_depth[-1]
        lead_in = self._by_depth[min(block.depth, len(self._by_depth) - 1)]
        # Markdown puts a line right under a list into its last item, even when it is not indented.
        is_flush = block.kind == "prose" and self._text[block.start - 1] in "\r\n"
        return _NONE if is_flush and block.depth and not lead_in.reverses else lead_in

    def _after_first_unmarked(self, block: Block, line: str) -> LeadIn | None:
        """Nothing marks the list's end. So a later line is an item only if it is not set as an ordinary sentence."""
        first, lead_in = self._first_unmarked, self._by_depth[-1]
        is_bare = not (ends_sentence(first) or ends_sentence(line)) and is_statement(line) <= is_statement(first)
        if is_bare or line[0].islower() or self._column(block) > self._margin:
            return lead_in
        if is_statement(line) and not is_statement(first) and (lead_in.reverses or _SERIES.search(first)):
            self._unmarked_left, self.is_in_unmarked = 0, False
            return _NONE
        return None

    def _column(self, block: Block) -> int:
        return len(self._text[max(0, block.start - 40) : block.start].rpartition("\n")[2])

    def _follow_numbers(self, item: Block) -> None:
        marker = _NUMBER.search(self._text, max(0, item.start - 8), item.start)
        number, (last, lead_in) = int(marker[1]) if marker else 0, self._last_numbered
        if last and number == last + 1 and lead_in.reverses and not self._by_depth[-1].parts:
            self._by_depth = [_NONE, lead_in]
        self._last_numbered = number, self._by_depth[min(1, len(self._by_depth) - 1)]

    def after_heading(self, heading: str, level: int) -> None:
        """A heading shows in a sentence's section. Only a label, or one such as "Do not", has to be printed."""
        is_label, reverses = heading.endswith(":"), _REVERSES.search(heading) is not None
        if level > max(self._level, 1) and self._is_unused and self._after_colon and self._by_depth[-1].reverses:
            # "Never do these:", and then a heading for each place.
            self._over_subsections = level - 1, self._by_depth[-1]
        elif level and level <= self._over_subsections[0]:
            self._over_subsections = 0, _NONE
        outer = self._over_subsections[1] if level else _NONE
        self._level, self._over_labels = level or self._level, self._over_labels if is_label else _NONE
        own = self._over_labels if self._over_labels.parts else outer
        self._open(0, own, heading * (is_label or reverses), is_label or (reverses and " " not in heading))
        if not is_label:
            # A document's title may deny something without meaning its lists.
            self._over_section = self._by_depth[-1] if level > 1 or len(heading.split()) <= _LABEL_WORDS else _NONE
        if reverses and level > 1 and not outer.parts:
            self._over_subsections = level, self._by_depth[-1]

    def after_exhibit(self, block: Block) -> None:
        """Code or a table right after "Do not run this:". A list below it may say what to do instead."""
        if self._is_unused and self._after_colon and block.depth < len(self._by_depth) - 1:
            self._is_in_doubt = self._by_depth[-1].reverses

    def after_paragraph(self, block: Block, own: LeadIn, earlier: Sequence[str], last: str) -> None:
        """`own` is the block's lead-in, and the rest are its sentences."""
        has_colon = last.endswith(COLONS)
        if not has_colon and (self.is_in_unmarked or (block.voice == "quotation" and not block.depth)):
            return
        is_label = has_colon and len(last.split()) <= _LABEL_WORDS
        if not block.depth:
            over = self._over_labels if self._over_labels.parts else self._by_depth[-1]
            self._over_labels = over if is_label and self._after_colon else _NONE
            own = self._over_labels if self._over_labels.parts else self._over_section
        warnings = [each for each in earlier if _warns(each)]
        if is_label and earlier and _REVERSES.search(earlier[-1]):  # "Some acts are banned. For example:"
            warnings.append(earlier[-1])
        text = last if not ends_sentence(last) or _warns(last) else ""
        self._open(block.depth, own, " ".join([*warnings[-1:], text]).strip(), has_colon)

    def _open(self, depth: int, own: LeadIn, text: str, has_colon: bool) -> None:
        outer = [*self._by_depth[:depth], *[own] * (1 + max(0, depth - len(self._by_depth)))] if depth else [_NONE]
        self._after_colon, self._is_unused, self._is_in_doubt = has_colon, True, False
        if not text:
            self._by_depth, self._unmarked_left = [*outer, own], 0
            return
        if not is_unfinished(text) and not text.endswith("："):
            text = text.rstrip(" .:;—–-") + ":"
        self._by_depth = [*outer, own.then(text)]
        is_under_ban = not depth and self._over_labels.reverses
        words = text.split()
        ending = text if len(words) < _LABEL_WORDS else words[-1]  # "Not allowed:", or "Visitors may never:".
        self._expects_list = bool(is_under_ban or _POINTS_AHEAD.search(text) or _REVERSES.search(ending))
        binds = is_under_ban or _REVERSES.search(text) or _CONDITION.match(text)
        self._unmarked_left = _MOST_UNMARKED_ITEMS if binds and (has_colon or _NAMES_LIST.search(text)) else 0


def inline_lead_ins(sentences: Sequence[str]) -> Iterator[tuple[int, str]]:
    """For a list inside a paragraph, "You may not: (a) Copy it. (b) Lend it.": each later item's index and lead-in."""
    lead_in = ""
    for at, sentence in enumerate(sentences):
        if lead_in and LIST_MARKER.match(sentence):
            yield at, lead_in
        elif ":" in sentence and (opening := _OPENS_INLINE_LIST.search(sentence)):
            lead_in = one_line(sentence[: opening.start() + 1])


def _warns(sentence: str) -> bool:
    lowered = sentence.lower()
    is_likely = "follow" in lowered or "these" in lowered or "below" in lowered  # Spares most sentences the searches.
    # What points ahead from before a colon points at the rest of its own sentence.
    return is_likely and bool(_POINTS_AHEAD.search(sentence.rpartition(": ")[2]) and _REVERSES.search(sentence))
