"""A manager that forecasts the reference, and so sees what each action is likely to gain before it chooses."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rl_summ.config.schema import Config
from rl_summ.data.batch import Batch, Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.planning.board import set_out
from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.plans import View
from rl_summ.planning.reading import readings, steered, stems_of
from rl_summ.planning.shortlist import shortlist
from rl_summ.planning.stemmed import Stemmed
from rl_summ.policies.forecaster import Forecast, Forecaster, count_loss
from rl_summ.policies.head import Head
from rl_summ.policies.layers import MASKED
from rl_summ.policies.manager import Manager
from rl_summ.policies.planning_head import BOARD, PlanningHead
from rl_summ.policies.pointer import pick_labels
from rl_summ.policies.workers.base import Worker
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.tokens import tokenize

_FORECAST_WEIGHT = 0.05
_LENGTH_WEIGHT = 10


class Planner(Manager):
    """Pretraining teaches its encoder and forecaster, and RL its head and critic. It is a `PlanningModel`."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.config, self.vocabulary = blueprint.config, blueprint.vocabulary
        self.ranker = nn.Linear(self.encoder.size, 1)
        self.forecaster = Forecaster(self.config)
        self._workers: list[Worker] = []  # In a list, so that its weights are not the manager's.

    def _make_head(self, config: Config) -> Head:
        return PlanningHead(config)

    def consult(self, worker: Worker) -> None:
        self._workers = [worker]

    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        super().start_from(word_vectors, examples)
        self.forecaster.scale.fit(np.concatenate([example.token_features for example in examples]))

    def rows(self, examples: Sequence[Example]) -> Rows:
        """A row is a document's board."""
        board = set_out(self, [Brief.of(example, self.vocabulary) for example in examples])
        lengths = pad([example.lengths for example in examples])
        return {"lengths": lengths} | {BOARD + name: array for name, array in board.rows.items()}

    def encode(self, batch: Batch) -> Tensor:
        return batch[BOARD + "encodings"]

    @torch.no_grad()
    def salience(self, examples: Sequence[Example]) -> np.ndarray:
        return self.rank(self.tensors(self.encoder.rows(examples)))[0].cpu().numpy()

    @torch.no_grad()
    def read(self, briefs: Sequence[Brief]) -> list[Reading]:
        rows, stems = (
            self._reading_rows([each.example for each in briefs]),
            stems_of(briefs, self.config.data.max_tokens),
        )
        batch = self.tensors(rows)
        ranks, encodings = self.rank(batch)
        salience = ranks.cpu().numpy()
        places = shortlist(rows["lengths"], stems, steered(salience, briefs), self.config.manager.shortlist)
        forecast = [each.cpu().numpy() for each in self.forecast(batch, encodings, self.tensors(places))]
        return readings(briefs, stems, places, salience, encodings.cpu().numpy(), forecast)

    @torch.no_grad()
    def draft(self, sentences: Sequence[Sentence]) -> list[str]:
        if not self._workers:
            return [sentence.text for sentence in sentences]
        return [best for best, *_ in self._workers[0].rewrite(sentences, beam_size=1)]

    @torch.no_grad()
    def judge(self, view: View, encodings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        batch = self.tensors({"options": view.options, "state": view.state, "encodings": encodings})
        logits, values = self.weigh(batch)
        return logits.cpu().numpy(), values.cpu().numpy()

    def rank(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Salience and sentence vectors. This, `forecast` and `weigh` are what is exported to ONNX."""
        encodings = self.encoder(batch)[0]
        return self.ranker(encodings)[..., 0], encodings

    def weigh(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.head(**batch), self.critic(batch["state"])[..., 0]

    def _reading_rows(self, examples: Sequence[Example]) -> Rows:
        return self.encoder.rows(examples) | {"token_features": pad([example.token_features for example in examples])}

    def forecast(self, batch: Batch, encodings: Tensor, places: Batch) -> Forecast:
        tokens, features = (batch[name].flatten(0, 1)[places["token_place"]] for name in ("tokens", "token_features"))
        sentences = encodings.flatten(0, 1).index_select(0, places["sentence_place"])
        return self.forecaster(self.encoder.embedding(tokens), features, sentences, places, encodings.shape[0])  # type: ignore[no-any-return]

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        labels = [self._labels(example) for example in examples]
        rows = {name: pad([each[name] for each in labels]) for name in labels[0]}
        return self._reading_rows(examples) | rows | {"count": np.ones(len(examples), np.float32)}

    def _labels(self, example: Example) -> Rows:
        text = Stemmed(example.sentence_words)
        reference = Stemmed([tokenize(example.summary)], text.numbers)
        is_read = text.within(self.config.data.max_tokens)
        picks = pick_labels(example, self.config.manager_pretraining)[1][:, 1:].sum(0)
        return {
            "targets": (picks / picks.sum()).astype(np.float32),
            "token_labels": example.token_labels,
            "stems": text.stems[is_read].astype(np.int32),
            "reference_counts": text.counts_in(reference)[is_read],
            "reference_length": np.array(max(reference.lengths[0], 1), np.float32),
        }

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        encodings, matches = self.encoder(batch)
        salience = self.ranker(self.encoder.dropout(encodings))[..., 0].float()
        picks = -(batch["targets"] * salience.masked_fill(batch["lengths"] == 0, MASKED).log_softmax(1)).sum(1)

        lengths, stems, ranks = (each.detach().cpu().numpy() for each in (batch["lengths"], batch["stems"], salience))
        places = self.tensors(shortlist(lengths, stems, ranks, self.config.manager.shortlist))
        forecast = self.forecast(batch, encodings, places)
        counts = batch["reference_counts"].flatten(0, 1)[places["token_place"]].float()
        is_word = batch["stems"].flatten()[places["token_place"]] > 0
        document = places["document"][places["sentence"]]
        errors = _LENGTH_WEIGHT * (forecast.log_length - batch["reference_length"].log()).square()
        firsts = places["word_token"], places["right"][places["bigram_pair"]]
        for column, (outputs, tokens) in enumerate(zip(forecast, firsts)):
            errors = errors.index_add(
                0, document[tokens], count_loss(outputs, counts[tokens, column]) * is_word[tokens]
            )
        terms = {"pick_loss": picks, "forecast_loss": _FORECAST_WEIGHT * errors, **self._word_loss(batch, matches)}
        return {"loss": torch.stack(list(terms.values())).sum(0), **terms}
