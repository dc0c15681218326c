"""RNES's coherence model: ARC-II over a pair of sentences."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config import Config
from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example
from rl_summ.layers import Network, WordEmbedding
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import START, Vocabulary

Pair = tuple[str | None, str]
"""A sentence after the one before it. None is RNES's χ, which stands before a text's first sentence."""

_TOKENS = 50
_NEGATIVE_DISTANCE = 9
_TRIPLETS_A_DOCUMENT = 4
_PAIRS_AT_ONCE = 64


class CoherenceModel(Network):
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._vocabulary = vocabulary
        settings = config.coherence
        first, second, third = settings.filters
        wide, narrow = settings.hidden_sizes
        self.embedding = WordEmbedding(len(vocabulary), settings.embedding_size)
        self.earlier = nn.Conv1d(settings.embedding_size, first, 3)
        self.later = nn.Conv1d(settings.embedding_size, first, 3, bias=False)
        # The map's side goes 48, 24, 22, 11, 9, 4.
        self.layers = nn.Sequential(
            *(nn.Conv2d(first, second, 3), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(second, third, 3), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
            *(nn.Linear(16 * third, wide), nn.ReLU(), nn.Linear(wide, narrow), nn.ReLU(), nn.Linear(narrow, 1)),
        )

    def interaction(self, earlier: Tensor, later: Tensor) -> Tensor:
        """Layers 1 and 2: [rows, filters, 24, 24]. The maximum of a sum over a grid is the sum of the maxima."""
        down = F.max_pool1d(self.earlier(self.embedding(earlier).mT), 2).mT
        across = F.max_pool1d(self.later(self.embedding(later).mT), 2).mT
        return F.relu(down.contiguous()[:, :, None] + across.contiguous()[:, None]).permute(0, 3, 1, 2)

    def forward(self, earlier: Tensor, later: Tensor) -> Tensor:
        """Eq. 5: word ids [rows, 50] to scores in (-1, 1)."""
        return torch.tanh(self.layers(self.interaction(earlier, later))[:, 0].float())

    @torch.no_grad()
    def score(self, pairs: Sequence[Pair]) -> list[float]:
        texts = {text for pair in pairs for text in pair}
        ids = {text: _fit(None if text is None else self._vocabulary.encode(tokenize(text))) for text in texts}
        scores: list[float] = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            rows = np.array([[ids[earlier], ids[later]] for earlier, later in pairs[start : start + _PAIRS_AT_ONCE]])
            scores += self(*self.tensors({"pairs": rows})["pairs"].unbind(1)).tolist()
        return scores

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        """Triplets of a sentence, the next one, and another from nearby."""
        triplets = []
        for example in examples:
            for positive in rng.permutation(len(example))[:_TRIPLETS_A_DOCUMENT].tolist():
                nearby = range(max(positive - _NEGATIVE_DISTANCE + 1, 0), positive + _NEGATIVE_DISTANCE)
                if others := [
                    index for index in nearby if index < len(example) and index not in (positive - 1, positive)
                ]:
                    indices = (positive - 1, positive, others[rng.integers(len(others))])
                    triplets.append([_fit(example.tokens[example.token_range(i)] if i >= 0 else None) for i in indices])
        return {"triplets": np.array(triplets), "count": np.ones(len(triplets), np.float32)} if triplets else {}

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        earlier, following, other = batch["triplets"].unbind(1)
        positive, negative = self(earlier.repeat(2, 1), torch.cat([following, other])).chunk(2)
        return {"loss": F.relu(1 + negative - positive), "accuracy": (positive > negative).float()}


def adjacent_pairs(sentences: Sequence[str]) -> list[Pair]:
    return list(zip([None, *sentences], sentences))


def _fit(tokens: np.ndarray | None) -> np.ndarray:
    if tokens is None:
        return np.full(_TOKENS, START, np.int32)
    fitted = np.zeros(_TOKENS, np.int32)
    fitted[: len(tokens)] = tokens[:_TOKENS]
    return fitted
