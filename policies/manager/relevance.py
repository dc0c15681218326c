"""Which sentence holds the answer to a query, and whether any does. Shapes use D documents and N sentences."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch
from rl_summ.forecast.query_features import (
    BYTE,
    CANDIDATE_FEATURES,
    MATCH_FEATURES,
    PAIR_FEATURES,
    QUESTION_FEATURES,
    SENTENCE_FEATURES,
    TERM_FEATURES,
)
from rl_summ.policies.layers import MASKED

_WIDTH = 64
_WORD_WIDTH = 24
_CUES = 8
_WEIGHTINGS = 4
_HEADS = 2
_LEADS = 3
_BM25_WEIGHT = 2
_ABSENT = -1e4


class Relevance(nn.Module):
    """Learns a correction to BM25, so it ranks as BM25 does until it is trained. Reads `query_features.query_rows`."""

    def __init__(self) -> None:
        super().__init__()
        self.question = nn.Sequential(nn.Linear(QUESTION_FEATURES, 24), nn.Tanh(), nn.Linear(24, 2 * _WORD_WIDTH))
        self.word = nn.Linear(CANDIDATE_FEATURES, _WORD_WIDTH)
        self.cues = nn.Linear(_WORD_WIDTH, _CUES)
        self.term = nn.Sequential(nn.Linear(TERM_FEATURES, 16), nn.ReLU(), nn.Linear(16, _WEIGHTINGS))
        self.sentence = nn.Linear(SENTENCE_FEATURES + _CUES + 2 * MATCH_FEATURES * _WEIGHTINGS, _WIDTH)
        self.alone, self.linked = _block(_WIDTH), _block(_WIDTH + _HEADS * (_WIDTH // 4 + PAIR_FEATURES))
        self.anchor = nn.Linear(_WIDTH, _LEADS + _HEADS * (1 + _WIDTH // 4))
        self.pair, self.links = nn.Linear(PAIR_FEATURES, _HEADS), nn.Linear(_LEADS * PAIR_FEATURES, _WIDTH)
        self.holds = nn.Linear(_WIDTH, 1)
        self.answers = nn.Sequential(nn.Linear(_WIDTH, 32), nn.ReLU(), nn.Linear(32, 1))
        self.dropout = nn.Dropout(0.1)
        for weights in [*self.holds.parameters(), *self.answers[-1].parameters()]:
            nn.init.zeros_(weights)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits [D, N] of a softmax over the sentences, and logits [D] that the text answers at all."""
        features, is_padding = batch["query_sentences"].float(), batch["lengths"] == 0
        states = self.sentence(torch.cat([3 * features, self._answer_cues(batch), self._coverage(batch)], -1))
        states = self.dropout(states)
        links, read = self._from_anchors(states := states + self.alone(states), features[..., :1], batch)
        states = states + links + self.linked(self.dropout(torch.cat([states + links, read], -1)))
        logits = (_BM25_WEIGHT * features[..., 0] + self.holds(states)[..., 0]).masked_fill(is_padding, MASKED)
        likely = (logits.softmax(-1)[..., None] * states).sum(1)
        return logits, self.answers(likely)[:, 0]

    def loss(self, batch: Batch) -> Tensor:
        """[D]. `holds_answer` [D, N] is all false where the text does not answer."""
        logits, answers = self(batch)
        holds = batch["holds_answer"]
        is_answered = holds.any(-1).float()
        missed = logits.logsumexp(-1) - logits.masked_fill(~holds, MASKED).logsumexp(-1)
        return is_answered * missed + F.binary_cross_entropy_with_logits(answers, is_answered, reduction="none")

    def _answer_cues(self, batch: Batch) -> Tensor:
        """Whether a word of the kind that the question asks for stands near the query's words."""
        words = batch["query_candidates"].float() * (2 / BYTE)
        kind = self.question(self.dropout(batch["query_question"]))[:, None, None]
        states = (self.word(words) * (1 + kind[..., :_WORD_WIDTH]) + kind[..., _WORD_WIDTH:]).relu()
        return (self.cues(states) * words[..., :1]).max(2).values  # type: ignore[no-any-return]

    def _coverage(self, batch: Batch) -> Tensor:
        """How much of the query is matched, under learned weights of its words, and how far that is from the best."""
        terms, matches = batch["query_terms"], batch["query_matches"].float() * (4 / BYTE)
        logits = self.term(3 * terms) + (terms[..., 1:2] + 0.02).log()
        weights = logits.masked_fill(terms[..., :1] == 0, _ABSENT).softmax(1)
        covered = (matches.flatten(1, 2) @ weights).reshape(matches.shape[0], -1, MATCH_FEATURES * _WEIGHTINGS)
        return torch.cat([covered, covered - covered.max(1, keepdim=True).values], -1)

    def _from_anchors(self, states: Tensor, bm25: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each sentence's links to the anchors that lead, and its attention to those that it is linked to."""
        pairs, places = batch["query_pairs"].float() * (3 / BYTE), batch["query_anchors"][..., None]
        anchors = self.anchor(states.gather(1, places.expand(-1, -1, _WIDTH)))
        leads, keys, *values = anchors.split([_LEADS, _HEADS, *[_WIDTH // 4] * _HEADS], -1)
        is_absent = pairs[:, 0, :, :1] == 0
        leads = (leads + 4 * bm25.gather(1, places)).masked_fill(is_absent, _ABSENT).softmax(1)
        links = self.links(2 * (leads.transpose(1, 2)[:, None] @ pairs).flatten(2))
        logits = self.pair(pairs) + keys.masked_fill(is_absent, _ABSENT)[:, None]
        weights = logits.transpose(2, 3).softmax(-1)  # [D, N, heads, anchors]
        read = [weights[:, :, head] @ values[head] for head in range(_HEADS)]
        return links, torch.cat([*read, (weights @ pairs).flatten(2)], -1)


def _block(inputs: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(inputs), nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))
