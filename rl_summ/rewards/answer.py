"""Whether a summary still holds an answer to its row's question."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.common.memo import remembered
from rl_summ.rewards.protocol import Candidate
from rl_summ.text.tokens import tokenize

_ARTICLES = ("a", "an", "the")


class Answer:
    """1 if it has the words of one of the row's `answers`, side by side, and otherwise 0."""

    def columns(self) -> dict[str, bool]:
        return {"answers": True, "query": True}

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [float(holds(each.summary, answers_of(each.columns))) for each in candidates]


def holds(text: str, answers: Iterable[str]) -> bool:
    """Case, punctuation and articles are ignored."""
    return holding([tokenize(text)], answers)[0]


def holding(texts: Iterable[list[str]], answers: Iterable[str]) -> list[bool]:
    """The same of each of several texts, given as tokens."""
    wanted = [plain for answer in answers if (plain := _plain(tokenize(answer))).strip()]
    return [any(answer in plain for answer in wanted) for plain in map(_plain, texts)]


def answers_of(columns: Mapping[str, Any]) -> list[str]:
    """From a list, one answer, a list written in JSON as a CSV file needs it, or SQuAD's {"text": [...]}."""
    return _answers(columns.get("answers"))


def _answers(value: Any) -> list[str]:
    if isinstance(value, str) and re.match(r"""\s*\[\s*["'{\]\d]""", value):
        try:
            value = json.loads(value, strict=False)
        except ValueError:
            raise InputError(f'The answers {value!r:.80} are not a JSON list, such as ["One", "Two"].') from None
    if isinstance(value, dict):
        if "text" not in value:
            raise InputError(f"The answers {value!r:.80} are not a text or a list of texts.")
        return _answers(value["text"])
    if isinstance(value, list):
        return [answer for each in value for answer in ([each] if isinstance(each, str) else _answers(each))]
    return [] if value is None else [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]


def _plain(tokens: list[str]) -> str:
    return f" {' '.join(filter(None, map(_plain_word, tokens)))} "


@remembered
def _plain_word(word: str) -> str:
    """So 1,000 is 1000 and U.S. is US, but 3.5 is neither 35 nor 3."""
    word = word.replace("," if word[0].isdigit() else ".", "")
    return word if word not in _ARTICLES and any(map(str.isalnum, word)) else ""
