"""Each fast form of a layer against its plain form."""

import pytest
import torch
from documents import mixed_lengths, random_networks
from torch import nn
from torch.nn import functional as F

from rl_summ.forecast.cut_choices import offers
from rl_summ.policies.layers import BiRNN, by_length, length_mask
from rl_summ.policies.manager.words import CnnWords, Layout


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
    cutter = random_networks({"worker.break_even": 0.5, "worker.may_copy": True}).worker
    sentences = [example.sentence(index) for example in mixed_lengths() for index in range(len(example))]
    batch = cutter.tensors(cutter._offer(sentences, offers(sentences, cutter._settings)))
    assert 0.2 < (batch["choices"] == 1).float().mean() < 0.95
    tuned = cutter._choice_log_probs(batch)
    monkeypatch.setattr(cutter, "_tags", lambda _: cutter._tag(*map(batch.get, ("tokens", "features", "lengths"))))
    torch.testing.assert_close(tuned, cutter._choice_log_probs(batch))


def test_a_cutter_that_may_not_copy_cuts_wherever_it_can():
    sentences = [example.sentence(index) for example in mixed_lengths() for index in range(len(example))]
    free, forced = (random_networks({"worker.may_copy": each}).worker.rewrite(sentences, 99) for each in (True, False))
    assert any(len(options) > 1 for options in free)
    for sentence, options, cuts in zip(sentences, free, forced):
        assert cuts == ([text for text in options if text != sentence.text] or [sentence.text])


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
    torch.testing.assert_close(layer(words, Layout(torch.tensor(lengths), len(words))), torch.stack(expected))


@pytest.mark.parametrize("words, context", [("bag", "lstm"), ("lstm", "transformer"), ("cnn", "gru")])
def test_a_document_scores_the_same_alone_and_in_a_batch(words, context):
    manager = random_networks({"manager.words": words, "manager.context": context}).manager

    def salience(examples):
        return manager.encode(manager.tensors(manager.encoder_rows(examples)))["salience"]

    examples = mixed_lengths()
    for example, together in zip(examples, salience(examples)):
        torch.testing.assert_close(salience([example])[0], together[: len(example)], atol=1e-5, rtol=0)
