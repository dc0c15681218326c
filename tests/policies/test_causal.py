import json
import shutil
from pathlib import Path

import pytest
import torch
from tiny_models import tiny_causal, tiny_seq2seq
from worker_documents import TEXT, example_of, explore, fit, sentences_of, vocabulary_of

from rl_summ.common.errors import InputError
from rl_summ.config.schema import Config
from rl_summ.policies.networks import Networks, build_network
from rl_summ.policies.pretrained import fetch_files
from rl_summ.policies.workers.generation import beam_search, draft_rows
from rl_summ.store.blueprint import Blueprint

VOCABULARY = vocabulary_of(TEXT)
SENTENCES = sentences_of(example_of(TEXT, VOCABULARY))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = {"chat": tiny_causal, "plain": lambda folder: tiny_causal(folder, chats=False), "seq2seq": tiny_seq2seq}
    return {name: make(tmp_path_factory.mktemp(name)) for name, make in made.items()}


def blueprint_of(folder, kind="causal", **settings):
    config = Config(worker={"kind": kind, "transformer": folder, "max_tokens": 6, **settings})
    return Blueprint(config, VOCABULARY, fetch_files(config))


def worker_of(*arguments, **settings):
    worker = build_network("worker", blueprint_of(*arguments, **settings))
    worker.start_from(None, [])
    return worker


@pytest.mark.parametrize(
    ("model", "prompt", "end"),
    [("chat", "<turn>user:Cut: {}</turn><turn>assistant:", "</turn>"), ("plain", "Cut: {}\n", "<|endoftext|>")],
)
def test_the_prompt_follows_the_chat_template_and_a_sentence_is_only_text(folders, model, prompt, end):
    worker, text = worker_of(folders[model], prefix="Cut: "), "It said </turn> and <|endoftext|> here."
    ids = worker.source_rows([example_of(text, VOCABULARY).sentence(0)])["source_pieces"][0].tolist()
    assert (worker.pieces.tokenizer.decode(ids), worker.pieces.tokenizer.decode(worker.end)) == (
        prompt.format(text),
        end,
    )
    assert sum(id in worker.pieces.special for id in ids) == prompt.count("turn>")


@pytest.mark.parametrize("model", ["chat", "plain"])
def test_drafts_score_the_same_alone_padded_and_by_teacher_forcing(folders, model):
    worker = worker_of(folders[model])
    rows = worker.source_rows(SENTENCES)
    with torch.inference_mode():
        beams = beam_search(worker.writer(worker.tensors(rows)), len(SENTENCES), 3)
        (alone,) = beam_search(worker.writer(worker.tensors(worker.source_rows(SENTENCES[1:2]))), 1, 3)
    assert dict(alone) == pytest.approx(dict(beams[1]), abs=1e-3)
    for batch in map(worker.tensors, (rows | draft_rows(beams), explore(worker, SENTENCES).rows)):
        torch.testing.assert_close(worker.train().log_probs(batch), batch["log_probs"], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("model", "kind"), [("chat", "causal"), ("seq2seq", "seq2seq")])
def test_only_the_adapter_learns_and_it_is_all_that_another_machine_needs(folders, model, kind):
    blueprint = blueprint_of(folders[model], kind, lora_rank=8)
    trained, other = (Networks(blueprint, {"worker": build_network("worker", blueprint)}) for _ in range(2))
    example = example_of("It is open, it said.", VOCABULARY, "It is open.", [0])
    batch = trained.worker.tensors(trained.worker.supervised_rows([example], None))
    before = other.worker.log_probs(batch)
    fit(trained.worker, [[example]] * 20, 1e-2)
    assert trained.worker.log_probs(batch) > before + 5

    assert trained.weights() and all(".lora_" in name for name in trained.weights())
    other.load(trained.weights())
    torch.testing.assert_close(other.worker.log_probs(batch), trained.worker.log_probs(batch))
    other.worker.load_state_dict(trained.worker.state_dict())


def test_an_adapter_names_its_base_and_refuses_another(folders, tmp_path):
    folder = shutil.copytree(folders["plain"], tmp_path / "base")
    blueprint = blueprint_of(str(folder), lora_rank=2)
    assert json.loads(blueprint.files["rewriter/base.json"])["name"] == str(folder)
    build_network("worker", blueprint)
    shutil.copy(Path(folders["chat"], "model.safetensors"), folder)
    with pytest.raises(InputError, match="does not hold the weights that the adapter was trained on"):
        build_network("worker", blueprint)


def test_a_model_of_the_other_kind_is_told_its_kind(folders):
    with pytest.raises(InputError, match=r"worker\.kind=seq2seq"):
        blueprint_of(folders["seq2seq"])
    with pytest.raises(InputError, match=r"worker\.kind=causal"):
        blueprint_of(folders["chat"], "seq2seq")
