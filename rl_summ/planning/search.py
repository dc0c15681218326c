"""A beam search for the summary with the best expected ROUGE, among those that the policy would consider."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rl_summ.planning.board import Foresight, set_out
from rl_summ.planning.brief import Brief
from rl_summ.planning.outlook import BIGRAM_WORTH
from rl_summ.planning.plans import Plans, View

GAIN_SHARPNESS = 1.5
"""Before RL, an action's logit is its predicted gain times this."""
_CONSIDERED = 6.0
"""How far below the best action's log-probability another's may be."""
_POLICY_WEIGHT = 0.0005
_CRITIC_WEIGHT = 0.1
_WRONG_LENGTH = 1.0


class PlanningModel(Foresight, Protocol):
    def judge(self, view: View, encodings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The policy's logits [documents, plans, 1 + options], and the critic's values [documents, plans]."""


class Choice(NamedTuple):
    sentence: int
    draft: str | None
    score: float


def plan(model: PlanningModel, briefs: Sequence[Brief]) -> list[list[Choice]]:
    """Each document's picks, in the order of picking."""
    board = set_out(model, briefs)
    rows, decoding = board.rows, model.config.decoding
    plans, width = Plans(rows, 1), decoding.beam_size
    documents, options = np.arange(len(briefs))[:, None], rows["exists"].shape[1]
    scale = (rows["usual_length"] + rows["reference_length"])[:, None, None]
    # A sum of these tells a set of options, whatever their order.
    marks, sums = np.random.default_rng(0).integers(2**48, size=(options,)), np.zeros((len(briefs), 1), np.int64)
    log_probs, favour = np.zeros((len(briefs), 1)), decoding.rewrite_bias * (np.arange(options) % 2)
    best, best_taken = np.full(len(briefs), -np.inf), np.zeros((len(briefs), options), int)

    while np.isfinite(log_probs).any():
        view = plans.view()
        logits, values = model.judge(view, rows["encodings"])
        logits += np.append(decoding.stop_bias, GAIN_SHARPNESS * favour)
        logits = np.where(view.allowed, logits, -np.inf)
        logits -= logits.max(2, keepdims=True)
        steps = logits - np.log(np.exp(logits).sum(2, keepdims=True))
        paths = np.where(logits >= -_CONSIDERED * (width > 1), log_probs[..., None] + steps, -np.inf)
        guidance = (decoding.policy_weight or _POLICY_WEIGHT) * paths + _CRITIC_WEIGHT * values[..., None]

        stopped = plans.score + guidance[..., 0] - _WRONG_LENGTH * (plans.is_short | plans.is_long)
        improves = stopped.max(1) > best
        best_taken[improves] = plans.taken[documents[:, 0], stopped.argmax(1)][improves]
        best = np.maximum(best, stopped.max(1))

        going = (plans.surplus[..., None] + view.options[..., 0] + favour) / scale + guidance[..., 1:]
        kept, is_real = _best_distinct(
            going.reshape(len(briefs), -1), (sums[..., None] + marks).reshape(len(briefs), -1), width
        )
        parents, chosen = np.divmod(kept, options)
        log_probs = np.where(is_real, paths[documents, parents, 1 + chosen], -np.inf)
        sums = sums[documents, parents] + marks[chosen]
        plans.reorder(parents)
        plans.add(np.where(is_real, chosen, -1), (view.hits + favour)[documents, parents, chosen])

    scores = plans.alone[:, 0] / (1 + BIGRAM_WORTH) / np.maximum(rows["stems"], 1)
    scores += (rows["relevance"].repeat(2, 1) - scores) * rows["focus"][:, None] / 2
    return [
        [
            Choice(index := int(sentences[option // 2]), drafts[index] if option % 2 else None, float(own[option]))
            for option in sorted(np.flatnonzero(taken), key=taken.__getitem__)
        ]
        for taken, sentences, drafts, own in zip(best_taken, rows["sentence"], board.drafts, scores)
    ]


def _best_distinct(ranks: np.ndarray, sets: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of each row's best few with different sets, and whether each is a real one."""
    top = np.argsort(-ranks, 1, kind="stable")[:, : 3 * width]
    sets = np.take_along_axis(sets, top, 1)
    is_real = np.isfinite(np.take_along_axis(ranks, top, 1)) & ~np.tril(sets[:, :, None] == sets[:, None], -1).any(2)
    order = np.argsort(~is_real, 1, kind="stable")[:, :width]
    return np.take_along_axis(top, order, 1), np.take_along_axis(is_real, order, 1)
