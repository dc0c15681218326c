"""What a summarizer returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rl_summ.text.sentences import one_line


@dataclass(frozen=True)
class SummarySentence:
    text: str
    action: Literal["copy", "rewrite"]
    """A copy's text is exactly `document[start:end]`."""
    start: int
    end: int
    section: str | None = None
    """The nearest heading above it."""
    page: int | None = None
    """Where it begins in a PDF, from 1."""
    score: float | None = field(default=None, compare=False)
    """From 0 to 1, how much the model thinks of it alone. With a query, the chance that it holds the answer."""
    passage: int = 0
    """Which of several passages it is from. Its offsets refer to that one."""


@dataclass(frozen=True)
class Summary:
    sentences: tuple[SummarySentence, ...]
    document: str = field(default="", repr=False, compare=False)
    """The text that `start` and `end` index: the input, or what was extracted from it. Empty for several."""
    lines: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Each sentence as it is printed: without markup, and with its lead-in and quotation marks."""
    documents: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Each passage's `document`."""
    relevance: float | None = field(default=None, compare=False)
    """From 0 to 1, that the text answers the query. None without one."""

    @property
    def seems_unanswered(self) -> bool:
        """Whether the text more likely than not lacks an answer to the query."""
        return self.relevance is not None and self.relevance < 0.5

    @property
    def text(self) -> str:
        """One sentence a line."""
        return "\n".join(self.lines or (one_line(sentence.text) for sentence in self.sentences))

    def __str__(self) -> str:
        return self.text


def source_text(summary: Summary, sentence: SummarySentence) -> str:
    return summary.documents[sentence.passage][sentence.start : sentence.end]


def sentence_fields(sentence: SummarySentence) -> dict[str, Any]:
    """For JSON. A section or a page is there only where the document has one."""
    return {name: value for name, value in asdict(sentence).items() if value is not None}
