"""The one search: a beam over the env's actions, for the reward that the model was trained for.

A planner that was paid ROUGE expects a score of each summary, and the beam seeks the best among those that the policy
would consider. Any other model is followed: it stops where its policy would. A beam of one is the policy alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows
from rl_summ.envs.rules import PartialSummaries
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.model import Model, for_judging
from rl_summ.forecast.options import Options, set_out
from rl_summ.inference.rerank import rerank
from rl_summ.policies.greedy import Greedy, Preferences
from rl_summ.rewriting.wording import wording
from rl_summ.text.sentences import count_words
from rl_summ.text.tokens import tokenize

_CONSIDERED = 6.0
"""How far below the best action's log-probability another's may be."""
_POLICY_WEIGHT = 0.0005
_WRONG_LENGTH = 1e3


class Choice(NamedTuple):
    sentence: int
    draft: str | None
    score: float


class Found(NamedTuple):
    choices: list[Choice]
    """In the order of picking."""
    relevance: float | None
    """That the document answers its query."""


def search(model: Model, inputs: Sequence[ManagerInput]) -> list[Found]:
    options = set_out(model, inputs)
    actions = [own[own > 0].tolist() for own in _best_actions(model, options)]
    texts = _final_texts(model, options, actions)
    found = []
    for number, (each, own, drafts) in enumerate(zip(inputs, actions, texts)):
        scores, sentences = _scores(options, number), [(action - 1) // 2 for action in own]
        choices = [Choice(index, draft, float(scores[index])) for index, draft in zip(sentences, drafts) if draft != ""]
        relevance = float(options.outputs["answerable"][number]) if each.example.request.has_query else None
        found.append(Found(choices, relevance))
    return found


class _Ranking:
    """How a beam compares its plans. Arrays are [documents, plans, ...]."""

    def __init__(self, config: Config, in_order: np.ndarray) -> None:
        # A pointer's beam is its worker's.
        self.width = config.decoding.beam_size if config.plans or config.task == "take_or_skip" else 1
        self._is_guided = config.plans and self.width > 1
        self.stops_freely = self._is_guided and config.forecast_weight > 0
        # RNES's own beam seeks the likeliest sequence of takes and skips, of any length.
        self._any_length = in_order[:, None] & (self.width > 1 and config.decoding.stop_rule == "best_pick")
        self._policy_weight = config.decoding.policy_weight or _POLICY_WEIGHT

    def is_open(self, preferences: Preferences, allowed: np.ndarray) -> np.ndarray:
        """[actions] that a plan may go on with."""
        steps, stops = preferences
        if self.stops_freely:
            return steps >= steps.max(2, keepdims=True) - _CONSIDERED
        return allowed & ((stops[..., None] == (np.arange(allowed.shape[2]) == 0)) | self._any_length[..., None])

    def ranks(self, paths: np.ndarray, judged: Rows, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Of stopping, and of going on with each option, from the log-probabilities of the `paths` [actions]."""
        # Summaries of different lengths are compared by their mean step, or the shortest would always be likeliest.
        stopped, going = paths[..., 0] / np.where(self._any_length | self.stops_freely, 1, steps), paths[..., 1:]
        if not self._is_guided:
            return stopped, going
        ahead = judged["values"][..., 1]  # Of the rewards that only the policy and the critic know.
        return (
            self._policy_weight * (stopped + ahead) + judged["outcome"],
            self._policy_weight * (going + ahead[..., None]) + judged["prospects"],
        )


