"""What every kind of worker offers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example, Sentence
from rl_summ.policies.layers import Network


class Exploration(NamedTuple):
    greedy: list[str]
    """One for each sentence: self-critic's baseline, and what the manager is paid for."""
    sampled: list[list[str]]
    """[sentences][samples]"""
    rows: Rows
    """What `log_probs` needs, a row a sentence, with the sampler's own `log_probs` [sentences, samples]."""


class Worker(Network):
    """Rewrites sentences. A text that is not fit to publish becomes the source's own, or empty under `omit_refused`."""

    never_fails = False
    """If it can fail, the source's own text is the mark of that, and must not be rewarded as a choice."""

    def take_advice(self, advise: Callable[[Sequence[Example]], object]) -> None:
        """Offers a planner's function that sets documents' `token_worth`."""

    def rewrite(self, sentences: Sequence[Sentence], beam_size: int) -> list[list[str]]:
        """At least one rewrite of each sentence, best first."""
        raise NotImplementedError

    def explore(self, sentences: Sequence[Sentence], samples: int, generator: torch.Generator) -> Exploration:
        raise NotImplementedError

    def log_probs(self, batch: Batch) -> Tensor:
        """[sentences, samples] of the sampled rewrites, with gradients."""
        raise NotImplementedError
