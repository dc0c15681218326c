"""A text as the sentences that a summary may use. Training, evaluating and summarizing all read it so."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SENTENCE_CHARS
from rl_summ.text.boundaries import is_english, sentence_starts
from rl_summ.text.layout.blocks import PAGE_END, Block, is_on_next_line
from rl_summ.text.layout.lead_ins import LeadIn, LeadIns, inline_lead_ins
from rl_summ.text.layout.markdown import looks_like_markdown
from rl_summ.text.layout.quotations import missing_quotes
from rl_summ.text.layout.restructured import looks_like_restructured
from rl_summ.text.layout.structure import find_blocks
from rl_summ.text.layout.transcripts import is_filler
from rl_summ.text.layout.wrapping import COLONS, ends_sentence
from rl_summ.text.markup import Markup, Tidied
from rl_summ.text.readability import is_footer
from rl_summ.text.sentences import Span, count_words, one_line

_CONTENT = re.compile(r"[^\W_]|[\u2600-\u27bf\U0001f000-\U0001faff]")
_CHECKBOX = re.compile(r"\[([ xX])\]\s+")
_NAME = re.compile(r"(?:[A-Z][\w.'-]* ?){1,3}:")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_SEPARATORS = "\x1c\x1d\x1e\x1f"
"""Spaces to `str.split`, but tokens to the tokenizer."""
_LONGEST_FOOTER = 8
_FEWEST_OWN_WORDS = 3


@dataclass(slots=True)
class SourceSentence:
    """A sentence, with what a reader needs to take it as the document meant it."""

    start: int
    end: int
    text: str
    """Without markup."""
    block: Block
    tidied: Tidied
    offset: int
    """Of `text` in `tidied`."""
    quotes: tuple[str, str]
    section: str | None = None
    lead_in: LeadIn = LeadIn()  # noqa: RUF009 (it is a tuple)

    def source_end(self, length: int) -> int:
        """Where the first `length` characters of `text` end in the document."""
        return self.end if length >= len(self.text) else self.tidied.source_end(self.offset + length)


def read_layout(text: str, is_markdown: bool) -> tuple[list[Block], Markup]:
    """Text that is not known to be Markdown is still read so when it has Markdown's headings, fences or links."""
    is_restructured = not is_markdown and looks_like_restructured(text)
    is_markdown = is_markdown or (not is_restructured and looks_like_markdown(text))
    blocks = find_blocks(text, is_markdown, is_restructured)
    for separator in _SEPARATORS:
        text = text.replace(separator, " ")
    return blocks, Markup(text, is_markdown, is_restructured)


