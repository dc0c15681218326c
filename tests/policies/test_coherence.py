"""ARC-II against its plain form, and its losses against values worked out by hand."""

import numpy as np
import pytest
import torch
from documents import mixed_lengths, random_networks, settings, vocabulary
from torch.nn import functional as F

from rl_summ.policies.networks import build_network
from rl_summ.store.blueprint import Blueprint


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


def fresh(recipe):
    config = settings({"coherence": {"recipe": recipe, "features": False, "filters": [16, 8, 8]}}, "rnes")
    model = build_network("coherence", Blueprint(config, vocabulary()))
    model.start_from(None, mixed_lengths())
    return model


def sample_triplets(model):
    return model.tensors(model.supervised_rows(mixed_lengths(), np.random.default_rng(0)))["triplets"]


@pytest.mark.parametrize(
    "recipe, training, expected",
    [
        ("paper", True, [1 - 0.7616 + 0.02, 1 + 0.7616 + 0.02]),  # tanh(1) is 0.7616.
        ("quick", False, [0.3133 + 0.02, 1.3133 + 0.02]),  # log(1 + 1/e) is 0.3133.
        ("quick", True, [2 * 0.3133 + 0.02, 1.3133 + 0.02]),  # The first row also meets the second's next sentence.
    ],
)
def test_losses_worked_out_by_hand(monkeypatch, recipe, training, expected):
    model = fresh(recipe).train(training)
    monkeypatch.setattr(model, "forward", lambda earlier, later: later.float())
    terms = model.supervised_terms({"triplets": torch.tensor([[9, 1, 0], [9, 0, 1]])})
    assert terms["loss"].tolist() == pytest.approx(expected, abs=1e-3)
    assert terms["accuracy"].tolist() == [1, 0]


def test_the_quick_start_tells_pairs_apart_far_more_than_the_papers():
    def spread(model):
        earlier, following, other = sample_triplets(model).unbind(1)
        return (model(earlier, following) - model(earlier, other)).abs().mean()

    assert spread(fresh("quick")) > 3 * spread(fresh("paper"))


def test_the_quick_start_passes_half_of_all_window_pairs_and_fires_most_on_like_words():
    model = fresh("quick")
    words = torch.tensor(np.concatenate([example.tokens for example in mixed_lengths()]))
    sentences = words[: len(words) // 50 * 50].view(-1, 1, 50)
    grid = model.interaction(sentences, sentences)
    assert (grid > 0).float().mean().item() == pytest.approx(0.5, abs=0.05)
    assert grid.diagonal(0, 2, 3).mean() > 1.2 * grid.mean()
