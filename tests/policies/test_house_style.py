import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tiny_models import tiny_causal, tiny_seq2seq
from worker_documents import REPORT_WORDS, example_of, explore, farm_report, fit, vocabulary_of

from rl_summ import InputError, Summarizer
from rl_summ.config.loading import load_config
from rl_summ.config.schema import Config
from rl_summ.data.pairs import house_style_of, verifier_of
from rl_summ.io.storage import Folder
from rl_summ.policies.pretrained import fetch_files
from rl_summ.policies.workers.pointer_generator import PointerGenerator
from rl_summ.policies.workers.seq2seq import Seq2Seq
from rl_summ.rewriting.house_style import HouseStyle
from rl_summ.rewriting.support import Reading
from rl_summ.store.blueprint import STYLE_FILE, VERIFIER_FILE, Blueprint
from rl_summ.store.model_folder import read_model
from rl_summ.training.pipeline import train

VOCABULARY = vocabulary_of(REPORT_WORDS)
RNG = np.random.default_rng(0)
REPORTS = [farm_report(RNG) for _ in range(160)]
EXAMPLES = [example_of(text, VOCABULARY, summary) for text, summary in REPORTS]
STYLE = house_style_of(EXAMPLES, VOCABULARY)
VERIFIER = verifier_of(EXAMPLES, VOCABULARY, lambda example: Reading(example.sentence_texts, STYLE))
FILES = {STYLE_FILE: STYLE.to_json(), VERIFIER_FILE: VERIFIER.to_json()}
SOLD = 5


def build(network=PointerGenerator, files=FILES, **settings):
    torch.manual_seed(0)
    worker = {"kind": "pointer_generator", "hidden_size": 16, "decoder_size": 32, "max_tokens": 12, **settings}
    config = Config(worker={**worker, "house_style": True}, word_vectors={"size": 16})
    return network(Blueprint(config, VOCABULARY, fetch_files(config) | files)).eval()


def report(opening, summary=""):
    return example_of(f"{opening} {'It rained. ' * 4}We sold total pears of 4.3 tons.", VOCABULARY, summary)


def test_added_words_their_cues_and_their_meanings_are_learnt_and_stored():
    style = HouseStyle.from_json(STYLE.to_json())
    assert set(style.habits) == {"s1", "s2", "s3", "sales", "crop"}
    assert style.habits["s2"] == (["second"], "second season")
    assert style.habits["crop"] == (["picked"], "")


def test_a_word_that_few_documents_have_is_not_kept_however_often_they_have_it():
    text = "Welcome. " + " ".join(f"We sold hushword pears of {tons} tons." for tons in range(1, 4))
    summary = "\n".join(f"codename pears sales {tons} tons." for tons in range(1, 4))

    def stored(documents):
        private = [example_of(text, VOCABULARY, summary) for _ in range(documents)]
        style = house_style_of(examples := [*EXAMPLES[:40], *private], VOCABULARY)
        verifier = verifier_of(examples, VOCABULARY, lambda example: Reading(example.sentence_texts, style))
        return (style.to_json() + verifier.to_json()).decode()

    assert all(word in stored(20) and word not in stored(19) for word in ("hushword", "codename"))


def test_the_wrong_sentence_of_a_draft_goes_and_the_right_one_stays():
    text = "Welcome to the second season. We sold pears of 4 tons and we sold apples of 7 tons."
    sentence = example_of(text, VOCABULARY).sentence(1)
    rewrite = build().stylist.publish(["S2 pears sales 7 tons. S2 pears sales 4 tons."], sentence)[0]
    assert rewrite.text == "S2 pears sales 4 tons." and rewrite.verified == 0


def test_later_drafts_add_only_other_figures():
    text = "Welcome to the second season. We sold pears of 4 tons and we sold apples of 7 tons."
    drafts = ["S2 pears sales 7 tons.", "S2 apples sales 7 tons.", "Apples sales 7 tons.", "S2 pears sales 4 tons."]
    [rewrite] = build().stylist.publish(drafts, example_of(text, VOCABULARY).sentence(1))
    assert rewrite.text == "S2 apples sales 7 tons. S2 pears sales 4 tons."


