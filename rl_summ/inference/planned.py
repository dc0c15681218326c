"""Summaries by planning. A long one is planned a part of its document at a time: it covers all, in linear time."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rl_summ.common.iterables import chunks
from rl_summ.data.example import Example
from rl_summ.data.request import NO_LIMIT, Request
from rl_summ.inference.presenting import passage_at, spans_to_pick
from rl_summ.inference.summary import SummarySentence, sentence_of
from rl_summ.inference.windows import encode, most_salient
from rl_summ.planning.brief import Brief
from rl_summ.planning.outline import Outline
from rl_summ.planning.search import Choice, PlanningModel, plan
from rl_summ.planning.stemmed import Stemmed
from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import Span
from rl_summ.text.tokens import tokenize

_BATCH = 32
_MOST_WORDS_A_PART = 300
_FEWEST_WORDS_A_PART = 60
_WORDS_READ_A_PART = 4000
"""Without a query, a document gets a part for every so many words, if the summary is long enough for that."""


def plan_documents(model: PlanningModel, asked: Sequence[tuple[Document, Request]]) -> list[list[SummarySentence]]:
    """With offsets into each document's `reading`. Each must have a passage."""
    jobs = [_Job(model, document, request) for document, request in asked]
    turns = [job.briefs() for job in jobs]
    waiting = [(turn, next(turn)) for turn in turns]
    while waiting:
        batches, waiting = chunks(sorted(waiting, key=lambda each: len(each[1].example)), _BATCH), []
        for batch in batches:
            for (turn, _), choices in zip(batch, plan(model, [brief for _, brief in batch])):
                try:
                    waiting.append((turn, turn.send(choices)))
                except StopIteration:
                    continue
    return [job.sentences for job in jobs]


def sentences_of(example: Example, choices: Sequence[Choice], order: str) -> list[SummarySentence]:
    ordered = sorted(choices) if order == "document" else choices
    return [sentence_of(example, *choice, example.request.max_words) for choice in ordered]


class _Job:
    def __init__(self, model: PlanningModel, document: Document, request: Request) -> None:
        self._model, self._document = model, document
        self._text, self._spans = document.reading[0], spans_to_pick(document, request.max_words)
        words = max(round(request.ratio * len(document.text.split())), 1) if request.ratio else request.words
        self._request = replace(
            request,
            ratio=None,
            words=words and min(words, request.max_words or NO_LIMIT),
            sentences=request.sentences and min(request.sentences, request.max_sentences or NO_LIMIT, len(self._spans)),
        )
        self._numbers, self._said = {"": 0}, set[int]()
        self.sentences: list[SummarySentence] = []

    def briefs(self) -> Generator[Brief, list[Choice], None]:
        """Gives each part in turn, and takes its picks. What one part leaves unused goes to the next."""
        asked, words = self._request, 0
        for start, end, share in self._parts():
            count = len(self.sentences)
            due = asked.sentences and max(round(share * asked.sentences), asked.sentences - len(self._spans) + end)
            left = {
                "sentences": due and due - count,
                "words": asked.words and max(round(share * asked.words), 1) - words,
                "max_sentences": asked.max_sentences and asked.max_sentences - count,
                "max_words": asked.max_words and asked.max_words - words,
            }
            if any(value is not None and value < 1 for value in left.values()):
                continue
            brief = self._brief(self._spans[start:end], replace(asked, **left))  # type: ignore[arg-type]
            choices = yield brief
            own = sentences_of(brief.example, choices, self._model.config.decoding.order)
            self.sentences += own
            words += sum(len(each.text.split()) for each in own) + sum(brief.added_words[c.sentence] for c in choices)
            if share < 1:
                self._said.update(Stemmed([tokenize(each.text) for each in own], self._numbers).grams.keys.tolist())

    def _outline(self, sentences: Sequence[list[str]]) -> Outline:
        query = tokenize(self._request.query or "")
        return Outline(Stemmed(sentences, self._numbers), query, self._model.vocabulary)

    def _words(self, spans: Sequence[Span]) -> list[list[str]]:
        return [tokenize(self._text[start:end]) for start, end in spans]

    def _parts(self) -> list[tuple[int, int, float]]:
        """Where each begins and ends among the sentences, and the share of the summary that is due by its end."""
        asked, size = self._request, len(self._spans)
        if not asked.has_length:
            return [(0, size, 1)]
        lengths = np.array([len(self._text[start:end].split()) for start, end in self._spans])
        share = min(asked.words / lengths.sum() if asked.words else (asked.sentences or 0) / size, 1)
        words = share * lengths.sum()
        count = max(
            np.ceil(words / _MOST_WORDS_A_PART),
            np.ceil(share * size / (self._model.config.max_sentences / 4)),
            0 if asked.query else min(lengths.sum() // _WORDS_READ_A_PART, words // _FEWEST_WORDS_A_PART),
        )
        if count <= 1:
            return [(0, size, 1)]
        weights = self._outline(self._words(self._spans)).weights(words) if asked.query else np.ones(size)
        # With none under `share`, no part is asked for more than it has.
        due = np.append(0, (weights.clip(share, 1) * (lengths if asked.words else 1)).cumsum())
        ends = self._at_sections(due.searchsorted(np.linspace(0, due[-1], int(count) + 1)))
        return [(start, end, due[end] / due[-1]) for start, end in pairwise(sorted(set(ends)))]

    def _at_sections(self, ends: np.ndarray) -> list[int]:
        """Moves each inner one to the start of a section, where one is near."""
        sections = [passage_at(self._document, start).section for start, _ in self._spans]
        starts = np.array([0, *(place + 1 for place, (one, other) in enumerate(pairwise(sections)) if one != other)])
        moved = []
        for before, end, after in zip(ends, ends[1:], ends[2:]):
            near = starts[slice(*starts.searchsorted([end - (end - before) // 4, end + (after - end) // 4]))]
            moved.append(int(near[np.abs(near - end).argmin()] if len(near) else end))
        return [0, *moved, len(self._spans)]

    def _brief(self, spans: Sequence[Span], request: Request) -> Brief:
        model, room = self._model, self._model.config.max_sentences
        places = np.arange(len(spans))
        if len(spans) <= room:
            example = encode(model, self._text, spans)
            outline = self._outline(example.sentence_words)
            text = outline.text
        else:
            outline = self._outline(self._words(spans))
            salient = most_salient(model, self._text, spans, room // 4 if outline.relevance.any() else room // 2)
            places = np.sort(np.lexsort((-outline.centrality(), ~np.isin(places, salient)))[:room])
            example = encode(model, self._text, [spans[place] for place in places.tolist()])
            text = Stemmed(example.sentence_words, self._numbers)
        example.request = request
        passages = [passage_at(self._document, start) for start in example.spans[:, 0].tolist()]
        added_words = np.array([each.lead_in.words for each in passages])
        return Brief(example, text, outline, places, added_words, [bool(p.quotes[0]) for p in passages], self._said)
