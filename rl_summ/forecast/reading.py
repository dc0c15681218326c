"""What a model makes of documents before it picks: their encodings, their forecast, and which sentences to draft."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows, pad, stack
from rl_summ.data.example import Sentence
from rl_summ.forecast.inputs import USUAL_LENGTH, ManagerInput
from rl_summ.forecast.model import Model
from rl_summ.forecast.shortlist import shortlist, shortlist_places
from rl_summ.forecast.stemmed import FIRST_BIGRAM

_SPARE = 2.5
"""The drafted sentences hold this many times the words that the summary needs."""
_SPARE_IF_GENERATED = 3.5
"""Half of a generating worker's drafts are refused."""
_MOST_DRAFTS = 64
_WORD_WORTH_IN_A_CUT = 0.7
_LEAST_ANSWER = 0.003
"""The chance of holding the answer, below which a sentence is not relevant."""
_LEAST_RELEVANCE = 0.2
"""Likewise for its match with the query, where there is no model."""


class Reading(NamedTuple):
    config: Config
    inputs: Sequence[ManagerInput]
    rows: Rows
    """What the manager reads. From these, a learner can work out the rest again."""
    outputs: Rows
    """What it made of them. Empty without a model."""

    @property
    def is_relevant(self) -> np.ndarray:
        """[documents, sentences]"""
        if "answer" in self.outputs:
            return self.outputs["answer"] >= _LEAST_ANSWER
        return self.rows["facts"][..., -1] >= _LEAST_RELEVANCE

    def wanted(self) -> list[tuple[int, Sentence]]:
        """The sentences to draft before the picks, each with its document's number."""
        if not self.config.drafts_first:
            return []
        priority = self.outputs.get("priority", self.rows["facts"][..., -2:].sum(-1))
        lengths = self.outputs.get("summary_length", np.maximum(self.rows["asked_length"], USUAL_LENGTH))
        # A forecast of ROUGE tells well which sentences are about to be picked, and drafts are the dearest part.
        fewest = self.config.manager.shortlist
        if self.config.plans:
            # Any other reward may want a cut that only the parser can find.
            fewest = 0 if self.config.forecast_weight else _MOST_DRAFTS if self.config.worker_is_advised else fewest
        wanted, spare = [], _SPARE_IF_GENERATED if self.config.worker.generates else _SPARE
        for number, each in enumerate(self.inputs):
            request, best = each.example.request, np.argsort(-priority[number, : len(each.example)], kind="stable")
            enough = 1 + each.text.lengths[best].cumsum().searchsorted(spare * lengths[number])
            count = max(enough, fewest, 2 * (request.sentences or 0)) * (not request.copy_only)
            indices = best[:count].tolist()
            wanted += [(number, each.example.sentence(index)) for index in indices if not each.stays_whole[index]]
        return wanted


def input_rows(config: Config, inputs: Sequence[ManagerInput]) -> Rows:
    return stack([each.rows(config) for each in inputs]) | {"lengths": pad([each.example.lengths for each in inputs])}


def read(model: Model, inputs: Sequence[ManagerInput]) -> Reading:
    """Also tells each example what its tokens are worth, for the worker."""
    # A query that shares no word with the text steers nothing, and nothing answers it.
    config, queries = model.config, [each.query_rows() if each.focus else {} for each in inputs]
    rows = input_rows(config, inputs) | model.encoder_rows([each.example for each in inputs])
    outputs = model.run("encode", rows)
    answer, answerable = np.zeros(rows["lengths"].shape, np.float32), np.zeros(len(inputs), np.float32)
    if asked := [number for number, each in enumerate(queries) if each]:
        rows |= stack(queries)
        own = {name: array[asked] for name, array in rows.items() if name.startswith("query_")}
        related = model.run("relate", own)
        answer[asked, : own["query_lengths"].shape[1]], answerable[asked] = related["answer"], related["answerable"]
    outputs |= {"answer": answer, "answerable": answerable}
    rows["shortlist"] = shortlist(rows, outputs["salience"] + outputs["prior"], config.manager.shortlist)
    rows |= settings_rows(config, len(inputs))
    places = shortlist_places(rows["lengths"], rows["token_kinds"], rows["kind_rate"].shape[1], rows["shortlist"])
    outputs |= model.run("foresee", rows | outputs | places)
    if config.plans:
        for each, hits, price in zip(inputs, outputs["use_hits"], outputs["price"]):
            each.example.token_worth = _token_worth(each, hits, price)[each.text.within(config.data.max_tokens)]
    return Reading(config, inputs, rows, outputs)


def settings_rows(config: Config, documents: int) -> Rows:
    """The settings that shape the gain are inputs, so that an exported graph depends on sizes alone."""
    settings = {
        "forecast_weight": config.forecast_weight,
        "dependence_weight": config.dependence_weight,
        "rewrite_bias": config.decoding.rewrite_bias,
        "reads_history": config.manager.history,
    }
    return {name: np.full(documents, value, np.float32) for name, value in settings.items()}


def _token_worth(source: ManagerInput, hits: np.ndarray, price: float) -> np.ndarray:
    """Each token's share of the expected hits, less its price."""
    text, grams = source.text, source.text.grams
    halves = hits[: len(grams.keys)] * np.where(grams.keys < FIRST_BIGRAM, _WORD_WORTH_IN_A_CUT, 1) / 2
    first, last = (np.bincount(token, halves, len(text.stems)) for token in (grams.first_token, grams.last_token))
    return (first + last - price * (text.stems > 0)).astype(np.float32)