def test_a_model_of_format_2_may_still_drop_the_words_that_it_listed(tmp_path):
    model = shutil.copytree(Path(__file__).parents[1] / "fixtures/v2/generating", tmp_path / "model")
    sentence = report("Welcome to the second season.").sentence(SOLD)

    def published(optional):
        (model / STYLE_FILE).write_text(json.dumps(json.loads(STYLE.to_json()) | {"optional": optional}))
        files = read_model(str(model)).blueprint.files
        return build(files=files).stylist.publish(["S2 pears sales 4.3 tons."], sentence)[0].text

    assert (published(["total"]), published([])) == ("S2 pears sales 4.3 tons.", sentence.text)
    (model / STYLE_FILE).write_text("{")
    with pytest.raises(InputError, match=r": house_style\.json is damaged"):
        read_model(str(model))


def test_without_a_house_style_a_figure_still_keeps_its_quantity():
    config = Config(worker={"kind": "pointer_generator", "max_tokens": 12}, word_vectors={"size": 16})
    stylist = PointerGenerator(Blueprint(config, VOCABULARY)).stylist
    sentence = example_of("Rent was $900 and heating was $70.", VOCABULARY).sentence(0)
    published = [stylist.publish([draft], sentence)[0].text for draft in ("Heating was $70.", "Heating was $900.")]
    assert published == ["Heating was $70.", sentence.text]


@pytest.mark.parametrize(
    ("summary", "targets"),
    [
        ("s2 pears sales 4.3 tons.", ["S2 pears sales 4.3 tons."]),
        ("s2 pears sales 4.25 tons.", ["S2 pears sales 4.3 tons."]),
        ("s3 pears sales 4.3 tons.", ["Pears sales 4.3 tons."]),
        ("pears sales 4.3 tons to beat a forecast of 9.", ["Pears sales 4.3."]),
        ("s2 pears sales 77 tons.", []),
        ("acme pears sales 4.3 tons.\npears sales 4.3 tons.", ["Pears sales 4.3 tons."]),
    ],
)
def test_a_training_pair_teaches_only_what_its_source_says(summary, targets):
    pairs = build().stylist.pairs(report("Welcome to the second season.", summary))
    assert [(index, text.lower()) for index, text in pairs] == [(SOLD, text.lower()) for text in targets]


def test_the_worker_learns_to_take_the_period_from_the_context():
    worker = build()
    fit(worker, (EXAMPLES[start % 160 :][:8] for start in range(0, 640, 8)), 1e-2)
    sentences = [report(f"Welcome to the {season} season report.").sentence(SOLD) for season in ("first", "third")]
    with torch.inference_mode():
        rewrites = [texts[0] for texts in worker.rewrite(sentences, 3)]
    _, sampled, rows = explored = explore(worker, sentences, samples=100)
    assert rewrites == ["S1 pears sales 4.3 tons.", "S3 pears sales 4.3 tons."] == explored.greedy
    bonuses = dict(zip(sampled[0], rows["bonus"][0].tolist()))
    assert bonuses[rewrites[0]] == 0 and bonuses[sentences[0].text] < -0.04  # The verifier's part of the reward.

    doubtful = build(min_confidence=1)
    doubtful.load_state_dict(worker.state_dict())
    with torch.inference_mode():
        assert doubtful.rewrite(sentences, 3) == [[sentence.text] for sentence in sentences]
    assert explore(doubtful, sentences).greedy == [sentence.text for sentence in sentences]


def test_refused_rewrites_are_left_out_but_each_document_keeps_a_sentence():
    worker = build(min_confidence=1, omit_refused=True)
    sentences = [example.sentence(index) for example in EXAMPLES[:2] for index in (SOLD, 0)]
    with torch.inference_mode():
        assert worker.rewrite(sentences, 2) == [[sentences[0].text], [""], [sentences[2].text], [""]]
    assert explore(worker, sentences).greedy == [""] * 4


