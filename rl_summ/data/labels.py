"""Targets for pretraining, found by comparing a document with its reference."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from rl_summ.data.example import Example
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Candidates, Reference
from rl_summ.text.features import TOKEN_LABELS
from rl_summ.text.stems import STEMMERS, RougeTokenizer
from rl_summ.text.tokens import numbered, tokenize

_MAX_PATH = 40


def add_labels(examples: Sequence[Example], summaries: Sequence[str], tokenizer: RougeTokenizer) -> None:
    """A summary has one sentence a line."""
    for example, summary in zip(examples, summaries):
        reference = Reference(summary, tokenizer, HYSUM_WEIGHTS)
        candidates = reference.candidates(example.sentence_texts)
        path, gains = greedy_oracle(reference, candidates)
        takes, _ = greedy_oracle(reference.weighted((0, 1, 0)), candidates, at_least=0)
        example.summary, example.aligned = summary, align(reference, candidates)
        example.path, example.gains = np.array(path, np.int32), gains.astype(np.float16)
        example.takes = np.array(sorted(takes), np.int32)
    for example, labels in zip(examples, _token_labels(examples, tokenizer)):
        example.token_labels = labels


def greedy_oracle(reference: Reference, candidates: Candidates, at_least: int = 1) -> tuple[list[int], np.ndarray]:
    """Picks the best sentence while one raises the score. Also gives all gains [picks + 1, sentences] on the way."""
    state, score, gains = reference.empty_state(), 0.0, []
    path: list[int] = []
    while True:
        gains.append(reference.scores_after(state, candidates) - score)
        gains[-1][path] = -1
        best = int(gains[-1].argmax())
        if len(path) == _MAX_PATH or (gains[-1][best] <= 0 and len(path) >= at_least):
            return path, np.array(gains)
        path.append(best)
        score = reference.add_candidate(state, *candidates.at(best))


def align(reference: Reference, candidates: Candidates) -> np.ndarray:
    """HySum's eq. 19: each reference sentence's source by ROUGE-L recall, in order and without reuse; else -1."""
    sizes = np.diff(candidates.position_starts)
    cells = reference.ends.searchsorted(candidates.positions, "right") * len(sizes) + np.arange(len(sizes)).repeat(
        sizes
    )
    common = np.bincount(cells, minlength=len(reference.ends) * len(sizes)).reshape(-1, len(sizes))
    aligned = np.full(len(common), -1, np.int32)
    for index, row in enumerate(common):
        if row[best := row.argmax()]:
            aligned[index], common[:, best] = best, 0
    return aligned


def _token_labels(examples: Sequence[Example], tokenizer: RougeTokenizer) -> Iterator[np.ndarray]:
    """Per token: ROUGE counts it; the reference holds it; and its bigram with the word before; and the word after."""
    summaries = [tokenize(each.summary) for each in examples]
    read = (chain.from_iterable(map(islice, each.sentence_words, each.lengths.tolist())) for each in examples)
    spellings, spelling = numbered(chain.from_iterable(chain.from_iterable(zip(summaries, read))))
    distinct, stem_of = numbered(["", *map(STEMMERS[tokenizer], spellings)])
    all_stems, number, done = stem_of[1:][spelling], np.zeros(len(distinct), np.int64), 0
    for example, summary in zip(examples, summaries):
        start, done = done + len(summary), done + len(summary) + len(example.tokens)
        wanted, stems = all_stems[start - len(summary) : start], all_stems[start:done]
        wanted, counted = wanted[wanted > 0], stems.nonzero()[0]
        number[wanted] = np.arange(1, len(wanted) + 1)  # 0 is for any other word.
        own, found = number[wanted], number[stems[counted]]
        number[wanted] = 0
        is_bigram = np.zeros((len(wanted) + 1, len(wanted) + 1), bool)
        is_bigram[own[:-1], own[1:]] = True
        labels = np.zeros((len(stems), TOKEN_LABELS), np.uint8)
        labels[:, 0], labels[counted, 1] = stems > 0, found > 0
        labels[counted[1:], 2] = labels[counted[:-1], 3] = is_bigram[found[:-1], found[1:]]
        yield labels
