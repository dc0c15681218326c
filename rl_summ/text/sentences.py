"""Sentences, as offsets into a text."""

Span = tuple[int, int]


def one_line(text: str) -> str:
    return " ".join(text.split())
