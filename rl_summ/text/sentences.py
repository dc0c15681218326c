"""Sentence boundaries, as offsets into the text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import nupunkt

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SENTENCE_CHARS

Span = tuple[int, int]

_ABBREVIATIONS = """mr mrs ms dr prof gov sen rep gen lt col sgt capt cpl pvt maj adm rev st jr sr mt ft supt insp det
    jan feb aug sept oct nov dec vs approx fig eq al e.g i.e u.s u.k u.n d.c a.m p.m inc corp ltd co etc dept est
    brig cmdr hon pres atty ave blvd calif fla ph.d vol pp cf resp"""
_LIST_MARKER = re.compile(r"\s*(?:[-*+•‣◦▪–]|\d{1,3}[.)]|#{1,6})[ \t]+")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_OTHER_STOP = re.compile(r"[。！？।؟۔։]+[」』”）]*")
_NUMBERED = re.compile(r"\b[Nn]o\. (?=\d)")
_CONTENT = re.compile(r"[^\W_]|[\u2600-\u27bf\U0001f000-\U0001faff]")
_LOOSE_QUOTE = {mark: re.compile(rf"(?<!\S){mark}(?!\S)") for mark in "\"'"}
# Editors wrap text between these widths: a line outside them ended on purpose.
_WRAPPED_WIDTHS = range(40, 133)


def split_sentences(text: str) -> list[Span]:
    """Each sentence's (start, end), without the space around it or a list item's marker."""
    if len(text) > MAX_DOCUMENT_CHARS:
        raise InputError(f"A document has {len(text):,} characters; the limit is {MAX_DOCUMENT_CHARS:,}.")
    spans = []
    for block_start, block_end in _blocks(text):
        block = text[block_start:block_end].replace("\r", " ").replace("\n", " ")
        for start, end in pairwise(_boundaries(block)):
            sentence = block[start:end]
            if len(sentence) > MAX_SENTENCE_CHARS:
                raise InputError(f"A sentence has {len(sentence):,} characters; the limit is {MAX_SENTENCE_CHARS:,}.")
            if _CONTENT.search(sentence):
                first = block_start + end - len(sentence.lstrip())
                spans.append((first, first + len(sentence.strip())))
    return spans


def summary_sentences(summary: str) -> list[str]:
    """A reference's sentences: its lines or, when it is one line, what the splitter finds."""
    lines = [line.strip() for line in summary.split("\n") if line.strip()]
    if len(lines) != 1:
        return lines
    return [summary[start:end] for start, end in split_sentences(summary)] or lines


def one_line(text: str) -> str:
    return " ".join(text.split())


@cache
def _punkt() -> nupunkt.PunktSentenceTokenizer:
    tokenizer = nupunkt.load_default_model()
    # Its own list, learnt from legal text, has words such as "car" and "cancer", after which it would never split.
    tokenizer.parameters.abbrev_types.difference_update([word for word in tokenizer.abbreviations if "." not in word])
    tokenizer.add_abbreviations(_ABBREVIATIONS.split())
    return tokenizer


def _blocks(text: str) -> Iterator[Span]:
    """Runs of lines that no sentence crosses: paragraphs, headings and list items."""
    start, previous = 0, ""
    for match in _LINE.finditer(text):
        line = match.group().strip()
        marker = _LIST_MARKER.match(match.group())
        opens = line[:1].isupper() and len(previous) not in _WRAPPED_WIDTHS and not previous.endswith(",")
        if marker or opens or not line:
            if match.start() > start:
                yield start, match.start()
            start = match.start() + (marker.end() if marker else 0)
        previous = line
    if start < len(text):
        yield start, len(text)


def _boundaries(block: str) -> list[int]:
    starts = {start for start, _ in _punkt().span_tokenize(block)}
    starts.difference_update(number.end() for number in _NUMBERED.finditer(block))
    starts.update(stop.end() for stop in _OTHER_STOP.finditer(block))
    return _settle_quotes(block, sorted(starts | {0, len(block)}))


def _settle_quotes(block: str, boundaries: list[int]) -> list[int]:
    """In pre-tokenized text a spaced quote between two sentences may open the second: hand it over."""
    is_open = False
    for index in range(1, len(boundaries) - 1):
        sentence = block[boundaries[index - 1] : boundaries[index]].rstrip()
        mark = '"' if '"' in sentence else "'"
        quotes = _LOOSE_QUOTE[mark].findall(sentence)
        if not quotes:
            continue
        # A quotation that goes on in a new paragraph is opened again without being closed.
        is_open = (is_open and not sentence.startswith(mark)) != (len(quotes) % 2 == 1)
        if is_open and sentence.endswith(f" {mark}"):
            boundaries[index] = boundaries[index - 1] + len(sentence) - 1
            is_open = False
    return boundaries
