"""Rewards that need a network or the whole summary, paid to many episodes at once."""

from collections.abc import Sequence

from rl_summ.envs.episode import Episode
from rl_summ.rewards.coherence import COHERENT_SENTENCES, adjacent_pairs, capped_sum
from rl_summ.rewards.protocol import Term, score_terms


def pay_deferred(episodes: Sequence[Episode]) -> None:
    """Call once after each step, with the episodes that took it."""
    if episodes[0].article.rules.coherence:
        _pay_coherence([e for e in episodes if e.order_is_final and e.coherence_paid < len(e.texts)])
    finished = [episode for episode in episodes if episode.done]
    for episode in finished:
        episode.finish()
    pay_summaries(finished, episodes[0].article.rules.summary_terms)


def pay_summaries(finished: Sequence[Episode], terms: Sequence[Term]) -> None:
    if finished and terms:
        scores = score_terms(
            terms, [each.article.rules.candidate(each.article.example, each.summary) for each in finished]
        )
        for term in terms:
            for episode, amount in zip(finished, scores[term.name]):
                episode.pay(term.name, amount, -1, term.weight)


def _pay_coherence(episodes: Sequence[Episode]) -> None:
    """Each sentence earns its coherence with the one before it (RNES, algorithm 1)."""
    due = []
    for episode in episodes:
        order = episode.final_order()[:COHERENT_SENTENCES]
        pairs = adjacent_pairs([episode.texts[pick] for pick in order])
        makers = map(max, order, [0, *order])  # The later pick of a pair is the one that made it.
        due += [(episode, pick, pair) for pick, pair in zip(makers, pairs)][episode.coherence_paid :]
        episode.coherence_paid = len(episode.final_order())
    unknown = dict.fromkeys((e.article, pair) for e, _, pair in due if pair not in e.article.coherence_scores)
    if unknown:
        score_pairs = episodes[0].article.rules.coherence
        assert score_pairs
        for (article, pair), score in zip(unknown, score_pairs([pair for _, pair in unknown])):
            article.coherence_scores[pair] = score
    for episode, pick, pair in due:
        before = episode.terms.get("coherence", 0.0)
        total = capped_sum(before, episode.article.coherence_scores[pair])
        episode.pay("coherence", total - before, episode.pick_steps[pick], episode.config.coherence_weight)
