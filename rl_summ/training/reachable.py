"""What a search that knows the rewards earns: a yardstick for RL, where the rewards are cheap enough to search."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rl_summ.data.example import Example
from rl_summ.envs.episode import EnvContext
from rl_summ.rewards.protocol import Term, score_terms
from rl_summ.rewards.terms import stepwise_terms
from rl_summ.text.sentences import count_words, one_line
from rl_summ.training.pseudo_references import best_summaries

MOST_DOCUMENTS = 16
_SECONDS = 15
_CHEAP_SECONDS = 0.03
"""To score one summary. A search scores some hundreds for each document, which a paid service should be spared."""


def compared_terms(context: EnvContext) -> list[Term]:
    """The paid rewards that a summary's text decides. None if that is only the papers', which have their oracle."""
    own = [term for term in context.summary_terms if term.weight]
    papers = stepwise_terms(context.config, context.config.data.summaries, None)
    return [term for term in papers if own and term.weight] + own


def reachable(examples: Sequence[Example], context: EnvContext) -> tuple[int, dict[str, float]]:
    """How many of the first documents there was time to search, and the means over them, as validation names them."""
    terms, started = compared_terms(context), time.monotonic()
    score_terms(terms, [context.candidate(each, one_line(each.sentence_texts[0])) for each in examples])
    if time.monotonic() - started > _CHEAP_SECONDS * len(examples):
        return 0, {}
    found: list[str] = []
    for example in examples:
        if found and time.monotonic() - started > _SECONDS:
            break
        found += best_summaries([example], replace(context, summary_terms=terms))
    scores = score_terms(terms, list(map(context.candidate, examples, found)))
    means = {f"reward/{name}": float(np.mean(each)) for name, each in scores.items()}
    return len(found), means | {"words": float(np.mean(list(map(count_words, found))))}


def comparable(figures: Mapping[str, float], terms: Sequence[Term]) -> dict[str, float]:
    """With the total of these terms alone."""
    own = {f"reward/{term.name}": figures[f"reward/{term.name}"] for term in terms}
    total = sum(term.weight * score for term, score in zip(terms, own.values()))
    return own | {"reward/total": total, "words": figures["words"]}
