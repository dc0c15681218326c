"""What is asked of one summary."""

from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_QUERY_CHARS

NO_LIMIT = 2**30

MEANINGS = {
    "sentences": "Exactly so many sentences.",
    "words": "About so many words.",
    "ratio": "About this share of the words.",
    "max_sentences": "Never more sentences.",
    "max_words": "Never more words.",
    "query": "A question or topic. Default: a table's query column.",
    "copy_only": "Never rewrite a sentence.",
}
"""Of a request's fields, for the commands' help and the service's docs."""


@dataclass(frozen=True)
class Request:
    """The keywords of `Summarizer.summarize`. Limits outrank a length."""

    max_sentences: int | None = None
    max_words: int | None = None
    sentences: int | None = None
    words: int | None = None
    ratio: float | None = None
    query: str | None = None
    copy_only: bool = False
    max_tokens: int | None = None
    tokenizer: Any = field(default=None, compare=False)
    """A function from a text to its tokens or their number, or anything with such an `encode` method."""

    def __post_init__(self) -> None:
        for name in ("max_sentences", "max_words", "max_tokens", "sentences", "words"):
            if (count := getattr(self, name)) is None:
                continue
            if isinstance(count, bool) or not isinstance(count, Integral):
                raise InputError(f"{name} must be a whole number, not {count!r}.")
            if int(count) < 1:
                raise InputError(f"{name} must be at least 1, not {count}.")
            object.__setattr__(self, name, min(int(count), NO_LIMIT))
        if self.ratio is not None and not (isinstance(self.ratio, Real) and 0 < float(self.ratio) <= 1):
            raise InputError(f"ratio must be above 0 and at most 1, not {self.ratio!r}.")
        if len(lengths := [name for name in ("sentences", "words", "ratio") if getattr(self, name)]) > 1:
            raise InputError(f"Give one length, not {' and '.join(lengths)}.")
        if (self.max_tokens is None) != (self.tokenizer is None):
            raise InputError("max_tokens and tokenizer go together: give both or neither.")
        if self.max_tokens and (isinstance(self.tokenizer, str) or not callable(self._encode)):
            raise InputError("tokenizer must be a function of a text, or have an encode method.")
        if not isinstance(self.query, str | None):
            raise InputError(f"query must be a string, not {type(self.query).__name__}.")
        if self.query and len(self.query) > MAX_QUERY_CHARS:
            raise InputError(f"The query has {len(self.query):,} characters; the limit is {MAX_QUERY_CHARS:,}.")

    @property
    def has_length(self) -> bool:
        return bool(self.sentences or self.words or self.ratio)

    @property
    def has_query(self) -> bool:
        return any(map(str.isalnum, self.query or ""))

    @property
    def steers(self) -> bool:
        return self.has_length or self.has_query

    @property
    def fills(self) -> bool:
        """With a query, a limit is filled while relevant sentences remain."""
        return self.has_query and not self.has_length and bool(self.max_words or self.max_tokens or self.max_sentences)

    def within_reach(self, sentences: int) -> "Request":
        """With a length that its limits allow, and that a text of so many sentences does."""
        words = self.words and min(self.words, self.max_words or NO_LIMIT)
        count = min(self.sentences or 0, self.max_sentences or NO_LIMIT, sentences)
        return replace(self, words=words, sentences=count or None)

    def count_tokens(self, text: str) -> int:
        """0 without a tokenizer."""
        if self.tokenizer is None:
            return 0
        tokens = self._encode(text)
        if hasattr(tokens, "overflowing"):  # An encoding of `tokenizers`, which may be set to truncate and to pad.
            return sum(sum(each.attention_mask) for each in [tokens, *tokens.overflowing])
        return int(tokens) if isinstance(tokens, Integral) else len(tokens)

    @property
    def _encode(self) -> Any:
        return getattr(self.tokenizer, "encode", self.tokenizer)
