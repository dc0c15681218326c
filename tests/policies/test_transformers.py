import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny_models import tiny_encoder, tiny_of_kind, tiny_seq2seq
from worker_documents import TEXT, example_of, explore, fit, sentences_of, vocabulary_of

from rl_summ.common.errors import InputError
from rl_summ.config.schema import Config
from rl_summ.data.batch import join, pad
from rl_summ.policies.manager.transformer_words import TransformerWords
from rl_summ.policies.pretrained import fetch_files
from rl_summ.policies.workers.generation import beam_search, draft_rows
from rl_summ.policies.workers.seq2seq import Seq2Seq
from rl_summ.store.blueprint import Blueprint

VOCABULARY = vocabulary_of(TEXT)
LONG, SHORT = example_of(TEXT, VOCABULARY), example_of("Yes. No.", VOCABULARY)


@pytest.fixture(scope="module")
def encoder_folder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def rewriter_folder(tmp_path_factory):
    return tiny_seq2seq(tmp_path_factory.mktemp("rewriter"))


def blueprint(**settings):
    config = Config(**settings)
    return Blueprint(config, VOCABULARY, fetch_files(config))


def words_of(folder, **settings):
    return TransformerWords(blueprint(manager={"words": "transformer", "transformer": folder, **settings}))


def rewriter_of(folder):
    worker = Seq2Seq(blueprint(worker={"kind": "seq2seq", "transformer": folder, "max_tokens": 6}))
    worker.start_from(None, [])
    return worker.eval()


def encode(words, *groups):
    rows = join([words.rows(group) | {"lengths": pad([example.lengths for example in group])} for group in groups])
    return words({key: torch.tensor(array) for key, array in rows.items()})


def test_windows_hold_whole_sentences_and_cut_only_one_that_cannot_fit(encoder_folder):
    example = example_of(f"{TEXT} Then {'a ' * 90}week. Yes.", VOCABULARY)
    rows = words_of(encoder_folder).rows([example])
    windows = [sorted(set(window.tolist()) - {0}) for window in rows["piece_sentences"][0]]
    assert [number for window in windows for number in window] == list(range(1, len(example) + 1))
    assert 1 < len(windows) < len(example)
    assert rows["piece_lengths"].max() == 64


def test_sentence_vectors_are_the_same_alone_and_in_joined_rows(encoder_folder):
    words = words_of(encoder_folder)
    together = encode(words, [SHORT], [LONG, SHORT])
    assert together.shape == (3, len(LONG), words.size)
    torch.testing.assert_close(together[1], encode(words, [LONG])[0])
    torch.testing.assert_close(together[0, :2], encode(words, [SHORT])[0])
    assert together[1].any(1).all() and not together[0, 2:].any()


@pytest.mark.parametrize("finetune", [False, True])
def test_the_encoder_learns_and_drops_out_only_when_fine_tuned(encoder_folder, finetune):
    words = words_of(encoder_folder, finetune=finetune).train()
    encode(words, [LONG]).sum().backward()
    assert words.mlp[0].weight.grad.any()
    assert words.encoder.training == finetune
    assert any(parameter.grad is not None for parameter in words.encoder.parameters()) == finetune


def test_building_needs_only_the_blueprint_and_start_from_loads_the_weights(tmp_path):
    folder = tiny_encoder(tmp_path / "model", layers=5)
    plan = blueprint(manager={"words": "transformer", "transformer": folder})
    assert all(path.startswith("encoder/") and folder.encode() not in data for path, data in plan.files.items())
    words = TransformerWords(plan)
    words.start_from()
    saved = load_file(Path(folder, "model.safetensors"))["embeddings.word_embeddings.weight"]
    assert torch.equal(words.encoder.get_input_embeddings().weight, saved)
    shutil.rmtree(folder)
    assert encode(TransformerWords(plan), [SHORT]).isfinite().all()


def test_special_tokens_in_a_document_are_only_text(encoder_folder, rewriter_folder):
    example = example_of("It said [SEP] [CLS] </s> and <pad> or <unk> here.", VOCABULARY)
    words, worker = words_of(encoder_folder), rewriter_of(rewriter_folder)
    ids = words.rows([example])["piece_ids"][0, 0].tolist()
    assert words.pieces.special.isdisjoint(ids[1:-1])
    ids = worker.source_rows(sentences_of(example))["source_pieces"][0].tolist()
    assert ids.index(worker.end) == len(ids) - 1 and 0 not in ids
    assert worker.target_tokens(example.sentence(0), "a </s> a").count(worker.end) == 1


def test_a_wrong_model_names_the_setting(tmp_path, encoder_folder):
    assert fetch_files(Config()) == {}
    with pytest.raises(InputError, match=r"manager\.transformer.*missing"):
        words_of(str(tmp_path / "missing"))
    with pytest.raises(InputError, match=r"worker\.transformer.*not a sequence-to-sequence"):
        rewriter_of(encoder_folder)
    shutil.copy(Path(encoder_folder, "config.json"), tmp_path)
    with pytest.raises(InputError, match=r"manager\.transformer.*tokenizer"):
        words_of(str(tmp_path))


