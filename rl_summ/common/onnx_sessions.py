"""Opening a graph on ONNX Runtime."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

_ERRORS_ONLY = 3
_PROVIDERS = ["CPUExecutionProvider"]


def open_session(graph: bytes, constants: Mapping[str, np.ndarray] | None = None) -> Any:
    """`constants` are those that the graph marks as stored elsewhere. One without any is best `simplified` first."""
    runtime, options = _runtime(), _options(simplifies=bool(constants))
    values = list(map(runtime.OrtValue.ortvalue_from_numpy, (constants or {}).values()))
    options.add_external_initializers(list(constants or ()), values)
    return runtime.InferenceSession(graph, options, _PROVIDERS)


def simplified(graph: bytes) -> bytes:
    """With fewer nodes, all of them standard ones. That takes four times as long as opening the result."""
    options = _options(simplifies=True)
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = os.path.join(folder, "graph.onnx")
        _runtime().InferenceSession(graph, options, _PROVIDERS)
        return Path(options.optimized_model_filepath).read_bytes()


def _options(simplifies: bool) -> Any:
    options, levels = _runtime().SessionOptions(), _runtime().GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_BASIC if simplifies else levels.ORT_DISABLE_ALL
    # The networks are small, and a pool of threads would not survive a fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # It keeps a plan for every shape of input, and few shapes recur.
    return options


def _runtime() -> ModuleType:
    # Otherwise ONNX Runtime keeps a device id in the home folder, and reports its use over the network.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime
