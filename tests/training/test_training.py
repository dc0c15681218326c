"""The whole pipeline on real Ray: every preset and variant, and a task that must be learnt."""

import gc
import json
import random
import shutil
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import tiny_config
from documents import SAMPLE
from safetensors.numpy import load_file
from tiny_models import tiny_encoder
from watching import watch

from rl_summ import InputError, Summarizer
from rl_summ.io.storage import Folder
from rl_summ.training.algorithm import SummaryAlgorithm
from rl_summ.training.pipeline import train

ARTICLES = [row["article"] for row in SAMPLE[:8]]
NO_COHERENCE = {"coherence_weight": 0}


@pytest.fixture
def run(embedded_ray, tmp_path):
    def run(overrides=None, preset="demo", name="run"):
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
def reinforced(run, tiny_run, monkeypatch):
    """The names of the weights that RL's last update left changed, and the run."""
    from rl_summ.store.checkpoints import Checkpoints

    last = {}
    save = Checkpoints.save
    monkeypatch.setattr(Checkpoints, "save", lambda self, state: last.update(state.weights) or save(self, state))

    def reinforced(overrides=None, preset="demo"):
        folder = run({"init_from": str(tiny_run), **(overrides or {})}, preset)
        return differing(last, weights_of(folder / "pretrained")), folder

    return reinforced


def write_toy_task(path):
    """ "Keep" sentences are wanted whole; of "trim" sentences only the start is wanted; the rest not at all."""
    rng = random.Random(0)
    names = [f"w{first}{second}" for first in "bcdfghjk" for second in "aeiou"]

    def words(count):
        return " ".join(rng.sample(names, count))

    with path.open("w") as file:
        for _ in range(160):
            keep, trim = f"Keep {words(6)}, with {words(6)}.", f"Trim {words(6)}"
            sentences = [keep, f"{trim}, with {'noise ' * 9}noise.", *(f"Skip {'junk ' * 8}junk." for _ in range(3))]
            rng.shuffle(sentences)
            print(json.dumps({"text": " ".join(sentences), "summary": f"{keep}\n{trim}."}), file=file)
    return [json.loads(line) for line in path.read_text().splitlines()]


# Each variant's rates are ones at which seeds 0 to 3 all learn the task.
SLOW_AND_CURIOUS = {"rl.epochs": 8, "rl.learning_rate": 0.01, "rl.entropy_weight": 0.01}
FAST_AND_CURIOUS = {"rl.epochs": 5, "rl.learning_rate": 0.03, "rl.entropy_weight": 0.02}
PPO = {"rl.algorithm": "ppo", "rl.baseline": "critic", "rl.ppo_passes": 2}


@pytest.mark.parametrize(
    "variant",
    [
        {"manager.sees_draft": False, "resources.env_runners": 1, **FAST_AND_CURIOUS},
        {"manager.sees_draft": True, **SLOW_AND_CURIOUS},
        {"manager.sees_draft": False, **PPO, **SLOW_AND_CURIOUS},
    ],
    ids=["blind on a remote runner", "reading the draft", "ppo"],
)
def test_the_manager_learns_when_to_copy_and_when_to_rewrite(run, tmp_path, variant):
    rows = write_toy_task(tmp_path / "toy.jsonl")
    # This cutter cuts whatever it is sent, so only the manager can keep a sentence whole.
    untrained = {"worker_pretraining.epochs": 0, "fluency_training.epochs": 0, "rl.train_worker": False}
    folder = run(
        {
            **NO_COHERENCE,
            **untrained,
            "worker": {"break_even": 1, "cut_rules_version": 1},  # Version 2 would refuse the toy's cuts.
            "data.source": str(tmp_path / "toy.jsonl"),
            "manager.hidden_size": 16,
            "manager_pretraining": {"epochs": 3, "learning_rate": 0.01},
            **variant,
        }
    )
    summaries = Summarizer.load(folder).summarize_many(row["text"] for row in rows)
    choices = [{sentence.text[:4]: sentence.action for sentence in summary.sentences} for summary in summaries]
    assert np.mean([choice == {"Keep": "copy", "Trim": "rewrite"} for choice in choices]) > 0.9
    assert log_of(folder)[-1]["validation/rouge1"] > log_of(folder)[0]["validation/rouge1"] + 5


