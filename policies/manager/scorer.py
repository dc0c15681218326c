"""A small network that corrects each option's gain, from all that is known of it. It is what reads the drafts."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch
from rl_summ.policies.layers import padded_rows, real_rows
from rl_summ.policies.manager.head import first_markers
from rl_summ.policies.manager.view import OPTION_FEATURES, STATE_FEATURES, View
from rl_summ.policies.manager.words import Layout
from rl_summ.text.features import TOKEN_FEATURES

_CUE_SHARPNESS = 3
_FIRST_WEIGHTS = 0.003
"""Small, so that the manager starts by following the gain. Not zero, which would stop the first gradients."""


class Cues(nn.Module):
    """Whether a sentence has words of some kind, and how many. Many rewards turn on one, which a mean would drown."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.kinds = nn.Linear(config.word_vectors.size + TOKEN_FEATURES, config.manager.hidden_size // 2)

    def forward(self, words: Tensor, batch: Batch) -> Tensor:
        """From the vectors of the batch's real tokens to [documents, sentences, hidden]."""
        is_sentence = batch["lengths"] > 0
        layout = Layout(batch["lengths"][is_sentence].long(), words.shape[0])
        features = real_rows(batch["token_features"], batch["tokens"] > 0) / 128
        logits = (_CUE_SHARPNESS * self.kinds(torch.cat([words, features], 1)).float() - 3).clamp(max=10)
        sums = layout.sum(torch.cat([logits.exp(), logits.sigmoid()], 1))
        half = logits.shape[1]
        cues = torch.cat([sums[:, :half].log1p(), sums[:, half:]], 1) / 2 - 0.5
        return padded_rows(cues, is_sentence)


class Scorer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        hidden = config.manager.hidden_size
        self.option, self.state = nn.Linear(OPTION_FEATURES, hidden), nn.Linear(STATE_FEATURES, 2 * hidden)
        self.sentence, self.picks = nn.Linear(2 * hidden, hidden, False), nn.Linear(2 * hidden, 2 * hidden, False)
        self.markers = nn.Parameter(first_markers(config, hidden))
        self.pick_score, self.stop_score = nn.Linear(hidden + OPTION_FEATURES, 1), nn.Linear(hidden, 1)
        self.cues, self.cued = Cues(config), nn.Linear(hidden, hidden, False)
        self.prior = nn.Linear(3 * hidden, 1, False)
        """Scores a sentence whatever has been picked, so it can also choose which to read closely."""
        for layer in (self.sentence, self.picks, self.pick_score, self.stop_score, self.cued, self.prior):
            for weight in layer.parameters():
                nn.init.normal_(weight, std=_FIRST_WEIGHTS)

    def keys(self, encodings: Tensor, cues: Tensor) -> Tensor:
        """[documents, options, hidden]: what is known of each option whatever has been picked."""
        return ((self.sentence(encodings / 8) + self.cued(cues))[:, :, None] + self.markers).flatten(1, 2)

    def forward(self, view: View, batch: Batch, picked: Tensor) -> tuple[Tensor, Tensor]:
        """Scores of stopping [documents, plans, 1] and of the options [documents, plans, options].

        Only the allowed options are scored: most sentences have no draft, and most episodes end before the last step.
        """
        hidden, allowed = self.markers.shape[1], batch["allowed"][..., 1:]
        gist = picked @ batch["encodings"] / (8 * picked.sum(2, keepdim=True).clamp(min=1))
        state = self.state(view.state) + self.picks(gist)
        document, plan, option = allowed.nonzero().unbind(1)
        summary, options = document * allowed.shape[1] + plan, allowed.shape[2]
        places = summary * options + option
        features = view.options.flatten(0, 2).index_select(0, places)
        keys = batch["keys"].flatten(0, 1).index_select(0, document * options + option)
        mixed = torch.tanh(self.option(features) + keys + state[..., :hidden].flatten(0, 1).index_select(0, summary))
        weight = self.pick_score.weight
        scores = F.linear(mixed, weight[:, :hidden], self.pick_score.bias) + F.linear(features, weight[:, hidden:])
        spread = torch.zeros_like(view.rouge_gain).flatten().scatter(0, places, scores[:, 0])
        return self.stop_score(torch.tanh(state[..., hidden:])), spread.reshape(allowed.shape)
