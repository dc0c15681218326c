"""A document as the networks read it. Training and summarizing both come through `encode_documents`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rl_summ.config.schema import Data
from rl_summ.data.request import Request
from rl_summ.text.features import document_features
from rl_summ.text.sentences import Span, one_line
from rl_summ.text.tokens import token_spans, tokenize
from rl_summ.text.vocabulary import Vocabulary


@dataclass(eq=False)
class Example:
    """N sentences with T tokens in all. The fields from `summary` on exist only in a prepared corpus."""

    id: str
    text: str
    spans: np.ndarray
    """[N, 2] offsets of the sentences."""
    lengths: np.ndarray
    """[N] tokens kept of each sentence."""
    tokens: np.ndarray
    """[T] word ids."""
    token_features: np.ndarray
    """[T, TOKEN_FEATURES] bytes; divide by 255."""
    sentence_features: np.ndarray
    """[N, SENTENCE_FEATURES]"""
    overlap: np.ndarray
    """[N, N, OVERLAP_FEATURES] bytes: how much of the second sentence the first holds."""
    summary: str = ""
    """The reference, one sentence a line."""
    token_labels: np.ndarray = None  # type: ignore[assignment]
    """[T, TOKEN_LABELS] whether each token matches the reference."""
    path: np.ndarray = None  # type: ignore[assignment]
    """[P] the greedy oracle's picks."""
    gains: np.ndarray = None  # type: ignore[assignment]
    """[P + 1, N] every sentence's marginal reward along that path."""
    takes: np.ndarray = None  # type: ignore[assignment]
    """RNES's labels: the picks that are greedy by ROUGE-2, perhaps none."""
    aligned: np.ndarray = None  # type: ignore[assignment]
    """For each reference sentence, its source by HySum's eq. 19, or -1."""
    encodings: np.ndarray | None = None
    """[N, width] a frozen encoder's sentence vectors."""
    request: Request = Request()  # noqa: RUF009 (it is frozen)
    """What its summary is asked to be. A `ratio` has been turned into `words`."""
    token_worth: np.ndarray | None = None
    """[T] what a planner expects each token to add to a summary, which it tells the worker."""
    passages: np.ndarray | None = None
    """[N] each sentence's place among the `titles`, where there are several."""
    titles: list[str] = field(default_factory=lambda: [""])
    columns: dict[str, Any] = field(default_factory=dict)
    """Those of its row that a reward names."""

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def sentence_passages(self) -> np.ndarray:
        return np.zeros(len(self), int) if self.passages is None else self.passages

    @cached_property
    def sentence_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans.tolist()]

    @cached_property
    def sentence_words(self) -> list[list[str]]:
        return [tokenize(text) for text in self.sentence_texts]

    @cached_property
    def _token_starts(self) -> list[int]:
        return [0, *self.lengths.cumsum().tolist()]

    def token_range(self, index: int) -> slice:
        return slice(self._token_starts[index], self._token_starts[index + 1])

    def sentence(self, index: int) -> Sentence:
        tokens = self.token_range(index)
        text = one_line(self.sentence_texts[index])
        return Sentence(text, self.tokens[tokens], self.token_features[tokens], self, index)

    def rewrite_pairs(self) -> list[tuple[int, str]]:
        """Eq. 19's pairs of a source sentence's index and a reference sentence."""
        pairs = zip(self.aligned.tolist(), self.summary.split("\n"))
        return [(index, target) for index, target in pairs if index >= 0]


@dataclass(eq=False)
class Sentence:
    """What a worker is given. `tokens` and `features` stop at `data.max_tokens`; `words` and `spans` do not."""

    text: str
    tokens: np.ndarray
    features: np.ndarray
    document: Example
    index: int

    @property
    def worth(self) -> np.ndarray:
        """Of each token, to a planner. Zero under any other manager."""
        if self.document.token_worth is None:
            return np.zeros(len(self.tokens), np.float32)
        return self.document.token_worth[self.document.token_range(self.index)]

    @cached_property
    def words(self) -> list[str]:
        return tokenize(self.text)

    @cached_property
    def spans(self) -> list[Span]:
        return token_spans(self.text)


def encode_documents(
    documents: Sequence[tuple[str, str, Sequence[Span]]],
    vocabulary: Vocabulary,
    data: Data,
    words: Sequence[list[list[str]]] = (),
) -> list[Example]:
    """Each is an id, a text and at least one sentence of it. A caller that has their `words` saves finding them."""
    words = words or [[tokenize(text[start:end]) for start, end in spans] for _, text, spans in documents]
    examples = []
    for (id, text, spans), own, features in zip(
        documents, words, document_features(words, vocabulary, data.max_tokens)
    ):
        examples.append(Example(id, text, np.array(spans, np.int32), *features))
        examples[-1].sentence_words = own
    return examples


def encode_document(id: str, text: str, spans: Sequence[Span], vocabulary: Vocabulary, data: Data) -> Example:
    return encode_documents([(id, text, spans)], vocabulary, data)[0]
