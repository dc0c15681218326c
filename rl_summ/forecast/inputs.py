"""A document and its request, as the arrays that the manager reads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows
from rl_summ.data.example import Example
from rl_summ.forecast.needs import PassageNeeds, PassageSentences, all_passage_needs
from rl_summ.forecast.query_features import query_rows
from rl_summ.forecast.repeats import Said
from rl_summ.forecast.stemmed import FIRST_BIGRAM, Grams, Stemmed, find
from rl_summ.forecast.word_counts import WordCounts
from rl_summ.text.lexicon import content_stems
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

USUAL_LENGTH = 50
"""In words, of a summary about which nothing else is known."""


@dataclass(eq=False)
class ManagerInput:
    """Arrays have an entry for each of the example's sentences, which may be only some of those that were counted."""

    example: Example
    text: Stemmed
    counts: WordCounts
    places: np.ndarray
    """Among those counted."""
    lead_ins: Sequence[str]
    """What is printed before each, such as the opening of its list."""
    stays_whole: Sequence[bool]
    said: Said = field(default_factory=Said)
    known_needs: PassageNeeds | None = None
    """Where they were found with more of the document in view."""

    @classmethod
    def of(cls, example: Example, vocabulary: Vocabulary) -> ManagerInput:
        text, size = Stemmed(example.sentence_words), len(example)
        counts = WordCounts(text, tokenize(example.request.query or ""), vocabulary)
        return cls(example, text, counts, np.arange(size), [""] * size, [False] * size)

    @property
    def relevance(self) -> np.ndarray:
        return self.counts.relevance[self.places]

    @cached_property
    def focus(self) -> float:
        """From 0 to 1, how well the query's words are matched. A title that has them is a full match."""
        if self.counts.asked.any() or not self.example.request.has_query:
            return float(self.counts.relevance.max())
        asked = content_stems(tokenize(self.example.request.query or ""))
        return float(any(asked & content_stems(tokenize(title)) for title in self.example.titles))

    @property
    def asked_length(self) -> float:
        """In words, roughly. 0 if the model is to choose."""
        request = self.example.request
        return float(request.words or (request.sentences and request.sentences * max(self.text.lengths.mean(), 1)) or 0)

    @cached_property
    def needs(self) -> PassageNeeds:
        if self.known_needs:
            return self.known_needs
        example = self.example
        own = PassageSentences(
            example.sentence_texts, example.sentence_words, example.sentence_passages, example.titles
        )
        return all_passage_needs([own])[0]

    @property
    def kinds(self) -> np.ndarray:
        """The keys of its distinct grams. Kind k is at k - 1, so that 0 can pad, and stand for any other gram."""
        return self.text.kinds

    @cached_property
    def is_said(self) -> np.ndarray:
        """For each kind."""
        return np.isin(self.kinds, list(self.said.keys)) if self.said.keys else np.zeros(len(self.kinds), bool)

    @cached_property
    def repeats_said(self) -> np.ndarray:
        """For each sentence."""
        return self.said.repeats(self.text, self.example.sentence_texts)

    @cached_property
    def copy_uses(self) -> Rows:
        return self.uses(self.text.grams, 2 * self.text.grams.sentence)

    def line(self, index: int, text: str) -> str:
        """A version of a sentence, with all that may be printed before it."""
        example, lead_in = self.example, self.lead_ins[index]
        if self.needs.wants_title[index]:
            lead_in = f"{example.titles[example.sentence_passages[index]]}: {lead_in}".rstrip()
        return f"{lead_in} {text}" if lead_in else text

    def titled(self, picks: Iterable[tuple[int, str]]) -> list[str]:
        """A summary's lines from each sentence's index and text. A title is said once, as it is to a reader."""
        lines, previous = [], None
        for index, text in picks:
            passage = self.example.sentence_passages[index]
            title = self.example.titles[passage] if passage != previous else ""
            lines.append(f"{title}: {text}" if title and self.needs.wants_title[index] else text)
            previous = passage
        return lines

    def uses(self, grams: Grams, options: np.ndarray) -> Rows:
        """An entry for each use of a gram, given each use's option. An option has a slot for words and for bigrams."""
        is_own, kinds = grams is self.text.grams, len(self.kinds)
        return {
            "kind": (grams.kind + 1 if is_own else (find(self.kinds, grams.keys) + 1) % (kinds + 1)).astype(np.int32),
            "slot": (2 * options + (grams.keys >= FIRST_BIGRAM)).astype(np.int32),
            "nth": np.minimum(grams.nth, 255).astype(np.uint8),
        }

    def rows(self, config: Config) -> Rows:
        """Of this document alone, with the uses of its copies. Option 2i is sentence i's copy, and 2i + 1 its draft."""
        counts, grams, request = self.counts, self.text.grams, self.example.request
        uses, counted = self.copy_uses, slice(None) if self.text is counts.text else find(counts.kinds, self.kinds)
        token_kinds = np.zeros((len(self.text.stems), 2), np.int32)
        token_kinds[grams.last_token, uses["slot"] & 1] = uses["kind"]
        length = max(self.asked_length, USUAL_LENGTH * (1 - self.focus / 2))
        of_kinds = {
            "kind_rate": counts.uses(length)[counted] / length,
            "kind_asked": counts.asked[counted],
            "kind_said": self.is_said,
            "kind_is_bigram": self.kinds >= FIRST_BIGRAM,
        }
        facts = np.log1p(self.places) / 2 - 1, self.places / len(counts.text), counts.centrality()[self.places]
        scalars = {
            "focus": self.focus,
            "asked_length": self.asked_length,
            "asked_words": request.words or 0,
            "asked_sentences": request.sentences or 0,
            "steers": request.steers,
            "chooses_length": not request.has_length and not request.fills,
        }
        return {
            **{f"use_{name}": values for name, values in uses.items()},
            **{
                name: np.concatenate([[0], values], dtype=np.float32).astype(np.float16)
                for name, values in of_kinds.items()
            },
            **{name: np.array(value, np.float32) for name, value in scalars.items()},
            "token_kinds": token_kinds[self.text.within(config.data.max_tokens)],
            "sentence_stems": self.text.lengths.astype(np.float32),
            "facts": np.stack([*facts, self.relevance], 1).astype(np.float32),
        }

    def query_rows(self) -> Rows:
        """Empty without a query."""
        example = self.example
        if not example.request.has_query:
            return {}
        query, titles = tokenize(example.request.query or ""), list(map(tokenize, example.titles))
        rows = query_rows(query, example.sentence_words, example.sentence_passages, titles)
        return rows | {"query_lengths": example.lengths}
