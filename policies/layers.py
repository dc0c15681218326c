"""What all trainable networks share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.data.batch import Batch, Rows
from rl_summ.data.example import Example
from rl_summ.text.public_vocabulary import PublicVocabulary
from rl_summ.text.vocabulary import Vocabulary

MASKED = -1e9
"""The logit of a forbidden choice. Finite, so that 0 * log(0) stays 0 in losses and gradients."""
_GROUP_ROWS = 48


class Network(nn.Module):
    """A network with a supervised stage: runners make its rows, and learners take its loss."""

    def supervised_rows(self, examples: Sequence[Example], rng: np.random.Generator) -> Rows:
        """Training rows, or {} for none. `count` [rows] says how many targets each holds."""
        raise NotImplementedError

    def supervised_terms(self, batch: Batch) -> dict[str, Tensor]:
        """Terms [rows], each summed over a row's targets. `loss` is minimised; all are logged over the total count."""
        raise NotImplementedError

    def start_from(self, word_vectors: np.ndarray | None, examples: Sequence[Example]) -> None:
        """Sets the weights that do not start at random. Called once before training, in the main process."""
        for module in self.modules():
            if isinstance(module, WordEmbedding) and word_vectors is not None:
                module.start_from(word_vectors)

    def tensors(self, rows: Rows) -> Batch:
        device = next(self.parameters()).device
        return {
            key: torch.as_tensor(np.require(array, requirements=["C", "W"]), device=device)
            for key, array in rows.items()
        }


class WordEmbedding(nn.Embedding):
    def __init__(self, words: int, size: int) -> None:
        super().__init__(words, size, padding_idx=0)

    def reset_parameters(self) -> None:
        with torch.no_grad():
            self.weight.uniform_(-0.5, 0.5)[0] = 0

    def start_from(self, word_vectors: np.ndarray) -> None:
        if word_vectors.shape == self.weight.shape:
            vectors = torch.tensor(word_vectors)
            known = vectors.any(1)
            self.weight.data[known] = vectors[known]


class PublicEmbedding(nn.Module):
    """The public vocabulary's frozen vectors, and something learnt that is added to those of its first words."""

    table: Tensor

    def __init__(self, vocabulary: PublicVocabulary, size: int, learnt_words: int) -> None:
        super().__init__()
        self.register_buffer("table", torch.from_numpy(vocabulary.table(size)), persistent=False)
        self.learnt = nn.Parameter(torch.zeros(learnt_words, size))

    def forward(self, tokens: Tensor) -> Tensor:
        common = tokens * (tokens < len(self.learnt))
        return F.embedding(tokens, self.table) + F.embedding(common, self.learnt, padding_idx=0)


def word_embedding(vocabulary: Vocabulary, size: int, learnt_words: int) -> nn.Module:
    if isinstance(vocabulary, PublicVocabulary):
        return PublicEmbedding(vocabulary, size, learnt_words)
    return WordEmbedding(len(vocabulary), size)