def test_the_log_has_what_is_needed_to_watch_a_run(tiny_run):
    watched = {"reward/rouge", "reward/worker", "reward/coherence", "copy_rate", "sentences", "words"}
    watched |= {"manager/entropy", "manager/critic_error", "validation/rouge1", "validation/coherence"}
    watched |= {"manager/explained_variance", "manager/approx_kl", "manager/drift", "worker/approx_kl", "worker/drift"}
    assert watched <= log_of(tiny_run)[-1].keys()
    events = b"".join(path.read_bytes() for path in (tiny_run / "tensorboard").iterdir())
    assert events.count(b"rl/validation/rouge1") == 2


def test_one_seed_repeats_and_another_does_not(run, tiny_run):
    assert not differing(weights_of(tiny_run / "model"), weights_of(run() / "model"))
    assert differing(weights_of(tiny_run / "model"), weights_of(run({"seed": 1}, name="other") / "model"))


def test_hrl_changes_both_policies_and_nothing_else(reinforced):
    changed, _ = reinforced({"rl.episodes": 4})
    assert {"manager.head.markers", "manager.gate.output.weight", "manager.critic.2.weight"} <= changed
    assert "worker.adjustment.weight" in changed
    assert not any(name.startswith(("manager.encoder", "coherence", "fluency")) for name in changed)


def test_ppo_takes_several_steps_on_a_batch_and_clips_them(reinforced):
    _, folder = reinforced({"rl": {"algorithm": "ppo", "learning_rate": 0.05, "overlap": False}})
    record = log_of(folder)[-1]
    assert 0 < record["manager/clipfrac"] < 1 and record["manager/approx_kl"] > 1e-3 and "worker/clipfrac" in record


def test_another_rl_seed_reuses_pretraining(reinforced, tiny_run):
    _, folder = reinforced({"rl.seed": 1})
    assert log_of(folder, "manager") == log_of(tiny_run, "manager")
    assert log_of(folder)[-1]["reward/total"] != log_of(tiny_run)[-1]["reward/total"]


def test_the_learner_reproduces_the_samplers_log_probabilities_despite_dropout(reinforced):
    _, folder = reinforced({"rl.overlap": False, "rl.train_encoder": True, "worker.dropout": 0.5})
    assert max(log_of(folder)[-1][f"{policy}/drift"] for policy in ("manager", "worker")) < 1e-5


def test_ext_rl_leaves_the_worker_alone(reinforced):
    changed, _ = reinforced({"rl.train_worker": False, "rl.train_encoder": True})
    assert {name.split(".")[0] for name in changed} == {"manager"}
    assert "manager.encoder.sentence.weight" in changed


def test_independent_rl_trains_the_worker_on_aligned_sentences(reinforced):
    changed, _ = reinforced({"rl.worker_sentences": "aligned", "rl.worker_objective": "sentence"})
    assert "worker.adjustment.weight" in changed


def test_a_blind_manager_learns_its_history(reinforced):
    assert "manager.head.history" in reinforced({"manager.sees_draft": False})[0]


@pytest.mark.parametrize("scale", [1, 100])
def test_the_marker_variants_have_no_history(reinforced, scale):
    changed, folder = reinforced({"manager.sees_draft": False, "manager.history": False, "marker_scale": scale})
    copy, rewrite = np.linalg.norm(weights_of(folder / "pretrained")["manager.head.markers"], axis=1)
    assert rewrite / copy == pytest.approx(scale)
    assert "manager.head.markers" in changed and "manager.head.history" not in changed


