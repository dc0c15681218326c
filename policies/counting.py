"""Lets a manager without a forecast take a length or a query: its salience, and counting words, stand in for one."""

from collections.abc import Sequence

import numpy as np
import torch

from rl_summ.data.example import Example, Sentence
from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.plans import View
from rl_summ.planning.reading import steered
from rl_summ.planning.search import GAIN_SHARPNESS, PlanningModel
from rl_summ.planning.stemmed import FIRST_BIGRAM
from rl_summ.policies.networks import Networks
from rl_summ.policies.planner import Planner

_WORDS_A_PICK = 9
"""A reference's, for each of `manager.max_picks`."""
_REUSED_SHARE = (0.6, 0.3)
"""Of a salient sentence's words and bigrams."""


def planning_model(networks: Networks) -> PlanningModel:
    return networks.manager if isinstance(networks.manager, Planner) else _Counting(networks)


class _Counting:
    def __init__(self, networks: Networks) -> None:
        self._networks, self.config, self.vocabulary = networks, networks.config, networks.blueprint.vocabulary

    @torch.no_grad()
    def salience(self, examples: Sequence[Example]) -> np.ndarray:
        return self._networks.manager.salience(examples)

    def read(self, briefs: Sequence[Brief]) -> list[Reading]:
        length = _WORDS_A_PICK * (self.config.manager.max_picks or 1)
        readings = []
        for brief, salience in zip(briefs, steered(self.salience([each.example for each in briefs]), briefs)):
            grams, salience = brief.text.grams, salience[: len(brief.example)]
            chances = np.exp(salience - salience.max()) ** 0.5  # Flatter, as RL leaves it nearly certain of one.
            chances *= length / max(chances @ brief.text.lengths, 1)
            keys, kind = np.unique(grams.keys, return_inverse=True)
            uses = np.bincount(kind, chances[grams.sentence]) * np.where(keys < FIRST_BIGRAM, *_REUSED_SHARE)
            readings.append(Reading(salience, np.zeros((len(salience), 1)), keys, uses, uses, length))
        return readings

    @torch.no_grad()
    def draft(self, sentences: Sequence[Sentence]) -> list[str]:
        assert self._networks.worker
        return [best for best, *_ in self._networks.worker.rewrite(sentences, beam_size=1)]

    def judge(self, view: View, encodings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = np.pad(GAIN_SHARPNESS * view.options[..., 0], ((0, 0), (0, 0), (1, 0)))
        return logits, np.zeros(logits.shape[:2])
