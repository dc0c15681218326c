"""Scores on held-out documents, as sums that runners can add up."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rl_summ.data.example import Example
from rl_summ.envs.episode import Rules
from rl_summ.evaluation.metrics import ROUGE_TYPES, rouge
from rl_summ.inference.decoding import decode
from rl_summ.policies.layers import Network
from rl_summ.policies.networks import Networks
from rl_summ.rewards.coherence import adjacent_pairs
from rl_summ.rewards.protocol import score_terms
from rl_summ.rewards.terms import stepwise_terms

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


def summary_sums(networks: Networks, examples: Sequence[Example], rules: Rules) -> Sums:
    summaries = decode(networks, examples)
    sentences = [sentence for summary in summaries for sentence in summary.sentences]
    texts = [summary.text for summary in summaries]
    values = {
        **(_rouge(texts, examples, rules) if examples[0].summary else {}),
        **_rewards(networks, texts, examples, rules),
        "sentences": [len(summary.sentences) for summary in summaries],
        "words": [len(summary.text.split()) for summary in summaries],
        "copy_rate": [sentence.action == "copy" for sentence in sentences],
    }
    if networks.coherence:
        pairs = [pair for summary in summaries for pair in adjacent_pairs(summary.text.split("\n"))]
        values["coherence"] = networks.coherence.score(pairs)
    return {name: (float(np.sum(each)), len(each)) for name, each in values.items()}


def _rouge(texts: Sequence[str], examples: Sequence[Example], rules: Rules) -> dict[str, Any]:
    scores = rouge(texts, [example.summary for example in examples], rules.rouge_tokenizer)
    return {**scores, "mean": np.mean([scores[name] for name in ROUGE_TYPES], axis=0)}


def _rewards(networks: Networks, texts: Sequence[str], examples: Sequence[Example], rules: Rules) -> dict[str, Any]:
    coherence = networks.coherence.score if networks.coherence else None
    terms = [*stepwise_terms(rules.config, bool(examples[0].summary), coherence), *rules.summary_terms]
    scores = score_terms(terms, list(map(rules.candidate, examples, texts)))
    total = np.dot([term.weight for term in terms], [scores[term.name] for term in terms])
    return {f"reward/{name}": each for name, each in [*scores.items(), ("total", total)]}
