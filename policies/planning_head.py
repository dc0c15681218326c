"""A planner's policy: a small network over each action's predicted gain, and over what else is known of it."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows
from rl_summ.planning.plans import HISTORY_FEATURE, OPTION_FEATURES, STATE_FEATURES, Plans
from rl_summ.planning.search import GAIN_SHARPNESS
from rl_summ.policies.head import DecoderState, Head
from rl_summ.policies.layers import MASKED
from rl_summ.policies.pointer import first_markers

BOARD = "board_"
"""Begins the names of the board's arrays among a batch's."""
_VIEWS = ("view_options", "view_state", "view_allowed")
_REPLAYED = ("lengths", f"{BOARD}encodings", f"{BOARD}sentence", f"{BOARD}exists")
_TOO_EARLY = -1e4
"""Stopping's logit before the length is reached. It is above `MASKED`, as the env may leave nothing else."""


class PlanningHead(Head):
    """Actions are stop, then each sentence's copy and rewrite side by side."""

    critic_size = STATE_FEATURES

    def __init__(self, config: Config) -> None:
        super().__init__()
        hidden = config.manager.hidden_size
        self.option, self.state = nn.Linear(OPTION_FEATURES, hidden), nn.Linear(STATE_FEATURES, 2 * hidden)
        self.sentence = nn.Linear(2 * hidden, hidden, bias=False)
        self.markers = nn.Parameter(first_markers(config, hidden))
        self.pick_score, self.stop_score = nn.Linear(hidden + OPTION_FEATURES, 1), nn.Linear(hidden, 1)
        for layer in (self.sentence, self.pick_score, self.stop_score):  # So it starts by following the forecast.
            for weight in layer.parameters():
                nn.init.zeros_(weight)
        self.is_read: Tensor
        self.register_buffer("is_read", torch.ones(STATE_FEATURES), persistent=False)
        self.is_read[HISTORY_FEATURE] = config.manager.history

    def forward(self, options: Tensor, state: Tensor, encodings: Tensor) -> Tensor:
        """Logits [documents, plans, 1 + options], from a `View`'s features and the candidates' sentence vectors."""
        for_picks, for_stop = self.state(state * self.is_read).chunk(2, -1)
        marked = (self.sentence(encodings / 8)[:, :, None] + self.markers).flatten(1, 2)
        hidden = torch.tanh(self.option(options) + marked[:, None] + for_picks[:, :, None])
        picks = GAIN_SHARPNESS * options[..., 0] + self.pick_score(torch.cat([hidden, options], -1))[..., 0]
        return torch.cat([self.stop_score(torch.tanh(for_stop)), picks], -1)

    def start(self, encodings: Tensor, batch: Batch, episodes: int) -> _DecoderState:
        return _DecoderState(self, encodings, batch, episodes)

    def replay_rows(self, rows: Rows, decoder: DecoderState) -> Rows:
        """The views stand in for the board. Working them out again is most of an update, and no GPU could help."""
        assert isinstance(decoder, _DecoderState)
        views = {name: np.stack(steps, 2) for name, steps in zip(_VIEWS, zip(*decoder.views[:-1]))}
        return {name: rows[name] for name in _REPLAYED} | views

    def env_actions(self, sentences: int, env_sentences: int) -> np.ndarray:
        return np.append(2 * env_sentences, np.arange(sentences)[:, None] + [0, env_sentences])


class _DecoderState:
    """Works out each step's view, or reads the one that a sampler kept."""

    def __init__(self, head: PlanningHead, encodings: Tensor, batch: Batch, episodes: int) -> None:
        self._head, self._encodings, self._actions = head, encodings, 1 + 2 * batch["lengths"].shape[1]
        board = {name.removeprefix(BOARD): each.cpu().numpy() for name, each in batch.items() if name.startswith(BOARD)}
        actions = (1 + 2 * board["sentence"][..., None] + [0, 1]).reshape(len(encodings), -1)
        self._action_of = np.where(board["exists"], actions, self._actions)[:, None]
        """Of each option. Those that do not exist get a spare one."""
        self._kept = [batch[name] for name in _VIEWS if name in batch]
        self._step = 0
        if not self._kept:
            self._plans = Plans(board, episodes)
            self.views = [self._plans.view()]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._encodings.device)

    def _view(self) -> list[Tensor]:
        if self._kept:
            return [steps[:, :, self._step] for steps in self._kept]
        return list(map(self._tensor, self.views[-1][: len(_VIEWS)]))

    def logits(self) -> Tensor:
        options, state, allowed = self._view()
        with torch.autocast(options.device.type, enabled=False):  # Gains differ by less than bfloat16 can tell.
            logits = self._head(options, state, self._encodings)
        stop, picks = (
            logits[..., :1].where(allowed[..., :1], _TOO_EARLY),
            logits[..., 1:].where(allowed[..., 1:], MASKED),
        )
        spread = F.pad(stop, (0, self._actions), value=MASKED)
        return spread.scatter(2, self._tensor(self._action_of).expand_as(picks), picks)[..., :-1]

    def critic_input(self) -> Tensor:
        return self._view()[1]

    def advance(self, actions: Tensor, log_probs: Tensor) -> None:
        self._step += 1
        if self._kept:
            return
        view, is_taken = self.views[-1], self._action_of == actions.cpu().numpy()[..., None]
        if is_taken.any():
            self._plans.add(np.where(is_taken.any(2), is_taken.argmax(2), -1), (view.hits * is_taken).sum(2))
            view = self._plans.view()
        self.views.append(view)
