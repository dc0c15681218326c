import numpy as np
import torch
from safetensors.torch import load_file

from rl_summ.rewards.qualifiers import FILE, roles_of
from rl_summ.text.tokens import tokenize
from scripts.dependence.passages import read_passages
from scripts.dependence.qualifiers import PASSAGE_ROLES, Network


def test_numpy_computes_what_torch_trained():
    words = list(map(tokenize, ["No.", "The fair drew 4,000 people.", "That figure was wrong.", "Imagine a zyzzyva"]))
    network = Network().eval()
    network.load_state_dict(load_file(FILE))
    network.know(words)
    with torch.no_grad():
        logs, encodings = network(words)
    roles, own_encodings = roles_of(words)
    np.testing.assert_allclose(roles, logs.exp(), atol=1e-4)
    np.testing.assert_allclose(own_encodings, encodings, atol=1e-4)


def test_no_held_out_trap_is_trained_on():
    trained = {each for name in PASSAGE_ROLES for passage in read_passages(name) for each in passage.sentences}
    for passage in read_passages("held_out"):
        assert passage.targets and passage.qualifiers
        assert trained.isdisjoint(passage.sentences[each] for each in passage.targets + passage.qualifiers)
