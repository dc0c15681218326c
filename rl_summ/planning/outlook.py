"""How many of a text's words and bigrams are likely to match a reference of the length and on the topic asked for."""

import numpy as np

from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.stemmed import FIRST_BIGRAM, Grams, find

BIGRAM_WORTH = 0.8
"""In words: a bigram counts towards ROUGE-2 and, by keeping words in order, towards ROUGE-L."""
_COUNTED_SHARE = 0.05
_FORECAST_REACH = 0.7
_FORECAST_UNDER_QUERY = 0.3
_LENGTH_UNDER_QUERY = 0.5
_QUERY_USES = 2.0
_PRICE = 0.5
_SHORT_SENTENCE = 12
_WORD_WORTH_IN_A_CUT = 0.7


class Outlook:
    """The forecast was learnt at one length and without queries. Further from that, counting takes over."""

    def __init__(self, brief: Brief, reading: Reading) -> None:
        request, text, outline = brief.example.request, brief.text, brief.outline
        focus = outline.relevance.max()
        usual = reading.length * (1 - focus * (1 - _LENGTH_UNDER_QUERY))
        self.length = request.words or (request.sentences or 0) * max(text.lengths.mean(), 1) or usual
        """Of the summary, roughly."""
        self.reference_length = max(self.length, usual)
        trust = (1 - _COUNTED_SHARE) * (usual / self.reference_length) ** _FORECAST_REACH
        trust *= 1 - focus * (1 - _FORECAST_UNDER_QUERY)

        self._kinds = outline.kinds
        hazards = np.append((1 - trust) * outline.uses(self.reference_length) + _QUERY_USES * outline.asked, 0)
        uses, places = hazards.copy(), find(self._kinds, reading.keys)
        for values, forecast in ((hazards, reading.hazards), (uses, reading.uses)):
            values[places] += trust * self.reference_length / reading.length * forecast
            values[-1] = 0
        self.chances = _at_least(hazards, uses, depth=6 + int(min(self.reference_length, 400)) // 16)
        """[kinds + 1, depth] that the reference has each gram over 0, 1, 2... times. The last row is for others."""

        hits = self._hits(text.grams)
        self.hits = np.bincount(text.grams.sentence, hits, len(text))
        """Of each sentence alone."""
        self.density = self.hits / (text.lengths + _SHORT_SENTENCE)
        best = np.argsort(-self.density, kind="stable")
        best = best[: 1 + text.lengths[best].cumsum().searchsorted(self.length)]
        self.price = _PRICE * self.hits[best].sum() / max(text.lengths[best].sum(), 1)
        """The hits that a word must bring, or it lowers the expected F1."""
        hits *= np.where(text.grams.keys < FIRST_BIGRAM, _WORD_WORTH_IN_A_CUT, 1) / 2
        shares = (
            np.bincount(token, hits, len(text.stems)) for token in (text.grams.first_token, text.grams.last_token)
        )
        self.worth = sum(shares) - self.price * (text.stems > 0)
        """Of each token: its hits less its price."""

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        return find(self._kinds, keys)

    def _hits(self, grams: Grams) -> np.ndarray:
        chances = self.chances[self.rows_of(grams.keys), grams.nth.clip(max=self.chances.shape[1] - 1)]
        return chances * np.where(grams.keys < FIRST_BIGRAM, 1, BIGRAM_WORTH)


def _at_least(hazards: np.ndarray, uses: np.ndarray, depth: int) -> np.ndarray:
    """A gram is there or not, and if it is, its further uses are Poisson. The last column is 0."""
    first = -np.expm1(-hazards)
    further = (uses / first.clip(1e-9) - 1).clip(0)
    exactly = np.vstack([np.exp(-further), further / np.arange(1, depth - 2)[:, None]]).cumprod(0)
    chances = np.zeros((len(first), depth), np.float32)
    chances[:, 0], chances[:, 1:-1] = first, (first * (1 - exactly.cumsum(0)).clip(0)).T
    return chances
