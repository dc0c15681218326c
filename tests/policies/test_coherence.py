"""ARC-II against its plain form, and its losses against values worked out by hand."""

import torch
from documents import random_networks
from torch.nn import functional as F


def test_arc_ii_equals_pooling_the_whole_grid_of_window_pairs():
    model = random_networks(preset="rnes").coherence
    earlier, later = torch.randint(0, 500, (2, 3, 2, 50), generator=torch.Generator().manual_seed(0))
    down, across = (model.embedding(ids[:, 0]).unfold(1, 3, 1).flatten(2) for ids in (earlier, later))
    grid = torch.cat([down[:, :, None].expand(-1, -1, 48, -1), across[:, None].expand(-1, 48, -1, -1)], -1)
    weight = torch.cat([model.earlier.weight.flatten(1), model.later.weight.flatten(1)], 1)
    expected = F.max_pool2d(F.relu(F.linear(grid, weight, model.earlier.bias)).permute(0, 3, 1, 2), 2)
    torch.testing.assert_close(model.interaction(earlier, later), expected)


def test_a_tie_counts_as_a_wrong_ranking():
    model = random_networks(preset="rnes").coherence
    terms = model.supervised_terms({"triplets": torch.ones(1, 3, 2, 50, dtype=torch.long)})
    assert terms["accuracy"].item() == 0 and terms["loss"].item() >= 1
