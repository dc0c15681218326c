"""What a document's reader gives."""

from typing import NamedTuple


class Extracted(NamedTuple):
    """Plain text and Markdown as they are. Other formats become Markdown, so that one reader finds the structure."""

    text: str
    is_markdown: bool = False
