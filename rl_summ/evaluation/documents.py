"""A document under evaluation. What several systems need of it is worked out once."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from rl_summ.common.errors import InputError
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.io.sources import Row
from rl_summ.text.sentences import Span, one_line, split_sentences, summary_sentences
from rl_summ.text.tokens import tokenize

NGRAM_SIZES = (1, 2, 3, 4)


@dataclass(eq=False)
class Document:
    id: str
    text: str
    spans: list[Span]
    reference: str
    """One sentence a line, as in training."""
    _novelty: dict[str, list[tuple[int, int]]] = field(default_factory=dict)

    @classmethod
    def of(cls, row: Row) -> Document:
        try:
            spans = split_sentences(row.text)
        except InputError as error:
            raise InputError(f"Document {row.id}: {error}") from None
        return cls(row.id, row.text, spans, "\n".join(map(one_line, summary_sentences(row.summary))))

    def extract(self, spans: list[Span]) -> Summary:
        return Summary(tuple(SummarySentence(self.text[start:end], "copy", start, end) for start, end in spans))

    def novel_ngrams(self, sentence: SummarySentence) -> list[tuple[int, int]]:
        """For each of NGRAM_SIZES: how many of the sentence's word n-grams the document lacks, and how many it has."""
        if sentence.text not in self._novelty:
            words = _words(sentence.text)
            counts = []
            for size in NGRAM_SIZES:
                starts = range(len(words) - size + 1)
                ngrams = (f" {' '.join(words[start : start + size])} " for start in starts)
                novel = 0 if sentence.action == "copy" else sum(ngram not in self._spaced_words for ngram in ngrams)
                counts.append((novel, len(starts)))
            self._novelty[sentence.text] = counts
        return self._novelty[sentence.text]

    @cached_property
    def _spaced_words(self) -> str:
        return f" {' '.join(_words(self.text))} "


def _words(text: str) -> list[str]:
    return [token for token in tokenize(text) if token.isalnum() or any(map(str.isalnum, token))]
