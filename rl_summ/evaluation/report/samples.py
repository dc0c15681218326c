"""Sample documents, with the picked sentences marked and each rewrite as a word diff."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from rl_summ.evaluation.measures import Output
from rl_summ.inference.summary import SummarySentence, source_text
from rl_summ.rewriting.diff import aligned

_FIRST, _WITH_REWRITES = 3, 3
_CONTEXT_CHARS = 500
_APART = "\n\n"


class Piece(NamedTuple):
    kind: str
    text: str


class Sample(NamedTuple):
    id: str
    rouge1: float | None
    document: list[Piece]
    """Of the kinds plain, omitted, copy and rewrite."""
    summary: Sequence[tuple[str, list[Piece]]]
    """Each sentence's action, and its pieces of the kinds same, deleted and inserted."""
    reference: list[str]


class Samples:
    """Keeps the first few documents and the next few with a rewrite, whatever their scores."""

    def __init__(self, system: str) -> None:
        self._system = system
        self.kept: list[Sample] = []

    def offer(self, system: str, output: Output) -> None:
        has_rewrite = any(sentence.action == "rewrite" for sentence in output.summary.sentences)
        if system == self._system and len(self.kept) < _FIRST + _WITH_REWRITES * has_rewrite:
            document, sentences, texts = output.document, output.summary.sentences, output.summary.documents
            summary = [(each.action, word_diff(source_text(output.summary, each), each.text)) for each in sentences]
            starts = [0, *accumulate(len(text + _APART) for text in texts)]
            moved = [replace(e, start=starts[e.passage] + e.start, end=starts[e.passage] + e.end) for e in sentences]
            marked, reference = highlighted(_APART.join(texts), moved), document.reference.splitlines()
            rouge1 = output.sums["rouge1"][0] if reference else None
            self.kept.append(Sample(document.id, rouge1, marked, summary, reference))


def word_diff(source: str, rewrite: str) -> list[Piece]:
    pieces = []
    for is_same, old, new in aligned(source, rewrite):
        if is_same:
            # The source's space still has to part these words from what was deleted before them.
            pieces.append(Piece("same", f" {new}" if old[0].isspace() and not new[0].isspace() else new))
        else:
            pieces += [Piece("deleted", old), Piece("inserted", new)]
    return [piece for piece in pieces if piece.text]


def highlighted(text: str, sentences: Sequence[SummarySentence]) -> list[Piece]:
    pieces, done = [], 0
    for sentence in sorted(sentences, key=lambda sentence: sentence.start):
        pieces += [
            *_shortened(text[done : sentence.start]),
            Piece(sentence.action, text[sentence.start : sentence.end]),
        ]
        done = sentence.end
    return [piece for piece in (*pieces, *_shortened(text[done:])) if piece.text]


def _shortened(text: str) -> list[Piece]:
    """A long stretch without picks loses its middle, so that a book does not swell the page."""
    if len(text) <= 3 * _CONTEXT_CHARS:
        return [Piece("plain", text)]
    head = text[:_CONTEXT_CHARS].rsplit(" ", 1)[0]
    tail = text[-_CONTEXT_CHARS:].split(" ", 1)[-1]
    omitted = f" [{len(text) - len(head) - len(tail):,} characters left out] "
    return [Piece("plain", head), Piece("omitted", omitted), Piece("plain", tail)]
