"""Traces a planner's torch networks into ONNX graphs, and checks each against its network."""

import io
import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import encode_document
from rl_summ.planning.brief import Brief
from rl_summ.planning.plans import OPTION_FEATURES, STATE_FEATURES
from rl_summ.planning.reading import reading_rows, stems_of
from rl_summ.planning.shortlist import shortlist
from rl_summ.policies.networks import Networks
from rl_summ.policies.planner import Planner
from rl_summ.store.graphs import ENCODER, FORECASTER, POLICY, WEIGHTS, Graph, graph_names

_OPSET = 18
_TRACED = [["The pier was shut for the winter.", "The ferry ran late again.", "It rained."], ["Fares rose.", "Why?"]]
_CHECKED = [["One man, and then one more man, left."], ["A b.", "C d e.", "A b c.", "F g.", "H."], ["No, no.", "Yes."]]
"""Every size differs from the traced one, so a size that was frozen into a graph shows."""
_VECTORS = {"token_features", "sentence_features", "encodings", "options", "state"}
"""The inputs whose last axis has a fixed size."""
_traces: dict[object, bytes] = {}
"""A trace takes a second and holds no weights, so a run's two models share one."""


def export_graphs(networks: Networks, weights: bytes) -> dict[str, bytes]:
    """`weights` is the content of the networks' weights file."""
    traced, checked = (_inputs(networks, documents) for documents in (_TRACED, _CHECKED))
    config, graphs = networks.config, {}
    for name in graph_names(config):
        module = _Traced(networks, _FUNCTIONS[name], list(traced[name])).eval()
        key = name, config.manager, config.word_vectors, len(networks.blueprint.vocabulary)
        if key not in _traces:
            _traces[key] = _trace(module, traced[name])
        graphs[name] = _pointing_into(weights, _traces[key])
        for found, expected in zip(Graph(graphs[name], weights)(checked[name]), module.run(checked[name]), strict=True):
            if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-3, atol=1e-3):
                raise ValueError(f"{name} does not give what its network gives")
    return graphs


_FUNCTIONS: dict[str, Callable[[Any, Batch], Sequence[Tensor]]] = {
    ENCODER: lambda networks, batch: networks.manager.rank(batch),
    FORECASTER: lambda networks, batch: networks.manager.forecast(batch, batch["encodings"], batch),
    POLICY: lambda networks, batch: networks.manager.weigh(batch),
}


class _Traced(nn.ModuleDict):
    """Its parameters have the names that the weights file gives them."""

    def __init__(
        self, networks: Networks, function: Callable[[Any, Batch], Sequence[Tensor]], inputs: list[str]
    ) -> None:
        super().__init__(networks.by_name)
        self._function, self._inputs = function, inputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._function(self, dict(zip(self._inputs, tensors))))

    @torch.no_grad()
    def run(self, rows: Rows) -> list[np.ndarray]:
        return [each.numpy() for each in self(*map(torch.tensor, rows.values()))]


@torch.no_grad()
def _inputs(networks: Networks, documents: list[list[str]]) -> dict[str, Rows]:
    config, vocabulary, planner = networks.config, networks.blueprint.vocabulary, networks.manager
    assert isinstance(planner, Planner)
    examples = []
    for sentences in documents:
        ends = np.cumsum([len(each) for each in sentences]).tolist()
        examples.append(encode_document("", "".join(sentences), list(zip([0, *ends], ends)), vocabulary, config.data))
    rows = reading_rows(examples)
    salience, encodings = (each.numpy() for each in planner.rank(planner.tensors(rows)))
    stems = stems_of([Brief.of(each, vocabulary) for each in examples], config.data.max_tokens)
    (count, size), noise = salience.shape, np.random.default_rng(0)
    return {
        ENCODER: rows,
        FORECASTER: rows | shortlist(rows["lengths"], stems, salience, 4) | {"encodings": encodings},
        POLICY: {
            "options": noise.standard_normal((count, count + 2, 2 * size, OPTION_FEATURES), np.float32),
            "state": noise.standard_normal((count, count + 2, STATE_FEATURES), np.float32),
            "encodings": encodings,
        },
    }


def _trace(module: nn.Module, rows: Rows) -> bytes:
    """With the tracing exporter: the one built on `torch.export` would make every training many seconds longer."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), _translations():
        torch.onnx.export(
            module,
            tuple(map(torch.tensor, rows.values())),
            file,  # type: ignore[arg-type]
            input_names=list(rows),
            dynamic_axes={name: list(range(array.ndim - (name in _VECTORS))) for name, array in rows.items()},
            opset_version=_OPSET,
            export_params=False,
            keep_initializers_as_inputs=True,  # Or weights that are equal before RL would be merged for good.
            do_constant_folding=False,
            dynamo=False,
        )
    return file.getvalue()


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


def _pointing_into(weights: bytes, trace: bytes) -> bytes:
    """Turns the inputs that are weights into ONNX's external data. A safetensors file opens with their offsets."""
    start = 8 + int.from_bytes(weights[:8], "little")
    header, model = json.loads(weights[8:start]), onnx.load_from_string(trace)
    for each in [each for each in model.graph.input if each.name in header]:
        model.graph.input.remove(each)
        begin, end = header[each.name]["data_offsets"]
        tensor = model.graph.initializer.add(name=each.name, dims=header[each.name]["shape"])
        tensor.data_type, tensor.data_location = each.type.tensor_type.elem_type, onnx.TensorProto.EXTERNAL
        for key, value in {"location": WEIGHTS, "offset": start + begin, "length": end - begin}.items():
            tensor.external_data.add(key=key, value=str(value))
    return model.SerializeToString()  # type: ignore[no-any-return]