def _best_actions(model: Model, options: Options) -> np.ndarray:
    """[documents, steps], padded with 0."""
    rows = for_judging(options.rows | options.outputs)
    (count, size), in_order = rows["exists"].shape, options.limits["in_order"]
    ranking, greedy = _Ranking(model.config, in_order), Greedy(model.config.decoding, in_order)
    summaries, documents = PartialSummaries(options.limits, 1), np.arange(count)[:, None]
    # A sum of these tells a set of options, whatever their order.
    marks, sums = np.random.default_rng(0).integers(2**48, size=(size,)), np.zeros((count, 1), np.int64)
    paths, history = np.zeros((count, 1)), np.zeros((count, 1, 2), np.float32)
    best, best_picks = np.full(count, -np.inf), np.zeros((count, size // 2 + 1), np.int64)

    while np.isfinite(paths).any():
        picks, allowed = summaries.picks, summaries.allowed()
        state = {"picks": picks, "allowed": allowed, "history": history}
        judged = _judged(model, rows | state, np.any(np.isfinite(paths), axis=1))
        preferences = greedy.prefer(judged["log_probs"], allowed, picks, paths)
        extended = np.where(ranking.is_open(preferences, allowed), paths[..., None] + preferences.steps, -np.inf)
        stopped, going = ranking.ranks(extended, judged, picks.shape[2])

        stopped = stopped - _WRONG_LENGTH * (summaries.is_short | summaries.is_long)
        improves = stopped.max(1) > best
        best_picks[improves, : picks.shape[2]] = picks[documents[:, 0], stopped.argmax(1)][improves]
        if ranking.stops_freely:  # The expected score rises with the length and then falls.
            going[np.isfinite(stopped.max(1)) & ~improves & (best > -_WRONG_LENGTH / 2)] = -np.inf
        best = np.maximum(best, stopped.max(1))

        sets = (sums[..., None] + marks).reshape(count, -1)
        kept, is_real = _best_distinct(going.reshape(count, -1), sets, ranking.width)
        parents, chosen = np.divmod(kept, size)
        paths = np.where(is_real, extended[documents, parents, 1 + chosen], -np.inf)
        sums, history = sets[documents, kept], judged["next_history"][documents, parents]
        greedy.reorder(parents)
        summaries.reorder(parents)
        summaries.add(np.where(is_real, 1 + chosen, 0))
    return best_picks


def _judged(model: Model, rows: Rows, is_going: np.ndarray) -> Rows:
    """Documents whose search is over get zeros."""
    if is_going.all():
        return model.run("judge", rows)
    judged = model.run("judge", {name: each[is_going] for name, each in rows.items()})
    spread = {name: np.zeros_like(each, shape=(len(is_going), *each.shape[1:])) for name, each in judged.items()}
    for name, each in judged.items():
        spread[name][is_going] = each
    return spread


def _best_distinct(ranks: np.ndarray, sets: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of each row's best few with different sets, and whether each is a real one."""
    top = np.argsort(-ranks, 1, kind="stable")[:, : 3 * width]
    sets = np.take_along_axis(sets, top, 1)
    is_real = np.isfinite(np.take_along_axis(ranks, top, 1)) & ~np.tril(sets[:, :, None] == sets[:, None], -1).any(2)
    order = np.argsort(~is_real, 1, kind="stable")[:, :width]
    return np.take_along_axis(top, order, 1), np.take_along_axis(is_real, order, 1)


def _final_texts(model: Model, options: Options, actions: list[list[int]]) -> list[list[str | None]]:
    """None for a copy, and empty for a rewrite that is left out. Without drafts, the worker rewrites now."""
    if model.config.drafts_first:
        return [[None if a % 2 else drafts[(a - 1) // 2] for a in own] for own, drafts in zip(actions, options.drafts)]
    picks = [
        [
            (
                each.example.sentence(index := (action - 1) // 2),
                not (action % 2 or each.stays_whole[index] or each.example.request.copy_only),
            )
            for action in own
        ]
        for each, own in zip(options.inputs, actions)
    ]
    wanted = [sentence for own in picks for sentence, is_sent in own if is_sent]
    rewrites = iter(model.rewrite(wanted) if wanted else [])
    results = []
    for each, own in zip(options.inputs, picks):
        alternatives = [next(rewrites) if is_sent else [sentence.text] for sentence, is_sent in own]
        chosen = rerank(alternatives) if model.config.decoding.rerank else [best for best, *_ in alternatives]
        request, said, texts = each.example.request, set(), list[str | None]()
        for (sentence, _), text in zip(own, chosen):
            words = wording(tokenize(text))
            # A limit was kept for the source's length, so under one a rewrite may not be longer.
            is_longer = request.max_words is not None and count_words(text) > count_words(sentence.text)
            texts.append(None if text == sentence.text or is_longer else "" if words in said else text)
            said.add(words)
        results.append(texts)
    return results


def _scores(options: Options, number: int) -> np.ndarray:
    """From 0 to 1 for each sentence: that it holds the answer, or else the share of it that a reference would have."""
    outputs = options.outputs
    if options.inputs[number].example.request.has_query:
        return outputs["answer"][number] * outputs["answerable"][number]
    return outputs["density"][number]
