from itertools import product

import numpy as np
import pytest
import torch
from worker_documents import TEXT, example_of, explore, fit, sentences_of, vocabulary_of

from rl_summ.config.schema import Config
from rl_summ.data.batch import join
from rl_summ.policies.workers.generation import Draft, beam_search, draft_rows
from rl_summ.policies.workers.pointer_generator import PointerGenerator
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.vocabulary import END, FIRST_WORD

VOCABULARY = vocabulary_of("the council said it will open a library on to . , says reportedly")
SENTENCES = sentences_of(example_of(TEXT, VOCABULARY))
RNG = np.random.default_rng(0)


def build(vocabulary=VOCABULARY, **settings):
    torch.manual_seed(0)
    worker = {"kind": "pointer_generator", "hidden_size": 16, "decoder_size": 32, "max_tokens": 12, **settings}
    return PointerGenerator(Blueprint(Config(worker=worker, word_vectors={"size": 16}), vocabulary)).eval()


@torch.inference_mode()
def search(worker, sentences, beam_size):
    return beam_search(worker.writer(worker.tensors(worker.source_rows(sentences))), len(sentences), beam_size)


def test_learns_to_cut_copy_unknown_words_and_write_a_new_one():
    rng = np.random.default_rng(0)

    def example():
        name, thing = ("".join(rng.choice(list("bcdfkmpt"), 6)) for _ in range(2))
        text = f"Reportedly, {name.title()} will open the {thing}, it said."
        return example_of(text, VOCABULARY, f"{name.title()} will open a {thing}.", [0])

    worker = build()
    fit(worker, ([example() for _ in range(4)] for _ in range(60)), 1e-2)
    unseen = [example() for _ in range(5)]
    sentences = [example.sentence(0) for example in unseen]
    with torch.inference_mode():
        assert [texts[0] for texts in worker.rewrite(sentences, 3)] == [example.summary for example in unseen]
    assert explore(worker, sentences).greedy == [example.summary for example in unseen]


def test_a_wide_beam_is_exhaustive_search():
    vocabulary = vocabulary_of("a b")
    worker = build(vocabulary, max_tokens=3)
    sentence = example_of("a rare", vocabulary).sentence(0)
    words = [FIRST_WORD, FIRST_WORD + 1, worker.output_size + 1]
    finished = [(*tokens, END) for length in range(4) for tokens in product(words, repeat=length)]
    rows = worker.source_rows([sentence]) | draft_rows([[Draft(tokens) for tokens in finished]])
    scores = dict(zip(finished, worker.log_probs(worker.tensors(rows))[0].tolist()))

    (drafts,) = search(worker, [sentence], 500)
    found = {draft.tokens: draft.log_prob for draft in drafts if draft.tokens[-1] == END}
    assert found == pytest.approx(scores, abs=1e-4)
    assert next(iter(found)) == max(scores, key=lambda tokens: scores[tokens] / len(tokens))


def test_no_trigram_repeats_and_an_unfinished_rewrite_is_the_source():
    worker = build(max_tokens=30)
    worker.output_bias.data[END] = -50
    for drafts in search(worker, SENTENCES, 3):
        for tokens, _ in drafts:
            assert len(set(zip(tokens, tokens[1:], tokens[2:]))) == len(tokens) - 2 == 29
    with torch.inference_mode():
        assert worker.rewrite(SENTENCES, 3) == [[sentence.text] for sentence in SENTENCES]


def test_a_sentence_is_rewritten_the_same_alone_and_in_a_batch():
    worker = build()
    worker.output_bias.data[END] = 2
    for sentence, together in zip(SENTENCES, search(worker, SENTENCES, 4)):
        (alone,) = search(worker, [sentence], 4)
        assert dict(alone) == pytest.approx(dict(together), abs=1e-4)


@pytest.mark.parametrize("features", [True, False])
def test_the_learner_finds_the_samplers_log_probs_in_joined_and_sliced_rows(features):
    worker = build(features=features, dropout=0.5, output_words=5)
    worker.output_bias.data[END] = 1
    rows = join([explore(worker, SENTENCES[1:2]).rows, explore(worker, SENTENCES * 15).rows])
    assert len(np.unique(rows["target_lengths"])) > 3
    assert not ((rows["targets"] > END) & (rows["targets"] < FIRST_WORD)).any()
    for part in (slice(None), slice(0, 1), slice(2, 5)):
        batch = worker.tensors({key: array[part] for key, array in rows.items()})
        torch.testing.assert_close(worker.train().log_probs(batch), batch["log_probs"], atol=1e-4, rtol=0)


def test_samples_follow_the_distribution_and_the_generator():
    worker = build(max_tokens=2)
    first = explore(worker, SENTENCES[1:2], 2000).rows["targets"][0, :, 0]
    with torch.inference_mode():
        expected = worker.writer(worker.tensors(worker.source_rows(SENTENCES[1:2]))).probabilities()[0]
    assert np.bincount(first, minlength=len(expected)) / 2000 == pytest.approx(expected.numpy(), abs=0.03)
    once, again, other = (explore(worker, SENTENCES, seed=seed).rows["log_probs"].tolist() for seed in (1, 1, 2))
    assert once == again != other


@pytest.mark.parametrize("gate", [-1e4, 0, 1e4])
def test_loss_and_gradients_are_finite_at_any_gate_with_unknown_targets_and_padding_rows(gate):
    worker = build().train()
    worker.gate.bias.data[:] = gate
    rows = worker.supervised_rows([example_of(TEXT, VOCABULARY, "Marlow says zebras open.\nNone.", [0, -1])], RNG)
    assert rows["count"].tolist() == [5]  # All but "zebras", and the end.
    rows = join([rows, {key: np.zeros_like(array) for key, array in rows.items()}])
    loss = worker.supervised_terms(worker.tensors(rows))["loss"]
    loss.sum().backward()
    assert 0 < loss[0] < 1e5 and loss[1] == 0
    assert all(parameter.grad.isfinite().all() for parameter in worker.parameters())


def test_bfloat16_gives_about_the_same_loss():
    worker = build()
    batch = worker.tensors(worker.supervised_rows([example_of(TEXT, VOCABULARY, "It will open.", [0])], RNG))
    with torch.autocast("cpu", torch.bfloat16), torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        loss = worker.supervised_terms(batch)["loss"]
        assert len(explore(worker, SENTENCES).greedy) == len(SENTENCES)
    torch.testing.assert_close(loss, worker.supervised_terms(batch)["loss"], rtol=0.05, atol=0)


def test_cut_sentences_and_empty_batches():
    worker = build()
    example = example_of(TEXT, VOCABULARY, "Nothing aligns.", [-1], max_tokens=8)
    assert worker.supervised_rows([example], RNG) == {}
    assert worker.rewrite([], 5) == [] == explore(worker, []).greedy
    assert all(explore(worker, sentences_of(example)).greedy)
