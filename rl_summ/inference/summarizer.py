"""The public way to summarize."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rl_summ.common.errors import InputError
from rl_summ.common.installs import require_full_install
from rl_summ.common.iterables import chunks
from rl_summ.data.passages import Passages
from rl_summ.data.request import Request
from rl_summ.forecast.model import Model
from rl_summ.forecast.onnx_model import OnnxModel
from rl_summ.inference.parts import search_documents
from rl_summ.inference.presenting import present
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.io.formats import string_reader
from rl_summ.rewards.dependence import find_needs, unmet
from rl_summ.store.model_folder import StoredModel, read_model
from rl_summ.text.layout.document import Document

if TYPE_CHECKING:
    from rl_summ.policies.networks import Networks

__all__ = ["Summarizer", "Summary", "SummarySentence"]

_SORTED_TOGETHER = 256

Text = str | Sequence[str]
"""One document, or passages to summarize together."""


class Summarizer:
    """Make one with `load`."""

    def __init__(self, model: Networks | StoredModel) -> None:
        """A stored model that has graphs runs on ONNX Runtime, and torch is not imported."""
        self._source = model
        self._model: Model
        if isinstance(model, StoredModel) and model.graphs:
            self._model = OnnxModel(model.blueprint, model.arrays(), model.graphs)
        else:
            self._model = self._networks

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Summarizer:
        """Opens a model folder, a run folder or a URI of either; without a path, the model inside the package."""
        return cls(read_model(None if path is None else os.fspath(path)))

    def summarize(
        self,
        text: Text,
        *,
        sentences: int | None = None,
        words: int | None = None,
        ratio: float | None = None,
        max_sentences: int | None = None,
        max_words: int | None = None,
        max_tokens: int | None = None,
        tokenizer: Any = None,
        query: str | None = None,
        copy_only: bool = False,
        format: str | None = None,
    ) -> Summary:
        """Of a text, or of a list of passages together. A text without sentences gets an empty summary.

        Ask for exactly so many `sentences`, about so many `words`, or a `ratio` of the text's words; or leave that
        to the model. The `max_` limits always hold. `tokenizer` counts `max_tokens`: a function of a text, or anything
        with an `encode` method. `query` is a question or a topic to steer by, and `copy_only` turns rewriting off.
        `format` is "text", the default, "markdown", "html" or "eml".
        """
        request = Request(max_sentences, max_words, sentences, words, ratio, query, copy_only, max_tokens, tokenizer)
        return self._summarize([(_passages(text, format), request)])[0]

    def summarize_many(
        self,
        texts: Iterable[Text],
        *,
        sentences: int | None = None,
        words: int | None = None,
        ratio: float | None = None,
        max_sentences: int | None = None,
        max_words: int | None = None,
        max_tokens: int | None = None,
        tokenizer: Any = None,
        query: str | Sequence[str | None] | None = None,
        copy_only: bool = False,
        format: str | None = None,
    ) -> list[Summary]:
        """The same summaries as `summarize` gives one by one, several times faster. `query` may be one for each."""
        if isinstance(texts, str):
            raise InputError("summarize_many takes several texts; for one, call summarize.")
        request = Request(max_sentences, max_words, sentences, words, ratio, None, copy_only, max_tokens, tokenizer)
        string_reader(format)  # Refuses an unknown one even if there is no text.
        if isinstance(query, str) or not isinstance(query, Iterable):
            request = replace(request, query=query)
            return self._summarize((_passages(text, format), request) for text in texts)
        texts, queries = list(texts), list(query)
        if len(queries) != len(texts):
            raise InputError(f"There are {len(queries):,} queries for {len(texts):,} texts.")
        return self._summarize((_passages(t, format), replace(request, query=q)) for t, q in zip(texts, queries))

    def coherence(self, pairs: Sequence[tuple[str | None, str]]) -> list[float]:
        """From -1 to 1, how well each second sentence follows the first. None stands for the start of a text."""
        if self._model.config.coherence.kind == "dependence":
            return [_follows([second] if first is None else [first, second]) for first, second in pairs]
        if not self._model.config.has_coherence:
            raise InputError("This model has no coherence model: train with coherence_weight above 0.")
        require_full_install("Scoring coherence", "torch")
        assert self._networks.coherence
        with _running_torch():
            return self._networks.coherence.score(pairs)

    @cached_property
    def _networks(self) -> Networks:
        if not isinstance(self._source, StoredModel):
            return self._source
        is_planner = self._source.blueprint.config.plans
        hint = " (`rl-summ migrate` exports those of an earlier release's planner)" * is_planner
        require_full_install(f"The model in {self._source.location} has no ONNX graphs{hint}, so it", "torch")
        from rl_summ.policies.stored import networks_of

        return networks_of(self._source)

    def _summarize(self, asked: Iterable[tuple[Passages, Request]]) -> list[Summary]:
        summaries: list[Summary] = []
        for chunk in chunks(asked, _SORTED_TOGETHER):
            with nullcontext() if isinstance(self._model, OnnxModel) else _running_torch():
                found = search_documents(self._model, chunk)
            summaries += [
                present(each, own.picks, request, own.relevance) for (each, request), own in zip(chunk, found)
            ]
        return summaries


def _passages(text: Text, format: str | None) -> Passages:
    extract = string_reader(format)
    if isinstance(text, list | tuple):
        return Passages.of(extract(each)[:2] for each in text)
    return Passages([Document(*extract(text))])  # type: ignore[arg-type]


def _follows(sentences: list[str]) -> float:
    """1 less twice what the last one's needs still cost."""
    needs = find_needs(sentences)
    own = needs._replace(cost=needs.cost * (needs.sentence == len(sentences) - 1))
    return 1 - 2 * min(float(unmet(own, np.ones(len(sentences), bool))), 1)


def _running_torch() -> AbstractContextManager[None]:
    from rl_summ.policies.threads import alone_after_fork

    return alone_after_fork()
