"""The manager. An action's logit is its head's score plus a weight times its gain.

A planner has a forecaster, and a scorer for a head. The papers' managers have a head of their own; they go by the
ROUGE gain only when a length or a query is asked for, and have a scorer only to read drafts.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example
from rl_summ.forecast.model import for_judging
from rl_summ.forecast.shortlist import shortlist_places
from rl_summ.policies.layers import MASKED, Network
from rl_summ.policies.manager import pretraining
from rl_summ.policies.manager.critic import Critic
from rl_summ.policies.manager.encoder import Encoder
from rl_summ.policies.manager.forecaster import Forecaster, by_kind
from rl_summ.policies.manager.gain import Forecast, Gain
from rl_summ.policies.manager.head import Head, masked_log_softmax, taken_options
from rl_summ.policies.manager.pointer import Pointer
from rl_summ.policies.manager.relevance import Relevance
from rl_summ.policies.manager.scorer import Scorer
from rl_summ.policies.manager.take_or_skip import TakeOrSkip
from rl_summ.policies.manager.view import STATE_FEATURES, View, both_versions, by_sentence, view_of
from rl_summ.store.blueprint import Blueprint

_GAIN_WEIGHT = 1.5
"""At the start."""
_GAIN_WEIGHT_PACE = 3
_UNPAID_GAIN = 0.1
"""What is left of that weight where ROUGE is not paid: the forecast still knows prose, but RL must explore."""
_WORDS_A_PICK = 9
"""A reference's, for each of `manager.max_picks`, where there is no forecaster."""
_WORTH_SELECTING = 0.85
"""The share of documents, below which copying their rows costs less than judging the rest."""
_PRIORITY_WORDS = 35
"""Turns a sentence's hits for each word into about its gain after cuts."""


class Replay(NamedTuple):
    """Sampled episodes under the present weights. All but the last are [documents, episodes, steps]."""

    log_probs: Tensor
    entropy: Tensor
    version_entropy: Tensor
    """The part of that which lies in the choice between a sentence's copy and its rewrite."""
    values: Tensor
    """With a last axis for the critic's two."""
    supervised_loss: Tensor
    """[documents], of the forecast, where the rows have its labels."""


