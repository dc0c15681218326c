"""From documents to their picks. A long summary is searched a part of its document at a time, in linear time."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rl_summ.common.iterables import chunks
from rl_summ.data.example import Example, encode_documents
from rl_summ.data.passages import Passages
from rl_summ.data.request import NO_LIMIT, Request
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.model import Model
from rl_summ.forecast.needs import PassageNeeds, PassageSentences, all_passage_needs
from rl_summ.forecast.query_features import bm25
from rl_summ.forecast.repeats import Said
from rl_summ.forecast.stemmed import Stemmed
from rl_summ.forecast.word_counts import WordCounts
from rl_summ.inference.presenting import Picked, places_to_pick
from rl_summ.inference.search import Found, search
from rl_summ.inference.windows import most_salient
from rl_summ.text.sentences import count_words
from rl_summ.text.tokens import tokenize

_BATCH = 16
_MOST_WORDS_A_PART = 300
_FEWEST_WORDS_A_PART = 60
_WORDS_READ_A_PART = 4000
"""Without a query, a document gets a part for every so many words, if the summary is long enough for that."""
_FEWEST_WORDS_A_PASSAGE = 25
"""Where a length has less room than this for each of several passages, neighbours share a part."""


class _Part(NamedTuple):
    document: "DocumentParts"
    places: np.ndarray
    """Among the document's sentences."""
    request: Request


class _Read(NamedTuple):
    """A part, before the networks read it."""

    sentences: PassageSentences
    counts: WordCounts
    kept: np.ndarray
    """Those of its sentences that they have room for."""


def search_documents(model: Model, asked: Sequence[tuple[Passages, Request]]) -> list["DocumentParts"]:
    documents = [DocumentParts(model, *each) for each in asked]
    turns = [each.parts() for each in documents]
    waiting = [(turn, first) for turn in turns if (first := next(turn, None))]
    while waiting:
        batches, waiting = chunks(sorted(waiting, key=lambda each: len(each[1].places)), _BATCH), []
        for batch in batches:
            inputs = _inputs(model, [part for _, part in batch])
            for (turn, _), source, found in zip(batch, inputs, search(model, inputs)):
                try:
                    waiting.append((turn, turn.send((source, found))))
                except StopIteration:
                    continue
    return documents


def _inputs(model: Model, parts: Sequence[_Part]) -> list[ManagerInput]:
    """Each step is taken for all the parts before the next, which is faster than all steps for one."""
    read = [part.document.read(part) for part in parts]
    texts = [part.document.passages.spanned(part.places[own.kept]) for part, own in zip(parts, read)]
    words = [[own.sentences.tokens[place] for place in own.kept.tolist()] for own in read]
    examples = encode_documents([("", *each) for each in texts], model.vocabulary, model.config.data, words)
    needs = all_passage_needs([own.sentences for own in read])
    return [each[0].document.input_of(*each) for each in zip(parts, read, examples, needs)]


def _evenly(total: float, sizes: np.ndarray) -> np.ndarray:
    """Equal shares, except that none is over its size."""
    levels = np.append(0, np.sort(sizes))
    totals = levels.cumsum() + levels * np.arange(len(levels))[::-1]
    return np.minimum(sizes, np.interp(total, totals, levels))


