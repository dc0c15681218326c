"""The documents that an env plays on, and the settings that it plays by."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rl_summ.common.errors import InputError
from rl_summ.config.loading import fit_to_data, flatten, validate, with_overrides
from rl_summ.data.corpus import Split
from rl_summ.data.prepare import prepare, prepare_split, source_of
from rl_summ.envs.episode import EnvContext
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.model import Model
from rl_summ.forecast.needs import no_needs
from rl_summ.forecast.reading import Reading, input_rows, read
from rl_summ.io.sources import READING_SETTINGS
from rl_summ.io.splits import TRAIN, VALIDATION
from rl_summ.rewards.coherence import PairScorer
from rl_summ.rewards.terms import check_payable, for_collection, summary_terms, with_columns
from rl_summ.text.public_vocabulary import public_vocabulary

REQUESTS = ("words", "sentences", "max_words", "max_sentences", "query")
"""What `reset` takes in its `options`, beside `index`."""
_ABOUT_THE_DATA = {f"data.{name}" for name in ("source", *READING_SETTINGS)}
_WITHOUT_A_MODEL = {"data": {"max_sentences": 100}, "decoding": {"readable": False}}
"""Observations stay small, and an agent that is compared with Lead-3 may pick whatever Lead-3 does."""


@dataclass(frozen=True)
class Problem:
    context: EnvContext
    documents: Split
    model: Model | None = None
    """It chooses which sentences get a draft. Without one, word counts do."""

    @classmethod
    def open(
        cls,
        data: str | os.PathLike[str] | None = None,
        split: str = "train",
        settings: Mapping[str, Any] | None = None,
        coherence: PairScorer | None = None,
        model: Model | None = None,
    ) -> Problem:
        adopted = model.config.model_dump() if model else _WITHOUT_A_MODEL
        adopted = {key: value for key, value in flatten(adopted) if key not in _ABOUT_THE_DATA}
        if coherence:
            adopted["coherence.kind"] = "arc2"  # The caller's judge takes the place of the model's rules.
        own = {**(settings or {}), "data.source": data and os.fspath(data)}
        config = validate(with_overrides(with_overrides({}, adopted), own))
        pays_pairs = config.coherence_weight > 0 and not config.pays_dependence
        if pays_pairs and not coherence:
            raise InputError("coherence_weight needs coherence=, such as Summarizer.load(DIR).coherence.")
        check_payable(config)
        terms = summary_terms(config.rewards)
        source = with_columns(source_of(config.data), terms, [TRAIN, VALIDATION, split])
        public = public_vocabulary() if config.word_vectors.source == "public" else None
        corpus = prepare(source, config.data, vocabulary=model.vocabulary if model else public)
        rewards = for_collection(terms, source.rows("train"), corpus.rouge_tokenizer)
        judge = None if config.pays_dependence else coherence
        context = EnvContext(
            fit_to_data(config, corpus.facts), corpus.vocabulary, corpus.rouge_tokenizer, rewards, judge
        )
        return cls(context, prepare_split(source, config.data, corpus, split), model)

    def draw(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> Reading:
        """A random document, or `options["index"]`, with the length and the query that the options ask for."""
        asked, config = dict(options or {}), self.context.config
        index = asked.pop("index", rng.integers(len(self.documents)))
        if unknown := asked.keys() - set(REQUESTS):
            raise InputError(f"reset's options are index, {', '.join(REQUESTS)}, not {min(unknown)!r}.")
        if not 0 <= index < len(self.documents):
            raise InputError(f"index {index} is outside the split's {len(self.documents)} documents.")
        [example] = self.documents.examples([index])
        example.request = replace(example.request, **asked).within_reach(len(example))
        inputs = [ManagerInput.of(example, self.context.vocabulary)]
        if self.model:
            return read(self.model, inputs)._replace(config=config)
        if not (config.decoding.readable or config.pays_dependence or any(example.titles)):
            inputs[0].known_needs = no_needs(len(example))  # Nothing would read them, and they take half of a reset.
        return Reading(config, inputs, input_rows(config, inputs), {})
