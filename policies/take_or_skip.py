"""RNES's head: reads the sentences in order, and takes or skips each."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.policies.head import PICK_FEATURES, STATE_FEATURES, Head, Limits, Pick, Selection

SKIP, TAKE = 0, 1
_NEARLY_CERTAIN = 1 - 1e-9
"""Keeps the log-probability of a skip finite."""


class TakeOrSkipHead(Head):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        hidden = config.manager.hidden_size
        size = 2 * hidden
        self.critic_size = 3 * size + STATE_FEATURES + 1
        self.document = nn.Linear(size, size)
        self.selected = nn.Linear(size, size, bias=False)
        # The MLP's first layer in two parts: the one that ignores the selection is applied once.
        self.fixed = nn.Linear(2 * size, size)
        self.changing = nn.Linear(size + (PICK_FEATURES + STATE_FEATURES) * config.manager.features, size, bias=False)
        self.output = nn.Sequential(nn.Tanh(), nn.Linear(size, hidden), nn.Tanh(), nn.Linear(hidden, 1))
        nn.init.constant_(self.output[-1].bias, -2)  # type: ignore[arg-type]  # Few sentences are taken.

    def start(self, encodings: Tensor, batch: Batch, episodes: int) -> _DecoderState:
        return _DecoderState(self, encodings, batch, episodes)

    def env_actions(self, sentences: int, env_sentences: int) -> np.ndarray:
        return np.array([SKIP, TAKE])

    def label_rows(self, examples: Sequence[Example]) -> Rows:
        greedy = self.config.manager_pretraining.labels == "greedy"
        return {"takes": pad([np.isin(np.arange(len(e)), e.takes if greedy else e.aligned) for e in examples])}

    def label_loss(self, encodings: Tensor, batch: Batch) -> Tensor:
        """NES: the negative log-likelihood of the labels."""
        decoder, steps = self.start(encodings, batch, 1), []
        for takes in batch["takes"].long().unbind(1):
            steps.append(decoder.logits())
            decoder.advance(takes[:, None], steps[-1])
        errors = F.cross_entropy(torch.cat(steps, 1).float().mT, batch["takes"].long(), reduction="none")
        return (errors * (batch["lengths"] > 0)).sum(1)

    def salience(self, encodings: Tensor, batch: Batch) -> Tensor:
        decoder, steps = self.start(encodings, batch, 1), []
        for _ in range(encodings.shape[1]):
            steps.append(decoder.logits())
            decoder.advance(torch.zeros_like(batch["lengths"][:, :1]), steps[-1])
        return torch.cat(steps, 1)[..., TAKE]

    def search(self, encodings: Tensor, batch: Batch, limits: Limits) -> list[list[Pick]]:
        going_on = self.config.decoding.stop_rule == "going_on"
        picked = (self._likeliest_of_median_length if going_on else self._likeliest)(encodings, batch, limits)
        return [[Pick(index, False) for index in row.nonzero()[:, 0].tolist()] for row in picked]

    def _likeliest(self, encodings: Tensor, batch: Batch, limits: Limits) -> Tensor:
        """Beam search by the summed log-probability of every take and skip."""
        beams = self.config.decoding.beam_size
        decoder = self.start(encodings, batch, beams)
        scores = encodings.new_full((len(encodings), beams), -torch.inf)
        scores[:, 0] = 0
        can_open = limits.open_to(decoder.selection.picked[:, :1])[:, 0]
        is_last_chance = can_open & (can_open.flip(1).cumsum(1).flip(1) == 1)
        bias = encodings.new_tensor([self.config.decoding.stop_bias, 0])
        most_picks = self.config.manager.max_picks or encodings.shape[1]
        for step in range(encodings.shape[1]):
            picked = decoder.selection.picked
            # An episode ends with its document or its last allowed pick, and later steps cost nothing.
            is_running = (batch["lengths"][:, step, None] > 0) & (picked.sum(-1) < most_picks)
            log_probs = (decoder.logits() + bias).log_softmax(-1) * is_running[..., None]
            may_skip = picked.any(-1) | ~is_last_chance[:, step, None]
            allowed = torch.stack([may_skip, limits.open_to(picked)[..., step]], -1)
            scores, best = (scores[..., None] + log_probs.masked_fill(~allowed, -torch.inf)).flatten(1).topk(beams)
            decoder.reorder(best // 2)
            decoder.advance(best % 2, log_probs)
        return decoder.selection.picked[:, 0]

    def _likeliest_of_median_length(self, encodings: Tensor, batch: Batch, limits: Limits) -> Tensor:
        """Beam search from take to take, for as long as most episodes would take another sentence.

        Where no take is likelier than its skip, the likeliest episode is far shorter than a typical one.
        """
        decoder = self.start(encodings, batch, 1)
        documents, sentences = batch["lengths"].shape
        rows, places = (torch.arange(size, device=encodings.device) for size in (documents, sentences))
        ahead = (batch["lengths"] > 0)[:, None]
        scores = encodings.new_zeros(documents, 1, dtype=torch.float64)
        lengths = _LengthDistribution(batch)
        best, going = decoder.selection.picked[:, 0], ahead.any(-1)[:, 0]
        for count in itertools.count():
            picked = decoder.selection.picked
            logits = decoder.take_logits().double() - self.config.decoding.stop_bias
            # An episode ends with its last allowed pick, and later steps cost nothing.
            ending = (F.logsigmoid(-logits) * ahead).sum(-1) * (count != self.config.manager.max_picks)
            best = torch.where(going[:, None], picked[rows, (scores + ending).argmax(1)], best)

            logits = logits.masked_fill(~(ahead & limits.open_to(picked)), -torch.inf)
            reached = (scores[..., None] + _sum_before(F.logsigmoid(-logits))).masked_fill(~ahead, -torch.inf)
            extended = (reached + F.logsigmoid(logits)).flatten(1)
            scores, chosen = extended.topk(min(self.config.decoding.beam_size, extended.shape[1]))
            is_typical = lengths.chance_of_another(reached, logits) > 0.5
            going = going & scores[:, 0].isfinite() & (is_typical | (count == 0))
            if not going.any():
                break
            decoder.reorder(chosen // sentences)
            decoder.take(chosen % sentences)
            ahead = (batch["lengths"] > 0)[:, None] & (places > (chosen % sentences)[..., None])
        return best


class _LengthDistribution:
    """How far all episodes go on, including those that the beam dropped.

    They are assumed to take each sentence as readily as the beam's episodes that reach it with as many takes.
    """

    def __init__(self, batch: Batch) -> None:
        self._take_chances = torch.zeros_like(batch["lengths"], dtype=torch.float64)
        # The log-probability that an episode's latest take came just before each sentence.
        self._resumed = F.pad(self._take_chances[:, 1:].log(), (1, 0))

    def chance_of_another(self, reached: Tensor, logits: Tensor) -> Tensor:
        """[documents]: that an episode has one take more than the beam's have. Call it once for each length.

        The beam's log-probabilities of reaching each sentence, and its logits there, are [documents, beams, sentences].
        """
        of_beam = (reached.softmax(1) * logits.sigmoid()).sum(1).clamp(max=_NEARLY_CERTAIN)
        # Where the whole beam is already past a sentence, its chance with fewer takes stands in.
        self._take_chances = torch.where(reached.isfinite().any(1), of_beam, self._take_chances)
        skipped = _sum_before((-self._take_chances).log1p())
        taken = (self._resumed - skipped).logcumsumexp(1) + skipped + self._take_chances.log()
        self._resumed = F.pad(taken[:, :-1], (1, 0), value=-torch.inf)
        return taken.exp().sum(1)


def _sum_before(values: Tensor) -> Tensor:
    return F.pad(values[..., :-1], (1, 0)).cumsum(-1)


class _DecoderState:
    def __init__(self, head: TakeOrSkipHead, encodings: Tensor, batch: Batch, episodes: int) -> None:
        self._head, self._features, self._step = head, head.config.manager.features, 0
        self._counts = (batch["lengths"] > 0).sum(1, keepdim=True).clamp(min=1)
        document = torch.tanh(head.document(encodings.sum(1) / self._counts))
        context = torch.cat([encodings, document[:, None].expand_as(encodings)], -1)
        self._context, self._fixed = context.unbind(1), head.fixed(context).unbind(1)
        self._additions = torch.tanh(head.selected(encodings)).unbind(1)
        self._selected = encodings.new_zeros(len(encodings), episodes, encodings.shape[2])
        self.selection = Selection(batch, episodes, self._features)

    def logits(self) -> Tensor:
        """Eq. 1, as the logits of skip and take."""
        state = self._selected
        if self._features:
            relations = self.selection.relations(slice(self._step, self._step + 1))[:, :, 0]
            state = torch.cat([state, relations, self.selection.totals()], -1)
        return F.pad(self._head.output(self._fixed[self._step][:, None] + self._head.changing(state)), (1, 0))

    def take_logits(self) -> Tensor:
        """Eq. 1 for every sentence after the same picks, [documents, episodes, sentences]: a skip changes nothing."""
        weight, size = self._head.changing.weight, self._selected.shape[2]
        fixed, logits = torch.stack(self._fixed, 1), []
        shifts = F.linear(self._selected, weight[:, :size])
        if self._features:
            relations = self.selection.relations()
            shifts = shifts + F.linear(self.selection.totals(), weight[:, -STATE_FEATURES:])
        # An episode at a time, so that memory does not grow with the beam.
        for episode, shift in enumerate(shifts.unbind(1)):
            mixed = fixed + shift[:, None]
            if self._features:
                mixed += F.linear(relations[:, episode], weight[:, size:-STATE_FEATURES])
            logits.append(self._head.output(mixed)[..., 0])
        return torch.stack(logits, 1)

    def take(self, sentences: Tensor) -> None:
        """Takes one sentence in each of [documents, episodes], wherever it is. Goes with `take_logits`."""
        self._selected = self._selected + torch.stack(self._additions, 1).take_along_dim(sentences[..., None], 1)
        self.selection.add(sentences, torch.ones_like(sentences, dtype=torch.bool))

    def critic_input(self) -> Tensor:
        shared = torch.cat([self._context[self._step], self._step / self._counts], -1)
        return torch.cat(
            [shared[:, None].expand(*self._selected.shape[:2], -1), self._selected, self.selection.totals()], -1
        )

    def reorder(self, parents: Tensor) -> None:
        self._selected = self._selected.take_along_dim(parents[..., None], 1)
        self.selection.reorder(parents)

    def advance(self, actions: Tensor, log_probs: Tensor) -> None:
        self._selected = self._selected + actions[..., None] * self._additions[self._step][:, None]
        self.selection.add(torch.full_like(actions, self._step).long(), actions == TAKE)
        self._step += 1
