"""The public way to summarize."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from rl_summ.common.errors import InputError
from rl_summ.common.installs import require_full_install
from rl_summ.common.iterables import chunks
from rl_summ.data.example import Example
from rl_summ.data.request import Request
from rl_summ.inference.onnx_planner import OnnxPlanner
from rl_summ.inference.planned import plan_documents
from rl_summ.inference.presenting import present, spans_to_pick
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.inference.windows import encode, most_salient
from rl_summ.io.formats import string_reader
from rl_summ.planning.search import PlanningModel
from rl_summ.store.model_folder import StoredModel, read_model
from rl_summ.text.layout.document import Document

if TYPE_CHECKING:
    from rl_summ.policies.networks import Networks

__all__ = ["Summarizer", "Summary", "SummarySentence"]

_SORTED_TOGETHER = 256
_BATCH = 32


class Summarizer:
    """Make one with `load`."""

    def __init__(self, model: Networks | StoredModel) -> None:
        """A stored model that has graphs runs on ONNX Runtime, and torch is not imported."""
        self._source = model
        self._model: PlanningModel
        if isinstance(model, StoredModel) and model.graphs:
            self._model = OnnxPlanner(model)
        else:
            networks = self._networks
            from rl_summ.policies.counting import planning_model

            self._model = planning_model(networks)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Summarizer:
        """Opens a model folder, a run folder or a URI of either; without a path, the model inside the package."""
        return cls(read_model(None if path is None else os.fspath(path)))

    def summarize(
        self,
        text: str,
        *,
        sentences: int | None = None,
        words: int | None = None,
        ratio: float | None = None,
        max_sentences: int | None = None,
        max_words: int | None = None,
        query: str | None = None,
        copy_only: bool = False,
        format: str | None = None,
    ) -> Summary:
        """A text without sentences gets an empty summary.

        Ask for exactly so many `sentences`, about so many `words`, or a `ratio` of the text's words; or leave that
        to the model. The `max_` limits always hold. `query` is a question or a topic to steer by, and `copy_only` turns
        rewriting off. `format` is "text", the default, "markdown", "html" or "eml".
        """
        request = Request(max_sentences, max_words, sentences, words, ratio, query, copy_only)
        return self._summarize([(Document(*string_reader(format)(text)), request)])[0]

    def summarize_many(
        self,
        texts: Iterable[str],
        *,
        sentences: int | None = None,
        words: int | None = None,
        ratio: float | None = None,
        max_sentences: int | None = None,
        max_words: int | None = None,
        query: str | None = None,
        copy_only: bool = False,
        format: str | None = None,
    ) -> list[Summary]:
        """The same summaries as `summarize` gives one by one, several times faster."""
        if isinstance(texts, str):
            raise InputError("summarize_many takes several texts; for one, call summarize.")
        request = Request(max_sentences, max_words, sentences, words, ratio, query, copy_only)
        extract = string_reader(format)
        return self._summarize((Document(*extract(text)), request) for text in texts)

    def coherence(self, pairs: Sequence[tuple[str | None, str]]) -> list[float]:
        """From -1 to 1, how well each second sentence follows the first. None stands for the start of a text."""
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
        require_full_install(f"The model in {self._source.location} has no ONNX graphs, so it", "torch")
        from rl_summ.policies.stored import networks_of

        return networks_of(self._source)

    def _summarize(self, asked: Iterable[tuple[Document, Request]]) -> list[Summary]:
        summaries: list[Summary] = []
        for chunk in chunks(asked, _SORTED_TOGETHER):
            readable = {index: each for index, each in enumerate(chunk) if each[0].sentences}
            planned = {index: each for index, each in readable.items() if self._model.config.plans or each[1].steers}
            picked: dict[int, Sequence[SummarySentence]] = {}
            with nullcontext() if isinstance(self._model, OnnxPlanner) else _running_torch():
                picked.update(zip(planned, plan_documents(self._model, list(planned.values()))))
                if pointed := {index: each for index, each in readable.items() if index not in planned}:
                    picked.update(self._point(pointed))
            summaries += [present(d, picked.get(index, ()), own.max_words) for index, (d, own) in enumerate(chunk)]
        return summaries

    def _point(self, asked: Mapping[int, tuple[Document, Request]]) -> Iterator[tuple[int, Sequence[SummarySentence]]]:
        from rl_summ.inference.decoding import decode

        alike: dict[Request, list[tuple[int, Example]]] = {}
        for index, (document, request) in asked.items():
            example = replace(self._read(document, request.max_words), request=request)
            alike.setdefault(request, []).append((index, example))
        for examples in alike.values():
            for batch in chunks(sorted(examples, key=lambda item: len(item[1])), _BATCH):
                indices, encoded = zip(*batch)
                yield from zip(indices, (summary.sentences for summary in decode(self._networks, encoded)))

    def _read(self, document: Document, max_words: int | None = None) -> Example:
        text, spans = document.reading[0], spans_to_pick(document, max_words)
        places = most_salient(self._model, text, spans, self._model.config.max_sentences)
        return encode(self._model, text, [spans[place] for place in places])


def _running_torch() -> AbstractContextManager[None]:
    from rl_summ.policies.threads import alone_after_fork

    return alone_after_fork()
