"""RNES's searches against exhaustive ones."""

import itertools

import pytest
import torch
from documents import SAMPLE, prepared, random_networks

from rl_summ.inference.decoding import decode


@pytest.mark.parametrize("bias", [-3, -2, 0])
def test_rnes_beam_search_equals_exhaustive_search(bias):
    networks = random_networks({"decoding.beam_size": 32, "decoding.readable": False}, "rnes")
    manager = networks.manager
    manager.head.output[-1].bias.data -= bias
    texts = [" ".join(prepared(row["article"], "x").sentence_texts[:size]) for row, size in zip(SAMPLE, [5, 3, 4, 5])]
    examples = [prepared(text, "x") for text in texts]
    for example, summary in zip(examples, decode(networks, examples)):
        choices = [takes for takes in itertools.product([0, 1], repeat=len(example)) if 1 <= sum(takes) <= 4]
        batch = manager.tensors(manager.rows([example]))
        batch["actions"] = torch.tensor([choices])
        batch["action_masks"] = torch.ones(*batch["actions"].shape, 2, dtype=torch.bool)
        before_the_last_pick = batch["actions"].cumsum(-1) - batch["actions"] < 4  # The episode ends there.
        best = choices[(manager.replay(batch)["log_probs"] * before_the_last_pick).sum(-1).argmax()]
        assert [s.text for s in summary.sentences] == list(itertools.compress(example.sentence_texts, best))
