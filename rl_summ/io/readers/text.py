"""Files that hold one document each: plain text and CNN/DailyMail's `.story`."""

from __future__ import annotations

import re
from collections.abc import Callable

from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SUMMARY_CHARS
from rl_summ.io.files import File, check_length

_HIGHLIGHT_MARK = re.compile(r"(?<![^\r\n])[ \t]*@highlight[ \t]*(?![^\r\n])")


def read_text(
    file: File,
    limit: int = MAX_DOCUMENT_CHARS,
    what: str = "text",
    declared: Callable[[bytes], str | None] = lambda head: None,
) -> str:
    file.refuse_unreadable_format()
    with file.open_text(declared) as stream:
        return check_length(stream.read(limit + 1), limit, file.name, what)


def read_story(file: File) -> tuple[str, str]:
    """The article, from the file's first character, and the highlights, one a line."""
    article, *highlights = _HIGHLIGHT_MARK.split(read_text(file))
    summary = "\n".join(" ".join(highlight.split()) for highlight in highlights if highlight.strip())
    return article.rstrip(), check_length(summary, MAX_SUMMARY_CHARS, file.name, "summary")
