"""A small discriminator between written sentences and sentences that have lost words."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.planning.offers import fluency_rows
from rl_summ.policies.layers import BiRNN, Network, WordEmbedding, by_length, length_mask
from rl_summ.text import english
from rl_summ.text.versions import WORD_TOKENIZERS
from rl_summ.text.vocabulary import Vocabulary

_SENTENCES_A_DOCUMENT = 10
_LENGTHS = range(6, 46)
_JOINTS = english.SUBORDINATORS | english.AFTER_COMMA | english.PLACES | {",", "--", "that", "of", "or"}


class FluencyModel(Network):
    """Scores near 0 mean broken text. A sound cut scores 0.5 or more, as it might have been written that way."""

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._vocabulary = vocabulary
        self._tokenize = WORD_TOKENIZERS[config.data.tokenizer_version].words
        self._is_joint = np.array([word in _JOINTS for word in vocabulary.words])
        self._comma = vocabulary.encode([","])[0]
        width = 2 * config.fluency.hidden_size
        self.embedding = WordEmbedding(len(vocabulary), config.word_vectors.size)
        self.rnn = BiRNN(config.word_vectors.size, config.fluency.hidden_size)
        self.fault = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))

    def _faults(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """[rows, tokens] logits that words are missing before each token."""
        states = self.rnn(self.embedding(tokens), lengths)
        return self.fault(states)[..., 0].float().masked_fill(~length_mask(lengths, tokens.shape[1]), -30)

    @torch.no_grad()
    def score_tokens(self, sentences: Sequence[np.ndarray]) -> np.ndarray:
        if not sentences:
            return np.zeros(0, np.float32)
        return self.soundness(self.tensors(fluency_rows(sentences))).cpu().numpy()

    def soundness(self, batch: Batch) -> Tensor:
        return torch.sigmoid(-by_length(self._faults, batch["lengths"], batch["tokens"], fill=-30).logsumexp(1))

    def score(self, sentences: Sequence[str]) -> np.ndarray:
        """From 0 to 1 for each sentence."""
        return self.score_tokens([self._vocabulary.encode(self._tokenize(sentence)) for sentence in sentences])

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        sentences, gaps = [], []
        for example in examples:
            usable = [index for index, length in enumerate(example.lengths.tolist()) if length in _LENGTHS]
            for index in rng.permutation(usable)[:_SENTENCES_A_DOCUMENT]:
                tokens = example.tokens[example.token_range(index)]
                # Damage shortens, so short sentences are mostly left whole and length gives little away.
                keep = self._damage(tokens, rng) if rng.random() < len(tokens) / 48 else np.ones(len(tokens), bool)
                sentences.append(tokens[keep])
                gaps.append(np.diff(np.flatnonzero(np.append(keep, True)), prepend=-1) > 1)
        if not sentences:
            return {}
        return {**fluency_rows(sentences), "gaps": pad(gaps), "count": np.ones(len(gaps), np.float32)}

    def _damage(self, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Which tokens survive: word salad, a cut anywhere, or a cut where phrases meet."""
        kind, last = rng.random(), len(tokens) - 1
        keep = np.ones(len(tokens), bool)
        if kind < 0.08:
            keep[:last] = rng.random(last) < 0.65
            keep[rng.integers(last)] = False
            return keep
        joints = np.flatnonzero(self._is_joint[tokens[:last]])
        places = joints[joints > 0] if kind > 0.35 and joints.any() else np.arange(1, last)
        first, second = sorted(rng.choice(places, 2).tolist())
        shape = rng.random()
        if shape < 0.2 and second < last - 2:
            keep[: second + (tokens[second] == self._comma)] = False
        elif shape < 0.6 and first < second:
            keep[first : second + (tokens[first] == tokens[second] == self._comma)] = False
        else:
            keep[first:last] = False
        return keep

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        faults = by_length(self._faults, batch["lengths"], batch["tokens"], fill=-30)
        gaps = batch["gaps"].float()
        damaged, logit = gaps.amax(1), faults.logsumexp(1)
        # Saying where the gap is teaches far more per sentence than saying whether there is one.
        where = -(gaps * faults.log_softmax(1)).sum(1) / gaps.sum(1).clamp(min=1)
        loss = F.binary_cross_entropy_with_logits(logit, damaged, reduction="none") + where
        return {"loss": loss, "accuracy": ((logit > 0) == damaged).float()}
