"""What a document is made of."""

from dataclasses import dataclass
from typing import Literal

PAGE_END = "\f"

Kind = Literal["prose", "item", "heading", "table", "code", "metadata"]
Voice = Literal["own", "quotation", "earlier message"]


@dataclass(slots=True)
class Block:
    """A stretch of text that no sentence crosses, without its list marker or heading marks."""

    kind: Kind
    start: int
    end: int
    depth: int = 0
    """How many list items it is in. An item is in itself."""
    voice: Voice = "own"
    is_guessed: bool = False
    """A heading that no markup makes one."""
    speaker: str = ""
    """Whose turn it is part of, in a transcript."""
    level: int = 0
    """Of a heading, where Markdown's marks tell it."""

    @property
    def has_sentences(self) -> bool:
        return self.kind in ("prose", "item")


def is_on_next_line(text: str, above: Block, block: Block) -> bool:
    """With no blank line between them."""
    gap = text[above.end : block.start]
    return max(gap.count("\n"), gap.count("\r")) == 1
