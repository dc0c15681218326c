"""The code that a stored model's behaviour depends on, by version.

A model names its versions in its settings. A released version never changes: add the next, and let the presets name it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rl_summ.rewriting.clauses import Cut
from rl_summ.rewriting.cuts import find_cuts
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.text.features import document_features
from rl_summ.text.sentences import Span
from rl_summ.text.tokens import token_spans, tokenize


class Tokenizer(NamedTuple):
    words: Callable[[str], list[str]]
    spans: Callable[[str], list[Span]]


WORD_TOKENIZERS = {1: Tokenizer(tokenize, token_spans)}
"""By `data.tokenizer_version`."""
FEATURES = {1: document_features}
"""By `data.features_version`."""
CUT_RULES: dict[int, Callable[[Sequence[list[str]]], list[list[Cut]]]] = {
    1: lambda sentences: [find_cuts(words) for words in sentences],
    2: find_safe_cuts,
}
"""By `worker.cut_rules_version`: from a batch of tokenized sentences to the cuts on offer for each."""
