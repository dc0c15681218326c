"""Scores on held-out documents, as sums that runners can add up."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rl_summ.data.example import Example
from rl_summ.envs.episode import EnvContext
from rl_summ.evaluation.metrics import ROUGE_TYPES, rouge
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.inference.search import Choice, search
from rl_summ.policies.layers import Network
from rl_summ.policies.networks import Networks
from rl_summ.rewards.coherence import adjacent_pairs
from rl_summ.rewards.dependence import unmet
from rl_summ.rewards.protocol import score_terms
from rl_summ.rewards.terms import stepwise_terms
from rl_summ.text.sentences import count_words, first_words, one_line

Sums = dict[str, tuple[float, float]]
"""Each measure's total and count."""


def means(parts: Sequence[Sums]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for part in parts:
        totals.update({name: total for name, (total, _) in part.items()})
        counts.update({name: count for name, (_, count) in part.items()})
    return {name: totals[name] / count for name, count in counts.items() if count}


@torch.inference_mode()
def supervised_sums(network: Network, examples: Sequence[Example], seed: int) -> Sums:
    rows = network.supervised_rows(examples, np.random.default_rng(seed))
    terms = network.supervised_terms(network.tensors(rows)) if rows else {}
    return {name: (float(term.sum()), float(rows["count"].sum())) for name, term in terms.items()}


def summary_sums(networks: Networks, examples: Sequence[Example], context: EnvContext) -> Sums:
    """Of the summaries that users would get, after the search."""
    config, inputs = networks.config, [ManagerInput.of(each, networks.vocabulary) for each in examples]
    found = [sorted(own) if config.decoding.order == "document" else own for own, _ in search(networks, inputs)]
    lines = list(map(_lines, inputs, found))
    texts = list(map("\n".join, lines))
    picked = [np.isin(np.arange(len(each)), [index for index, *_ in own]) for each, own in zip(examples, found)]
    costs = np.array([unmet(each.needs.needs, own) for each, own in zip(inputs, picked)])
    values = {
        **(_rouge(texts, examples, context) if examples[0].summary else {}),
        **_rewards(networks, texts, examples, context, costs),
        "sentences": list(map(len, found)),
        "words": list(map(count_words, texts)),
        "copy_rate": [choice.draft is None for own in found for choice in own],
        "unmet_needs": costs,
    }
    if networks.coherence:
        values["coherence"] = networks.coherence.score([pair for own in lines for pair in adjacent_pairs(own)])
    return {name: (float(np.sum(each)), len(each)) for name, each in values.items()}


def _lines(source: ManagerInput, choices: Sequence[Choice]) -> list[str]:
    texts, max_words = source.example.sentence_texts, source.example.request.max_words
    lines = source.titled((index, draft or texts[index]) for index, draft, _ in choices)
    return [first_words(line, max_words) if max_words else one_line(line) for line in lines]


def _rouge(texts: Sequence[str], examples: Sequence[Example], context: EnvContext) -> dict[str, Any]:
    scores = rouge(texts, [example.summary for example in examples], context.rouge_tokenizer)
    return {**scores, "mean": np.mean([scores[name] for name in ROUGE_TYPES], axis=0)}


def _rewards(
    networks: Networks, texts: Sequence[str], examples: Sequence[Example], context: EnvContext, costs: np.ndarray
) -> dict[str, Any]:
    config, coherence = context.config, networks.coherence.score if networks.coherence else None
    terms = [*stepwise_terms(config, bool(examples[0].summary), coherence), *context.summary_terms]
    scores: dict[str, Any] = score_terms(terms, list(map(context.candidate, examples, texts)))
    weights = {term.name: term.weight for term in terms}
    if config.coherence.kind == "dependence":
        scores["coherence"], weights["coherence"] = -costs, config.coherence_weight
    total = np.dot(list(weights.values()), [scores[name] for name in weights])
    return {f"reward/{name}": each for name, each in [*scores.items(), ("total", total)]}