def test_an_output_layer_is_tied_only_if_it_was_published_so(rewriter_folder, tmp_path):
    model = rewriter_of(rewriter_folder).model
    assert model.lm_head.weight is model.shared.weight

    folder = Path(shutil.copytree(rewriter_folder, tmp_path / "untied"))
    weights = load_file(folder / "model.safetensors")
    save_file(weights | {"lm_head.weight": -weights["shared.weight"]}, folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    config.pop("scale_decoder_outputs", None)  # Flan-T5's file is older than that key.
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    model = rewriter_of(str(folder)).model
    assert torch.equal(model.lm_head.weight, -model.shared.weight)
    # That flag also marks Flan-T5's kind, whose last states are not scaled down as T5's are.
    output = model(input_ids=torch.tensor([[5, 1]]), decoder_input_ids=torch.tensor([[0]]), output_hidden_states=True)
    torch.testing.assert_close(output.logits, model.lm_head(output.decoder_hidden_states[-1]))


def test_the_rewriter_learns_a_toy_task(rewriter_folder):
    pairs = {
        "The council will open, it said.": "The council will open.",
        "The library was open for a week.": "The library was open.",
    }
    examples = [example_of(text, VOCABULARY, summary, [0]) for text, summary in pairs.items()]
    worker = rewriter_of(rewriter_folder)
    fit(worker, [examples * 2] * 70, 1e-2)
    sentences = [example.sentence(0) for example in examples]
    with torch.inference_mode():
        assert [texts[0] for texts in worker.rewrite(sentences, 3)] == list(pairs.values())
    assert explore(worker, sentences).greedy == list(pairs.values())


def test_the_learner_finds_the_samplers_log_probs(rewriter_folder):
    worker = rewriter_of(rewriter_folder)
    rows = join([explore(worker, sentences_of(SHORT)).rows, explore(worker, sentences_of(LONG), seed=1).rows])
    batch = worker.tensors(rows)
    torch.testing.assert_close(worker.train().log_probs(batch), batch["log_probs"], atol=1e-4, rtol=0)
    assert all(worker.can_write(row[0, : size[0]]).all() for row, size in zip(rows["targets"], rows["target_lengths"]))
    assert np.array_equal(explore(worker, sentences_of(SHORT)).rows["log_probs"], rows["log_probs"][:2])


@torch.inference_mode()
def test_beams_score_the_same_alone_batched_and_by_teacher_forcing(rewriter_folder):
    worker = rewriter_of(rewriter_folder)
    rows = worker.source_rows(sentences_of(LONG))
    beams = beam_search(worker.writer(worker.tensors(rows)), len(LONG), 3)
    batch = worker.tensors(rows | draft_rows(beams))
    torch.testing.assert_close(worker.log_probs(batch), batch["log_probs"], atol=1e-4, rtol=0)
    (alone,) = beam_search(worker.writer(worker.tensors(worker.source_rows([LONG.sentence(1)]))), 1, 3)
    assert dict(alone) == pytest.approx(dict(beams[1]), abs=1e-4)


def test_t5gemma_writes_with_the_probabilities_that_it_learns_from(tmp_path):
    worker = rewriter_of(tiny_of_kind(tmp_path, "t5gemma"))
    rows = worker.source_rows(sentences_of(LONG))
    with torch.inference_mode():
        beams = beam_search(worker.writer(worker.tensors(rows)), len(LONG), 3)
    for batch in map(worker.tensors, (rows | draft_rows(beams), explore(worker, sentences_of(LONG)).rows)):
        torch.testing.assert_close(worker.log_probs(batch), batch["log_probs"], atol=1e-3, rtol=0)


def test_an_encoder_without_a_limit_on_positions_reads_whole_sentences(tmp_path, encoder_folder):
    words = words_of(tiny_of_kind(tmp_path, "xlnet"))
    words.start_from()
    assert np.array_equal(words.rows([LONG])["piece_ids"], words_of(encoder_folder).rows([LONG])["piece_ids"])
    torch.testing.assert_close(encode(words, [LONG, SHORT])[1, :2], encode(words, [SHORT])[0])


def test_a_model_that_would_compute_something_else_here_is_refused_by_name(tmp_path, rewriter_folder):
    with pytest.raises(InputError, match=r"manager\.transformer: cannot use .*funnel"):
        words_of(tiny_of_kind(tmp_path / "pooling", "funnel")).start_from()
    with pytest.raises(InputError, match=r"worker\.transformer: .* not work with prophetnet models"):
        rewriter_of(tiny_of_kind(tmp_path / "cached", "prophetnet"))
    worker = Seq2Seq(blueprint(worker={"kind": "seq2seq", "transformer": rewriter_folder, "max_tokens": 6}))
    worker.model.lm_head.register_forward_hook(lambda _, __, logits: logits / 20)
    with pytest.raises(InputError, match=r"worker\.transformer: .* not work with t5 models .*: its scores differ"):
        worker.start_from(None, [])


def test_a_sentence_that_the_tokenizer_cannot_spell_is_copied(rewriter_folder):
    worker = rewriter_of(rewriter_folder)
    sentence = example_of("The council will open in Łódź.", VOCABULARY).sentence(0)
    draft = worker.spell(worker.pieces.encode(["The council will open"])[0], sentence)
    assert worker.stylist.publish([draft], sentence)[0].text == sentence.text


def test_recomputing_keeps_the_gradient_and_saves_the_activations(rewriter_folder):
    worker = rewriter_of(rewriter_folder)
    batch = worker.tensors(explore(worker, sentences_of(LONG) * 5).rows)

    def gradient_and_kept(recomputes):
        worker.recomputes, kept = recomputes, []
        with torch.autograd.graph.saved_tensors_hooks(lambda each: kept.append(each.nbytes) or each, lambda each: each):
            total = worker.log_probs(batch).sum()
        return torch.autograd.grad(total, worker.model.shared.weight), sum(kept)

    (plain, all_kept), (recomputed, kept) = gradient_and_kept(False), gradient_and_kept(True)
    torch.testing.assert_close(recomputed, plain)
    assert kept < all_kept / 10
