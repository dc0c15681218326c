"""The labels and losses that teach the encoder and the forecaster what references hold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows, stack
from rl_summ.data.example import Example
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.shortlist import shortlist
from rl_summ.forecast.stemmed import Stemmed
from rl_summ.policies.layers import MASKED
from rl_summ.policies.manager.gain import Forecast, forecast_loss
from rl_summ.policies.manager.pointer import pick_labels
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

_FORECAST_WEIGHT = 0.05
_LENGTH_WEIGHT = 10
_SHARE_WITH_LENGTH = 0.3
"""Of documents whose forecast is told the reference's length, as a request for so many words will tell it."""


def planner_rows(examples: Sequence[Example], config: Config, vocabulary: Vocabulary, rng: np.random.Generator) -> Rows:
    documents = []
    for example in examples:
        if rng.random() < _SHARE_WITH_LENGTH:
            words = sum(word[0].isalnum() for word in tokenize(example.summary))
            example = replace(example, request=replace(example.request, words=max(words, 1)))
        source = ManagerInput.of(example, vocabulary)
        rows = {name: each for name, each in source.rows(config).items() if not name.startswith("use_")}
        documents.append(rows | planner_labels(source, config))
    return stack(documents)


def planner_labels(source: ManagerInput, config: Config) -> Rows:
    reference = Stemmed([tokenize(source.example.summary)], source.text.numbers)
    picks = pick_labels(source.example, config.manager_pretraining)[1][:, 1:].sum(0)
    return {
        "targets": (picks / picks.sum()).astype(np.float32),
        "token_labels": source.example.token_labels,
        "reference_counts": np.append(0, reference.counts_of(source.kinds)).clip(max=255).astype(np.uint8),
        "reference_words": np.array(max(reference.lengths[0], 1), np.float32),
    }


def own_shortlist(batch: Batch, config: Config) -> np.ndarray:
    rows = {name: batch[name].detach().cpu().numpy() for name in ("lengths", "facts", "salience")}
    return shortlist(rows, rows["salience"], config.manager.shortlist)


def planner_terms(batch: Batch, forecast: Forecast, mixed: Forecast) -> dict[str, Tensor]:
    """Each is [documents]. A document whose labels are all padding adds nothing."""
    picks = -(batch["targets"] * batch["salience"].masked_fill(batch["lengths"] == 0, MASKED).log_softmax(1)).sum(1)
    words = batch["reference_words"]
    errors = _LENGTH_WEIGHT * (forecast.length / words.clamp(min=1)).log().square()
    errors = errors + forecast_loss(mixed, batch["reference_counts"].float())
    return {"pick_loss": picks, "forecast_loss": _FORECAST_WEIGHT * errors * (words > 0)}


def word_terms(batch: Batch, matches: Tensor | None) -> dict[str, Tensor]:
    if matches is None:
        return {}
    is_token = batch["tokens"] > 0
    labels = batch["token_labels"][is_token].float()
    errors = F.binary_cross_entropy_with_logits(matches.float(), labels[:, 1:], reduction="none").sum(1)
    grid = errors.new_zeros(is_token.shape).index_put((is_token,), errors * labels[:, 0])
    return {"word_loss": grid.sum(1) / is_token.sum(1).clamp(min=1)}
