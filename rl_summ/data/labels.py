"""Targets for pretraining, found by comparing a document with its reference."""

from itertools import chain, count, islice, repeat

import numpy as np

from rl_summ.data.example import Example
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.text.features import TOKEN_LABELS
from rl_summ.text.stems import STEMMERS, RougeTokenizer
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
    gains, scores_after = [], reference.trying(sentences)
    while True:
        gains.append(scores_after(state) - score)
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


def _token_labels(example: Example, tokenizer: RougeTokenizer) -> np.ndarray:
    """Per token: ROUGE counts it; the reference holds it; and its bigram with the word before; and the word after."""
    wanted = list(filter(None, map(STEMMERS[tokenizer], tokenize(example.summary))))
    numbers = dict(zip(dict.fromkeys(["", *wanted]), count()))
    words = chain.from_iterable(map(islice, example.sentence_words, example.lengths.tolist()))
    stems = np.fromiter(map(numbers.get, map(STEMMERS[tokenizer], words), repeat(-1)), int)
    counted, own = np.flatnonzero(stems), [numbers[stem] for stem in wanted]
    is_bigram = np.zeros((len(numbers) + 1, len(numbers) + 1), bool)  # The last is for any other word.
    is_bigram[own[:-1], own[1:]] = True
    labels = np.zeros((len(stems), TOKEN_LABELS), np.uint8)
    labels[:, 0], labels[:, 1] = stems != 0, stems > 0
    labels[counted[1:], 2] = labels[counted[:-1], 3] = is_bigram[stems[counted[:-1]], stems[counted[1:]]]
    return labels
