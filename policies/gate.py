"""The part of the manager that reads a draft, and chooses between it and the copy."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.example import Sentence
from rl_summ.data.review import Review, words_of
from rl_summ.policies.layers import Standardize

_TOKEN_SUMS, _TOTALS, _HISTORY = 16, 10, 2
REVIEW_FEATURES = _TOKEN_SUMS + _TOTALS + _HISTORY


class Gate(nn.Module):
    """P(rewrite | sentence, draft). HySum's markers and history act here, as this is where the choice is made."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._history = config.manager.history
        self.scale = Standardize(REVIEW_FEATURES)
        self.hidden = nn.Linear(REVIEW_FEATURES, 2 * config.manager.hidden_size)
        self.output = nn.Linear(2 * config.manager.hidden_size, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, features: Tensor, markers: Tensor) -> Tensor:
        """[..., REVIEW_FEATURES] to log-probabilities [..., 2] of copy and rewrite."""
        features = self.scale(features)
        if not self._history:
            features = F.pad(features[..., :-_HISTORY], (0, _HISTORY))
        score = self.output(torch.tanh(self.hidden(features) + markers[1] - markers[0]))
        return F.pad(score.float(), (1, 0)).log_softmax(-1)


def review_features(review: Review, source: Sentence, chances: np.ndarray) -> np.ndarray:
    """`chances` [tokens, 3]: that each word of the source, and each of its two bigrams, is in the reference."""
    document, done = review.document, len(review.earlier)
    others = [*review.earlier, *(document.sentence_texts[pick] for pick in review.picks[done + 1 :])]
    said = frozenset().union(*(_grams(text) for text in others))
    drafted, own = _grams(review.draft), _grams(source.text)

    places = [place for place, word in enumerate(source.words[: len(chances)]) if word[0].isalnum()]
    words = [source.words[place] for place in places]
    sums: list[float] = []
    grams: Sequence[object]
    for grams, expected in ((words, chances[places, 0]), (list(pairwise(words)), chances[places[:-1], 2])):
        # Four kinds: deleted or kept by the draft, and new to the summary or said elsewhere in it.
        kinds = np.array([2 * (gram in drafted) + (gram in said) for gram in grams], np.intp)
        sums += [*np.bincount(kinds, minlength=4) / 8, *np.bincount(kinds, expected, 4) / 2]

    added = drafted - own
    lengths = [len(words_of(text)) for text in (review.draft, source.text, *others)]
    totals = [
        *(sum(isinstance(gram, kind) for gram in added) / 4 for kind in (str, tuple)),
        len(added & said) / 4,
        *(len(drafted & each) / max(len(drafted), 1) for each in (said, own)),
        lengths[0] / 20 - 1,
        lengths[0] / max(lengths[1], 1),
        sum(lengths[1:]) / 40 - 2,
        len(review.picks) / 2 - 1.5,
        np.log1p(review.sentence) / 2,
    ]
    sources = (words_of(document.sentence_texts[pick]) for pick in review.picks)
    copies = sum(words_of(text) == whole for text, whole in zip(review.earlier, sources))
    return np.array([*sums, *totals, copies / 2, (done - copies) / 2], np.float32)


@lru_cache(maxsize=4096)
def _grams(text: str) -> frozenset[object]:
    """Words and bigrams."""
    words = words_of(text)
    return frozenset([*words, *pairwise(words)])
