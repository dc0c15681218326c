"""The networks' tokens: the same for raw text and for text that was tokenized before."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count

import numpy as np
import regex

from rl_summ.common.memo import remembered
from rl_summ.text.sentences import Span

_TOKEN = regex.compile(
    r"""
    [a-zA-Z]++(?![\w'’.])                           # most tokens, so tried first
    | (?:[a-zA-Z]\.){2,}                            # U.S.
    | [a-zA-Z]+(?=[nN]['’][tT]\b) | [nN]['’][tT]\b  # did n't
    | ['’](?i:s|re|ve|ll|d|m)\b
    | \d+(?:[.,:]\d+)+
    | [\p{Han}\p{Hiragana}\p{Katakana}]             # scripts without spaces
    | [^\W\p{Han}\p{Hiragana}\p{Katakana}]+
    | -(?i:[lr][rs]b)- | `` | '' | -{2,} | \.{2,}
    | \S
    """,
    regex.VERBOSE,
)
_PLAIN_FORMS = {
    **dict.fromkeys(["``", "''", "“", "”", "„"], '"'),
    **dict.fromkeys(["`", "‘", "’"], "'"),
    **dict.fromkeys(["—", "–", "---"], "--"),
    **{clitic: clitic.replace("’", "'") for clitic in ["n’t", "’s", "’re", "’ve", "’ll", "’d", "’m"]},
    **{"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "…": "..."},
}


def tokenize(text: str) -> list[str]:
    """Lower-case words and marks, with one form for each kind of quote, dash and bracket."""
    return list(chain.from_iterable(map(_tokens_of, text.split(" "))))


@remembered
def _tokens_of(piece: str) -> tuple[str, ...]:
    """No token reaches or looks across a space."""
    return tuple([_PLAIN_FORMS.get(token, token) for token in map(str.lower, _TOKEN.findall(piece))])


def numbered(words: Iterable[str]) -> tuple[dict[str, int], np.ndarray]:
    """Numbers the distinct words as they appear, so that each is looked up once. Also gives every word's number."""
    numbers = defaultdict[str, int](count().__next__)
    return numbers, np.fromiter(map(numbers.__getitem__, words), np.int64)


def token_spans(text: str) -> list[Span]:
    """Where each token of `tokenize` stands."""
    return [match.span() for match in _TOKEN.finditer(text)]
