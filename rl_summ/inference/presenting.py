"""From sentences of the tidied text that the networks read, to a summary that points into the document."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace

from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.text.layout.document import Document, SourceSentence
from rl_summ.text.markup import VERBATIM, keeps_verbatim
from rl_summ.text.sentences import Span, one_line

_ELLIPSIS = "…"
_LONGEST_REPEATED_LEAD_IN = 12


def spans_to_pick(document: Document, max_words: int | None) -> list[Span]:
    """Those of `document.reading`, less the list items that cannot fit the limit together with their lead-in."""
    spans = document.reading[1]
    if max_words is None:
        return spans
    fits = (
        not (extra := each.lead_in.words) or extra + len(each.text.split()) <= max_words for each in document.sentences
    )
    return [span for span, fit in zip(spans, fits) if fit] or spans


def passage_at(document: Document, start: int) -> SourceSentence:
    """By where it starts in `document.reading`."""
    return document.sentences[bisect_left(document.reading[1], (start, 0))]


def present(document: Document, picked: Iterable[SummarySentence], max_words: int | None = None) -> Summary:
    """`picked` has offsets into `document.reading`."""
    sentences: list[SummarySentence] = []
    lines: list[str] = []
    previous, room = None, max_words
    for sentence in picked:
        passage = passage_at(document, sentence.start)
        if sentence.action == "rewrite" and not _may_stand(sentence.text, passage):
            sentence = replace(sentence, text=passage.text, action="copy")
        line = _line(sentence, passage, previous)
        if room is not None:
            if (words := len(line.split())) > room and lines:
                continue
            line = line if words <= room else _first_words(line, room)
            room -= len(line.split())
        end = passage.source_end(len(sentence.text)) if sentence.action == "copy" else passage.end
        text = document.text[passage.start : end] if sentence.action == "copy" else sentence.text
        page = document.page_at(passage.start)
        sentences.append(replace(sentence, text=text, start=passage.start, end=end, section=passage.section, page=page))
        lines.append(line)
        previous = passage
    return Summary(tuple(sentences), document.text, tuple(lines))


def _may_stand(rewrite: str, passage: SourceSentence) -> bool:
    """A worker sees one sentence, so it cannot know that it is cutting into a quotation."""
    return not passage.quotes[0] and keeps_verbatim(rewrite.removesuffix(_ELLIPSIS), passage.text)


def _line(sentence: SummarySentence, passage: SourceSentence, previous: SourceSentence | None) -> str:
    text = sentence.text
    if sentence.action == "copy" and len(text) < len(passage.text):  # Stopped short, for a word limit.
        text = _stopped(passage.text, len(text))
    lead_in = passage.lead_in
    is_said = previous and previous.lead_in == lead_in and lead_in.words > _LONGEST_REPEATED_LEAD_IN
    before, after = passage.quotes
    return one_line(" ".join([*(() if is_said and not lead_in.reverses else lead_in.parts), before + text + after]))


def _first_words(line: str, count: int) -> str:
    return _stopped(line, len(line[: -len(line.split(maxsplit=count)[-1])].rstrip()))


def _stopped(text: str, end: int) -> str:
    """Never inside inline code."""
    broken = (each.start() for each in VERBATIM.finditer(text) if each.start() < end < each.end())
    return text[: next(broken, end)].rstrip() + _ELLIPSIS
