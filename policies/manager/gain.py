"""What each option should add to a summary: matches with a reference that nobody has seen, answers, and needs met.

The unit is the hit: one word that the reference has too. Shapes use D documents, P partial summaries of each,
N sentences, O = 2N options, K kinds of gram and U uses of them. Padding adds nothing, so none of this needs a mask.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch
from rl_summ.forecast.inputs import USUAL_LENGTH

REWARD_IN_HITS = 44
"""Roughly, for HySum's ROUGE reward and a summary of the usual length."""
START = {
    "bigram_worth": 0.8,  # A bigram counts towards ROUGE-2 and, by keeping words in order, towards ROUGE-L.
    "forecast_odds": 19.0,  # Of trusting the forecast rather than the document's word counts.
    "unread_odds": 19.0,  # The same, for the grams that the forecaster has not read.
    "odds_by_length": 1.0,  # What becomes of both when the summary is e times as long.
    "forecast_under_query": 0.3,
    "length_under_query": 0.5,
    "query_uses": 2.0,  # Of a telling word of the query, in the reference.
    "price": 0.5,  # A word raises F1 when its chance of matching is over half the F1 itself.
    "answer_worth": 150.0,
    "drafted_answer": 0.7,  # The chance that an answer survives a rewrite.
}
"""Training multiplies each by a factor of its own."""
_FORECAST_REACH = 0.7
"""How fast trust falls as a summary outgrows the forecast. Training never asks for much more, so cannot teach it."""
_DEPTH = 12
"""Uses of one gram that are told apart."""
_SHORT_SENTENCE = 12
_FAINT_ANSWER = 0.05
_FAINT_FOCUS = 0.2


class Forecast(NamedTuple):
    """Of the reference. Grams are [D, K]."""

    hazards: Tensor
    """-log P(it lacks the gram)"""
    uses: Tensor
    """How many to expect."""
    is_read: Tensor
    """1 where there is a forecast."""
    length: Tensor
    """[D] in words."""


class Matches(NamedTuple):
    """The last axis of the first two holds words and bigrams."""

    expected: Tensor
    """[D, P, O, 2] that an option would add."""
    repeated: Tensor
    """[D, P, O, 2] of its grams that the summary has already."""
    alone: Tensor
    """[D, 1, O] its hits in an empty summary."""
    total: Tensor
    """[D, P] the summary's hits."""


class Dependence(NamedTuple):
    own: Tensor
    """[D, P, N] the cost of the needs that a sentence would bring unmet."""
    relief: Tensor
    """[D, P, N] that of the summary's needs which it would meet."""
    total: Tensor
    """[D, P] the summary's."""


