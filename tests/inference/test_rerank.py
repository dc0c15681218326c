import random
from itertools import pairwise, product

import pytest

from rl_summ.inference.rerank import rerank


def random_options(rng, sentences, words):
    return [[" ".join(rng.choices(words, k=rng.randint(1, 6))) for _ in range(4)] for _ in range(sentences)]


def repeats(texts):
    bigrams = [bigram for text in texts for bigram in pairwise(text.split())]
    return len(bigrams) - len(set(bigrams))


def test_takes_a_later_alternative_only_to_avoid_a_repeat():
    assert rerank([]) == []
    assert rerank([["a b", "c d"], ["b c", "e f"]]) == ["a b", "b c"]
    assert rerank([["The mayor left.", "She left."], ["Then the mayor spoke."]])[0] == "She left."


@pytest.mark.parametrize("seed", range(10))
def test_equals_trying_every_combination(seed):
    options = random_options(random.Random(seed), 4, "abc")

    def texts(ranks):
        return [alternatives[rank] for alternatives, rank in zip(options, ranks)]

    best = min(product(range(4), repeat=4), key=lambda ranks: (repeats(texts(ranks)), sum(ranks)))
    assert rerank(options) == texts(best)


def test_a_long_summary_is_feasible():
    options = random_options(random.Random(0), 40, "abcdefghijkl")
    assert repeats(rerank(options)) < repeats(alternatives[0] for alternatives in options)
