"""HySum's head: a pointer with a glimpse, over a copy and a rewrite version of each sentence."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config, ManagerPretraining
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.policies.head import (
    PICK_FEATURES,
    STATE_FEATURES,
    DecoderState,
    Head,
    Limits,
    Pick,
    Selection,
    masked_log_softmax,
)
from rl_summ.policies.layers import MASKED

_COPY_MARKER_NORM = 0.05


def first_markers(config: Config, size: int) -> Tensor:
    """[2, size], of copying and of rewriting."""
    return _COPY_MARKER_NORM * torch.tensor([[1.0], [config.marker_scale]]) * F.normalize(torch.randn(2, size))


def pick_labels(example: Example, settings: ManagerPretraining) -> tuple[np.ndarray, np.ndarray]:
    """The actions to follow [steps], and the distribution to learn before each [steps, 1 + sentences]."""
    if settings.labels == "aligned":
        picks = example.aligned[example.aligned >= 0]
        path = np.append(picks if len(picks) else example.path, -1) + 1
        return path, np.eye(len(example) + 1)[path]
    logits = np.zeros((len(example.gains), 1 + len(example)), np.float32)
    logits[:, 1:] = example.gains
    for step, sentence in enumerate(example.path):
        logits[step + 1 :, 1 + sentence] = -np.inf
    logits[0, 0] = -np.inf
    weights = np.exp((logits - logits.max(1, keepdims=True)) / settings.temperature)
    return np.append(example.path + 1, 0), weights / weights.sum(1, keepdims=True)


class Pointer(Head):
    """Actions are stop, then each sentence's versions side by side, so that padding sentences only adds actions."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        hidden = config.manager.hidden_size
        size = 2 * hidden
        self.versions = list(config.manager.pick_versions)
        """Whether each version of a sentence goes to the worker."""
        self.critic_size = hidden + size + STATE_FEATURES
        self.first_input = nn.Parameter(torch.zeros(size))
        self.stop = nn.Parameter(0.1 * torch.randn(size))
        self.lstm = nn.LSTMCell(size, hidden)
        self.glimpse_key, self.pointer_key = nn.Linear(size, hidden), nn.Linear(size, hidden)
        self.glimpse_query, self.pointer_query = nn.Linear(hidden, hidden, False), nn.Linear(hidden, hidden, False)
        self.glimpse_score, self.pointer_score = nn.Linear(hidden, 1, False), nn.Linear(hidden, 1, False)
        if config.manager.features:
            self.state_query = nn.Linear(hidden + STATE_FEATURES, hidden, False)
            self.relation_key = nn.Linear(PICK_FEATURES, hidden, False)
        # Pretraining leaves these two alone, so one pretrained manager serves every variant.
        self.markers = nn.Parameter(first_markers(config, size))
        self.history = nn.Parameter(torch.zeros(2, 2 * hidden))

    def start(self, encodings: Tensor, batch: Batch, episodes: int) -> _DecoderState:
        markers = self.markers[[int(rewrite) for rewrite in self.versions]]
        if self.config.reviews:  # The markers then belong to the gate, which is what tells the versions apart.
            markers = torch.zeros_like(markers)
        return _DecoderState(self, encodings, batch, episodes, markers)

    def follow(self, decoder: DecoderState, actions: Tensor) -> None:
        assert isinstance(decoder, _DecoderState)
        decoder.advance(actions, decoder.log_probs())

    def env_actions(self, sentences: int, env_sentences: int) -> np.ndarray:
        picks = np.arange(sentences)[:, None] + env_sentences * np.array(self.versions)
        return np.append(2 * env_sentences, picks)

    def label_rows(self, examples: Sequence[Example]) -> Rows:
        paths, targets = zip(*(pick_labels(example, self.config.manager_pretraining) for example in examples))
        return {"path": pad(paths), "targets": pad(targets, np.float32)}

    def label_loss(self, encodings: Tensor, batch: Batch) -> Tensor:
        decoder = _DecoderState(self, encodings, batch, 1, markers=torch.zeros_like(self.markers[:1]))
        loss = torch.zeros(len(encodings), device=encodings.device)
        for step, target in enumerate(batch["targets"].unbind(1)):
            log_probs = decoder.log_probs()
            loss = loss - (target * log_probs[:, 0]).sum(1)
            decoder.advance(batch["path"][:, step, None].long(), log_probs)
        return loss / batch["targets"].sum((1, 2)).clamp(min=1)

    def salience(self, encodings: Tensor, batch: Batch) -> Tensor:
        return self.start(encodings, batch, 1).logits()[:, 0, 1:].unflatten(1, (-1, len(self.versions))).logsumexp(-1)

    def greedy(self, decoder: DecoderState, log_probs: Tensor) -> Tensor:
        """The likeliest sentence over both its versions, then its likelier version; or stop."""
        decoding, versions = self.config.decoding, len(self.versions)
        grid = log_probs[..., 1:].unflatten(-1, (-1, versions))
        sentences = grid.logsumexp(-1)
        best, sentence = sentences.max(-1)
        version = grid.argmax(-1).gather(-1, sentence[..., None])[..., 0]
        going, stopping = best, log_probs[..., 0]
        if decoding.stop_rule == "going_on":
            # Over all the steps so far: a chance of stopping that stays just under half would never win a single one.
            assert isinstance(decoder, _DecoderState)
            going = decoder.log_going + sentences.logsumexp(-1)
            stopping = (-going.clamp(max=0).expm1()).log().where(stopping > MASKED / 2, -torch.inf)
        return (1 + sentence * versions + version) * (going > stopping + decoding.stop_bias)

    def search(self, encodings: Tensor, batch: Batch, limits: Limits) -> list[list[Pick]]:
        decoder, versions = self.start(encodings, batch, 1), len(self.versions)
        picks: list[list[Pick]] = [[] for _ in encodings]
        going = torch.ones(len(encodings), 1, 1, dtype=torch.bool, device=encodings.device)
        for step in range(limits.max_picks):
            free = (limits.open_to(decoder.selection.picked) & going).repeat_interleave(versions, -1)
            may_stop = ~free.any(-1, keepdim=True) | (step > 0)
            log_probs = masked_log_softmax(decoder.logits(), torch.cat([may_stop, free], -1))
            actions = self.greedy(decoder, log_probs)
            if not actions.any():
                break
            for chosen, action in zip(picks, actions[:, 0].tolist()):
                if action:
                    sentence, version = divmod(action - 1, versions)
                    chosen.append(Pick(sentence, self.versions[version]))
            going = actions[..., None] > 0
            decoder.advance(actions, log_probs)
        return picks


