"""A planner's networks as ONNX graphs. They hold no weights, but name their places in the model's weights file."""

import os
from types import ModuleType

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows

WEIGHTS = "weights.safetensors"
ENCODER, FORECASTER, POLICY = "encoder.onnx", "forecaster.onnx", "policy.onnx"
_ERRORS_ONLY = 3


def graph_names(config: Config) -> list[str]:
    """All that summarizing needs, or none for a model that runs only on torch."""
    if not config.plans or config.manager.words == "transformer":
        return []
    if config.rewrites and not config.worker_is_advised:
        return []
    return [ENCODER, FORECASTER, POLICY]


class Graph:
    """Runs on the calling thread alone: the networks are small, and a pool of threads would not survive a fork."""

    def __init__(self, content: bytes, weights: bytes) -> None:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        options.enable_mem_pattern = False  # It keeps a plan for every shape of input, and few shapes recur.
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
        self._weights = weights  # The session may point into them.
        self._session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, rows: Rows) -> list[np.ndarray]:
        return self._session.run(None, {name: rows[name] for name in self._inputs})  # type: ignore[no-any-return]


def _runtime() -> ModuleType:
    # Otherwise ONNX Runtime keeps a device id in the home folder, and reports its use over the network.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime
