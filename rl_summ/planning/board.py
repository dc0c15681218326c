"""A document's options: a copy and perhaps a draft of each candidate sentence, as arrays that can be batched."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.data.request import NO_LIMIT
from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.outlook import Outlook
from rl_summ.planning.stemmed import FIRST_BIGRAM, Stemmed
from rl_summ.text.readability import is_page_furniture, points_back, points_outside
from rl_summ.text.sentences import one_line
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

SENTENCE_FACTS = 6
_SPARE = 3.5
"""Candidates hold this many times the words that the summary needs."""


class Foresight(Protocol):
    """What setting out a board needs of a model."""

    config: Config
    vocabulary: Vocabulary

    def salience(self, examples: Sequence[Example]) -> np.ndarray:
        """[documents, sentences]: the logit of each being a good pick."""

    def read(self, briefs: Sequence[Brief]) -> list[Reading]: ...

    def draft(self, sentences: Sequence[Sentence]) -> list[str]: ...


class Board(NamedTuple):
    rows: Rows
    """A row a document. Option 2c is candidate c's copy, and 2c + 1 its draft."""
    drafts: list[dict[int, str]]
    """By sentence."""


def set_out(model: Foresight, briefs: Sequence[Brief]) -> Board:
    config, readings = model.config, model.read(briefs)
    outlooks = [Outlook(brief, reading) for brief, reading in zip(briefs, readings)]
    candidates = [_candidates(config, *each) for each in zip(briefs, outlooks)]
    wanted = []
    for number, (brief, outlook, own) in enumerate(zip(briefs, outlooks, candidates)):
        example = brief.example
        example.token_worth = outlook.worth[brief.text.within(config.data.max_tokens)].astype(np.float32)
        if config.rewrites and not example.request.copy_only:
            wanted += [(number, example.sentence(index)) for index in own if not brief.stays_whole[index]]
    drafts: list[dict[int, str]] = [{} for _ in briefs]
    for (number, sentence), draft in zip(wanted, model.draft([each for _, each in wanted]) if wanted else ()):
        if draft and (draft != sentence.text or config.manager.actions == "rewrite"):
            drafts[number][sentence.index] = draft
    rows = [_rows(config, *each) for each in zip(briefs, readings, outlooks, candidates, drafts)]
    return Board({name: pad([np.asarray(each[name]) for each in rows]) for name in rows[0]}, drafts)


def _candidates(config: Config, brief: Brief, outlook: Outlook) -> list[int]:
    """Best first, and those that could hardly be picked last. One that points back brings the one before it."""
    example, lengths = brief.example, brief.text.lengths
    texts, limit = example.sentence_texts, example.request.max_words or NO_LIMIT
    chosen: dict[int, None] = {}
    passed_over, words = [], 0
    needed = max(config.manager.shortlist, 2 * (example.request.sentences or 0))
    for index in np.argsort(-outlook.density, kind="stable").tolist():
        if len(chosen) >= needed and words >= _SPARE * outlook.length:
            return list(chosen)
        group = [index, index - 1] if config.decoding.readable and _needs_previous(brief, index) else [index]
        if len(texts[index].split()) > limit or (config.decoding.readable and is_page_furniture(texts[index])):
            passed_over.append(index)
        else:
            words += sum(lengths[each] for each in group if each not in chosen)
            chosen |= dict.fromkeys(group)
    return list(chosen | dict.fromkeys(passed_over[:needed]))


def _needs_previous(brief: Brief, index: int) -> bool:
    return index > 0 and points_back(brief.example.sentence_texts[index])


def _rows(
    config: Config, brief: Brief, reading: Reading, outlook: Outlook, candidates: list[int], drafts: dict[int, str]
) -> dict[str, object]:
    example, request, readable = brief.example, brief.example.request, config.decoding.readable
    texts, words = [], []
    for index in candidates:
        is_copied = config.manager.actions != "rewrite" or index not in drafts
        texts += [one_line(example.sentence_texts[index]) * is_copied, drafts.get(index, "")]
        words += [example.sentence_words[index] * is_copied, tokenize(texts[-1])]
    options = Stemmed(words, brief.text.numbers)
    grams = options.grams
    kinds, kind = np.unique(grams.keys, return_inverse=True)

    number = {brief.places[index]: number for number, index in enumerate(candidates)}
    before, after = ([number.get(brief.places[index] + step, -1) for index in candidates] for step in (-1, 1))
    salience = reading.salience - np.logaddexp.reduce(reading.salience)
    facts = (
        salience.clip(-12) / 3 + 1,
        np.log1p(brief.places) / 2 - 1,
        brief.places / len(brief.outline.text),
        brief.outline.centrality()[brief.places],
        brief.relevance,
        outlook.density / max(outlook.density.max(), 1e-6),
    )
    most = config.manager.max_picks if not request.has_length else request.sentences
    return {
        "sentence": np.array(candidates),
        "facts": np.stack(facts, 1)[candidates].astype(np.float32),
        "relevance": brief.relevance[candidates],
        "encodings": reading.encodings[candidates].astype(np.float32),
        "before": 1 + np.array(before),  # 0 for none.
        "after": 1 + np.array(after),
        "points_back": [
            readable and brief.places[i] > 0 and points_back(example.sentence_texts[i]) for i in candidates
        ],
        "exists": [bool(text) for text in texts],
        "is_furniture": [readable and (is_page_furniture(text) or points_outside(text)) for text in texts],
        "words": np.array([len(text.split()) for text in texts]) + brief.added_words[candidates].repeat(2),
        "stems": options.lengths,
        # Where each option's words, and then its bigrams, end among the uses.
        "ends": np.bincount(2 * grams.sentence + (grams.keys >= FIRST_BIGRAM), minlength=2 * len(texts)).cumsum(),
        "kind": kind.astype(np.int32),
        "nth": grams.nth.astype(np.int32),
        "chances": np.vstack([outlook.chances[outlook.rows_of(kinds)], outlook.chances[-1:]]),
        "said": np.append([key in brief.said for key in kinds.tolist()] if brief.said else kinds < 0, False),
        "continues": bool(brief.said),
        "price": np.float32(outlook.price),
        "usual_length": np.float32(outlook.length),
        "reference_length": np.float32(outlook.reference_length),
        "focus": np.float32(brief.outline.relevance.max()),
        "asked_words": request.words or 0,
        "asked_sentences": request.sentences or 0,
        "max_words": request.max_words or NO_LIMIT,
        "max_sentences": min(most or NO_LIMIT, request.max_sentences or NO_LIMIT),
    }
