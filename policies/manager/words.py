"""The word level of the manager's encoder: from each sentence's tokens to one vector.

Inputs are the word vectors of a batch's sentences end to end, [tokens, size], and a `Layout` that places them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.policies.layers import BiRNN, by_length, length_mask, neighbours, padded_rows, real_rows, windows


class Layout:
    def __init__(self, lengths: Tensor, tokens: int) -> None:
        self.lengths = lengths
        """[sentences], none empty."""
        self.starts = lengths.cumsum(0) - lengths
        self.sentence = lengths.new_zeros(tokens).scatter(0, self.starts, 1).cumsum(0) - 1
        """[tokens] the sentence of each."""

    def sum(self, values: Tensor) -> Tensor:
        return values.new_zeros(self.lengths.shape[0], values.shape[1]).index_add(0, self.sentence, values)

    def mean(self, values: Tensor) -> Tensor:
        return self.sum(values) / self.lengths[:, None]


class BagWords(nn.Module):
    """The mean word with the first and the last: enough, beside the features, and the fastest."""

    def __init__(self, word_size: int, hidden_size: int) -> None:
        super().__init__()
        self.size = 3 * word_size

    def forward(self, words: Tensor, layout: Layout) -> Tensor:
        return torch.cat([layout.mean(words), words[layout.starts], words[layout.starts + layout.lengths - 1]], 1)


class LstmWords(nn.Module):
    """HySum without BERT: the mean state of a BiLSTM."""

    def __init__(self, word_size: int, hidden_size: int) -> None:
        super().__init__()
        self.size = 2 * hidden_size
        self.rnn = BiRNN(word_size, hidden_size)

    def forward(self, words: Tensor, layout: Layout) -> Tensor:
        real = length_mask(layout.lengths, layout.lengths.max())
        grid = padded_rows(words, real)
        return layout.mean(real_rows(by_length(self.rnn, layout.lengths, grid), real))


class CnnWords(nn.Module):
    """RNES: the mean of convolutions 3, 5 and 7 words wide.

    Nothing nonlinear precedes the mean, so it is taken first. Tap k of a kernel sees every word but the first k.
    """

    def __init__(self, word_size: int, hidden_size: int) -> None:
        super().__init__()
        filters = {3: hidden_size // 2, 5: hidden_size, 7: hidden_size}
        self.size = sum(filters.values())
        self.kernels = nn.ModuleList(nn.Linear(width * word_size, count) for width, count in filters.items())

    def forward(self, words: Tensor, layout: Layout) -> Tensor:
        leading = (layout.starts[:, None] + torch.arange(6, device=words.device)).clamp(max=words.shape[0] - 1)
        unseen = (F.embedding(leading, words) * length_mask(layout.lengths, 6)[..., None]).cumsum(1)
        taps = (layout.sum(words)[:, None] - F.pad(unseen, (0, 0, 1, 0))).flatten(1) / layout.lengths[:, None]
        return torch.cat([kernel(taps[:, : kernel.in_features]) for kernel in self.kernels], 1)  # type: ignore[misc]


class TokenMatcher(nn.Module):
    """Predicts which words and bigrams will be in the reference, and sums that up for each sentence."""

    def __init__(self, word_size: int, features: int, hidden_size: int) -> None:
        super().__init__()
        self.size = 2 * hidden_size + 12
        self.token = nn.Linear(word_size + features, hidden_size)
        self.window = nn.Linear(4 * hidden_size, hidden_size)
        self.matches = nn.Linear(hidden_size, 3)

    def forward(self, words: Tensor, features: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        """Sentence vectors, and logits [tokens, 3] that each word and its two bigrams match."""
        own = F.relu(self.token(torch.cat([words, features], 1)))
        width = 3 * self.matches.in_features
        near, whole = self.window.weight[:, :width], self.window.weight[:, width:]
        around = F.linear(layout.mean(own), whole, self.window.bias).index_select(0, layout.sentence)
        states = own + F.relu(torch.addmm(around, windows(own, neighbours(layout.sentence, 1)), near.t()))
        logits = self.matches(states)
        chances = logits.detach().sigmoid()
        # The words above a threshold are what a rewrite would keep.
        totals = layout.sum(torch.cat([chances, F.relu(chances - 0.2)], 1))
        pooled = [layout.mean(states), layout.sum(states * chances[:, 1:2]) / 4]
        return torch.cat([*pooled, totals / 4, 4 * totals / layout.lengths[:, None]], 1), logits
