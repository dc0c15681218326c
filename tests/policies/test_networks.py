"""Each fast form of a layer against its plain form, and searches against exhaustive ones."""

import itertools

import pytest
import torch
from documents import SAMPLE, mixed_lengths, prepared, random_networks
from torch import nn
from torch.nn import functional as F

from rl_summ.inference.decoding import decode
from rl_summ.policies.layers import BiRNN, by_length, length_mask
from rl_summ.policies.words import CnnWords, Layout


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("cell", [nn.LSTM, nn.GRU])
def test_birnn_in_length_groups_equals_a_packed_bidirectional_layer(cell):
    fast, plain = BiRNN(3, 4, cell), cell(3, 4, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in fast.backwards.state_dict().items()}
    plain.load_state_dict(fast.forwards.state_dict() | backwards)
    inputs, lengths = torch.randn(200, 9, 3), torch.randint(1, 10, (200,))
    packed = nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
    expected, _ = nn.utils.rnn.pad_packed_sequence(plain(packed)[0], batch_first=True)
    torch.testing.assert_close(by_length(fast, lengths, inputs) * length_mask(lengths, 9)[..., None], expected)


def test_the_cutter_loses_nothing_by_not_reading_sentences_without_a_choice(monkeypatch):
    cutter = random_networks({"worker.break_even": 0.5}).worker
    sentences = [example.sentence(index) for example in mixed_lengths() for index in range(len(example))]
    batch = cutter.tensors(cutter._offer(sentences)[1])
    assert 0.2 < (batch["choices"] == 1).float().mean() < 0.8
    tuned = cutter._choice_log_probs(batch)
    monkeypatch.setattr(
        cutter, "_tags", lambda batch, _: cutter._tag(*map(batch.get, ("tokens", "features", "lengths")))
    )
    torch.testing.assert_close(tuned, cutter._choice_log_probs(batch))


def test_the_word_cnn_equals_convolving_before_the_mean():
    layer, lengths = CnnWords(5, 4), [9, 1, 4, 7]
    words = torch.randn(sum(lengths), 5)
    expected = []
    for sentence in words.split(lengths):
        maps = []
        for kernel in layer.kernels:
            weight = kernel.weight.unflatten(1, (-1, 5)).mT
            maps.append(F.conv1d(F.pad(sentence.T, (0, weight.shape[2] - 1)), weight, kernel.bias).mean(1))
        expected.append(torch.cat(maps))
    torch.testing.assert_close(layer(words, Layout(torch.tensor(lengths))), torch.stack(expected))


def test_arc_ii_equals_pooling_the_whole_grid_of_window_pairs():
    model = random_networks(preset="rnes").coherence
    earlier, later = torch.randint(0, 500, (2, 3, 2, 50))
    down, across = (model.embedding(ids[:, 0]).unfold(1, 3, 1).flatten(2) for ids in (earlier, later))
    grid = torch.cat([down[:, :, None].expand(-1, -1, 48, -1), across[:, None].expand(-1, 48, -1, -1)], -1)
    weight = torch.cat([model.earlier.weight.flatten(1), model.later.weight.flatten(1)], 1)
    expected = F.max_pool2d(F.relu(F.linear(grid, weight, model.earlier.bias)).permute(0, 3, 1, 2), 2)
    torch.testing.assert_close(model.interaction(earlier, later), expected)


def test_a_tie_counts_as_a_wrong_ranking():
    model = random_networks(preset="rnes").coherence
    terms = model.supervised_terms({"triplets": torch.ones(1, 3, 2, 50, dtype=torch.long)})
    assert terms["accuracy"].item() == 0 and terms["loss"].item() >= 1


@pytest.mark.parametrize("words, context", [("bag", "lstm"), ("lstm", "transformer"), ("cnn", "gru")])
def test_a_document_scores_the_same_alone_and_in_a_batch(words, context):
    manager = random_networks({"manager.words": words, "manager.context": context}).manager

    def salience(examples):
        batch = manager.tensors(manager.rows(examples))
        return manager.head.salience(manager.encode(batch), batch)

    examples = mixed_lengths()
    for example, together in zip(examples, salience(examples)):
        torch.testing.assert_close(salience([example])[0], together[: len(example)], atol=1e-5, rtol=0)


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