class _DecoderState:
    def __init__(self, pointer: Pointer, encodings: Tensor, batch: Batch, episodes: int, markers: Tensor) -> None:
        self._pointer, self._versions = pointer, len(markers)
        settings = pointer.config.manager
        self._features, self._has_history = settings.features, settings.history and self._versions == 2
        documents, _, size = encodings.shape
        self._is_sentence = is_sentence = batch["lengths"] > 0
        self._stop_bonus = math.log(self._versions) * settings.share_odds
        # Eqs. 6 and 7.
        marked = (encodings[:, :, None] + markers).flatten(1, 2)
        self._options = torch.cat([pointer.stop.expand(documents, 1, size), marked], 1)
        self._is_padding = ~F.pad(is_sentence.repeat_interleave(self._versions, 1), (1, 0), value=True)[:, None]
        self._glimpse_keys, self._pointer_keys = pointer.glimpse_key(self._options), pointer.pointer_key(self._options)
        mean = encodings.sum(1) / is_sentence.sum(1, keepdim=True).clamp(min=1)
        self._document = mean[:, None].expand(-1, episodes, -1)
        self._state = pointer.lstm(pointer.first_input.expand(documents * episodes, -1))
        self._copied_and_rewritten = encodings.new_zeros(documents, episodes, 2, dtype=torch.float32)
        self.log_going = encodings.new_zeros(documents, episodes, dtype=torch.float32)
        """Of the chance that a sampled episode would have gone on at each step so far."""
        self._logits: Tensor | None = None
        self.selection = Selection(batch, episodes, settings.features)
        self._regroup(torch.arange(documents, device=encodings.device)[:, None].expand(-1, episodes))

    def _regroup(self, paths: Tensor) -> None:
        """Episodes with one path so far have one state, so only the first of each attends: about a third of them."""
        distinct, self._group = paths.unique(return_inverse=True)
        episodes = torch.arange(paths.numel(), device=paths.device)
        self._leaders = distinct.scatter_reduce(0, self._group.flatten(), episodes, "amin", include_self=False)

    def _of_leaders(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self._leaders)

    def _mixed(self, keys: Tensor, query: Tensor) -> Tensor:
        """[leaders, actions, hidden]"""
        return keys.index_select(0, self._leaders // query.shape[1]).add_(self._of_leaders(query)[:, None])

    def _scores(self, layer: nn.Linear, mixed: Tensor) -> Tensor:
        """[documents, episodes, actions]"""
        scores = layer(mixed.tanh_())[..., 0]
        if self._stop_bonus:
            scores = torch.cat([scores[:, :1] + self._stop_bonus, scores[:, 1:]], 1)
        return F.embedding(self._group, scores)

    @property
    def _hidden(self) -> Tensor:
        return self._state[0].unflatten(0, self._document.shape[:2])

    def logits(self) -> Tensor:
        if self._logits is None:
            self._logits = self._attend()
        return self._logits

    def _attend(self) -> Tensor:
        """Eqs. 1 to 4, or with the history eqs. 10 and 11."""
        pointer = self._pointer
        glimpse_history, pointer_history = (self._copied_and_rewritten @ pointer.history).chunk(2, -1)
        query = pointer.glimpse_query(self._hidden) + glimpse_history
        scores = self._scores(pointer.glimpse_score, self._mixed(self._glimpse_keys, query))
        glimpse = scores.masked_fill(self._is_padding, MASKED).softmax(-1) @ self._glimpse_keys
        query = pointer.pointer_query(glimpse) + pointer_history
        if self._features:
            query = query + pointer.state_query(torch.cat([self._hidden, self.selection.totals()], -1))
        mixed = self._mixed(self._pointer_keys, query)
        if self._features:
            relations = self._of_leaders(self.selection.relations()).repeat_interleave(self._versions, 1)
            mixed += pointer.relation_key(F.pad(relations, (0, 0, 1, 0)))
        return self._scores(pointer.pointer_score, mixed)

    def log_probs(self) -> Tensor:
        """Under the env's own rules: no sentence twice, and no stop before the first pick."""
        picked = self.selection.picked
        free = (self._is_sentence[:, None] & ~picked).repeat_interleave(self._versions, -1)
        return masked_log_softmax(self.logits(), torch.cat([picked.any(-1, keepdim=True), free], -1))

    def critic_input(self) -> Tensor:
        return torch.cat([self._hidden, self._document, self.selection.totals()], -1)

    def advance(self, actions: Tensor, log_probs: Tensor) -> None:
        self._logits = None
        self.log_going = self.log_going + log_probs.detach()[..., 1:].logsumexp(-1) * (actions > 0)
        chosen = self._options.gather(1, actions[..., None].expand(-1, -1, self._options.shape[2]))
        self._state = self._pointer.lstm(chosen.flatten(0, 1), self._state)
        self.selection.add((actions - 1).clamp(min=0) // self._versions, actions > 0)
        # Nothing reads the logits of an episode that has stopped, so all such share path 0.
        self._regroup((self._group * self._options.shape[1] + actions) * (actions > 0))
        if self._has_history:  # Eqs. 8 and 9.
            shares = log_probs[..., 1:].exp().unflatten(-1, (-1, 2)).sum(-2)
            self._copied_and_rewritten = self._copied_and_rewritten + shares
