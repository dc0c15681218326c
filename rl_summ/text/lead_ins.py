"""The words before a list or a quotation that say how to take it: "Never do any of the following:"."""

import re
from typing import NamedTuple

from rl_summ.text.blocks import Block
from rl_summ.text.wrapping import ends_sentence, is_unfinished

_REVERSES = re.compile(
    r"""n['’]t\b|\b(?:no|not|never|none|neither|cannot|don['’]?ts|avoid\w*|non-?\ ?goals?|out\ of\ scope|prohibit\w+
    |forbid\w*|banned|disallowed|exclu\w+|except\w*|unsupported|myths?|misconceptions?|false|untrue|wrong|mistakes
    |anti-?patterns|rejected|ruled\ out|refrain)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_AHEAD = re.compile(r"\b(?:following|follows|these|below)\b", re.IGNORECASE)
_CONDITION = re.compile(r"(?:if|when|unless|only|in case)\b", re.IGNORECASE)
_NAMES_LIST = re.compile(r"\bthe following\b", re.IGNORECASE)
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
        return LeadIn((*self.parts, text), self.words + len(text.split()), reverses)


class LeadIns:
    """Follows a document's blocks in order."""

    def __init__(self) -> None:
        self._by_depth = [LeadIn()]
        """What governs the items at each depth. A quotation counts as an item, after a colon."""
        self._after_colon = False
        self._over_labels = LeadIn()
        """What governs a run of labelled lists: "Never do these:", "Indoors:", items, "Outdoors:", items."""
        self._unmarked_left = 0
        self._is_in_unmarked = self._expects_list = False

    def of(self, block: Block, above: Block | None, is_on_next_line: bool) -> LeadIn | None:
        """Lines under a prohibition or a condition are its items even without markers. None: there is no telling."""
        left, is_first = self._unmarked_left, self._unmarked_left == _MOST_UNMARKED_ITEMS
        is_like_item = block.kind == "prose" and above is not None and above.kind in ("prose", "heading")
        is_like_item &= is_on_next_line or (self._expects_list and block.end - block.start <= _LONGEST_UNMARKED_ITEM)
        self._is_in_unmarked = bool(left) and is_like_item
        self._unmarked_left = left - 1 if self._is_in_unmarked else 0
        if self._is_in_unmarked:
            self._expects_list &= not is_on_next_line
            return self._by_depth[-1] if is_on_next_line or is_first else None
        if block.voice == "quotation" and not block.depth and self._after_colon:
            return self._by_depth[-1]
        return self._by_depth[min(block.depth, len(self._by_depth) - 1)]

    def after_heading(self, heading: str) -> None:
        """A heading shows in a sentence's section. Only a label, or one such as "Do not", has to be printed."""
        is_label = heading.endswith(":")
        self._over_labels = self._over_labels if is_label else LeadIn()
        reverses = _REVERSES.search(heading) is not None
        self._open(
            0, self._over_labels, heading * (is_label or reverses), is_label or (reverses and " " not in heading)
        )

    def after_sentence(self, block: Block, own: LeadIn, sentence: str) -> None:
        """`sentence` is the block's last, and `own` the block's lead-in."""
        has_colon = sentence.endswith(":")
        if not has_colon and (self._is_in_unmarked or (block.voice == "quotation" and not block.depth)):
            return
        if not block.depth:
            is_label = has_colon and len(sentence.split()) <= _LABEL_WORDS and self._after_colon
            own = self._over_labels = (
                (self._over_labels if self._over_labels.parts else self._by_depth[-1]) if is_label else LeadIn()
            )
        warns = _POINTS_AHEAD.search(sentence) and _REVERSES.search(sentence)
        self._open(block.depth, own, sentence if warns or not ends_sentence(sentence) else "", has_colon)

    def _open(self, depth: int, own: LeadIn, text: str, has_colon: bool) -> None:
        if text and not is_unfinished(text):
            text = text.rstrip(" .:;—–-") + ":"
        inner = own.then(text) if text else own
        self._by_depth = [*self._by_depth[:depth], *[own] * (1 + max(0, depth - len(self._by_depth))), inner]
        self._after_colon = has_colon
        self._expects_list = bool(_POINTS_AHEAD.search(text) or _REVERSES.search(text[-7:]))
        binds = (has_colon or _NAMES_LIST.search(text)) and (_REVERSES.search(text) or _CONDITION.match(text))
        self._unmarked_left = _MOST_UNMARKED_ITEMS if binds else 0
