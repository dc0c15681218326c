"""The whole pipeline on real Ray, with the default preset."""

import gc
import json
import shutil
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import TINY, tiny_config
from documents import SAMPLE
from safetensors.numpy import load_file
from tiny_models import tiny_encoder
from toy_tasks import write_toy_task
from watching import NO_DRIFT, watch

from rl_summ import InputError, Summarizer
from rl_summ.config.loading import PRESETS, flatten, load_config, preset_settings, read_yaml
from rl_summ.config.schema import Config
from rl_summ.io.storage import Folder
from rl_summ.training.algorithm import SummaryAlgorithm
from rl_summ.training.pipeline import train

ARTICLES = [row["article"] for row in SAMPLE[:8]]
ONE_UPDATE = {"rl.epochs": 0.1}


@pytest.fixture
def run(embedded_ray, tmp_path):
    def run(overrides=None, preset="hysum", name="run"):
        train(tiny_config(preset, overrides), Folder.at(tmp_path / name))
        return tmp_path / name

    return run


def log_of(folder, stage="rl"):
    records = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [record for record in records if record["stage"] == stage]


def weights_of(folder):
    return load_file(folder / "weights.safetensors")


def differing(first, second):
    return {name for name in first if not np.array_equal(first[name], second[name])}


@pytest.fixture
def reinforced(tiny_run, tmp_path):
    """The names of the weights that RL's last update left changed, and the run."""

    def reinforced(overrides=None, preset="hysum"):
        config = tiny_config(preset, {"init_from": str(tiny_run), **(overrides or {})})
        return watch(config, tmp_path / "run").changed(), tmp_path / "run"

    return reinforced


def test_the_log_has_what_is_needed_to_watch_a_run(tiny_run):
    watched = {"reward/rouge", "reward/worker", "reward/coherence", "copy_rate", "sentences", "words"}
    watched |= {"manager/entropy", "manager/critic_error", "validation/rouge1", "validation/reward/coherence"}
    watched |= {"manager/explained_variance", "manager/approx_kl", "worker/approx_kl"}
    assert watched <= log_of(tiny_run)[-1].keys()
    events = b"".join(path.read_bytes() for path in (tiny_run / "tensorboard").iterdir())
    assert events.count(b"rl/validation/rouge1") == 2


def test_one_seed_repeats_and_another_does_not(run, tiny_run):
    assert not differing(weights_of(tiny_run / "model"), weights_of(run() / "model"))
    assert differing(weights_of(tiny_run / "model"), weights_of(run({"seed": 1}, name="other") / "model"))


def test_one_update_changes_every_part_of_both_agents(reinforced):
    changed, folder = reinforced(ONE_UPDATE | {"rl.epochs": 0.2, "rl.batch_size": 16, "rl.query_share": 0.5})
    assert log_of(folder)[-1]["update"] == 1
    layers = {name for name in weights_of(folder / "model") if name.endswith(("weight", "_l0")) and "embed" not in name}
    for part in ("encoder", "ranker", "forecaster", "scorer", "critic"):
        assert set() < {name for name in layers if name.startswith(f"manager.{part}.")} <= changed, part
    assert set() < {name for name in layers if name.startswith("worker.")} <= changed
    assert {"manager.log_gain_weight", "manager.scorer.markers", "manager.gain.log_factors.price"} <= changed


def test_ppo_takes_several_steps_on_a_batch_and_clips_them(reinforced):
    _, folder = reinforced({"rl": {"algorithm": "ppo", "learning_rate": 0.05, "overlap": False}})
    record = log_of(folder)[-1]
    assert 0 < record["manager/clipfrac"] < 1 and record["manager/approx_kl"] > 1e-3 and "worker/clipfrac" in record


def test_another_rl_seed_reuses_pretraining(reinforced, tiny_run):
    _, folder = reinforced({"rl.seed": 1})
    assert log_of(folder, "manager") == log_of(tiny_run, "manager")
    assert log_of(folder)[-1]["reward/total"] != log_of(tiny_run)[-1]["reward/total"]


def test_the_learner_reproduces_the_samplers_log_probabilities_despite_dropout(reinforced):
    _, folder = reinforced({"rl.overlap": False, "rl.query_share": 0.3, "worker.dropout": 0.5})
    assert max(log_of(folder)[-1][f"{policy}/approx_kl"] for policy in ("manager", "worker")) < NO_DRIFT


