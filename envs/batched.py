"""The one env: many episodes on each of many documents, stepped together. The public envs are batches of one."""

from collections.abc import Mapping, Sequence

import numpy as np

from rl_summ.envs.episode import Article, EnvContext, Episode
from rl_summ.envs.rules import PartialSummaries
from rl_summ.forecast.options import Options
from rl_summ.rewards.coherence import COHERENT_SENTENCES, adjacent_pairs, capped_sum
from rl_summ.rewards.dependence import unmet
from rl_summ.rewards.protocol import score_terms


class BatchedEnv:
    """Actions are those of `rules.py`. A reward that needs a network or a whole summary gets one batch for all."""

    def __init__(self, context: EnvContext) -> None:
        self.context = context

    def reset(self, options: Options, episodes: int = 1) -> np.ndarray:
        """Gives the mask [documents, episodes, actions]."""
        self.options, self.summaries = options, PartialSummaries(options.limits, episodes)
        articles = [Article(each, self.context) for each in options.inputs]
        self.groups = [[Episode(*each) for _ in range(episodes)] for each in zip(articles, options.drafts)]
        self.episodes = [episode for group in self.groups for episode in group]
        self.picking = np.ones((len(articles), episodes), bool)
        self.mask = self.summaries.allowed()
        self._picked = np.zeros((*self.picking.shape, self.mask.shape[2] // 2), bool)
        self._unmet = np.zeros(self.picking.shape)
        return self.mask

    @property
    def done(self) -> bool:
        return all(episode.done for episode in self.episodes)

    def step(self, actions: np.ndarray) -> np.ndarray:
        """A step of picking in each episode that has not stopped. An action that the mask forbids stops it."""
        was_picking = self.picking
        actions = actions * was_picking * np.take_along_axis(self.mask, actions[..., None], 2)[..., 0]
        self.summaries.add(actions)
        self.mask = self.summaries.allowed() & (actions > 0)[..., None]
        self.picking = self.mask[..., 1:].any(2)
        self.mask[..., 0] |= ~self.picking
        for document, number in zip(*np.nonzero(was_picking)):
            episode = self.groups[document][number]
            episode.picking = bool(self.picking[document, number])
            episode.act(int(actions[document, number]))
        if self.context.config.pays_dependence:
            self._pay_dependence(actions)
        self._pay_deferred()
        return self.mask

    def supply(self, rewrites: Mapping[Episode, str]) -> None:
        """The worker's turn, in episodes that await a rewrite."""
        for episode, rewrite in rewrites.items():
            episode.supply(rewrite)
        self._pay_deferred()

    def worker_gains(self, samples: Sequence[tuple[Episode, int, str]]) -> list[float]:
        """What each finished episode would have earned more with that text for that pick: self-critic's advantage."""
        gains = np.zeros(len(samples))
        if differing := {n: each for n, each in enumerate(samples) if each[2] != each[0].texts[each[1]]}:
            gains[list(differing)] = [episode.rouge_gain(pick, text) for episode, pick, text in differing.values()]
            terms = [term for term in self.context.summary_terms if term.weight]
            others = [(episode, episode.summary_with(pick, text)) for episode, pick, text in differing.values()]
            scores = score_terms(terms, [self.context.candidate(each.article.example, text) for each, text in others])
            for name, weight, _ in terms:
                gains[list(differing)] += weight * np.subtract(scores[name], [each.terms[name] for each, _ in others])
        return gains.tolist()

    def _pay_dependence(self, actions: np.ndarray) -> None:
        """A pick pays for the needs that it brings, and is repaid for those that it meets."""
        documents, numbers = np.nonzero(actions)
        self._picked[documents, numbers, (actions[documents, numbers] - 1) // 2] = True
        before = self._unmet
        self._unmet = np.array([unmet(each.needs.needs, own) for each, own in zip(self.options.inputs, self._picked)])
        for document, number, change in zip(documents, numbers, (before - self._unmet)[documents, numbers].tolist()):
            episode = self.groups[document][number]
            episode.pay("coherence", change, len(episode.picks) - 1, episode.config.coherence_weight)

    def _pay_deferred(self) -> None:
        if self.context.coherence:
            self._pay_pairs([each for each in self.episodes if each.order_is_final])
        if self.done:
            terms = self.context.summary_terms
            scores = score_terms(terms, [self.context.candidate(e.article.example, e.summary) for e in self.episodes])
            for number, episode in enumerate(self.episodes):
                episode.finish()
                for term in terms:
                    episode.pay(term.name, scores[term.name][number], -1, term.weight)

    def _pay_pairs(self, episodes: Sequence[Episode]) -> None:
        """Each sentence earns its coherence with the one before it (RNES, algorithm 1)."""
        due = []
        for episode in (each for each in episodes if each.coherence_paid < len(each.texts)):
            order = episode.final_order()[:COHERENT_SENTENCES]
            pairs = adjacent_pairs([episode.texts[pick] for pick in order])
            makers = map(max, order, [0, *order])  # The later pick of a pair is the one that made it.
            due += [(episode, pick, pair) for pick, pair in zip(makers, pairs)][episode.coherence_paid :]
            episode.coherence_paid = len(episode.final_order())
        unknown = dict.fromkeys((e.article, pair) for e, _, pair in due if pair not in e.article.coherence_scores)
        if unknown and self.context.coherence:
            for (article, pair), score in zip(unknown, self.context.coherence([pair for _, pair in unknown])):
                article.coherence_scores[pair] = score
        for episode, pick, pair in due:
            before = episode.terms.get("coherence", 0.0)
            total = capped_sum(before, episode.article.coherence_scores[pair])
            episode.pay("coherence", total - before, pick, episode.config.coherence_weight)
