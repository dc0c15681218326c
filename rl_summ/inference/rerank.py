"""Chen and Bansal's reranking: of all ways to choose among a summary's rewrites, the one that repeats itself least."""

from collections import Counter
from itertools import pairwise

from rl_summ.text.tokens import tokenize

Bigram = tuple[str, str]

_MAX_STATES = 500
"""Bounds the time. The result is exact unless more partial summaries than this differ in what they could repeat."""


def rerank(options: list[list[str]]) -> list[str]:
    """One of each sentence's alternatives, given best first: fewest repeated bigrams, then lowest sum of ranks.

    A dynamic programme over the sentences. Only the bigrams that a later sentence could repeat affect what follows, so
    of the partial summaries that agree on those, just the best is kept.
    """
    bigrams = [[list(pairwise(tokenize(text))) for text in alternatives] for alternatives in options]
    possible = [{bigram for alternative in sentence for bigram in alternative} for sentence in bigrams]
    to_come = Counter(bigram for sentence in possible for bigram in sentence)

    states: dict[frozenset[Bigram], tuple[int, int, tuple[int, ...]]] = {frozenset(): (0, 0, ())}
    for sentence, own in zip(bigrams, possible):
        to_come.subtract(own)
        settled = {bigram for bigram in own if not to_come[bigram]}
        extended: dict[frozenset[Bigram], tuple[int, int, tuple[int, ...]]] = {}
        for seen, (repeats, rank_sum, ranks) in states.items():
            for rank, alternative in enumerate(sentence):
                united = seen.union(alternative)
                cost = (repeats + len(seen) + len(alternative) - len(united), rank_sum + rank, (*ranks, rank))
                state = united - settled
                extended[state] = min(cost, extended.get(state, cost))
        states = dict(sorted(extended.items(), key=lambda item: item[1])[:_MAX_STATES])
    _, _, ranks = min(states.values())
    return [alternatives[rank] for alternatives, rank in zip(options, ranks)]
