"""A stored planner on ONNX Runtime. It is a `PlanningModel`, like the torch one that it was exported from."""

from collections.abc import Sequence

import numpy as np

from rl_summ.common.iterables import chunks
from rl_summ.data.example import Example, Sentence
from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.offers import offers, unpack, without
from rl_summ.planning.plans import View
from rl_summ.planning.reading import reading_rows, readings, steered, stems_of
from rl_summ.planning.shortlist import shortlist
from rl_summ.store.graphs import ENCODER, FORECASTER, POLICY, Graph
from rl_summ.store.model_folder import StoredModel

_READ_TOGETHER = 6
"""More documents' token vectors do not fit a core's cache."""
_SCORED_TOGETHER = 64


class OnnxPlanner:
    def __init__(self, stored: StoredModel) -> None:
        self._stored, self.config, self.vocabulary = stored, stored.blueprint.config, stored.blueprint.vocabulary
        arrays = stored.arrays()
        self._adjustment = [
            arrays[f"worker.adjustment.{name}"][0] for name in ("weight", "bias") if self.config.rewrites
        ]
        self._graphs = {name: Graph(content, stored.weights) for name, content in stored.graphs.items()}

    def __reduce__(self) -> tuple[type, tuple[StoredModel]]:
        return OnnxPlanner, (self._stored,)

    def salience(self, examples: Sequence[Example]) -> np.ndarray:
        return self._graphs[ENCODER](reading_rows(examples))[0]

    def read(self, briefs: Sequence[Brief]) -> list[Reading]:
        return [reading for group in chunks(briefs, _READ_TOGETHER) for reading in self._read(group)]

    def _read(self, briefs: Sequence[Brief]) -> list[Reading]:
        rows, stems = reading_rows([each.example for each in briefs]), stems_of(briefs, self.config.data.max_tokens)
        salience, encodings = self._graphs[ENCODER](rows)
        places = shortlist(rows["lengths"], stems, steered(salience, briefs), self.config.manager.shortlist)
        forecast = self._graphs[FORECASTER](rows | places | {"encodings": encodings})
        return readings(briefs, stems, places, salience, encodings, forecast)

    def draft(self, sentences: Sequence[Sentence]) -> list[str]:
        choices = offers(sentences, self.config.worker)
        return [without(sentence, self._cheapest(sentence, sets)) for sentence, sets in zip(sentences, choices)]

    def judge(self, view: View, encodings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, values = self._graphs[POLICY]({"options": view.options, "state": view.state, "encodings": encodings})
        return logits, values

    def _cheapest(self, sentence: Sentence, sets: list[int]) -> int:
        """`AdvisedCutter`'s choice: the set of tokens that is worth least."""
        if len(sets) == 1:
            return sets[0]
        weight, bias = self._adjustment
        worth = sentence.worth + (sentence.features / np.float32(64) - 1) @ weight + bias
        return sets[(unpack(sets, len(worth)) @ worth).argmin()]
