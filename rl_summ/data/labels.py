"""Targets for pretraining, found by comparing a document with its reference."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from rl_summ.data.example import Example
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.text.features import TOKEN_LABELS
from rl_summ.text.stems import TOKENIZERS, RougeTokenizer
from rl_summ.text.tokens import tokenize

_MAX_PATH = 40


def add_labels(example: Example, summary: str, tokenizer: RougeTokenizer) -> None:
    """`summary` has one sentence a line."""
    sentences = example.sentence_texts
    reference = Reference(summary, tokenizer, HYSUM_WEIGHTS)
    path, gains = greedy_oracle(reference, sentences)
    example.summary = summary
    example.path, example.gains = np.array(path, np.int32), gains.astype(np.float16)
    example.takes = np.array(sorted(greedy_oracle(reference.weighted((0, 1, 0)), sentences, 0)[0]), np.int32)
    example.aligned = align(reference, sentences)
    example.token_labels = _token_labels(example, tokenizer)


def greedy_oracle(reference: Reference, sentences: list[str], at_least: int = 1) -> tuple[list[int], np.ndarray]:
    """Picks the best sentence while one raises the score. Also gives all gains [picks + 1, sentences] on the way."""
    state, score = reference.empty_state(), 0.0
    path: list[int] = []
    gains = []
    while True:
        gains.append(np.array([reference.add(state.copy(), sentence) for sentence in sentences]) - score)
        gains[-1][path] = -1
        best = int(gains[-1].argmax())
        if len(path) == _MAX_PATH or (gains[-1][best] <= 0 and len(path) >= at_least):
            return path, np.array(gains)
        path.append(best)
        score = reference.add(state, sentences[best])


def align(reference: Reference, sentences: list[str]) -> np.ndarray:
    """HySum's eq. 19: each reference sentence's source by ROUGE-L recall, in order and without reuse; else -1."""
    owners = [reference.ends.searchsorted(reference.candidate(sentence)[1], "right") for sentence in sentences]
    common = np.array([np.bincount(owner, minlength=len(reference.ends)) for owner in owners])
    aligned = np.full(len(reference.ends), -1, np.int32)
    for index, column in enumerate(common.T):
        if column.any():
            aligned[index] = column.argmax()
            common[aligned[index]] = 0
    return aligned


@lru_cache(maxsize=200_000)
def _stem(word: str, tokenizer: RougeTokenizer) -> str:
    return next(iter(TOKENIZERS[tokenizer].tokenize(word)), "")


def _token_labels(example: Example, tokenizer: RougeTokenizer) -> np.ndarray:
    """Per token: ROUGE counts it; the reference holds it; and its bigram with the word before; and the word after."""
    stems = [
        _stem(word, tokenizer)
        for text, length in zip(example.sentence_texts, example.lengths.tolist())
        for word in tokenize(text)[:length]
    ]
    counted = [index for index, stem in enumerate(stems) if stem]
    stems = [stems[index] for index in counted]
    wanted = [stem for word in tokenize(example.summary) if (stem := _stem(word, tokenizer))]
    words, bigrams = set(wanted), set(pairwise(wanted))
    labels = np.zeros((len(example.tokens), TOKEN_LABELS), np.uint8)
    labels[counted, 0] = 1
    labels[counted, 1] = [stem in words for stem in stems]
    labels[counted[1:], 2] = labels[counted[:-1], 3] = [bigram in bigrams for bigram in pairwise(stems)]
    return labels
