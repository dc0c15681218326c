"""What `worker.house_style` gives a generating worker: context, training pairs and guards."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.example import Example, Sentence
from rl_summ.data.pairs import faithful_pairs, house_style_of
from rl_summ.rewriting.guards import is_free, keeps_sense
from rl_summ.rewriting.house_style import HouseStyle
from rl_summ.rewriting.periods import Context, contexts
from rl_summ.rewriting.restore import restore
from rl_summ.rewriting.support import Support, support_key
from rl_summ.store.blueprint import Blueprint

if TYPE_CHECKING:
    from rl_summ.data.corpus import Corpus

FILE = "house_style.json"
_COUNTED_DOCUMENTS = 3000
_REMEMBERED_DOCUMENTS = 2500


def house_style_files(config: Config, corpus: Corpus) -> dict[str, bytes]:
    """The style of the training summaries, for `Blueprint.files`."""
    if not (config.rewrites and config.worker.house_style):
        return {}
    train = corpus.splits["train"]
    examples = train.examples(range(0, len(train), -(-len(train) // _COUNTED_DOCUMENTS)))
    return {FILE: house_style_of(examples, corpus.vocabulary).to_json()}


@dataclass
class _Reading:
    contexts: list[Context]
    pairs: list[tuple[int, str]] | None = None


class Stylist:
    def __init__(self, blueprint: Blueprint) -> None:
        self._style = HouseStyle.from_json(blueprint.files[FILE])
        self._vocabulary = blueprint.vocabulary
        self._reach = 2 * blueprint.config.data.max_tokens
        """Far past what the worker reads, an endless sentence would only cost time."""
        self._readings: dict[int, _Reading] = {}
        self._free = np.array([is_free(word) for word in self._vocabulary.words])
        self._forms = defaultdict(list)
        for id, word in enumerate(self._vocabulary.words):
            self._forms[support_key(word)].append(id)

    def context(self, sentence: Sentence) -> list[str]:
        """The house words for the sentence's periods, and for its being a forecast."""
        return self._support(sentence).frame_words

    def pairs(self, example: Example) -> list[tuple[int, str]]:
        """In place of eq. 19's."""
        reading, texts = self._reading(example), example.sentence_texts
        if reading.pairs is None:
            found = faithful_pairs(example, self._vocabulary, lambda index: self._support(example.sentence(index)))
            reading.pairs = [(index, restore(words, texts[index], texts[index])) for index, words in found]
        return reading.pairs

    def writable(self, sentence: Sentence) -> np.ndarray:
        """[vocabulary] false for the words that `publish` refuses wherever they stand."""
        support, mask = self._support(sentence), self._free.copy()
        mask[self._vocabulary.encode(support.house_words)] = True
        mask[[id for key in support.keys for id in self._forms.get(key, ())]] = True
        return mask

    def publish(self, words: list[str], sentence: Sentence) -> str:
        is_safe = keeps_sense(words, sentence.text) and self._support(sentence).bears_out(words)
        return restore(words, sentence.text, sentence.document.text) if is_safe else sentence.text

    def _support(self, sentence: Sentence) -> Support:
        context = self._reading(sentence.document).contexts[sentence.index]
        return Support(sentence.words[: self._reach], self._style, context)

    def _reading(self, example: Example) -> _Reading:
        """Remembered, because training meets each document again and reading it costs more than the update does."""
        key = hash((example.text, example.spans.tobytes(), example.summary))
        if (reading := self._readings.get(key)) is None:
            if len(self._readings) >= _REMEMBERED_DOCUMENTS:
                self._readings.clear()
            plain = [self._style.spelt_out(words[: self._reach]) for words in example.sentence_words]
            reading = self._readings[key] = _Reading(contexts(plain))
        return reading