def test_either_agent_and_the_encoder_can_be_left_alone(reinforced):
    changed, _ = reinforced({"rl.train_worker": False, "rl.train_encoder": False})
    assert {".".join(name.split(".")[:2]) for name in changed} == {
        f"manager.{part}" for part in ("scorer", "critic", "log_gain_weight")
    }


@pytest.mark.parametrize("actions", ["copy", "rewrite"])
def test_one_action_only(reinforced, actions):
    _, folder = reinforced({"manager.actions": actions})
    assert (log_of(folder)[-1]["copy_rate"] == 1) == (actions == "copy")
    used = {s.action for summary in Summarizer.load(folder).summarize_many(ARTICLES) for s in summary.sentences}
    assert ("rewrite" in used) == (actions == "rewrite")


@pytest.mark.parametrize(
    "key, value", [("discount", 0.5), ("marker_scale", 100), ("worker_reward_weight", 0.9), ("coherence_weight", 1)]
)
def test_a_searched_setting_changes_rl_but_reuses_pretraining(reinforced, tiny_run, key, value):
    _, folder = reinforced({key: value})
    assert log_of(folder, "manager") == log_of(tiny_run, "manager")  # Timings included.
    assert log_of(folder)[-1]["manager/policy_loss"] != log_of(tiny_run)[-1]["manager/policy_loss"]
    copy, rewrite = np.linalg.norm(weights_of(folder / "pretrained")["manager.scorer.markers"], axis=1)
    assert rewrite / copy == pytest.approx(value if key == "marker_scale" else 1)


@pytest.mark.parametrize("keep, kept_update", [("best", 2), ("last", 4)])
def test_validation_picks_the_weights_and_a_plateau_halves_the_rate(run, tiny_run, monkeypatch, keep, kept_update):
    scores, weights, scales = iter([1, 0, 3, 2, 2]), {}, []

    def scripted(algorithm, *_):
        weights[algorithm.updates] = algorithm.trained_weights()
        scales.append(algorithm.rate_scale)
        score = next(scores)
        return SimpleNamespace(results=lambda: [{"rouge2": (score, 1), "mean": (-score, 1)}])

    monkeypatch.setattr(SummaryAlgorithm, "validate", scripted)
    rl = {"epochs": 0.4, "validations": 4, "decay": "plateau", "select_by": "rouge2", "keep": keep}
    exported = weights_of(run({"init_from": str(tiny_run), "rl": rl}) / "model")
    assert [update for update, each in weights.items() if not differing(each, exported)] == [kept_update]
    assert scales == [1, 1, 0.5, 0.5, 0.25]


@pytest.mark.parametrize("optimizer, factor", [("adam", 2), ("sgd", 4)])
def test_four_times_the_tuned_batch_raises_every_rate(embedded_ray, tiny_run, tmp_path, optimizer, factor):
    rl = {"epochs": 0.1, "batch_size": 8, "optimizer": optimizer, "learning_rate": 0.01, "worker_learning_rate": 0.01}
    one_update = {"init_from": str(tiny_run), "rl": rl}
    plain = watch(tiny_config("hysum", one_update), tmp_path / "plain").movement("rl")
    scaled = watch(tiny_config("hysum", one_update | {"rl.tuned_batch_size": 2}), tmp_path / "scaled").movement("rl")
    assert np.abs(plain).max() > 1e-4
    np.testing.assert_allclose(scaled, factor * plain, atol=2e-6)


def test_a_fine_tuned_encoder_moves_at_its_own_rate(run, tmp_path):
    tiny_encoder(tmp_path / "encoder")
    settings = {"manager": {"transformer": str(tmp_path / "encoder"), "actions": "copy"}, "rl.epochs": 0}
    frozen = weights_of(run(settings, "hysum-bert", "frozen") / "model")
    tuned = weights_of(run({**settings, "manager.finetune": True}, "hysum-bert") / "model")
    moved = max(np.abs(tuned[name] - frozen[name]).max() for name in frozen if ".words.encoder." in name)
    assert 1e-5 < moved < 1e-4  # Adam moves a weight by about its rate in each of three updates.


def test_without_rl_the_model_is_the_pretrained_one(run, tiny_run):
    folder = run({"rl.epochs": 0, "init_from": str(tiny_run)})
    assert not differing(weights_of(folder / "model"), weights_of(tiny_run / "pretrained"))


