"""Lengths and queries to practise on, made up from the training data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.example import Example

_WORDS_A_PICK = (3, 20)
"""The least and the most that is asked for, for each of `manager.max_picks`."""
_SHARE_IN_SENTENCES = 0.3
_QUERY_WORDS = (2, 6)


def with_random_requests(examples: Sequence[Example], config: Config, seed: int) -> list[Example]:
    rng = np.random.default_rng(seed)
    results, asks_lengths = [], config.plans and _pays_for_a_length(config)
    for example in examples:
        if config.plans and rng.random() < config.rl.query_share and example.summary and not example.request.query:
            example = _with_query(example, rng)
        if asks_lengths and rng.random() < config.rl.length_share:
            example = _with_length(example, config.manager.max_picks or 1, rng)
        results.append(example)
    return results


def with_limits(examples: Sequence[Example], config: Config) -> Sequence[Example]:
    """Without a limit, the whole text would keep the answer best."""
    if not config.learns_answers:
        return examples
    return [replace(each, request=replace(each.request, max_words=config.target_words)) for each in examples]


def _pays_for_a_length(config: Config) -> bool:
    """A made-up length is noise to a reward that does not know of it."""
    built_in = {name for name, each in config.rewards.items() if each.weight and not each.function}
    return bool(config.rouge_weight or built_in & {"coverage", "length"})


def _with_query(example: Example, rng: np.random.Generator) -> Example:
    """Some words of one reference sentence, which then is the whole reference."""
    lines = example.summary.split("\n")
    answer = lines[rng.integers(len(lines))]
    query = " ".join(rng.permutation(answer.split())[: rng.integers(*_QUERY_WORDS)])
    return replace(example, summary=answer, request=replace(example.request, query=query))


def _with_length(example: Example, max_picks: int, rng: np.random.Generator) -> Example:
    """Drawn without a look at the reference, whose length it would give away."""
    if rng.random() < _SHARE_IN_SENTENCES:
        return replace(example, request=replace(example.request, sentences=1 + int(rng.integers(max_picks))))
    words = round(max_picks * np.exp(rng.uniform(*np.log(_WORDS_A_PICK))))
    return replace(example, request=replace(example.request, words=words))