@pytest.mark.parametrize("actions, copy_rate", [("copy", 1), ("rewrite", 0)])
def test_one_action_only(reinforced, actions, copy_rate):
    _, folder = reinforced({"manager.sees_draft": False, "manager.actions": actions, "worker.break_even": 1})
    assert log_of(folder)[-1]["copy_rate"] == copy_rate
    used = {s.action for summary in Summarizer.load(folder).summarize_many(ARTICLES) for s in summary.sentences}
    assert ("rewrite" in used) == (actions == "rewrite")


@pytest.mark.parametrize("key, value", [("discount", 0.5), ("worker_reward_weight", 0.9), ("coherence_weight", 1)])
def test_a_searched_setting_changes_rl_but_reuses_pretraining(reinforced, tiny_run, key, value):
    _, folder = reinforced({key: value})
    assert log_of(folder, "manager") == log_of(tiny_run, "manager")  # Timings included.
    assert log_of(folder)[-1]["manager/policy_loss"] != log_of(tiny_run)[-1]["manager/policy_loss"]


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
    plain = watch(tiny_config("demo", one_update), tmp_path / "plain").movement("rl")
    scaled = watch(tiny_config("demo", one_update | {"rl.tuned_batch_size": 2}), tmp_path / "scaled").movement("rl")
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
    measured_for_rl = {"manager.gate.scale.mean", "manager.gate.scale.scale"}
    assert differing(weights_of(folder / "model"), weights_of(tiny_run / "pretrained")) == measured_for_rl


@pytest.mark.parametrize("preset", ["hysum", "rnes", "hysum-paper", "rnes-paper", "hysum-bert"])
def test_every_preset_trains_and_its_model_stands_alone(reinforced, tmp_path, preset):
    tiny_encoder(tmp_path / "encoder")
    changed, folder = reinforced({"manager.transformer": str(tmp_path / "encoder"), "rl.overlap": False}, preset)
    assert any(name.startswith("manager.head") for name in changed)
    assert log_of(folder)[-1]["manager/drift"] < 1e-4
    expected = Summarizer.load(folder).summarize_many(ARTICLES)
    moved = shutil.move(folder / "model", tmp_path / "moved")
    shutil.rmtree(folder)
    shutil.rmtree(tmp_path / "encoder")
    assert Summarizer.load(moved).summarize_many(ARTICLES) == expected
    assert {path.suffix for path in moved.rglob("*.*")} - {".onnx"} == {".json", ".safetensors"}


def test_fine_tuning_starts_from_the_model_and_keeps_its_vocabulary(run, tiny_run, tmp_path):
    write_toy_task(tmp_path / "toy.jsonl")
    overrides = {"data.source": str(tmp_path / "toy.jsonl"), "init_from": str(tiny_run / "model")}
    folder = run({**overrides, "fluency_training.learning_rate": 1e-12})
    before, after = weights_of(tiny_run / "model"), weights_of(folder / "model")
    assert (folder / "model/vocabulary.json").read_bytes() == (tiny_run / "model/vocabulary.json").read_bytes()
    assert "manager.encoder.sentence.weight" in differing(before, after)
    np.testing.assert_allclose(before["fluency.embedding.weight"], after["fluency.embedding.weight"], atol=1e-6)
    with pytest.raises(InputError, match="no network of that model fits"):
        run({**overrides, "word_vectors.size": 12, "coherence_weight": 0}, name="other")


def test_skipped_and_cut_rows_are_reported(run, tmp_path, capsys):
    rows = [{"text": "", "summary": "x"}, {"text": "x", "summary": ""}, {"text": "...", "summary": "x"}]
    rows += [{"text": "Go on. " * 200, "summary": "Go."}, {"text": "word " * 2000, "summary": "Word."}]
    rows += [{"text": row["article"], "summary": row["summary"]} for row in SAMPLE[:20]]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run({"data.source": str(tmp_path / "rows.jsonl"), **NO_COHERENCE})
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
