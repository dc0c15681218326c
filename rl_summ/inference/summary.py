"""What a summarizer returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rl_summ.data.example import Example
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
    """From 0 to 1, how much the model thinks of it alone. It ranks one summary's sentences."""


@dataclass(frozen=True)
class Summary:
    sentences: tuple[SummarySentence, ...]
    document: str = field(default="", repr=False, compare=False)
    """The text that `start` and `end` index: the input, or what was extracted from it."""
    lines: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Each sentence as it is printed: without markup, and with its lead-in and quotation marks."""

    @property
    def text(self) -> str:
        """One sentence a line."""
        return "\n".join(self.lines or (one_line(sentence.text) for sentence in self.sentences))

    def __str__(self) -> str:
        return self.text


def sentence_of(
    example: Example, index: int, draft: str | None, score: float, max_words: int | None
) -> SummarySentence:
    """A copy that is longer than the limit is cut short."""
    source, score = example.sentence_texts[index], round(min(score, 1), 3)
    start, end = example.spans[index].tolist()
    if draft and draft != one_line(source) and (max_words is None or len(draft.split()) <= max_words):
        return SummarySentence(draft, "rewrite", start, end, score=score)
    if max_words is not None and len(words := source.split(maxsplit=max_words)) > max_words:
        source = source.removesuffix(words[-1]).rstrip()
    return SummarySentence(source, "copy", start, start + len(source), score=score)


def sentence_fields(sentence: SummarySentence) -> dict[str, Any]:
    """For JSON. A section or a page is there only where the document has one."""
    return {name: value for name, value in asdict(sentence).items() if value is not None}
