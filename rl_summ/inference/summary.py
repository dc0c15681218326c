"""What a summarizer returns."""

from dataclasses import dataclass
from typing import Literal

from rl_summ.text.sentences import one_line


@dataclass(frozen=True)
class SummarySentence:
    text: str
    action: Literal["copy", "rewrite"]
    """A copy's text is exactly `document[start:end]`."""
    start: int
    end: int


@dataclass(frozen=True)
class Summary:
    sentences: tuple[SummarySentence, ...]

    @property
    def text(self) -> str:
        """One sentence a line."""
        return "\n".join(one_line(sentence.text) for sentence in self.sentences)

    def __str__(self) -> str:
        return self.text
