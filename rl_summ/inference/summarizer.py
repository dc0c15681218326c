"""The public way to summarize."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from rl_summ.common.errors import InputError
from rl_summ.common.iterables import chunks
from rl_summ.data.example import Example, encode_document
from rl_summ.data.request import Request
from rl_summ.formats.model_folder import load_model
from rl_summ.inference.decoding import decode
from rl_summ.inference.presenting import present, spans_to_pick
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.io.formats import string_reader
from rl_summ.policies.networks import Networks
from rl_summ.text.document import Document
from rl_summ.text.readability import is_page_furniture
from rl_summ.text.sentences import Span

__all__ = ["Summarizer", "Summary", "SummarySentence"]

_SORTED_TOGETHER = 256
_BATCH = 32


class Summarizer:
    """Make one with `load`."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Summarizer:
        """Opens a model folder, a run folder or a URI of either; without a path, the model inside the package."""
        return cls(load_model(None if path is None else os.fspath(path)))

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
        if self._networks.coherence is None:
            raise InputError("This model has no coherence model: train with coherence_weight above 0.")
        return self._networks.coherence.score(pairs)

    def _summarize(self, asked: Iterable[tuple[Document, Request]]) -> list[Summary]:
        summaries: list[Summary] = []
        for chunk in chunks(asked, _SORTED_TOGETHER):
            groups: dict[tuple[int | None, int | None], list[tuple[int, Example]]] = {}
            for index, (each, request) in enumerate(chunk):
                if each.passages:
                    limits = request.max_sentences, request.max_words
                    groups.setdefault(limits, []).append((index, self._read(each, request.max_words)))
            picked: dict[int, Sequence[SummarySentence]] = {}
            for limits, examples in groups.items():
                for batch in chunks(sorted(examples, key=lambda item: len(item[1])), _BATCH):
                    indices, encoded = zip(*batch)
                    for index, summary in zip(indices, decode(self._networks, encoded, *limits)):
                        picked[index] = summary.sentences
            summaries += [present(d, picked.get(index, ()), own.max_words) for index, (d, own) in enumerate(chunk)]
        return summaries

    def _read(self, document: Document, max_words: int | None = None) -> Example:
        text, spans = document.reading[0], spans_to_pick(document, max_words)
        while len(spans) > self._networks.config.data.max_sentences:
            spans = self._shortlist(text, spans)
        return self._encode(text, spans)

    def _encode(self, text: str, spans: list[Span]) -> Example:
        return encode_document("", text, spans, self._networks.blueprint.vocabulary, self._networks.config.data)

    @torch.inference_mode()
    def _shortlist(self, text: str, spans: list[Span]) -> list[Span]:
        """Reads a long document in windows, and keeps the most salient sentences of each."""
        manager, size = self._networks.manager, self._networks.config.data.max_sentences
        windows = np.array_split(np.array(spans), -(-len(spans) // size))
        kept_each = max(size // len(windows), 1)
        kept: list[Span] = []
        for group in chunks(windows, _BATCH):
            examples = [self._encode(text, window.tolist()) for window in group]
            batch = manager.tensors(manager.rows(examples))
            for example, scores in zip(examples, manager.head.salience(manager.encode(batch), batch).numpy()):
                is_furniture = [is_page_furniture(sentence) for sentence in example.sentence_texts]
                best = np.lexsort((-scores[: len(example)], is_furniture))[:kept_each]
                kept += example.spans[np.sort(best)].tolist()
        return kept
