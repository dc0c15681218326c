"""Traces a planner's torch networks into ONNX graphs, and checks each against its network."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from rl_summ.common.onnx_sessions import simplified
from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import encode_document
from rl_summ.data.request import Request
from rl_summ.envs.rules import PartialSummaries
from rl_summ.forecast.cut_choices import tagger_rows
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.model import Part
from rl_summ.forecast.onnx_model import CUTTER, OnnxModel, graph_names
from rl_summ.forecast.options import with_drafts
from rl_summ.forecast.reading import read
from rl_summ.policies.networks import Networks
from rl_summ.text.vocabulary import RESERVED, Vocabulary

_OPSET = 18
_TRACED = [["The pier was shut for the winter.", "It ran late again.", "He said so."], ["Fares rose.", "Why is that?"]]
_CHECKED = [
    ["One man, and then one more man, left."],
    ["A b.", "He d e.", "It b c.", "She g.", "They."],
    ["No, no.", "Yes."],
]
"""Every size differs from the traced one, so a size that was frozen into a graph shows."""
_FIXED_LAST_AXIS = {
    "token_features",
    "sentence_features",
    "encodings",
    "keys",
    "appraisals",
    "features",
    "facts",
    "chances",
    "need_helpers",
}
_traces: dict[object, bytes] = {}
"""A trace takes a second and holds no weights, so a run's two models share one."""


def export_graphs(networks: Networks) -> dict[str, bytes]:
    """By file name."""
    config = networks.config
    keys = {name: (name, config.manager, config.worker, config.word_vectors) for name in graph_names(config)}
    if not _traces.keys() >= set(keys.values()):
        # A plain table of words, whose length is left open, serves every vocabulary.
        blank = Networks(replace(networks.blueprint, vocabulary=Vocabulary(list(RESERVED), np.ones(len(RESERVED)))))
        for name, (rows, outputs) in _calls(blank, _TRACED).items():
            _traces[keys[name]] = _trace(_Traced(blank, name, list(rows)).eval(), rows, list(outputs))
    graphs = {f"{name}.onnx": _traces[key] for name, key in keys.items()}
    model = OnnxModel(networks.blueprint, networks.weights(), graphs)
    for name, (rows, outputs) in _calls(networks, _CHECKED).items():
        for key, found in model.run(name, rows).items():
            if found.shape != outputs[key].shape or not np.allclose(found, outputs[key], rtol=2e-3, atol=2e-3):
                raise ValueError(f"the graph {name} does not give the {key} that its network gives")
    return graphs


class _Recorder(Networks):
    """Keeps what each part of the manager was given, and what it gave."""

    def __init__(self, networks: Networks) -> None:
        super().__init__(networks.blueprint, networks.by_name)
        self.calls: dict[str, tuple[Rows, Rows]] = {}

    def run(self, part: Part, rows: Rows) -> Rows:
        self.calls[part] = dict(rows), super().run(part, rows)
        return dict(self.calls[part][1])


@torch.no_grad()
def _calls(networks: Networks, documents: list[list[str]]) -> dict[str, tuple[Rows, Rows]]:
    """Of each graph, on these documents."""
    model, examples = _Recorder(networks), []
    for sentences in documents:
        ends = np.cumsum([len(each) for each in sentences]).tolist()
        examples.append(
            encode_document("", "".join(sentences), list(zip([0, *ends], ends)), model.vocabulary, model.config.data)
        )
        examples[-1].request = Request(query="Why was it shut?", words=20 if len(examples) == 1 else None)
    options = with_drafts(
        read(model, [ManagerInput.of(each, model.vocabulary) for each in examples]), {(0, 0): "The man."}
    )
    summaries = PartialSummaries(options.limits, len(examples) + 2)
    for _ in documents:
        summaries.add((summaries.allowed() * np.random.default_rng(0).random(summaries.allowed().shape)).argmax(2))
    history = np.ones((*summaries.count.shape, 2), np.float32)
    state = {"picks": summaries.picks, "allowed": summaries.allowed(), "history": history}
    model.run("judge", options.rows | options.outputs | state)
    if model.worker:
        rows = tagger_rows([each.sentence(0) for each in examples])
        outputs = _function(model, CUTTER)(model.worker.tensors(rows))
        model.calls[CUTTER] = rows, {name: each.numpy() for name, each in outputs.items()}
    return model.calls


def _function(networks: Any, name: str) -> Callable[[Batch], Batch]:
    return networks.worker.token_worth if name == CUTTER else getattr(networks.manager, name)


class _Traced(nn.ModuleDict):
    """Its parameters have the names that the weights file gives them."""

    def __init__(self, networks: Networks, name: str, inputs: list[str]) -> None:
        super().__init__(networks.by_name)
        self._name, self._inputs = name, inputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(_function(self, self._name)(dict(zip(self._inputs, tensors))).values())


def _trace(module: nn.Module, rows: Rows, outputs: Sequence[str]) -> bytes:
    """With the tracing exporter: the one built on `torch.export` would make every training many seconds longer."""
    file = io.BytesIO()
    axes = {name: list(range(array.ndim - (name in _FIXED_LAST_AXIS))) for name, array in rows.items()}
    tables = {name: [0] for name in module.state_dict() if name.endswith(".embedding.weight")}
    with warnings.catch_warnings(action="ignore"), _translations():
        torch.onnx.export(
            module,
            tuple(map(torch.tensor, rows.values())),
            file,  # type: ignore[arg-type]
            input_names=list(rows),
            output_names=list(outputs),
            dynamic_axes=axes | tables,
            opset_version=_OPSET,
            export_params=False,
            keep_initializers_as_inputs=True,  # Or weights that are equal before RL would be merged for good.
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(simplified(file.getvalue()))
    # ONNX Runtime lists every set of operators that it knows, which an older one would refuse.
    del model.opset_import[:], model.graph.value_info[:]
    model.opset_import.add(version=_OPSET)
    return model.SerializeToString()


def _index_add(graph: Any, target: Any, _axis: Any, index: Any, values: Any, _alpha: Any) -> Any:
    """Along the first axis. The exporter's own is wrong where an index repeats."""
    rows = graph.op("Unsqueeze", index, graph.op("Constant", value_t=torch.tensor([1])))
    return graph.op("ScatterND", target, rows, values, reduction_s="add")


def _unflatten(graph: Any, values: Any, _axis: Any, sizes: Any) -> Any:
    """Of the last axis. The exporter's own freezes the other sizes, and so attention's number of sentences."""
    return graph.op("Reshape", values, graph.op("Concat", graph.op("Shape", values, end_i=-1), sizes, axis_i=0))


@contextmanager
def _translations() -> Iterator[None]:
    own: dict[str, Callable[..., Any]] = {"aten::index_add": _index_add, "aten::unflatten": _unflatten}
    for name, translate in own.items():
        torch.onnx.register_custom_op_symbolic(name, translate, _OPSET)
    try:
        yield
    finally:
        for name in own:
            torch.onnx.unregister_custom_op_symbolic(name, _OPSET)