class Manager(Network):
    """`encode`, `relate`, `foresee` and `judge` are `forecast.model.Part`s, and are what is exported to ONNX."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.config = config = blueprint.config
        self.vocabulary = blueprint.vocabulary
        self.encoder = Encoder(blueprint)
        self.head: Head | None = None
        if config.plans:
            self.ranker, self.forecaster = nn.Linear(self.encoder.size, 1), Forecaster(config)
        else:
            self.head = (Pointer if config.task == "copy_or_rewrite" else TakeOrSkip)(config)
        self.gain, self.log_gain_weight = Gain(), nn.Parameter(torch.zeros(1))
        self.relevance = Relevance()
        self.scorer = Scorer(config) if config.plans or config.drafts_first else None
        hidden = config.manager.hidden_size
        self.critic = Critic(self.encoder.size + hidden * bool(self.scorer), hidden)

    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        super().start_from(word_vectors, examples)
        self.encoder.start_from(examples)
        if self.config.plans:
            self.forecaster.scale.fit(np.concatenate([example.token_features for example in examples]))

    def encoder_rows(self, examples: Sequence[Example]) -> Rows:
        rows, settings = self.encoder.rows(examples), self.config.manager
        if self.head and settings.features and settings.token_features:
            rows["overlap"] = pad([example.overlap for example in examples])
        return rows

    def encode(self, batch: Batch) -> Batch:
        """Each sentence's vector, its logit of being a good pick, and what the scorer and the critic make of it."""
        encodings, matches = self.encoder(batch)
        encodings = encodings.float()
        if self.head:
            salience = self.head.salience(batch | {"encodings": encodings})
        else:
            salience = self.ranker(self.encoder.dropout(encodings))[..., 0]
        outputs = {"encodings": encodings, "salience": salience.float(), "prior": torch.zeros_like(salience).float()}
        outputs |= {} if matches is None else {"matches": matches.float()}
        if self.training:  # Pretraining has no use for the rest.
            return outputs
        if self.scorer:
            cues = self.scorer.cues(self.encoder.embedding(batch["tokens"][batch["tokens"] > 0]), batch)
            outputs["keys"] = self.scorer.keys(encodings, cues).float()
            encodings = torch.cat([encodings, cues], 2)
            outputs["prior"] = self.scorer.prior(encodings)[..., 0].float()
        return outputs | {"appraisals": self.critic.sentence(encodings.detach()).float()}

    def relate(self, batch: Batch) -> Batch:
        """Of documents that have a query: the chance that each sentence holds its answer, and that any does."""
        logits, answers = self.relevance(batch | {"lengths": batch["query_lengths"]})
        return {"answer": logits.float().softmax(1), "answerable": answers.float().sigmoid()}

    def forecast(self, batch: Batch) -> Forecast:
        """Without a forecaster, the encoder's guess at each word stands in, or else word counts do it all."""
        if self.config.plans:
            tokens = batch["tokens"].flatten().index_select(0, batch["token_place"])
            return self.forecaster(self.encoder.embedding(tokens), batch)
        length = torch.full_like(batch["focus"], _WORDS_A_PICK * (self.config.manager.max_picks or 1))
        if "matches" not in batch:
            return Forecast(*[torch.zeros_like(batch["kind_rate"]).float()] * 3, length)  # type: ignore[call-arg]
        documents, kinds = batch["kind_rate"].shape
        places = batch["token_kinds"] + kinds * torch.arange(documents, device=length.device)[:, None, None]
        hazards = F.softplus(batch["matches"][:, :2].detach().flatten())
        return by_kind(hazards, hazards, places[batch["tokens"] > 0].flatten(), batch, length)

    def foresee(self, batch: Batch) -> Batch:
        """Adds `priority`: which sentences are worth a draft."""
        outputs = self.gain.foresee(self.gain.mix(self.forecast(batch), batch), batch)
        gains = _PRIORITY_WORDS * outputs["density"] * self._rouge_share(batch)[:, None] + outputs["answer_hits"]
        own = batch["salience"] if self.head else batch["prior"]
        return outputs | {"priority": own + self._gain_weight() * gains}

    def judge(self, batch: Batch) -> Batch:
        """The policy and the values of partial summaries, given their `picks`, `allowed` actions and `history`."""
        encodings = batch["encodings"]
        with torch.autocast(encodings.device.type, enabled=False):  # Gains differ by less than bfloat16 can tell.
            taken = taken_options(batch["picks"], encodings.shape[1])
            picked = by_sentence(taken)
            view = view_of(self.gain, batch, taken) if "chances" in batch else None  # Numbers alone show no words.
            log_probs = masked_log_softmax(self._logits(batch, view, picked), batch["allowed"])
            state = view.state if view else picked.new_zeros(*picked.shape[:2], STATE_FEATURES)
            chances = log_probs[..., 1:].exp()
            values = self.critic(batch["appraisals"], batch["lengths"] > 0, picked, by_sentence(chances), state)
            versions = torch.stack([chances[..., ::2].sum(2), chances[..., 1::2].sum(2)], 2)
        outputs = {"log_probs": log_probs, "values": values, "next_history": batch["history"] + versions}  # Eqs. 8, 9.
        return outputs | ({"outcome": view.outcome, "prospects": view.prospects} if view else {})

    def judge_going(self, batch: Batch, is_going: Tensor) -> Batch:
        """`judge` of the documents that have an episode still going. What it gives for the others means nothing."""
        rows = is_going.nonzero()[:, 0] if is_going.any() else is_going.new_zeros(1).long()
        if len(rows) > _WORTH_SELECTING * len(is_going):
            return self.judge(batch)
        judged = self.judge({name: each.index_select(0, rows) for name, each in for_judging(batch).items()})
        return {
            name: each.new_zeros(len(is_going), *each.shape[1:]).index_copy(0, rows, each)
            for name, each in judged.items()
        }

    def read(self, batch: Batch) -> Batch:
        """What `forecast.reading.read` works out, from its rows and with gradients."""
        batch = batch | self.encode(batch)
        answer = torch.zeros_like(batch["salience"])
        if "query_lengths" in batch and (is_asked := batch["query_lengths"][:, 0] > 0).any():
            own = self.relate({name: each[is_asked] for name, each in batch.items() if name.startswith("query_")})
            answer = answer.index_put((is_asked,), F.pad(own["answer"], (0, answer.shape[1] - own["answer"].shape[1])))
        batch["answer"] = answer
        forecast = self.forecast(batch | self.places(batch, batch["shortlist"].cpu().numpy()))
        mixed = self.gain.mix(forecast, batch)
        batch |= self.gain.foresee(mixed, batch)
        if "reference_counts" in batch:
            terms = pretraining.planner_terms(batch, forecast, mixed) | pretraining.word_terms(
                batch, batch.get("matches")
            )
            batch["supervised_loss"] = torch.stack(list(terms.values())).sum(0)
        return batch

    def read_numbers(self, batch: Batch) -> Batch:
        """All that a head and the critic need, where the words themselves are not shown."""
        encodings = self.encoder(batch)[0].float()
        return {
            "lengths": batch["lengths"],
            "encodings": encodings,
            "appraisals": self.critic.sentence(encodings.detach()),
        }

    def follow(self, batch: Batch, actions: Tensor, masks: Tensor) -> Iterator[Batch]:
        """The judgement before each of `actions` [documents, episodes, steps], under `masks`. `batch` is `read`'s."""
        picks, history = F.pad(actions.long(), (1, 0)), batch["encodings"].new_zeros(*actions.shape[:2], 2)
        for step, allowed in enumerate(masks.unbind(2)):
            plans = slice(None if step else 1)  # A document's episodes all start alike.
            state = {"picks": picks[:, plans, : step + 1], "allowed": allowed[:, plans], "history": history[:, plans]}
            judged = self.judge_going(batch | state, (picks[..., step] > 0).any(1) | (step == 0))
            yield {name: each.expand(*actions.shape[:2], *each.shape[2:]) for name, each in judged.items()}
            history = judged["next_history"].expand_as(history)

    def replay(self, batch: Batch) -> Replay:
        """From tokens and actions."""
        batch = self.read(batch)
        steps = list(self.follow(batch, batch["actions"], batch["action_masks"]))
        log_probs, values = (torch.stack([each[name] for each in steps], 2) for name in ("log_probs", "values"))
        picks = log_probs[..., 1:].unflatten(3, (-1, 2))
        return Replay(
            log_probs.gather(3, batch["actions"].long()[..., None])[..., 0],
            -(log_probs.exp() * log_probs).sum(3),
            -(picks.exp() * picks.log_softmax(4)).sum((3, 4)),
            values,
            batch.get("supervised_loss", torch.zeros_like(batch["focus"])),
        )

    def places(self, batch: Batch, shortlist: np.ndarray) -> Batch:
        lengths, token_kinds = (batch[name].cpu().numpy() for name in ("lengths", "token_kinds"))
        return self.tensors(shortlist_places(lengths, token_kinds, batch["kind_rate"].shape[1], shortlist))

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        own = (
            self.head.label_rows(examples)
            if self.head
            else pretraining.planner_rows(examples, self.config, self.vocabulary, rng)
        )
        labels = {
            "token_labels": pad([each.token_labels for each in examples]),
            "count": np.ones(len(examples), np.float32),
        }
        return self.encoder_rows(examples) | own | labels

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        if "holds_answer" in batch:
            return {"loss": self.relevance.loss(batch)}
        if self.head:
            encodings, matches = self.encoder(batch)
            terms = {"pick_loss": self.head.label_loss(batch | {"encodings": self.encoder.dropout(encodings)})}
        else:
            batch = batch | self.encode(batch)
            batch |= self.places(batch, pretraining.own_shortlist(batch, self.config))
            forecast, matches = self.forecast(batch), batch.get("matches")
            terms = pretraining.planner_terms(batch, forecast, self.gain.mix(forecast, batch))
        terms |= pretraining.word_terms(batch, matches)
        return {"loss": torch.stack(list(terms.values())).sum(0), **terms}

    def _gain_weight(self) -> Tensor:
        return _GAIN_WEIGHT * (_GAIN_WEIGHT_PACE * self.log_gain_weight).exp()

    def _rouge_share(self, batch: Batch) -> Tensor:
        """[documents]"""
        return batch["steers"] if self.head else batch["forecast_weight"].clamp(_UNPAID_GAIN, 1)

    def _logits(self, batch: Batch, view: View | None, picked: Tensor) -> Tensor:
        if view is None:
            assert self.head
            return self.head(batch)
        gains = self._gain_weight() * (self._rouge_share(batch)[:, None, None] * view.rouge_gain + view.other_gain)
        # RL may learn to heed the gain less, but no reward can buy a pick that misleads.
        gains = gains + F.relu(_GAIN_WEIGHT - self._gain_weight()) * view.misleading_gain
        if not self.scorer:
            return self.head(batch) + F.pad(gains, (1, 0))  # type: ignore[misc]
        stop, scores = self.scorer(view, batch, picked)
        if not self.head:
            return torch.cat([stop, scores + gains + both_versions(batch["prior"])[:, None]], 2)
        scores = (scores + self._gain_weight() * view.rouge_gain).masked_fill(~batch["allowed"][..., 1:], MASKED)
        versions = scores.unflatten(2, (-1, 2)).log_softmax(3).flatten(2)
        return self.head(batch) + F.pad(gains + versions, (1, 0))