class Standardize(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def fit(self, values: np.ndarray) -> None:
        self.mean.copy_(torch.tensor(values.mean(0)))
        self.scale.copy_(torch.tensor(1 / (values.std(0) + 0.01)))

    def forward(self, values: Tensor) -> Tensor:
        # Clamped, as a document can be far from those trained on.
        return ((values - self.mean) * self.scale).clamp(-5, 5)


class BiRNN(nn.Module):
    """A bidirectional layer that padding cannot affect. Two plain RNNs beat a packed one on a CPU."""

    def __init__(self, input_size: int, hidden_size: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.forwards = cell(input_size, hidden_size, batch_first=True)
        self.backwards = cell(input_size, hidden_size, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[rows, steps, input] to [rows, steps, 2 * hidden]. Values past a row's length mean nothing."""
        rows, steps = inputs.shape[:2]
        mirror = (lengths[:, None] - 1 - torch.arange(steps, device=inputs.device)) % steps
        mirror = (mirror + steps * torch.arange(rows, device=inputs.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(rows, steps, -1)

        return torch.cat([recur(self.forwards, inputs)[0], reverse(recur(self.backwards, reverse(inputs))[0])], -1)


def mixed_precision(device: torch.device, on_cpu: bool) -> torch.autocast:
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", torch.bfloat16, enabled=on_cpu and torch.cpu._is_avx512_bf16_supported())


def recur(rnn: nn.RNNBase, inputs: Tensor, *state: Any) -> Any:
    """On CUDA in float32: autocast may give cuDNN float16, in which gradients underflow without loss scaling."""
    if not inputs.is_cuda:
        return rnn(inputs, *state)
    with torch.autocast("cuda", enabled=False):
        return rnn(inputs.float(), *state)


def by_length(layer: Callable[..., Tensor], lengths: Tensor, *inputs: Tensor, fill: float = 0) -> Tensor:
    """`layer(*inputs, lengths)` on [rows, steps, ...], in groups of similar length so that little padding is read.

    Groups come in few shapes, because the CPU kernels are compiled anew, and kept, for every shape that they meet.
    """
    rows, steps = inputs[0].shape[:2]
    if lengths.device.type != "cpu" or torch.jit.is_tracing() or rows <= _GROUP_ROWS // 2:
        return layer(*inputs, lengths)
    order = lengths.argsort(descending=True, stable=True)
    filled = _resized(order, -(-rows // 16) * 16, 0, int(order[-1]))
    outputs = []
    # The longest rows differ most, so they go in smaller groups.
    for group in filled.tensor_split([16, *range(_GROUP_ROWS, len(filled), _GROUP_ROWS)]):
        width = max(-(-int(lengths[group].max()) // 4) * 4, 4)
        output = layer(*(_resized(values.index_select(0, group), width, 1) for values in inputs), lengths[group])
        outputs.append(_resized(output, steps, 1, fill))
    return torch.cat(outputs).index_select(0, order.argsort())


def _resized(values: Tensor, size: int, axis: int, fill: float = 0) -> Tensor:
    return F.pad(values, [0, 0] * (values.dim() - 1 - axis) + [0, size - values.shape[axis]], value=fill)


def neighbours(sentence: Tensor, step: int) -> Tensor:
    """For `windows`, of tokens that lie end to end, given the sentence of each."""
    padded, own = F.pad(sentence, (step, step), value=-1), torch.ones_like(sentence).cumsum(0)
    before, after = (own - step) * (padded[: -2 * step] == sentence), (own + step) * (padded[2 * step :] == sentence)
    return torch.stack([before, own, after], 1).flatten()


def windows(states: Tensor, neighbours: Tensor) -> Tensor:
    """[tokens, 3 * width]: each between its neighbours, or zeros. One look-up is much faster than joining three."""
    return F.pad(states, (0, 0, 1, 0)).index_select(0, neighbours).reshape(-1, 3 * states.shape[1])


def real_rows(values: Tensor, is_real: Tensor) -> Tensor:
    """`values[is_real]`, which in ONNX would search a mask as large as `values`."""
    return values.flatten(0, 1).index_select(0, is_real.flatten().nonzero()[:, 0])


def padded_rows(rows: Tensor, is_real: Tensor) -> Tensor:
    """The reverse, with zeros for padding."""
    places = is_real.flatten().long()
    return F.pad(rows, (0, 0, 1, 0)).index_select(0, places.cumsum(0) * places).reshape(*is_real.shape, rows.shape[1])


def length_mask(lengths: Tensor, size: int | Tensor) -> Tensor:
    """[...] to [..., size]: true before each length."""
    return torch.arange(size, device=lengths.device) < lengths[..., None]  # type: ignore[arg-type]


def sample(log_probs: Tensor, generator: torch.Generator) -> Tensor:
    """One draw along the last axis."""
    flat = log_probs.exp().flatten(0, -2)
    return torch.multinomial(flat, 1, generator=generator).view(log_probs.shape[:-1])
