"""Text from bytes: plain files, CNN/DailyMail's `.story`, and content that states its encoding."""

from __future__ import annotations

import re
from contextlib import suppress

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SUMMARY_CHARS
from rl_summ.io.files import File, check_length, explaining_read_errors

_ASCII = ("us-ascii", "ascii", "ansi_x3.4-1968", "unknown-8bit")
_HIGHLIGHT_MARK = re.compile(r"(?<![^\r\n])[ \t]*@highlight[ \t]*(?![^\r\n])")


def read_text(file: File, limit: int = MAX_DOCUMENT_CHARS, what: str = "text") -> str:
    file.refuse_unreadable_format()
    with file.open_text() as stream:
        return check_length(stream.read(limit + 1), limit, file.name, what)


def decoded(content: bytes, name: str, encoding: str | None, label: str | None) -> str:
    """In the user's encoding, or else by the label that the content states, which is read as browsers read it."""
    if not encoding and str(label).lower() in _ASCII:
        with suppress(UnicodeError):  # Programs leave this label on UTF-8, of which ASCII is a part.
            return content.decode("utf-8-sig")
    with explaining_read_errors(name, encoding or label or "utf-8"):
        if encoding or not label:
            return content.decode(encoding or "utf-8").removeprefix("\ufeff")
        import turbohtml.detect  # Registers the codecs of the WHATWG Encoding Standard.

        codec = label.replace("\0", "?")  # Mail has labels that browsers refuse, such as cp932 and ISO-2022-KR.
        with suppress(LookupError, ValueError):
            standard = turbohtml.parse(b"", encoding=label).encoding
            codec = {"UTF-8": "utf-8", "replacement": label}.get(str(standard), f"whatwg-{standard}")
        try:
            text = content.decode(codec)
        except LookupError:
            raise InputError(f"{name} states an unknown encoding, {label!r}. Name one with --encoding.") from None
        if codec != "utf-8" and re.search("[\ufffd\ud800-\udfff]", text):  # Not every codec has a strict mode.
            raise UnicodeError
        return text.removeprefix("\ufeff")


def read_story(file: File) -> tuple[str, str]:
    """The article, from the file's first character, and the highlights, one a line."""
    article, *highlights = _HIGHLIGHT_MARK.split(read_text(file))
    summary = "\n".join(" ".join(highlight.split()) for highlight in highlights if highlight.strip())
    return article.rstrip(), check_length(summary, MAX_SUMMARY_CHARS, file.name, "summary")
