"""RNES's coherence model: ARC-II over a pair of sentences."""

import zlib
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.common.iterables import chunks
from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example
from rl_summ.policies.layers import Network, WordEmbedding
from rl_summ.rewards.coherence import Pair
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import END, START, Vocabulary

_TOKENS = 50
_NEGATIVE_DISTANCE = 9
_TRIPLETS_A_DOCUMENT = 10
_PAIRS_AT_ONCE = 64
_STEM = 6
"""Words that agree in this many letters count as a match."""
_CENTRING = 0.02
_ROWS_AN_EASY_NEGATIVE = 3


class PairFeatures(nn.Module):
    """Cues that ARC-II needs far more data to find: shared words, open quotes, and first and last words."""

    rarity: Tensor
    quotes: Tensor

    def __init__(self, vocabulary: Vocabulary, embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        self.size = 3 * hidden_size + 7
        self.earlier, self.later = (nn.Linear(5 * embedding_size + 3, hidden_size) for _ in range(2))
        self.register_buffer("rarity", torch.tensor(vocabulary.idf), persistent=False)
        self.register_buffer("quotes", torch.tensor(vocabulary.encode("\"'")), persistent=False)
        self.rarity[: END + 1] = 0

    def _outline(self, ids: Tensor, embedding: WordEmbedding) -> Tensor:
        length = (ids > 0).sum(1, keepdim=True).clamp(min=1)
        places = torch.cat([0 * length, 0 * length + 1, length - 3, length - 1], 1).clamp(min=0)
        mean = F.embedding_bag(ids, embedding.weight, padding_idx=0)
        open_quotes = (ids[..., None] == self.quotes).sum(1) % 2
        return torch.cat([embedding(ids.gather(1, places)).flatten(1), 2 * mean, length / 25 - 1, open_quotes], 1)

    def forward(self, earlier: Tensor, later: Tensor, embedding: WordEmbedding) -> Tensor:
        first = self.earlier(self._outline(earlier[:, 0], embedding)).tanh()
        second = self.later(self._outline(later[:, 0], embedding)).tanh()
        same = earlier[:, 1, :, None] == later[:, 1, None]
        offered, used = self.rarity[earlier[:, 0]], self.rarity[later[:, 0]]
        repeated = same.any(1) * used
        shared = [
            *(repeated.sum(1), repeated.sum(1).clamp(max=1), repeated[:, :5].sum(1), 2 * repeated.amax(1)),
            (repeated > 0).sum(1) / 4,
            4 * repeated.sum(1) / (used.sum(1) + 0.1),
            4 * (same.any(2) * offered).sum(1) / (offered.sum(1) + 0.1),
        ]
        return torch.cat([first, second, first * second, 2 * torch.stack(shared, 1)], 1)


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
        self.convolutions = nn.Sequential(
            *(nn.Conv2d(first, second, 3), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(second, third, 3), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        )
        self.features = PairFeatures(vocabulary, settings.embedding_size, wide) if settings.features else None
        width = 16 * third + (self.features.size if self.features else 0)
        self.dense = nn.Sequential(
            nn.Linear(width, wide), nn.ReLU(), nn.Linear(wide, narrow), nn.ReLU(), nn.Linear(narrow, 1)
        )
        self._is_quick = settings.recipe == "quick"
        if self._is_quick:
            self._start_as_a_matcher()

    @torch.no_grad()
    def _start_as_a_matcher(self) -> None:
        """Under torch's own start the signal fades layer by layer, and all pairs score within 0.002 of each other."""
        for layer in (self.earlier, *self.convolutions, *self.dense):
            if isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
        self.dense[-1].weight.mul_(0.1)  # type: ignore[operator]
        # A filter then fires most where both sentences have like words.
        self.later.weight.copy_(self.earlier.weight)

    @torch.no_grad()
    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        super().start_from(word_vectors, examples)
        if self._is_quick:
            # Two ordinary windows sum to zero, so the ReLU passes only what stands out.
            words = self.tensors({"ids": np.concatenate([example.tokens for example in examples])})["ids"]
            pooled = F.max_pool1d(self.later(self.embedding(F.pad(words, (0, _TOKENS))).T), 2)
            self.earlier.bias.copy_(-2 * pooled.mean(1))  # type: ignore[union-attr]

    def interaction(self, earlier: Tensor, later: Tensor) -> Tensor:
        """Layers 1 and 2: [rows, filters, 24, 24]. The maximum of a sum over a grid is the sum of the maxima."""
        down = F.max_pool1d(self.earlier(self.embedding(earlier[:, 0]).mT), 2).mT
        across = F.max_pool1d(self.later(self.embedding(later[:, 0]).mT), 2).mT
        return (down.contiguous()[:, :, None] + across.contiguous()[:, None]).relu_().permute(0, 3, 1, 2)

    def forward(self, earlier: Tensor, later: Tensor) -> Tensor:
        """Eq. 5 before its tanh. A sentence is [2, 50]: its words' ids, and hashes that tell unknown words apart."""
        found = self.convolutions(self.interaction(earlier, later))
        if self.features:
            found = torch.cat([found, self.features(earlier, later, self.embedding)], 1)
        return self.dense(found)[:, 0].float()

    def _encode(self, sentence: str | None) -> np.ndarray:
        encoded = np.zeros((2, _TOKENS), np.int32)
        if sentence is None:
            encoded[0] = START
        elif words := tokenize(sentence)[:_TOKENS]:
            encoded[0, : len(words)] = self._vocabulary.encode(words)
            encoded[1, : len(words)] = [zlib.crc32(word[:_STEM].encode(errors="replace")) >> 1 for word in words]
        return encoded

    @torch.no_grad()
    def score(self, pairs: Sequence[Pair]) -> list[float]:
        """From -1 to 1 for each pair."""
        encode = cache(self._encode)
        scores: list[float] = []
        for some in chunks(pairs, _PAIRS_AT_ONCE):
            rows = np.array([[encode(earlier), encode(later)] for earlier, later in some])
            scores += self(*self.tensors({"pairs": rows})["pairs"].unbind(1)).tanh().tolist()
        return scores

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        """Triplets of a sentence, the next one, and another from nearby."""
        encode = cache(self._encode)
        triplets = []
        for example in examples:
            texts = [None, *example.sentence_texts]
            for positive in (1 + rng.permutation(len(example))[:_TRIPLETS_A_DOCUMENT]).tolist():
                nearby = range(
                    max(positive - _NEGATIVE_DISTANCE + 1, 1), min(positive + _NEGATIVE_DISTANCE, len(texts))
                )
                if others := [index for index in nearby if index not in (positive - 1, positive)]:
                    indices = (positive - 1, positive, others[rng.integers(len(others))])
                    triplets.append([encode(texts[index]) for index in indices])
        return {"triplets": np.array(triplets), "count": np.ones(len(triplets), np.float32)} if triplets else {}

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        earlier, following, other = batch["triplets"].unbind(1)
        logits = self(torch.cat([earlier, earlier]), torch.cat([following, other])).view(2, -1)
        positive, negative = logits.tanh()
        ranking = F.softplus(logits[1] - logits[0]) if self._is_quick else F.relu(1 + negative - positive)
        # Ranking alone lets both scores drift to one end of the tanh, where they tie.
        loss = ranking + _CENTRING * logits.square().sum(0)
        if self._is_quick and self.training:
            # A sentence from half a batch away is another article's. So easy a negative teaches it to match words.
            some = slice(None, None, _ROWS_AN_EASY_NEGATIVE)
            foreign = self(earlier[some], following.roll(len(following) // 2, 0)[some])
            loss[some] += F.softplus(foreign - logits[0, some])
        return {"loss": loss, "accuracy": (positive > negative).float()}