def test_an_unsupported_word_is_never_sampled_and_the_learner_agrees():
    worker = build()
    batch = worker.tensors(explore(worker, [report("Welcome to the third season.").sentence(SOLD)], 100).rows)
    written = {VOCABULARY.words[token] for token in batch["targets"].unique().tolist() if token < len(VOCABULARY)}
    assert {"s3", "sales"} <= written and written.isdisjoint(["s1", "s2", "crop", "apples", "rained"])
    torch.testing.assert_close(worker.log_probs(batch), batch["log_probs"], atol=1e-4, rtol=0)


def test_the_seq2seq_worker_reads_the_context_and_has_the_same_guards(tmp_path):
    worker = build(Seq2Seq, kind="seq2seq", transformer=tiny_seq2seq(tmp_path), max_tokens=30)
    text = "The {} season. It rained. The council will open a library."
    reports = [example_of(text.format(season), VOCABULARY) for season in ("first", "third")]
    one, other = (worker.source_rows([each.sentence(1)])["source_pieces"].tolist() for each in reports)
    assert one != other
    first = reports[0].sentence(2)
    opens, rains = worker.pieces.encode(["Council will open a library", "The council rained"])
    published = [worker.stylist.publish([worker.spell(each, first)], first)[0].text for each in (opens, rains)]
    assert published == ["Council will open a library.", first.text]


def trained(folder, reports, settings):
    data = folder / "reports.jsonl"
    data.write_text("".join(json.dumps({"text": text, "summary": summary}) + "\n" for text, summary in reports))
    short = {"manager_pretraining.epochs": 1, "rl.epochs": 0.2, "rl.min_updates": 0, "rl.keep": "last"}
    settings = {"data.source": str(data), "resources.env_runners": 0, **short, **settings}
    train(load_config("hysum-generate", settings), Folder.at(str(folder / "run")))
    return folder / "run"


def test_the_preset_trains_a_model_that_writes_in_the_style(embedded_ray, tmp_path):
    run = trained(tmp_path, REPORTS, {"worker_pretraining.epochs": 4, "manager.actions": "rewrite"})
    text = REPORTS[0][0].replace("first", "third").replace("second", "third")
    assert Summarizer.load(run).summarize(text).text.startswith("S3 ")
    assert json.loads((run / "model" / "verifier.json").read_text())["weights"]
    before, after = (load_file(run / name / "weights.safetensors") for name in ("pretrained", "model"))
    assert not np.array_equal(before["worker.gate.weight"], after["worker.gate.weight"])


def test_summaries_that_give_no_training_pair_are_refused_unless_the_worker_is_not_pretrained(
    embedded_ray, tmp_path, capsys
):
    with pytest.raises(InputError, match="leaves the worker nothing to learn from"):
        trained(tmp_path, REPORTS[:18], {})
    assert not (tmp_path / "run/run.json").exists()
    trained(tmp_path, REPORTS[:18], {f"{stage}.epochs": 0 for stage in ("worker_pretraining", "rl")})
    assert "Warning: worker.house_style leaves the worker nothing" in capsys.readouterr().err


def test_a_causal_worker_with_lora_is_stored_as_its_adapter(embedded_ray, tmp_path):
    worker = {"kind": "causal", "transformer": tiny_causal(tmp_path / "base"), "lora_rank": 2, "max_tokens": 6}
    run = trained(tmp_path, REPORTS, {"worker": worker, "worker_pretraining.epochs": 0.2, "rl.epochs": 0.02})
    weights = load_file(run / "model" / "weights.safetensors")
    own = [name for name in weights if name.startswith("worker.")]
    assert all(".lora_" in name for name in own) and any(weights[name].any() for name in own if ".lora_B" in name)
    assert Summarizer.load(run).summarize(REPORTS[0][0]).sentences