class Document:
    def __init__(self, text: str, is_markdown: bool = False) -> None:
        if len(text) > MAX_DOCUMENT_CHARS:
            raise InputError(f"A document has {len(text):,} characters; the limit is {MAX_DOCUMENT_CHARS:,}.")
        self.text = text
        self._blocks, self._markup = read_layout(text, is_markdown)
        self._marked_headings = sum(block.kind == "heading" and not block.is_guessed for block in self._blocks)
        self._is_english = is_english(text)
        self.sentences = self._find_sentences()

    @property
    def title(self) -> str:
        """The heading that it opens with, if any."""
        first = next((block for block in self._blocks if block.kind != "metadata"), None)
        return self._heading(first).removesuffix(":") if first and first.kind == "heading" else ""

    def _heading(self, block: Block) -> str:
        return one_line(self._markup.tidy(block.start, block.end).text)

    def all_spans(self) -> list[Span]:
        return [(each.start, each.end) for block in self._blocks for each in self._split(block)]

    def _find_sentences(self) -> list[SourceSentence]:
        """Its own prose. Failing that, its filler, the messages that it quotes, or what looks like headings."""
        found = list(self._prose())
        own = [each for each in found if each.block.voice != "earlier message"]
        own = [each for each in own if not (each.block.speaker and is_filler(each.text))]
        if any(count_words(each.text) >= _FEWEST_OWN_WORDS for each in own):
            return own
        return found or [each for block in self._blocks if block.is_guessed for each in self._split(block)]

    @cached_property
    def reading(self) -> tuple[str, list[Span]]:
        """What the networks read: the text with each sentence tidied, and where the sentences then are."""
        pieces, spans, done, length = [], [], 0, 0
        for each in self.sentences:
            pieces += [self.text[done : each.start], each.text]
            length += each.start - done + len(each.text)
            spans.append((length - len(each.text), length))
            done = each.end
        return "".join([*pieces, self.text[done:]]), spans

    def page_at(self, offset: int) -> int | None:
        return bisect_left(self._page_ends, offset) + 1 if self._page_ends else None

    @cached_property
    def _page_ends(self) -> list[int]:
        return [match.start() for match in re.finditer(PAGE_END, self.text)]

    def _prose(self) -> Iterator[SourceSentence]:
        section, lead_ins, has_prose = None, LeadIns(self.text), False
        for index, block in enumerate(self._blocks):
            if index and block.speaker != self._blocks[index - 1].speaker:  # No lead-in reaches into another turn.
                lead_ins = LeadIns(self.text)
            if block.kind == "heading":
                title = self._heading(block)
                if self._names_section(index):
                    section = title.removesuffix(":") or section
                lead_ins.after_heading(title, block.level)
            elif block.kind in ("code", "table"):
                lead_ins.after_exhibit(block)
            sentences = self._split(block) if block.has_sentences else []
            if has_prose:
                sentences = _without_footer(sentences)
            if not sentences:
                continue
            has_prose = True
            above = self._blocks[index - 1] if index else None
            lead_in = lead_ins.of(block, above, one_line(sentences[0].text))
            if lead_in is None:
                continue
            is_unmarked = lead_ins.is_in_unmarked
            last, is_before_list = one_line(sentences[-1].text), self._is_before_list(index)
            earlier = [one_line(each.text) for each in sentences[:-1]] if is_before_list else []
            lead_ins.after_paragraph(block, lead_in, earlier, last)
            if is_before_list and not ends_sentence(last) and (last.endswith(COLONS) or not block.depth):
                sentences.pop()  # Its items carry it.
            # What follows an item's first sentence may be the reason, what to do instead, or no part of the list.
            if lead_in.reverses or is_unmarked:
                sentences = sentences[: int(block.kind == "item" or not block.depth)]
            if block.kind == "item" and self.text.startswith("[ ]", block.start):
                lead_in = lead_in.then("To do:")
            if block.speaker:
                lead_in = lead_in.said_by(block.speaker)
            speaker = self._speaker(above, block) if above and not lead_in.parts else None
            for sentence in sentences:
                sentence.section = section
                sentence.lead_in = lead_in.then(speaker) if speaker and _FIRST_PERSON.search(sentence.text) else lead_in
            for at, words in inline_lead_ins([each.text for each in sentences]) if len(sentences) > 1 else ():
                sentences[at].lead_in = sentences[at].lead_in.then(words)
            yield from sentences

    def _speaker(self, above: Block, block: Block) -> str | None:
        """A name on a line of its own, as in a transcript."""
        label = self._markup.tidy(above.start, above.end).text if above.is_guessed else ""
        return label if _NAME.fullmatch(label) and is_on_next_line(self.text, above, block) else None

    def _names_section(self, index: int) -> bool:
        """Not the label of some code, nor a short line among headings that are marked."""
        block, following = self._blocks[index], self._blocks[index + 1 : index + 2]
        is_caption = self.text[block.end - 1] == ":" and any(other.kind == "code" for other in following)
        is_trusted = self._marked_headings < 2 or self.text.startswith("**", block.start)
        return not block.is_guessed or (is_trusted and not is_caption)

    def _is_before_list(self, index: int) -> bool:
        block, following = self._blocks[index], self._blocks[min(index + 1, len(self._blocks) - 1)]
        return following.kind == "item" and following.depth > block.depth

    def _split(self, block: Block) -> list[SourceSentence]:
        checkbox = _CHECKBOX.match(self.text, block.start, block.end) if block.kind == "item" else None
        tidied = self._markup.tidy(checkbox.end() if checkbox else block.start, block.end)
        text, spans = tidied.text, []
        for start, end in pairwise(
            [*(sentence_starts(text, self._is_english) if block.has_sentences else [0]), len(text)]
        ):
            sentence = text[start:end]
            if len(sentence) > MAX_SENTENCE_CHARS and block.has_sentences:
                raise InputError(f"A sentence has {len(sentence):,} characters; the limit is {MAX_SENTENCE_CHARS:,}.")
            if _CONTENT.search(sentence):
                spans.append((end - len(sentence.lstrip()), start + len(sentence.rstrip())))
        quotes = [("“", "”")] * len(spans) if block.voice != "own" else missing_quotes(text, spans)
        sentences, done = [], block.start
        for (start, end), marks in zip(spans, quotes):
            first, last = tidied.source_span(start, end)
            sentences.append(SourceSentence(max(first, done), last, text[start:end], block, tidied, start, marks))
            done = last
        return sentences


def _without_footer(sentences: list[SourceSentence]) -> list[SourceSentence]:
    """A short paragraph that opens as a footer is one to its end."""
    kept = [each for each in sentences if not is_footer(each.text)]
    return [] if kept and kept[0] is not sentences[0] and len(sentences) <= _LONGEST_FOOTER else kept
