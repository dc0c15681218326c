"""Opening a graph on ONNX Runtime."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

_ERRORS_ONLY = 3


def open_session(graph: bytes, constants: Mapping[str, np.ndarray] | None = None) -> Any:
    """It runs on the calling thread alone: the networks are small, and a pool of threads would not survive a fork.

    `constants` are those that the graph marks as stored elsewhere. They are copied.
    """
    # Otherwise ONNX Runtime keeps a device id in the home folder, and reports its use over the network.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # It keeps a plan for every shape of input, and few shapes recur.
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, (constants or {}).values()))
    options.add_external_initializers(list(constants or ()), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