class Gain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.log_factors = nn.ParameterDict({name: torch.zeros(1) for name in START})

    def __getitem__(self, name: str) -> Tensor:
        return START[name] * self.log_factors[name].exp()

    def mix(self, forecast: Forecast, batch: Batch) -> Forecast:
        """At the length and on the topic asked for. The further those are from the forecast, the more counts count."""
        focus, own_length = batch["focus"], forecast.length.detach()
        usual = own_length * (1 - focus * (1 - self["length_under_query"].clamp(max=1)))
        length = torch.maximum(batch["asked_length"], usual)
        reach = (usual / length) ** _FORECAST_REACH * (1 - focus * (1 - self["forecast_under_query"].clamp(max=1)))
        reach = reach * forecast.is_read.amax(1)
        shift = (length / USUAL_LENGTH) ** self["odds_by_length"].log()
        trust, unread = (reach * (1 - 1 / (1 + shift * self[name])) for name in ("forecast_odds", "unread_odds"))
        counted = 1 - trust[:, None] * forecast.is_read - unread[:, None] * (1 - forecast.is_read)
        known = (
            counted * length[:, None] * batch["kind_rate"].float() + self["query_uses"] * batch["kind_asked"].float()
        )
        weight = (trust * length / own_length)[:, None] * forecast.is_read
        return Forecast(known + weight * forecast.hazards, known + weight * forecast.uses, forecast.is_read, length)

    def foresee(self, forecast: Forecast, batch: Batch) -> Batch:
        """What does not depend on the picks, from a mixed forecast."""
        chances = _at_least(forecast)
        first = _chances_of_uses(chances, batch["use_kind"], batch["use_nth"].float()[:, None])[:, 0]
        stems, (documents, sentences) = batch["sentence_stems"], batch["sentence_stems"].shape
        copies = _sums(first.flatten()[:, None], batch["use_slot"], 4 * sentences).reshape(documents, -1, 2)
        hits = self.hits(copies[:, ::2])
        worth = 1 + (self["bigram_worth"] - 1) * batch["kind_is_bigram"].float()
        density, asked = hits / (stems + _SHORT_SENTENCE), batch["asked_length"]
        length = torch.where(asked > 0, asked, forecast.length)
        order = density.detach().sort(1, descending=True).indices
        best_stems = stems.gather(1, order)
        is_best = (best_stems.cumsum(1) - best_stems < length[:, None]).float()
        price = self["price"] * (is_best * hits.gather(1, order)).sum(1) / (is_best * best_stems).sum(1).clamp(min=1)
        # A long summary has room for more than the answer.
        answer_worth = self["answer_worth"] * (USUAL_LENGTH / length.clamp(min=USUAL_LENGTH)) ** 2
        # Left to choose its length, it would go on for every faint chance, and for a query that matches nothing.
        likely = (batch["answer"] - _FAINT_ANSWER).clamp(min=0) * (batch["focus"][:, None] / _FAINT_FOCUS).clamp(max=1)
        answer = torch.where(batch["chooses_length"][:, None] > 0, likely, batch["answer"])
        return {
            "chances": chances,
            "hits_so_far": F.pad((chances * worth[..., None]).detach().cumsum(2), (1, 0)),
            "use_hits": first * worth.gather(1, batch["use_kind"].long()),
            "copy_matches": copies,
            "density": density,
            "answer_hits": answer * answer_worth[:, None],
            "price": price,
            "summary_length": length,
            "reference_length": forecast.length,
        }

    def hits(self, matches: Tensor) -> Tensor:
        return matches[..., 0] + self["bigram_worth"] * matches[..., 1]

    def matches(self, batch: Batch, taken: Tensor) -> Matches:
        """`taken` is [D, P, O]. P comes last in look-ups, which then move whole rows, and U in arithmetic.

        Only the `shared_` uses are looked at. A copy's others match as they would alone, whatever else is picked.
        """
        kind, slot, (documents, plans, options) = batch["shared_kind"], batch["shared_slot"], taken.shape
        kinds, nth = batch["chances"].shape[1], batch["shared_nth"].float()[:, None]
        earlier = _sums(_rows_of(taken).index_select(0, _flat(slot // 2, options)), kind, kinds)
        before = earlier.index_select(0, _flat(kind, kinds)).reshape(documents, -1, plans).transpose(1, 2)
        said = torch.where(kind > 0, batch["kind_said"].float().gather(1, kind.long()), -torch.inf)[:, None]
        chances = _chances_of_uses(batch["chances"], kind, torch.cat([nth, before + nth], 1))
        sums = _sums(_rows_of(torch.cat([chances, (before + said).clamp(0, 1)], 1)), slot, 2 * options)
        sums = sums.reshape(documents, options, 2, -1).permute(0, 3, 1, 2)
        first, expected, repeated = sums[:, :1], sums[:, 1 : 1 + plans], sums[:, 1 + plans :]
        is_copy = torch.stack([torch.ones_like(batch["density"]), torch.zeros_like(batch["density"])], 2).flatten(1)
        others = batch["copy_matches"][:, None] - first * is_copy[:, None, :, None]
        total = batch["hits_so_far"].flatten(0, 1).gather(1, earlier.clamp(max=_DEPTH).long())
        total = (total.new_ones(1, kinds) @ total.reshape(documents, kinds, plans))[:, 0]
        total = total + (taken * self.hits(others).detach()).sum(2)
        return Matches(expected + others, repeated, self.hits(first + others), total)


def _chances_of_uses(chances: Tensor, kind: Tensor, earlier: Tensor) -> Tensor:
    """[D, P, U] that each use matches, after so many uses of its gram."""
    places = (_DEPTH * kind.float()[:, None] + earlier.clamp(max=_DEPTH - 1)).long()
    return chances.flatten(1).gather(1, places.flatten(1)).reshape(places.shape)


def dependence(batch: Batch, picked: Tensor) -> Dependence:
    """`rewards.dependence.unmet`, and what one more sentence would make of it. `picked` is [D, P, N]."""
    documents, plans, sentences = picked.shape
    rows, helpers, chances = _rows_of(picked), batch["need_helpers"].flatten(1), batch["need_chances"].flatten(0, 1)
    helped = rows.index_select(0, _flat(helpers, sentences)).reshape(chances.shape[0], -1, plans)
    left = batch["need_cost"].flatten()[:, None] * (helped * (1 - chances).log()[..., None]).sum(1).exp()
    unmet = left * rows.index_select(0, _flat(batch["need_sentence"], sentences))
    own, relief = (
        _sums(values, index, sentences).reshape(documents, sentences, plans).transpose(1, 2)
        for values, index in (
            (left, batch["need_sentence"]),
            ((unmet[:, None] * chances[..., None]).flatten(0, 1), helpers),
        )
    )
    return Dependence(own, relief, unmet.reshape(documents, -1, plans).sum(1))


def forecast_loss(forecast: Forecast, counts: Tensor) -> Tensor:
    """[D]: cross-entropy of whether each gram is there, and where it is, the Poisson loss of its further uses."""
    first, further = _first_and_further(forecast)
    present = -(first + 1e-6).log() + further - (counts - 1) * (further + 1e-3).log()
    return torch.where(counts > 0, present, forecast.hazards).sum(1)


def _first_and_further(forecast: Forecast) -> tuple[Tensor, Tensor]:
    first = 1 - (-forecast.hazards).exp()
    return first, (forecast.uses / first.clamp(min=1e-4) - 1).clamp(min=0)


def _at_least(forecast: Forecast) -> Tensor:
    """[D, K, _DEPTH] that the reference has each gram over 0, 1, 2... times. Uses after the first are Poisson."""
    first, further = (each[..., None] for each in _first_and_further(forecast))
    counts = torch.arange(_DEPTH - 1.0, device=first.device)
    exactly = (counts * (further + 1e-6).log() - further - counts.clamp(min=1).log().cumsum(0)).exp()
    return first * (1 - F.pad(exactly.cumsum(2), (1, 0))).clamp(min=0)


def _flat(index: Tensor, size: int) -> Tensor:
    """From each document's own numbers [D, entries] to the whole batch's."""
    return (index.long() + size * torch.arange(index.shape[0], device=index.device)[:, None]).flatten()


def _rows_of(values: Tensor) -> Tensor:
    """[D, P, size] to [D * size, P]."""
    return values.transpose(1, 2).flatten(0, 1)


def _sums(values: Tensor, index: Tensor, size: int) -> Tensor:
    """[D * entries, P] to [D * size, P], by an index [D, entries]."""
    return values.new_zeros(index.shape[0] * size, values.shape[1]).index_add(0, _flat(index, size), values)
