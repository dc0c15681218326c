"""What the integrations share: their settings, and one summary shared out among its passages."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from rl_summ import Summarizer
from rl_summ.data.passages import Passages
from rl_summ.data.request import Request
from rl_summ.inference.summary import sentence_fields
from rl_summ.text.sentences import one_line

SENTENCES_KEY, RELEVANCE_KEY = "summary_sentences", "summary_relevance"
_USUAL_WORDS = 200


class Compressed(NamedTuple):
    passage: int
    text: str
    metadata: dict[str, Any]
    """To add to the passage's own."""


class Compressing(BaseModel):
    """The limits hold for all the passages together. Without any, the limit is 200 words."""

    model_config = ConfigDict(extra="forbid")

    model: str | None = None
    """A model folder, a run folder or a URI. Default: the model inside the package."""
    max_words: PositiveInt | None = None
    max_sentences: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    tokenizer: Any = Field(default=None, exclude=True)
    """For `max_tokens`: a tokenizer, or a function that counts a text's tokens."""
    min_relevance: float = Field(default=0, ge=0, le=1)
    """A passage that is less likely to answer the query, read alone, is dropped."""
    copy_only: bool = True
    """Otherwise sentences may be shortened."""
    title_key: str = "title"
    """The metadata that holds a passage's title, which helps to match the query."""

    def _compress(self, passages: Sequence[tuple[str, dict[str, Any]]], query: str | None) -> list[Compressed]:
        """From texts with their metadata. Passages keep their order, and those with no sentence left are left out."""
        summarizer, texts = _load(self.model), [(text, False) for text, _ in passages]
        titles = [one_line(title) if isinstance(title := own.get(self.title_key), str) else "" for _, own in passages]
        every, kept = Passages.of(texts, titles), list(range(len(texts)))
        if self.min_relevance and query:
            first = Request(max_sentences=1, query=query, copy_only=True)
            alone = summarizer._summarize((every.among([at]), first) for at in kept)
            kept = [at for at in kept if (relevance := alone[at].relevance) is None or relevance >= self.min_relevance]
        request = Request(
            query=query,
            max_words=self.max_words or (None if self.max_sentences or self.max_tokens else _USUAL_WORDS),
            max_sentences=self.max_sentences,
            max_tokens=self.max_tokens,
            tokenizer=self.tokenizer,
            copy_only=self.copy_only,
        )
        [summary] = summarizer._summarize([(every.among(kept), request)])
        shares: dict[int, list[tuple[str, dict[str, Any]]]] = {}
        for line, sentence in zip(summary.lines, summary.sentences, strict=True):
            at = kept[sentence.passage]
            shares.setdefault(at, []).append((line, sentence_fields(sentence) | {"passage": at}))
        return [
            Compressed(
                at,
                "\n".join(line for line, _ in share),
                {SENTENCES_KEY: [fields for _, fields in share], RELEVANCE_KEY: summary.relevance},
            )
            for at, share in sorted(shares.items())
        ]


@lru_cache(4)
def _load(model: str | None) -> Summarizer:
    return Summarizer.load(model)
