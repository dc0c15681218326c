"""What the manager sees of each option and of the summary so far. Shapes are those of `gain.py`."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from rl_summ.data.batch import Batch
from rl_summ.forecast.inputs import USUAL_LENGTH
from rl_summ.policies.manager.gain import REWARD_IN_HITS, Gain, dependence

OPTION_FEATURES = 24
STATE_FEATURES = 15
_HOPE = 0.5
"""The share of a partial summary's unmet needs that its later picks may yet meet."""
_DANGLES = 2
"""The most that a sentence's needs cost when it only leaves the reader puzzled."""


class View(NamedTuple):
    rouge_gain: Tensor
    """[D, P, O] expected hits, less the price of the words."""
    other_gain: Tensor
    """[D, P, O] in hits, from answers and needs."""
    misleading_gain: Tensor
    """[D, P, O] the part of that which is due to needs that would do worse than dangle."""
    options: Tensor
    """[D, P, O, OPTION_FEATURES]"""
    state: Tensor
    """[D, P, STATE_FEATURES]"""
    outcome: Tensor
    """[D, P] of stopping here, in step with the expected ROUGE F1."""
    prospects: Tensor
    """[D, P, O] of going on with each option. They compare partial summaries with as many picks."""


def view_of(gain: Gain, batch: Batch, taken: Tensor) -> View:
    """`taken` is [D, P, O]."""
    price, length, reference, asked, rouge_weight = (
        batch[name][:, None]
        for name in ("price", "summary_length", "reference_length", "asked_words", "forecast_weight")
    )
    stems, words, exists = (batch[name][:, None].float() for name in ("option_stems", "option_words", "exists"))
    picked, is_draft = by_sentence(taken), both_versions(torch.zeros_like(batch["density"]), 1)[:, None]
    count, own_stems, own_words, rewrites = ((taken * each).sum(2) for each in (1, stems, words, is_draft))

    matches, needs = gain.matches(batch, taken), dependence(batch, picked)
    hits, favour = gain.hits(matches.expected), batch["rewrite_bias"][:, None]
    plain_gain = hits - price[..., None] * stems
    rouge_gain = plain_gain + favour[..., None] * is_draft
    need_price = REWARD_IN_HITS * batch["dependence_weight"][:, None]
    answers = both_versions(batch["answer_hits"])[:, None] * (1 - is_draft * (1 - gain["drafted_answer"].clamp(max=1)))
    need_gain = need_price[..., None] * both_versions(needs.relief - needs.own)
    other_gain = answers + need_gain
    brought, met = (F.relu(each - _DANGLES) for each in (needs.own, needs.relief))
    misleading_gain = need_price[..., None] * both_versions(met - brought)

    own_hits, own_answers = matches.total + favour * rewrites, (taken * answers).sum(2)
    surplus, score = own_hits - price * own_stems, own_hits / (own_stems + reference)
    scale, unmet = length + reference, need_price * needs.total
    outcome = rouge_weight * score + (own_answers - unmet) / scale
    ahead = (rouge_weight * surplus + own_answers - _HOPE * unmet)[..., None]
    prospects = (ahead + rouge_weight[..., None] * rouge_gain + answers + _HOPE * need_gain) / scale[..., None]

    room, is_asked = torch.where(asked > 0, asked - own_words, 0), (asked > 0).float()
    salience = batch["salience"].masked_fill(batch["lengths"] == 0, -1e4).log_softmax(1)
    density = batch["density"] / batch["density"].amax(1, keepdim=True).clamp(min=1e-6)
    facts = [salience.clamp(min=-12) / 3 + 1, *batch["facts"].unbind(2), density]
    follows, precedes = F.pad(picked[..., :-1], (1, 0)), F.pad(picked[..., 1:], (0, 1))
    options = [
        plain_gain,
        *(matches.expected / 5).unbind(3),
        hits / stems.clamp(min=1),
        stems / 15 - 1.5,
        (matches.alone - hits) / 3,
        matches.repeated[..., 0] / stems.clamp(min=1),
        matches.repeated[..., 1] / (stems - 1).clamp(min=1),
        (plain_gain - _swapped(plain_gain)) * _swapped(exists),
        (stems - _swapped(stems)) / 10 * _swapped(exists),
        both_versions(follows),
        torch.tanh((room[..., None] - words) / 20) * is_asked[..., None],
        *(both_versions(each)[:, None] for each in facts),
        *(both_versions(each.clamp(max=3)) for each in (needs.own, needs.relief)),
        both_versions(batch["answer"])[:, None] * 3,
        both_versions(precedes),
        both_versions(picked.cumsum(2) / count.clamp(min=1)[..., None]),
        ((own_words[..., None] + words - USUAL_LENGTH) / 10).clamp(-5, 10),
    ]
    state = [
        (2 * rewrites - count) / count.clamp(min=2) * batch["reads_history"][:, None],
        plain_gain.masked_fill(~batch["allowed"][..., 1:], -5).amax(2) / 3,
        surplus / length * 10,
        score * 3,
        price * 3,
        own_stems / length,
        torch.tanh(count / 4),
        (count == 0).float(),
        torch.tanh(room / 40),
        is_asked,
        (batch["asked_sentences"] > 0).float()[:, None],
        torch.tanh(torch.log(length / USUAL_LENGTH)),
        batch["focus"][:, None],
        ((own_words - USUAL_LENGTH) / 15).clamp(max=8),
        needs.total.clamp(max=3),
    ]
    features = _stacked(options, hits), _stacked(state, count)
    return View(rouge_gain, other_gain, misleading_gain, *features, outcome, prospects)


def by_sentence(options: Tensor) -> Tensor:
    return options[..., ::2] + options[..., 1::2]


def both_versions(sentences: Tensor, added_to_draft: float = 0) -> Tensor:
    """[..., N] to [..., O]."""
    return torch.stack([sentences, sentences + added_to_draft], -1).flatten(sentences.dim() - 1)


def _swapped(options: Tensor) -> Tensor:
    """[D, P, O]: each sentence's other version."""
    return torch.stack([options[..., 1::2], options[..., ::2]], -1).flatten(2)


def _stacked(columns: list[Tensor], like: Tensor) -> Tensor:
    """Along a last axis. ONNX Runtime joins whole blocks and transposes them much faster than it interleaves."""
    blocks = torch.cat([column.expand_as(like) for column in columns])
    return blocks.reshape(len(columns), -1).t().reshape(*like.shape, len(columns))
