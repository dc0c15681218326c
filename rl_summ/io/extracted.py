"""What a document's reader gives."""

import re
from collections.abc import Iterable
from typing import NamedTuple

UNTICKED, TICKED = "☐", "☒☑"
_SUPERSCRIPTS = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Extracted(NamedTuple):
    """Plain text and Markdown as they are. Other formats become Markdown, so that one reader finds the structure."""

    text: str
    is_markdown: bool = False


def raised(text: str) -> str:
    """A superscript stays apart from its base, or 10⁶ would read 106."""
    if re.fullmatch(r"[\d,–−+\s-]+", text):
        return text.translate(_SUPERSCRIPTS)
    return f"^{text}" if re.match(r"[-−]?[^\W_]", text) and text.strip() not in ("st", "nd", "rd", "th", "TM") else text


def lowered(text: str, before: str) -> str:
    """CO2 is clear, but 101₂ is not 1012."""
    return text.translate(_SUBSCRIPTS) if before[-1:].isdigit() else text


def as_row(cells: Iterable[str]) -> str:
    """A row of a table, which shows in the text and is never picked."""
    return f"| {' | '.join(' '.join(cell.replace('|', '¦').split()) for cell in cells)} |"
