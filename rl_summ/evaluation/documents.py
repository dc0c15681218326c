"""A document under evaluation. What several systems need of it is worked out once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rl_summ.common.errors import InputError
from rl_summ.data.passages import Passages
from rl_summ.data.request import Request
from rl_summ.forecast.needs import PassageNeeds, passage_needs
from rl_summ.inference.presenting import Picked, present
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.io.sources import Row
from rl_summ.rewards.dependence import unmet
from rl_summ.text.layout.splitting import summary_sentences
from rl_summ.text.sentences import one_line
from rl_summ.text.tokens import tokenize

NGRAM_SIZES = (1, 2, 3, 4)


@dataclass(eq=False)
class Document:
    id: str
    content: Passages
    reference: str
    """One sentence a line, as in training."""
    request: Request = Request()  # noqa: RUF009 (it is frozen)
    """What the models are asked for."""
    columns: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, row: Row, request: Request | None = None) -> Document:
        try:
            content = Passages.of_row(row)
            request = replace(request or Request(), query=row.query or None)
        except InputError as error:
            raise InputError(f"Document {row.id}: {error}") from None
        return cls(row.id, content, "\n".join(map(one_line, summary_sentences(row.summary))), request, row.columns)

    @property
    def sentences(self) -> list[str]:
        return [each.text for each in self.content.sentences]

    def extract(self, indices: Iterable[int]) -> Summary:
        places, has_titles = (each for each in indices if each < len(self.content.sentences)), any(self.content.titles)
        picks = (Picked(each, wants_title=has_titles and self._needs.wants_title[each]) for each in places)
        return present(self.content, picks)

    def novel_ngrams(self, sentence: SummarySentence) -> list[tuple[int, int]]:
        """For each of NGRAM_SIZES: how many of the sentence's word n-grams the document lacks, and how many it has."""
        words, counts = _words(sentence.text), []
        for size in NGRAM_SIZES:
            starts = range(len(words) - size + 1)
            ngrams = (f" {' '.join(words[start : start + size])} " for start in starts)
            novel = 0 if sentence.action == "copy" else sum(ngram not in self._spaced_words for ngram in ngrams)
            counts.append((novel, len(starts)))
        return counts

    def unmet_needs(self, summary: Summary) -> float:
        """The cost of the sentences that it takes without one that they need."""
        taken = {(each.passage, each.start) for each in summary.sentences}
        places = zip(self.content.owners.tolist(), (each.start for each in self.content.sentences))
        return float(unmet(self._needs.needs, np.array([each in taken for each in places])))

    @cached_property
    def _needs(self) -> PassageNeeds:
        return passage_needs(self.sentences, self.content.owners, self.content.titles)

    @cached_property
    def _spaced_words(self) -> str:
        return f" {' '.join(_words(self.content.text))} "


def _words(text: str) -> list[str]:
    return [token for token in tokenize(text) if token.isalnum() or any(map(str.isalnum, token))]
