"""Rewards of different kinds, none of which a forecast of the reference knows. `benchmarks.rewards` trains on them."""

import re
from functools import cache

import numpy as np

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_FAMILY = re.compile(
    r"\b(?:mother|father|son|daughter|wife|husband|child|children|family|parents?|brother|sister|baby|friends?)\b"
)
_JUDGE = "sentence-transformers/all-MiniLM-L6-v2"
_WANTED = "Someone describes their feelings: fear, grief, joy or hope."


def _over(summary: str, words: int) -> float:
    return 0.05 * max(len(summary.split()) - words, 0)


def _not_three(summary: str) -> float:
    return 0.2 * abs(summary.count("\n") - 2)


def digits(summary: str, document: str, reference: str) -> float:
    """Content: the share of sentences with a digit."""
    return float(np.mean([bool(_NUMBER.search(line)) for line in summary.split("\n")]))


def topic(summary: str, document: str, reference: str) -> float:
    """Content: three sentences, each about family or friends."""
    return float(np.mean([bool(_FAMILY.search(line.lower())) for line in summary.split("\n")])) - _not_three(summary)


def figures(summary: str, document: str, reference: str) -> float:
    """A budget with content: distinct numbers, within 50 words."""
    return 0.1 * len(set(_NUMBER.findall(summary))) - _over(summary, 50)


def ending(summary: str, document: str, reference: str) -> float:
    """Position: three sentences from late in the document."""
    return float(np.mean([_place(line, document) for line in summary.split("\n")])) - _not_three(summary)


def variety(summary: str, document: str, reference: str) -> float:
    """Variety: distinct long words, within 50 words."""
    return 0.05 * len(set(re.findall(r"[a-z]{7,}", summary.lower()))) - _over(summary, 50)


def trimmed(summary: str, document: str, reference: str) -> float:
    """The rewrite: three sentences, each with a quarter or more of its words cut."""
    shares = [1 - len(line.split()) / len(_source(line, document)[1].split()) for line in summary.split("\n")]
    return float(np.clip(4 * np.array(shares), 0, 1).mean()) - _not_three(summary)


def asked(summary: str, document: str, reference: str, *, query: str) -> float:
    """A column of the row: every sentence that has the query's word, up to three, and no other."""
    holds = [query in line.lower() for line in summary.split("\n")]
    return 0.3 * min(sum(holds), 3) - 0.3 * (len(holds) - sum(holds))


class Judge:
    """A model as judge: three sentences that a sentence encoder finds like a description."""

    def __init__(self) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._tokenizer, self._model = AutoTokenizer.from_pretrained(_JUDGE), AutoModel.from_pretrained(_JUDGE).eval()
        self._known: dict[str, float] = {}
        self._wanted = self._vectors([_WANTED])[0]

    def score_batch(self, summaries: list[str], documents: list[str], references: list[str]) -> list[float]:
        new = sorted({line for each in summaries for line in each.split("\n")} - self._known.keys(), key=len)
        for start in range(0, len(new), 32):
            self._known.update(zip(new[start : start + 32], self._vectors(new[start : start + 32]) @ self._wanted))
        return [3 * np.mean([self._known[line] for line in each.split("\n")]) - _not_three(each) for each in summaries]

    def _vectors(self, lines: list[str]) -> np.ndarray:
        import torch

        from rl_summ.policies.layers import mixed_precision

        batch = self._tokenizer(lines, padding=True, truncation=True, max_length=48, return_tensors="pt")
        with torch.inference_mode(), mixed_precision(torch.device("cpu"), on_cpu=True):
            sums = (self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(sums.float()).numpy()


def _place(line: str, document: str) -> float:
    return _source(line, document)[0] / len(_sentences(document))


@cache
def _source(line: str, document: str) -> tuple[int, str]:
    """The sentence that has the most of the line's words, and the fewest others."""
    words = set(re.findall(r"\w+", line.lower()))
    place, (text, _) = max(
        enumerate(_sentences(document)), key=lambda each: (len(words & each[1][1]), -len(each[1][0]))
    )
    return place, text


@cache
def _sentences(document: str) -> list[tuple[str, set[str]]]:
    from rl_summ.text.layout.document import Document

    return [(each.text, set(re.findall(r"\w+", each.text.lower()))) for each in Document(document).sentences]