class DocumentParts:
    def __init__(self, model: Model, passages: Passages, request: Request) -> None:
        self._model, self.passages, self._places = model, passages, places_to_pick(passages, request.max_words)
        words = max(round(request.ratio * sum(map(count_words, passages.texts))), 1) if request.ratio else request.words
        self._request = replace(request, ratio=None, words=words).within_reach(len(self._places))
        self._is_survey = len(set(passages.owners.tolist())) > 1 and not request.has_query
        """Several documents without a question each get their share."""
        self._may_fall_short = self._is_survey and not request.has_length
        """Their number of sentences is then ours, and no reason to print a repeat."""
        if self._may_fall_short:
            count = min(len(set(passages.owners.tolist())), request.max_sentences or NO_LIMIT)
            self._request = replace(request, words=request.max_words, sentences=None if request.max_words else count)
        self._numbers, self._said = {"": 0}, Said()
        self.picks: list[Picked] = []
        self.relevance: float | None = 0.0 if request.has_query else None

    def parts(self) -> Generator[_Part, tuple[ManagerInput, Found], None]:
        """Gives each part in turn, and takes its picks. What one part leaves unused goes to the next."""
        asked, words, tokens, size = self._request, 0, 0, len(self._places)
        for start, end, share in self._shares() if size else ():
            count = len(self.picks)
            due = asked.sentences and max(round(share * asked.sentences), asked.sentences - size + end)
            left: dict[str, Any] = {
                "sentences": due and due - count,
                "words": asked.words and max(round(share * asked.words), 1) - words,
                "max_sentences": asked.max_sentences and max(round(share * asked.max_sentences), due or 1) - count,
                "max_words": asked.max_words and asked.max_words - words,
                "max_tokens": asked.max_tokens and max(round(share * asked.max_tokens), 1) - tokens,
            }
            if any(value is not None and value < 1 for value in left.values()):
                continue
            if self._may_fall_short and due:
                left |= {"sentences": None, "max_sentences": due - count}
            source, (choices, relevance) = yield _Part(self, self._places[start:end], replace(asked, **left))
            if relevance is not None:
                self.relevance = max(relevance, self.relevance or 0)
            if self._is_survey:  # A part's share is no reason to say again what another passage said.
                choices = [each for each in choices if not source.repeats_said[each.sentence]]
            choices = sorted(choices) if self._model.config.decoding.order == "document" else choices
            texts = [draft or source.example.sentence_texts[index] for index, draft, _ in choices]
            for (index, draft, score), text in zip(choices, texts):
                place = int(self._places[start + source.places[index]])
                self.picks.append(Picked(place, draft, score, bool(source.needs.wants_title[index])))
                line = source.line(index, text)
                words, tokens = words + count_words(line), tokens + asked.count_tokens(f"{line}\n")
            if share < 1:
                self._said.add(texts, self._numbers)

    def _counts(self, sentences: Sequence[list[str]]) -> WordCounts:
        query = tokenize(self._request.query or "")
        return WordCounts(Stemmed(sentences, self._numbers), query, self._model.vocabulary)

    def _texts(self, places: np.ndarray) -> list[str]:
        return [self.passages.sentences[place].text for place in places.tolist()]

    def _shares(self) -> list[tuple[int, int, float]]:
        """Where each part begins and ends among the sentences, and the share of the summary that is due by its end."""
        asked, size = self._request, len(self._places)
        if not asked.has_length:
            return [(0, size, 1)]
        lengths = np.array(list(map(count_words, self._texts(self._places))))
        share = min(asked.words / lengths.sum() if asked.words else (asked.sentences or 0) / size, 1)
        words, owners = share * lengths.sum(), self.passages.owners[self._places]
        count = max(
            np.ceil(words / _MOST_WORDS_A_PART),
            np.ceil(share * size / (self._model.config.max_sentences / 4)),
            0 if asked.query else min(lengths.sum() // _WORDS_READ_A_PART, words // _FEWEST_WORDS_A_PART),
        )
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        if self._is_survey and count <= len(starts):
            count = max(min(len(starts), asked.sentences or words // _FEWEST_WORDS_A_PASSAGE), count)
            ends = [*(group[0] for group in np.array_split(starts, int(count))), size]
            sizes = np.add.reduceat(lengths, ends[:-1]) if asked.words else np.diff(ends)
            due = _evenly(share * sizes.sum(), sizes).cumsum()
            return list(zip(ends, ends[1:], due / due[-1]))
        if count <= 1:
            return [(0, size, 1)]
        sentences = map(tokenize, self._texts(self._places))
        weights = self._counts(list(sentences)).weights(words) if asked.query else np.ones(size)
        # With none under `share`, no part is asked for more than it has.
        due = np.append(0, (weights.clip(share, 1) * (lengths if asked.words else 1)).cumsum())
        ends = self._at_sections(due.searchsorted(np.linspace(0, due[-1], int(count) + 1)))
        return [(start, end, due[end] / due[-1]) for start, end in pairwise(sorted(set(ends)))]

    def _at_sections(self, ends: np.ndarray) -> list[int]:
        """Moves each inner one to the start of a section, where one is near."""
        sections = [(self.passages.owners[place], self.passages.sentences[place].section) for place in self._places]
        starts = np.array([0, *(place + 1 for place, (one, other) in enumerate(pairwise(sections)) if one != other)])
        moved = []
        for before, end, after in zip(ends, ends[1:], ends[2:]):
            near = starts[slice(*starts.searchsorted([end - (end - before) // 4, end + (after - end) // 4]))]
            moved.append(int(near[np.abs(near - end).argmin()] if len(near) else end))
        return [0, *moved, len(self._places)]

    def read(self, part: _Part) -> _Read:
        passages, texts, query = self.passages, self._texts(part.places), part.request.query
        room, kept, words = self._model.config.max_sentences, np.arange(len(texts)), list(map(tokenize, texts))
        counts = self._counts(words)
        if len(texts) > room:
            matches = bm25(tokenize(query), words) if query else np.zeros(len(texts))
            best = np.argsort(-matches, kind="stable")[: min(room // 2, np.count_nonzero(matches))]
            salient = most_salient(self._model, *passages.spanned(part.places), room // 8 if len(best) else room // 2)
            kept = np.sort(np.lexsort((-counts.centrality(), ~np.isin(kept, [*best, *salient])))[:room])
        return _Read(PassageSentences(texts, words, passages.owners[part.places], passages.titles), counts, kept)

    def input_of(self, part: _Part, read: _Read, example: Example, needs: PassageNeeds) -> ManagerInput:
        passages, places, (_, counts, kept) = self.passages, part.places[read.kept], read
        text = counts.text if len(kept) == len(part.places) else Stemmed(example.sentence_words, self._numbers)
        example.request, example.passages, example.titles = part.request, passages.owners[places], passages.titles
        sentences = [passages.sentences[place] for place in places.tolist()]
        lead_ins = [" ".join(each.lead_in.parts) for each in sentences]
        is_quoted = [bool(each.quotes[0]) for each in sentences]
        return ManagerInput(example, text, counts, kept, lead_ins, is_quoted, self._said, needs.among(kept))
