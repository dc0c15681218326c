"""A stored model on ONNX Runtime. Its graphs hold no weights and no vocabulary: both are inputs, bound by name."""

from collections.abc import Mapping, Sequence

import numpy as np

from rl_summ.common.onnx_sessions import open_session
from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows
from rl_summ.data.example import Example, Sentence
from rl_summ.forecast.cut_choices import offers, tagger_rows, unpack, without
from rl_summ.forecast.model import Part, token_rows
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.weights import Weights
from rl_summ.text.public_vocabulary import public_vocabulary

CUTTER = "cut"


def graph_names(config: Config) -> list[str]:
    """All that summarizing needs, or none for a model that runs only on torch."""
    if not config.plans or config.manager.words == "transformer":
        return []
    if config.rewrites and config.worker.kind != "cutter":
        return []
    return ["encode", "relate", "foresee", "judge", *[CUTTER] * config.rewrites]


class OnnxModel:
    """It is a `Model`, like the networks that it was exported from."""

    def __init__(self, blueprint: Blueprint, weights: Weights, graphs: Mapping[str, bytes]) -> None:
        """`graphs` are by file name."""
        self.config, self.vocabulary = blueprint.config, blueprint.vocabulary
        self._arguments, self._contents = (blueprint, weights, graphs), graphs
        self._weights = weights | _word_tables(weights)
        self._graphs: dict[str, _Graph] = {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return OnnxModel, self._arguments

    def encoder_rows(self, examples: Sequence[Example]) -> Rows:
        return token_rows(examples)

    def run(self, part: Part | str, rows: Rows) -> Rows:
        if part not in self._graphs:
            self._graphs[part] = _Graph(self._contents[f"{part}.onnx"], self._weights)
        return self._graphs[part](rows)

    def rewrite(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """The cutter's choice: the set of tokens that is worth least."""
        choices = offers(sentences, self.config.worker)
        if undecided := [index for index, sets in enumerate(choices) if len(sets) > 1]:
            worths = self.run(CUTTER, tagger_rows([sentences[index] for index in undecided]))["token_worth"]
            for index, worth in zip(undecided, worths):
                choices[index] = [choices[index][(unpack(choices[index], len(worth)) @ worth).argmin()]]
        return [[without(sentence, sets[0])] for sentence, sets in zip(sentences, choices)]


def _word_tables(weights: Weights) -> Weights:
    """A network that reads the public vocabulary stores only what it has added to the commonest words' vectors."""
    tables = {}
    for name, learnt in weights.items():
        if name.endswith(".embedding.learnt"):
            table = tables[name.removesuffix("learnt") + "weight"] = public_vocabulary().table(learnt.shape[1])
            table[1 : len(learnt)] += learnt[1:]
    return tables


class _Graph:
    def __init__(self, content: bytes, weights: Weights) -> None:
        self._session = open_session(content)
        names = [each.name for each in self._session.get_inputs()]
        self._weights = {name: weights[name] for name in names if name in weights}
        self._inputs = [name for name in names if name not in weights]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, rows: Rows) -> Rows:
        feed = {name: np.ascontiguousarray(rows[name]) for name in self._inputs}
        return dict(zip(self._outputs, self._session.run(None, self._weights | feed)))
