"""What a generating worker gets from the training summaries: a verifier and, if asked for, a house style."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import chunks
from rl_summ.config.schema import Config
from rl_summ.data.example import Example, Sentence
from rl_summ.data.pairs import faithful_pairs, house_style_of, verifier_of
from rl_summ.io.cache import cached, key_of
from rl_summ.rewriting.amounts import find_amounts
from rl_summ.rewriting.guards import is_free, publish_text, publish_words, statements, support_key
from rl_summ.rewriting.house_style import HouseStyle
from rl_summ.rewriting.restore import restore
from rl_summ.rewriting.support import Reading, Support
from rl_summ.rewriting.verifier import Verifier
from rl_summ.rewriting.wording import wording
from rl_summ.store.blueprint import STYLE_FILE, VERIFIER_FILE, Blueprint
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import FEWEST_DOCUMENTS

if TYPE_CHECKING:
    from rl_summ.data.corpus import Corpus

_METHOD = 3
"""Part of the cache key: raise it when the same corpus would teach something else."""
_COUNTED_DOCUMENTS = 3000
_READ_AT_ONCE = 50
_REMEMBERED_DOCUMENTS = 2500

Written = str | list[str]
"""A draft: a text, whose capitals may show its names, or lower-case tokens."""


class Rewrite(NamedTuple):
    text: str
    """The source's own, if it is refused."""
    verified: float = 0
    """The verifier's lowest score for any of the draft's sentences. Zero for what the guards refuse."""


def house_style_files(config: Config, corpus: Corpus) -> dict[str, bytes]:
    """The verifier and the style that the training summaries teach, for `Blueprint.files`."""
    if not (config.rewrites and config.worker.generates):
        return {}

    def build(folder: Path) -> None:
        say("Fitting the verifier.")
        examples, style = list(_counted(corpus)), HouseStyle({})
        if config.worker.house_style:
            style = house_style_of(examples, corpus.vocabulary)
            (folder / STYLE_FILE).write_bytes(style.to_json())
        verifier = verifier_of(examples, corpus.vocabulary, lambda example: _read(example, style, config))
        (folder / VERIFIER_FILE).write_bytes(verifier.to_json())

    folder = cached("verifiers", key_of(_METHOD, corpus.key, config.worker.house_style), build)
    files = {name: (folder / name).read_bytes() for name in (STYLE_FILE, VERIFIER_FILE) if (folder / name).exists()}
    if config.worker.house_style and config.data.summaries:
        _check_lessons(Blueprint(config, corpus.vocabulary, files), corpus)
    return files


