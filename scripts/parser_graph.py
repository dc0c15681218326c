"""The ONNX graph of a trained parser. Traced from torch, its LSTM would read the padding."""

from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import load_file

from rl_summ.rewriting.syntax import DISTANCE_KINDS, MATCH_SIZE

_CONVOLUTION = """
    {name}_in = Mul({source}, mask)
    {name}_padded = Pad({name}_in, one_step_each_way)
    {name}_before = Slice({name}_padded, zero, minus_two, zero)
    {name}_after = Slice({name}_padded, two, end, zero)
    {name}_windows = Concat<axis = 2>({name}_before, {name}_in, {name}_after)
    {name}_product = MatMul({name}_windows, {name}_32)
    {name}_sum = Add({name}_product, {name}_bias_32)
    {name}_change = Relu({name}_sum)
    {name}_out = Add({name}_in, {name}_change)
"""
_GATES = """
    {name}_ordered = Gather<axis = 2>({name}_32, gate_order)
    {name}_whole = Mul({name}_ordered, gate_scale)
    {name}_gates = Transpose<perm = [0, 2, 1]>({name}_whole)
"""
_GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
parser (int64[T, S] word_rows, int64[T, S] ending_rows, bool[T, S] is_token, int64[T, T] distance_kinds)
    => (int64[S, T] tags, int64[S, T] roles, int64[S, T] heads, float[S, T, T] chances) {{
    {casts}
    ones = Cast<to = 1>(is_token)
    mask = Unsqueeze(ones, two)
    counts = ReduceSum<keepdims = 0>(ones, zero)
    lengths = Cast<to = 6>(counts)
    of_words = Gather(words_32, word_rows)
    of_endings = Gather(endings_32, ending_rows)
    embedded = Add(of_words, of_endings)
    {first} {second} {gates}
    flat_bias = Flatten(inputs_bias_gates)
    bias = Pad(flat_bias, no_second_bias)
    both_ways = LSTM<direction = "bidirectional", hidden_size = {hidden}>(
        second_out, inputs_gates, recurrent_gates, bias, lengths
    )
    side_by_side = Transpose<perm = [0, 2, 1, 3]>(both_ways)
    read = Reshape(side_by_side, three_axes)
    {third}
    by_sentence = Transpose<perm = [1, 0, 2]>(third_out)
    product = MatMul(by_sentence, output_32)
    outputs = Add(product, output_bias_32)
    queries, keys, distances, tag_scores, role_scores = Split<axis = 2>(outputs, sizes)
    tags = ArgMax<axis = 2, keepdims = 0>(tag_scores)
    roles = ArgMax<axis = 2, keepdims = 0>(role_scores)
    turned = Transpose<perm = [0, 2, 1]>(keys)
    matches = MatMul(queries, turned)
    square = Shape(matches)
    kinds = Expand(distance_kinds, square)
    nearness = GatherElements<axis = 2>(distances, kinds)
    penalty = Log(mask)
    of_heads = Transpose<perm = [1, 2, 0]>(penalty)
    scores = Sum(matches, nearness, of_heads)
    heads = ArgMax<axis = 2, keepdims = 0>(scores)
    chances = Softmax(scores)
}}
"""


def write_graph(weights_file: Path, tags: int, roles: int) -> None:
    """Beside the weights, which it only names. It reads T tokens of S sentences."""
    weights = dict(sorted(load_file(weights_file).items()))
    hidden = weights["recurrent"].shape[1]
    layers = {"first": "embedded", "second": "first_out", "third": "read"}
    model = onnx.parser.parse_model(
        _GRAPH.format(
            casts="\n".join(f"{name}_32 = Cast<to = 1>({name})" for name in weights),
            gates="".join(_GATES.format(name=name) for name in ("inputs", "recurrent", "inputs_bias")),
            hidden=hidden,
            **{name: _CONVOLUTION.format(name=name, source=source) for name, source in layers.items()},
        )
    )
    constants = {
        "zero": [0],
        "two": [2],
        "minus_two": [-2],
        "end": [2**62],
        "one_step_each_way": [1, 0, 0, 1, 0, 0],
        "three_axes": [0, 0, -1],
        "sizes": [MATCH_SIZE, MATCH_SIZE, DISTANCE_KINDS, tags, roles],
        "no_second_bias": [0, 0, 0, 4 * hidden],
        # The gates are stored in torch's order, and the three with a sigmoid are halved.
        "gate_order": np.arange(4 * hidden).reshape(4, -1)[[0, 3, 1, 2]].ravel(),
        "gate_scale": np.repeat(np.float32([2, 2, 2, 1]), hidden),
    }
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.array(each), name) for name, each in constants.items()
    )
    for name, array in weights.items():
        stored = model.graph.initializer.add(name=name, dims=array.shape, data_type=onnx.TensorProto.FLOAT16)
        stored.data_location = onnx.TensorProto.EXTERNAL
        stored.external_data.add(key="location", value="given")
    weights_file.with_suffix(".onnx").write_bytes(model.SerializeToString())
