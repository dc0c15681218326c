"""Rewards that need a network or the whole summary, paid to many episodes at once."""

from collections.abc import Sequence

from rl_summ.envs.episode import Episode
from rl_summ.rewards.coherence import adjacent_pairs

# Without these caps from RNES's code, coherence would reward length.
_COHERENT_SENTENCES = 6
_COHERENCE_CAP = 3.0


def pay_deferred(episodes: Sequence[Episode]) -> None:
    """Call once after each step, with the episodes that took it."""
    if episodes[0].article.rules.coherence:
        _pay_coherence([e for e in episodes if e.order_is_final and e.coherence_paid < len(e.texts)])
    for episode in episodes:
        if episode.done:
            episode.finish()
            for reward in episode.article.rules.user_rewards:
                example = episode.article.example
                amount = reward(episode.summary, example.text, example.summary, example.id)
                episode.pay(reward.name, amount, -1, reward.weight)


def _pay_coherence(episodes: Sequence[Episode]) -> None:
    """Each sentence earns its coherence with the one before it (RNES, algorithm 1)."""
    due = []
    for episode in episodes:
        order = episode.final_order()[:_COHERENT_SENTENCES]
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
        total = min(max(before + episode.article.coherence_scores[pair], -_COHERENCE_CAP), _COHERENCE_CAP)
        episode.pay("coherence", total - before, episode.pick_steps[pick], episode.config.coherence_weight)
