"""One document, or several that are summarized together, as one row of sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS
from rl_summ.text.layout.document import Document
from rl_summ.text.layout.headings import is_statement
from rl_summ.text.layout.wrapping import ends_sentence, is_in_title_case
from rl_summ.text.sentences import Span, count_words

if TYPE_CHECKING:
    from rl_summ.io.sources import Row

MAX_PASSAGES = 10_000
_TITLE_WORDS = 20
_ABBREVIATED_NAME = re.compile(r"(?:[A-Z]\S* ){1,8}(?:(?:[A-Z]\.){2,}|(?:Inc|Ltd|Co|Jr|Sr)\.)")
_APART = "\n\n"


class Passages:
    def __init__(self, documents: Sequence[Document], titles: Sequence[str] = (), texts: Sequence[str] = ()) -> None:
        self.documents, self.titles = documents, list(titles) or [""] * len(documents)
        self.texts = tuple(texts or (each.text for each in documents))
        """What offsets refer to."""
        self.sentences = [sentence for each in documents for sentence in each.sentences]
        self.owners = np.repeat(np.arange(len(documents)), [len(each.sentences) for each in documents])
        """Each sentence's passage."""
        self.text = _APART.join(each.reading[0] for each in documents)
        """What the networks read."""
        self.spans: list[Span] = []
        offset = 0
        for text, spans in (each.reading for each in documents):
            self.spans += [(start + offset, end + offset) for start, end in spans]
            offset += len(text) + len(_APART)

    @classmethod
    def of(cls, passages: Iterable[tuple[str, bool]], titles: Sequence[str] = ()) -> Passages:
        """From texts, each with whether it is Markdown. One that is given no title may open with its own."""
        passages = list(passages)
        if len(passages) > MAX_PASSAGES:
            raise InputError(f"There are {len(passages):,} passages; the limit is {MAX_PASSAGES:,}.")
        if (size := sum(len(text) for text, _ in passages)) > MAX_DOCUMENT_CHARS:
            raise InputError(f"The passages have {size:,} characters; the limit is {MAX_DOCUMENT_CHARS:,}.")
        read = [_with_title(*each) for each in passages]
        titles = [given or own for (_, own), given in zip_longest(read, titles)]
        return cls([document for document, _ in read], titles, [text for text, _ in passages])

    @classmethod
    def of_row(cls, row: Row) -> Passages:
        if row.passages:
            return cls.of((text, row.is_markdown) for text in row.passages)
        return cls([Document(row.text, row.is_markdown)])

    def spanned(self, places: np.ndarray) -> tuple[str, list[Span]]:
        """What the networks read, and where these sentences are in it."""
        return self.text, [self.spans[place] for place in places.tolist()]

    def among(self, numbers: Sequence[int]) -> Passages:
        documents, titles = [self.documents[at] for at in numbers], [self.titles[at] for at in numbers]
        return Passages(documents, titles, [self.texts[at] for at in numbers])


def _with_title(text: str, is_markdown: bool) -> tuple[Document, str]:
    """A passage's title is the heading that it opens with, or a short first line that is no sentence."""
    line, document = _title_line(text), Document(text, is_markdown)
    title, first = document.title or line.strip(), next(iter(document.sentences), None)
    if any(part.startswith(title) for each in document.sentences for part in each.lead_in.parts):
        return document, ""  # It leads into a list, as "Myths" does, and so is printed with each item.
    if first and first.start < len(line) and not first.block.depth and not first.block.speaker:
        return Document("\n" * len(line) + text[len(line) :], is_markdown), title.strip("= ")
    return document, document.title.strip("= ")


def _title_line(text: str) -> str:
    line, _, rest = text.partition("\n")
    following = rest.partition("\n")[0].strip()
    is_apart = not following or (len(following) > 1.5 * len(line) and not following[0].islower())  # Not just wrapped.
    bare = line.strip()
    if not (bare and is_apart and rest.strip()) or count_words(bare) > _TITLE_WORDS:
        return ""
    is_stopped = (ends_sentence(bare) or bare[-1] in ":;,") and not _ABBREVIATED_NAME.fullmatch(bare)
    is_prose = bare.split()[0].islower() or (is_statement(bare) and not is_in_title_case(bare))
    return "" if is_stopped or is_prose else line
