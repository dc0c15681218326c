"""A text's sentences, for code that needs no more of a `Document`."""

from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import Span


def split_sentences(text: str) -> list[Span]:
    """Each sentence's (start, end), headings and the like included. `Document` has those that a summary may use."""
    return Document(text).all_spans()


def summary_sentences(summary: str) -> list[str]:
    """A reference's sentences: its lines or, when it is one line, what the splitter finds."""
    lines = [line.strip() for line in summary.split("\n") if line.strip()]
    if len(lines) != 1:
        return lines
    return [summary[start:end] for start, end in split_sentences(summary)] or lines
