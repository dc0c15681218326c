"""Beam search and sampling, for any worker that writes one token at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from rl_summ.data.batch import Rows, pad


class Writer(Protocol):
    """A decoder part-way through its rows. It starts with one empty row for each sentence."""

    end: int
    """The token that finishes a row."""
    max_steps: int
    avoids_trigrams: bool

    def probabilities(self) -> Tensor:
        """[rows, tokens] of the next token, in float32. The caller may overwrite it."""

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """Replaces the rows: each new one is an old one and one more token."""


class Draft(NamedTuple):
    tokens: tuple[int, ...] = ()
    """With the end token, if it got that far."""
    log_prob: float = 0


def beam_search(writer: Writer, sentences: int, beam_size: int) -> list[list[Draft]]:
    """Up to `beam_size` drafts of each sentence, by falling mean log-probability.

    A finished draft keeps its place in the beam, so the beam narrows and a width of one is greedy decoding.
    """
    done: list[list[Draft]] = [[] for _ in range(sentences)]
    live = [(sentence, Draft()) for sentence in range(sentences)]
    while live:
        probabilities = writer.probabilities()
        if writer.avoids_trigrams:
            _forbid_repeats(probabilities, [draft for _, draft in live])
        best, best_tokens = probabilities.topk(min(beam_size, probabilities.shape[1]))
        candidates: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
        for row, ((sentence, draft), steps, tokens) in enumerate(zip(live, best.log().tolist(), best_tokens.tolist())):
            candidates[sentence] += [
                (-draft.log_prob - step, row, token) for step, token in zip(steps, tokens) if step > -np.inf
            ]
        extended, parents = [], []
        for sentence, options in candidates.items():
            for cost, row, token in sorted(options)[: beam_size - len(done[sentence])]:
                draft = Draft((*live[row][1].tokens, token), -cost)
                if _is_over(draft, writer):
                    done[sentence].append(draft)
                else:
                    extended.append((sentence, draft))
                    parents.append(row)
        if live := extended:
            writer.advance(parents, [draft.tokens[-1] for _, draft in live])
    return [sorted(drafts, key=lambda draft: -draft.log_prob / len(draft.tokens)) for drafts in done]


def greedy_and_sampled(writer: Writer, sentences: int, samples: int, generator: torch.Generator) -> list[list[Draft]]:
    """For each sentence its greedy draft, then `samples` from the unaltered distribution, all in one batch."""
    drafts = [Draft()] * (sentences * (1 + samples))
    live = list(range(len(drafts)))
    parents = [slot % sentences for slot in live]  # The first step is shared; greedy rows come first.
    probabilities = writer.probabilities()[parents]
    while True:
        greedy = [drafts[slot] for slot in live if slot < sentences]
        if writer.avoids_trigrams:
            _forbid_repeats(probabilities, greedy)
        tokens = torch.cat([probabilities[: len(greedy)].argmax(1), _draw(probabilities[len(greedy) :], generator)])
        steps = probabilities.gather(1, tokens[:, None]).log().flatten()
        for slot, token, step in zip(live, tokens.tolist(), steps.tolist()):
            drafts[slot] = Draft((*drafts[slot].tokens, token), drafts[slot].log_prob + step)
        going = [(slot, parent) for slot, parent in zip(live, parents) if not _is_over(drafts[slot], writer)]
        if not going:
            return [drafts[sentence::sentences] for sentence in range(sentences)]
        live = [slot for slot, _ in going]
        writer.advance([parent for _, parent in going], [drafts[slot].tokens[-1] for slot in live])
        parents, probabilities = list(range(len(live))), writer.probabilities()


def draft_rows(drafts: Sequence[Sequence[Draft]]) -> Rows:
    """`targets` [sentences, samples, steps], with their `target_lengths` and `log_probs` [sentences, samples]."""
    return {
        "targets": pad([pad([np.array(draft.tokens, np.int32) for draft in row]) for row in drafts]),
        "target_lengths": np.array([[len(draft.tokens) for draft in row] for row in drafts], np.int32),
        "log_probs": np.array([[draft.log_prob for draft in row] for row in drafts], np.float32),
    }


def _is_over(draft: Draft, writer: Writer) -> bool:
    return draft.tokens[-1] == writer.end or len(draft.tokens) == writer.max_steps


def _forbid_repeats(probabilities: Tensor, drafts: Sequence[Draft]) -> None:
    """Zeroes, in the first rows, each token that would repeat a trigram of that row's draft."""
    for row, (tokens, _) in enumerate(drafts):
        for start in range(len(tokens) - 2):
            if tokens[start] == tokens[-2] and tokens[start + 1] == tokens[-1]:
                probabilities[row, tokens[start + 2]] = 0


def _draw(probabilities: Tensor, generator: torch.Generator) -> Tensor:
    """One token a row. Inverting the distribution takes one random number, where `multinomial` takes one a word."""
    totals = probabilities.cumsum(1, dtype=torch.float64)
    shares = 1 - torch.rand(len(totals), 1, generator=generator, device=generator.device, dtype=torch.float64)
    return torch.searchsorted(totals, shares.to(totals.device) * totals[:, -1:]).flatten()