def _counted(corpus: Corpus) -> Iterator[Example]:
    train = corpus.splits["train"]
    for rows in chunks(range(0, len(train), -(-len(train) // _COUNTED_DOCUMENTS)), _READ_AT_ONCE):
        yield from (example for example in train.examples(rows) if example.summary)


def _check_lessons(blueprint: Blueprint, corpus: Corpus) -> None:
    """Without pairs, pretraining would go through its updates and change nothing."""
    config = blueprint.config
    if any(map(Stylist(blueprint).pairs, _counted(corpus))):
        return
    message = (
        "worker.house_style leaves the worker nothing to learn from: the training summaries say what their documents "
        f"do not, or in words that cannot be learnt from {len(corpus.splits['train']):,} documents. A word must be in "
        f"at least {FEWEST_DOCUMENTS}. Train on more documents, or use the preset hysum, which deletes phrases."
    )
    if config.worker_pretraining.epochs and not config.init_from:
        raise InputError(message)
    say(f"Warning: {message}")  # The worker may be trained already, or is not meant to be.


def _words(draft: Written) -> list[str]:
    return tokenize(draft) if isinstance(draft, str) else draft


def _read(example: Example, style: HouseStyle, config: Config) -> Reading:
    """Far past what the worker reads, an endless sentence would only cost time."""
    return Reading(example.sentence_texts, style, 2 * config.data.max_tokens)


@dataclass
class _Remembered:
    reading: Reading
    pairs: list[tuple[int, str]] | None = None


class Stylist:
    def __init__(self, blueprint: Blueprint) -> None:
        self._config, self._vocabulary, files = blueprint.config, blueprint.vocabulary, blueprint.files
        self.has_style = self._config.worker.house_style
        self._style = HouseStyle.from_json(files[STYLE_FILE]) if self.has_style else HouseStyle({})
        self._verifier = Verifier.from_json(files[VERIFIER_FILE]) if VERIFIER_FILE in files else Verifier()
        self._documents: dict[int, _Remembered] = {}
        self._free = np.array([is_free(word) for word in self._vocabulary.words])
        self._forms = defaultdict(list)
        for id, word in enumerate(self._vocabulary.words):
            self._forms[support_key(word)].append(id)

    def context(self, sentence: Sentence) -> list[str]:
        """The house words for the sentence's periods, and for its being a forecast."""
        return self._support(sentence).frame_words

    def pairs(self, example: Example) -> list[tuple[int, str]]:
        """A house style has its own, in place of eq. 19's."""
        if not self.has_style:
            return example.rewrite_pairs()
        document, texts = self._document(example), example.sentence_texts
        if document.pairs is None:
            found = faithful_pairs(example, self._vocabulary, document.reading, self._verifier)
            document.pairs = [(index, restore(words, texts[index], texts[index])) for index, words in found]
        return document.pairs

    def writable(self, sentence: Sentence) -> np.ndarray:
        """[vocabulary] false for the words that a house style refuses wherever they stand."""
        support, mask = self._support(sentence), self._free.copy()
        mask[self._vocabulary.encode(support.house_words)] = True
        mask[[id for key in support.keys for id in self._forms.get(key, ())]] = True
        return mask

    def publish(self, drafts: Sequence[Written], sentence: Sentence) -> list[Rewrite]:
        """A rewrite for each draft. A house style joins them into one, as whatever passes is better than a copy."""
        return [self._joined(drafts, sentence)] if self.has_style else [self._alone(each, sentence) for each in drafts]

    def _alone(self, draft: Written, sentence: Sentence) -> Rewrite:
        support, least, words = self._support(sentence), self._config.worker.min_verified, _words(draft)
        texts = sentence.text, sentence.document.text
        text = publish_text(draft, *texts) if isinstance(draft, str) else publish_words(draft, *texts)
        if text == sentence.text:
            return Rewrite(text)
        score = min(
            (self._verifier.score(part, support) for part in statements(words) if find_amounts(part)), default=1
        )
        return Rewrite(text if score >= least else sentence.text, score)

    def _joined(self, drafts: Sequence[Written], sentence: Sentence) -> Rewrite:
        """In a house style sentences stand alone: the right ones of the first draft with any, then other figures."""
        support, kept, scores = self._support(sentence), list[str](), []
        for draft in drafts:
            is_first = not kept
            for part in statements(_words(draft)):
                numbers = {each.number for each in find_amounts(part)}
                is_new = (
                    (is_first or numbers)
                    and numbers.isdisjoint(kept)
                    and wording(part) not in map(wording, statements(kept))
                )
                is_safe = is_new and support.bears_out(part) and support.bears_out([*kept, *part])
                scores.append(self._verifier.score(part, support) if is_safe else 0)
                kept += [*part, "."] * (scores[-1] >= self._config.worker.min_verified)
        text = restore(kept, sentence.text, sentence.document.text) if kept else sentence.text
        return Rewrite(text, min(scores, default=0))

    def _support(self, sentence: Sentence) -> Support:
        return self._document(sentence.document).reading.support(sentence.index)

    def _document(self, example: Example) -> _Remembered:
        """Training meets each document again, and reading it costs more than the update does."""
        key = hash((example.text, example.spans.tobytes(), example.summary))
        if (document := self._documents.get(key)) is None:
            if len(self._documents) >= _REMEMBERED_DOCUMENTS:
                self._documents.clear()
            document = self._documents[key] = _Remembered(_read(example, self._style, self._config))
        return document