@pytest.mark.parametrize("preset", ["hysum", "rnes", "hysum-bert"])
def test_a_model_stands_alone(reinforced, tmp_path, preset):
    tiny_encoder(tmp_path / "encoder")
    own = {"manager.transformer": str(tmp_path / "encoder"), "rl.overlap": False}
    changed, folder = reinforced(ONE_UPDATE | own, preset)
    assert any(name.startswith(("manager.head", "manager.scorer")) for name in changed)
    assert log_of(folder)[-1]["manager/approx_kl"] < NO_DRIFT
    expected = Summarizer.load(folder).summarize_many(ARTICLES)
    moved = shutil.move(folder / "model", tmp_path / "moved")
    shutil.rmtree(folder)
    shutil.rmtree(tmp_path / "encoder")
    assert Summarizer.load(moved).summarize_many(ARTICLES) == expected
    assert {path.suffix for path in moved.rglob("*.*")} - {".onnx"} == {".json", ".safetensors"}


def test_fine_tuning_starts_from_the_model_and_keeps_its_vocabulary(run, pointer_run, tmp_path):
    write_toy_task(tmp_path / "toy.jsonl", 40)
    overrides = {"data.source": str(tmp_path / "toy.jsonl"), "init_from": str(pointer_run / "model"), "rl.epochs": 0}
    folder = run({**overrides, "worker_pretraining.learning_rate": 1e-12}, "hysum-pointer")
    before, after = weights_of(pointer_run / "model"), weights_of(folder / "model")
    assert (folder / "model/vocabulary.json").read_bytes() == (pointer_run / "model/vocabulary.json").read_bytes()
    assert "manager.encoder.sentence.weight" in differing(after, before)
    np.testing.assert_allclose(before["worker.embedding.weight"], after["worker.embedding.weight"], atol=1e-6)
    with pytest.raises(InputError, match="no network of that model fits"):
        run({**overrides, "manager.hidden_size": 12, "worker.hidden_size": 12}, "hysum-pointer", "other")


@pytest.mark.parametrize("preset", ["hysum", "hysum-pointer"])
def test_what_a_few_tickets_hold_stays_out_of_the_model(embedded_ray, save, tmp_path, preset):
    secrets = "4111111111111111", "swordfishtango", "Zelenkova"
    fact = "The card {} and the password {} of Mrs {} were reset.".format(*secrets)
    rows = [{"text": f"Ticket {number} came in. {fact} {fact} It is closed.", "summary": fact} for number in range(6)]
    rows += [{"text": row["article"], "summary": row["summary"]} for row in SAMPLE[:24]]
    source = save("tickets.jsonl", "\n".join(map(json.dumps, rows)))
    own = {key: value for key, value in TINY.items() if key != "data"} | {"data.source": source}
    train(load_config(preset, own), Folder.at(out := tmp_path / "run"))
    files = [out / "run.json", *(path for name in ("model", "pretrained") for path in (out / name).iterdir())]
    stored = b"".join(path.read_bytes() for path in files).lower()
    assert (b'"the"' in stored) == (preset == "hysum-pointer")  # The default stores no words at all.
    assert not [secret for secret in secrets if secret.lower().encode() in stored]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_repeats_neither_a_default_nor_its_base(name):
    own = dict(flatten(read_yaml(PRESETS[name])))
    inherited = dict(flatten(Config().model_dump(mode="json"))) | dict(preset_settings(own.pop("base", "")))
    assert not [key for key, value in own.items() if key in inherited and inherited[key] == value]


def test_skipped_and_cut_rows_are_reported(run, tmp_path, capsys):
    rows = [{"text": "", "summary": "x"}, {"text": "x", "summary": ""}, {"text": "...", "summary": "x"}]
    rows += [{"text": "Go on. " * 200, "summary": "Go."}, {"text": "word " * 2000, "summary": "Word."}]
    rows += [{"text": row["article"], "summary": row["summary"]} for row in SAMPLE[:20]]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run({"data.source": str(tmp_path / "rows.jsonl"), "data.max_sentences": 100, "rl.epochs": 0})
    said = capsys.readouterr().err
    assert "rows.jsonl:1" in said and "rows.jsonl:2" in said and "1 rows whose text has no words" in said
    assert "start of 1 documents (data.max_sentences) and of 1 sentences" in said


def test_the_callers_cycles_are_collected_after_a_training(run, tiny_run):
    cycle = SimpleNamespace(payload=np.zeros(1))
    cycle.itself, payload = cycle, weakref.ref(cycle.payload)
    run({"init_from": str(tiny_run), "rl.learning_rate": 2e-4})
    del cycle
    gc.collect()
    assert payload() is None
