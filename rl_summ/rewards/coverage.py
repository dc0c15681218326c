"""How much of a document's wording a summary holds: the ROUGE-1 to expect against a reference that nobody wrote."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from rl_summ.rewards.figures import UsualFigures
from rl_summ.rewards.protocol import Candidate
from rl_summ.text.stems import TOKENIZERS, RougeTokenizer

_FADING = 0.3
"""A sentence's weight is its place to the power of minus this. Most documents say early what they are about."""
_FULL_WEIGHT_LETTERS = 6
"""Short words are mostly grammar, in any language that spells them out."""
_FIGURES_PULL = 40
"""A sentence's weight is multiplied by exp(this * its usual figures / its length)."""
_SHORT_SENTENCE = 5


@dataclass(frozen=True)
class Coverage:
    """The imagined reference has `target_words`, each drawn at random from the document. From 0 to 1.

    A word that it is expected to hold once earns little the second time, so repeating the topic's name does not pay.
    """

    figures: UsualFigures = UsualFigures()  # noqa: RUF009 (it is frozen)

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        shares_of = cache(self._word_shares)
        scores = []
        for each in candidates:
            shares = shares_of(tuple(each.sentences), each.tokenizer)
            words = Counter(TOKENIZERS[each.tokenizer].tokenize(each.summary))
            hits = sum(_expected_hits(uses, each.target_words * shares.get(word, 0)) for word, uses in words.items())
            scores.append(2 * hits / (words.total() + each.target_words))
        return scores

    def _word_shares(self, sentences: Sequence[str], tokenizer: RougeTokenizer) -> dict[str, float]:
        """Each word's chance of being drawn."""
        weights: dict[str, float] = defaultdict(float)
        for index, sentence in enumerate(sentences):
            words = TOKENIZERS[tokenizer].tokenize(sentence)
            pull = math.exp(_FIGURES_PULL * self.figures.total(words) / (len(words) + _SHORT_SENTENCE))
            for word in words:
                weights[word] += pull / (1 + index) ** _FADING
        for word in weights:
            if not word.isdigit():
                weights[word] *= min(len(word) / _FULL_WEIGHT_LETTERS, 1)
        total = sum(weights.values())
        return {word: weight / total for word, weight in weights.items()}


def _expected_hits(uses: int, mean: float) -> float:
    """The k-th use earns the chance that a Poisson count with this mean reaches k."""
    hits, at_least, exactly = 0.0, 1.0, math.exp(-mean)
    for count in range(1, uses + 1):
        at_least -= exactly
        hits += at_least
        exactly *= mean / count
    return hits
