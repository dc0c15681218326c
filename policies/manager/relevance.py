"""Which sentence holds the answer to a query, and whether any does."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch
from rl_summ.forecast.query_features import (
    BYTE,
    CANDIDATE_FEATURES,
    PAIR_FEATURES,
    QUESTION_FEATURES,
    SENTENCE_FEATURES,
)
from rl_summ.policies.layers import MASKED

_WIDTH = 64
_WORD_WIDTH = 24
_CUES = 8
_HEADS = 2
_BM25_WEIGHT = 0.25


class Relevance(nn.Module):
    """Learns a correction to BM25, so it ranks as BM25 does until it is trained. Reads `query_features.query_rows`."""

    def __init__(self) -> None:
        super().__init__()
        self.question = nn.Sequential(nn.Linear(QUESTION_FEATURES, 24), nn.Tanh(), nn.Linear(24, 2 * _WORD_WIDTH))
        self.word = nn.Linear(CANDIDATE_FEATURES, _WORD_WIDTH)
        self.cues = nn.Linear(_WORD_WIDTH, _CUES)
        self.sentence = nn.Linear(SENTENCE_FEATURES - 1 + _CUES, _WIDTH)
        self.alone, self.linked = _block(_WIDTH), _block(_WIDTH + _HEADS * (_WIDTH // 4 + PAIR_FEATURES))
        self.anchor = nn.Linear(_WIDTH, _HEADS * (1 + _WIDTH // 4))
        self.pair = nn.Linear(PAIR_FEATURES, _HEADS)
        self.holds = nn.Linear(_WIDTH, 1)
        self.answers = nn.Sequential(nn.Linear(_WIDTH, 32), nn.ReLU(), nn.Linear(32, 1))
        for weights in [*self.holds.parameters(), *self.answers[-1].parameters()]:
            nn.init.zeros_(weights)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits [documents, sentences] of a softmax, and logits [documents] that the text answers at all."""
        features, is_padding = batch["query_sentences"], batch["lengths"] == 0
        states = self.sentence(torch.cat([3 * features[..., 1:], self._answer_cues(batch)], -1))
        states = states + self.alone(states)
        states = states + self.linked(torch.cat([states, self._from_anchors(states, batch)], -1))
        logits = (_BM25_WEIGHT * features[..., 0] + self.holds(states)[..., 0]).masked_fill(is_padding, MASKED)
        likely = (logits.softmax(-1)[..., None] * states).sum(1)
        return logits, self.answers(likely)[:, 0]

    def loss(self, batch: Batch) -> Tensor:
        """[documents]. `holds_answer` [documents, sentences] is all false where the text does not answer."""
        logits, answers = self(batch)
        holds = batch["holds_answer"]
        is_answered = holds.any(-1).to(logits.dtype)
        missed = logits.logsumexp(-1) - logits.masked_fill(~holds, MASKED).logsumexp(-1)
        return is_answered * missed + F.binary_cross_entropy_with_logits(answers, is_answered, reduction="none")

    def _answer_cues(self, batch: Batch) -> Tensor:
        """Whether a word of the kind that the question asks for stands near the query's words."""
        words = batch["query_candidates"].float() * (2 / BYTE)
        kind = self.question(batch["query_question"])[:, None, None]
        states = (self.word(words) * (1 + kind[..., :_WORD_WIDTH]) + kind[..., _WORD_WIDTH:]).relu()
        return (self.cues(states) * words[..., :1]).max(2).values

    def _from_anchors(self, states: Tensor, batch: Batch) -> Tensor:
        """Attention to the best matches, led by how good each is and how the sentence is linked to it."""
        pairs = batch["query_pairs"].float() * (3 / BYTE)
        anchors = self.anchor(states.gather(1, batch["query_anchors"][..., None].expand(-1, -1, _WIDTH)))
        logits = (self.pair(pairs) + anchors[:, None, :, :_HEADS]).masked_fill(pairs[..., :1] == 0, -1e4)
        weights = logits.transpose(2, 3).softmax(-1)  # [documents, sentences, heads, anchors]
        values = anchors[..., _HEADS:].split(_WIDTH // 4, -1)
        read = [weights[:, :, head] @ values[head] for head in range(_HEADS)]
        return torch.cat([*read, (weights @ pairs).flatten(2)], -1)


def _block(inputs: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(inputs), nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))
