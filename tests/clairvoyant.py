"""The real manager's arithmetic, on a forecast that is the very reference."""

import numpy as np
import torch
from documents import settings, vocabulary

from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.options import set_out
from rl_summ.forecast.stemmed import Stemmed
from rl_summ.policies.manager.gain import Forecast
from rl_summ.policies.networks import Networks
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.tokens import tokenize


class Clairvoyant(Networks):
    """Of one document. It drafts as it is told, and its scorer adds nothing to the gain."""

    def __init__(self, example, overrides=None, drafts=None):
        super().__init__(Blueprint(settings({"decoding.rewrite_bias": 0} | (overrides or {}), "hysum"), vocabulary()))
        self.source, self._drafts = ManagerInput.of(example, vocabulary()), drafts or {}
        reference = Stemmed([tokenize(example.summary)], self.source.text.numbers)
        uses = torch.tensor(np.append(0, reference.counts_of(self.source.kinds)), dtype=torch.float32)[None]
        forecast = Forecast(50.0 * (uses > 0), uses, torch.ones_like(uses), torch.tensor(reference.lengths).float())
        self.manager.gain.mix = lambda *_: forecast
        for weight in [*self.manager.scorer.parameters(), *self.manager.critic.parameters()]:
            weight.data.zero_()

    def rewrite(self, sentences):
        return [[self._drafts.get(sentence.text, sentence.text)] for sentence in sentences]

    def batch(self):
        options = set_out(self, [self.source])
        return self.manager.tensors(options.rows | options.outputs)
