import csv
import json
import math
import re
import shlex
import statistics
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from conftest import TINY
from safetensors.numpy import load_file
from typer.testing import CliRunner

from rl_summ.cli.app import app
from rl_summ.common.errors import InputError
from rl_summ.config import loading
from rl_summ.config.loading import flatten, parse_overrides
from rl_summ.data.prepare import source_of
from rl_summ.io.sources import SAMPLE
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_log, read_run
from rl_summ.store.run_folder import claimed
from rl_summ.tuning import search as searching
from rl_summ.tuning.ledger import Ledger
from rl_summ.tuning.plan import load_plan
from rl_summ.tuning.points import searcher_after
from rl_summ.tuning.repeats import RepeatingSearcher
from rl_summ.tuning.trial import rungs_of

SHIPPED = sorted((Path(__file__).parents[2] / "tune_configs").glob("*.yaml"))
MARKER_LAMBDA = str(SHIPPED[0].with_name("marker_lambda.yaml"))
TINY_WORDS = ["base=hysum", *(f"{key}={json.dumps(value)}" for key, value in flatten(TINY))]
COPYING_WORDS = [word for word in TINY_WORDS if not word.startswith("worker")]


@pytest.fixture
def plan_of(tmp_path):
    def load(text, *words):
        (tmp_path / "search.yaml").write_text(text)
        return load_plan(str(tmp_path / "search.yaml"), parse_overrides(words))

    return load


@pytest.fixture
def no_ray(monkeypatch):
    monkeypatch.setattr(searching, "connected", lambda: pytest.fail("Ray was started"))


def ledger_of(plan, folder):
    return Ledger(Folder.at(folder), plan, source_of(plan.config.data).fingerprint)


def add_trial(ledger, status, *scores, **settings):
    [trial] = ledger.add_repeats(settings)
    trial.status = status
    trial.history = [{"update": 10 * index, ledger.metric: score} for index, score in enumerate(scores)]
    ledger.save()
    return trial


def tune(*words):
    return CliRunner().invoke(app, ["tune", *map(str, words)], catch_exceptions=False)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_each_shipped_file_opens_with_its_command_and_loads(path):
    command = shlex.split(path.read_text().splitlines()[0].removeprefix("#"))
    assert command[:3] == ["rl-summ", "tune", f"tune_configs/{path.name}"]
    plan = load_plan(str(path), {"trials": "2"})
    assert plan.trials == 2
    assert list(plan.space) == list(yaml.safe_load(path.read_text())["search"])


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("trials: 3", [], "searches nothing"),
        ("search: [discount]", [], "must give each setting its range"),
        ("search: {discont: [0.9, 1]}", [], "Unknown setting discont. Did you mean discount"),
        ("search: {discount: 0.9}", [], "two or more values"),
        ("search: {discount: {uniform: [0.9]}}", [], "two or more values"),
        ("search: {discount: {uniform: [1, 0.9]}}", [], "lower bound must come first"),
        ("search: {discount: {uniform: [0.9, 1.1]}}", [], "discount: Input should be less than or equal to 1"),
        ("search: {discount: [1, 1.0]}", [], "listed twice"),
        ("search: {coherence_weight: {log_uniform: [0, 1]}}", [], "must start above 0"),
        ("search: {rl.baseline: {uniform: [critic, group]}}", [], "not a number"),
        ("search: {manager.hidden_size: {uniform: [8, 64]}}", [], "multiple of 2"),
        ("search: {rl: [{epochs: 1}, {epochs: 2}]}", [], "that is a section"),
        ("method: grid\nsearch: {discount: {uniform: [0.9, 1]}}", [], "a grid needs a list"),
        ("method: bayes\nsearch: {discount: [0.9, 1]}", [], "method: Input should be"),
        ("search: {discount: [0.9, 1]}", ["trials=0"], "trials: Input should be greater than 0"),
        ("search: {discount: [0.9, 1]}", ["discount=1"], "discount is searched, so it cannot also be fixed"),
        ("rl: {clip: 1}\nsearch: {rl: {clip: [1, 2]}}", [], "rl.clip is searched"),
        ("search: {discount: [0.9, 1]}", ["rl.epochs=0"], "needs rl.epochs above 0"),
        ("seeds: 1", [], "searches nothing"),
        ("seeds: 0\nsearch: {discount: [0.9, 1]}", [], "seeds: Input should be greater than or equal to 1"),
        ("seeds: [1, 1]\nsearch: {discount: [0.9, 1]}", [], "listed twice"),
        ("seeds: [1, -1]\nsearch: {discount: [0.9, 1]}", [], "seed: Input should be greater"),
        ("seeds: 2\nsearch: {rl.seed: [0, 1]}", [], "rl.seed cannot also be searched"),
        ("seeds: 2\nsearch: {discount: [0.9, 1]}", ["early_stopping=true"], "needs early_stopping=false"),
        ("search: {data.limit: [10, 20]}", [], "would not be comparable"),
        ("search: {rl.select_by: [rouge1, rouge2]}", [], "would not be comparable"),
        ("search: {rewards.length.weight: [1, 2]}", ["rl.select_by=total"], "Name a fixed measure"),
        ("search: {target_words: [9, 20]}", ["rewards.length.weight=1", "rl.select_by=length"], "not be comparable"),
        ("search: {resources.env_runners: [1, 2]}", [], "no effect"),
        ("base: rnes\nsearch: {marker_scale: [1, 10]}", [], "no effect: this model has no rewriter"),
        ("base: rnes\nsearch: {worker_reward_weight: [0, 1]}", [], "no effect: this model has no rewriter"),
        ("search: {marker_scale: [1, 10]}", ["manager.actions=copy"], "no effect"),
        ("search: {coherence.embedding_size: [8, 16]}", [], "no effect: coherence.kind is dependence"),
        ("search: {coherence.embedding_size: [8, 16]}", ["base=hysum-pointer"], "no effect: coherence_weight is 0"),
        ("search: {word_vectors.epochs: [1, 2]}", [], "no effect: word_vectors.source is public"),
        ("search: {discount: [0.9, 1]}", ["rl.keep=last"], "needs rl.keep=best"),
        ("search: {worker.decoder_size: [8, 16]}", [], "no effect: worker.kind is cutter"),
        ("search: {rl.worker_samples: [1, 2]}", ["rl.train_worker=false"], "no effect: rl.train_worker is false"),
    ],
)
def test_a_bad_search_is_refused(plan_of, text, words, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan_of(text, *words)


def test_a_search_over_weights_goes_by_rouge_and_keeps_the_best_weights(plan_of):
    assert plan_of("search: {discount: [0.9, 1]}").config.rl.select_by == "total"
    plan = plan_of("base: demo\nsearch: {coherence_weight: [0, 0.1]}")
    assert (plan.config.rl.select_by, plan.config.rl.keep) == ("mean", "best")


def test_a_setting_may_be_idle_in_some_trials(plan_of):
    words = ["method=grid", "coherence.kind=arc2"]
    plan = plan_of("search: {coherence_weight: [0, 0.1], coherence.filters: [[4, 4, 4], [8, 8, 8]]}", *words)
    assert plan.trials == 4
    assert list(plan.grid())[1] == {"coherence_weight": 0, "coherence.filters": [8, 8, 8]}


def test_the_command_line_changes_and_drops_ranges():
    words = ["search.marker_scale={log_uniform: [10, 1e3]}", "search.discount=null", "discount=0.95"]
    plan = load_plan(MARKER_LAMBDA, parse_overrides(words))
    assert {key: each.values for key, each in plan.space.items()} == {"marker_scale": [10, 1000]}
    assert plan.config == loading.load_config("hysum", {"discount": 0.95})


def test_a_base_file_is_found_beside_the_search_file(plan_of, tmp_path):
    (tmp_path / "mine.yaml").write_text("seed: 7\ndiscount: 0.5")
    assert plan_of("base: mine.yaml\nsearch: {discount: [0.9, 1]}").config.seed == 7


def continue_search(ledger, count, again=()):
    """Drives the searcher as Tune does, with a score that rises as `marker_scale` falls."""
    searcher, waiting = searcher_after(ledger, again), list(again)
    for number in map(str, range(count)):
        point = ledger.plan.decoded(searcher.suggest(number))
        trial = waiting.pop(0) if waiting else ledger.add_repeats(point)[0]
        assert trial.settings == point
        trial.status, trial.history = "finished", [{"update": 0, ledger.metric: 1 / point["marker_scale"]}]
        searcher.on_trial_complete(number, {"score": ledger.score(trial)})
    ledger.save()
    return [trial.settings for trial in ledger.trials]


def test_optuna_closes_in_on_the_best_region_and_resumes_as_if_unbroken(plan_of, tmp_path):
    plan = plan_of("search: {marker_scale: {log_uniform: [1, 1e5]}, rl.episodes: {uniform: [2, 8]}, seed: [0, 1]}")
    unbroken = continue_search(ledger_of(plan, tmp_path / "unbroken"), 24)
    late = sorted(point["marker_scale"] for point in unbroken[12:])
    assert 1 <= late[0] <= late[8] < 100
    assert {point["rl.episodes"] for point in unbroken} <= set(range(2, 9))
    assert all(float(f"{point['marker_scale']:.4g}") == point["marker_scale"] for point in unbroken)
    # What the first release drew, so that its searches go on as they would have.
    assert [point["marker_scale"] for point in unbroken[:6]] == [2731, 4.073, 16.38, 260.5, 44.16, 8.125]

    continue_search(ledger_of(plan, tmp_path / "broken"), 9)
    ledger = ledger_of(plan, tmp_path / "broken")
    ledger.trials[-1].status = "unfinished"
    assert continue_search(ledger, 16, ledger.trials[-1:]) == unbroken


def test_a_grid_keeps_its_order_across_a_resume(plan_of, tmp_path):
    text = "method: grid\nsearch: {marker_scale: [10, 1], coherence.filters: [[4, 4, 4], [8, 8, 8]]}"
    continue_search(ledger_of(plan_of(text, "coherence.kind=arc2", "trials=2"), tmp_path / "out"), 2)
    ledger = ledger_of(plan_of(text, "coherence.kind=arc2"), tmp_path / "out")
    ledger.trials[0].status = "unfinished"
    points = continue_search(ledger, 3, ledger.trials[:1])
    assert [(each["marker_scale"], each["coherence.filters"][0]) for each in points] == [
        (10, 4),
        (10, 8),
        (1, 4),
        (1, 8),
    ]


def test_a_rewards_function_is_searched_while_its_weight_is_fixed(plan_of):
    plan = plan_of("method: grid\nsearch: {rewards.mine.function: ['a.py:f', 'b.py:f']}", "rewards.mine.weight=0.3")
    rewards = [loading.changed(plan.config, point).rewards["mine"] for point in plan.grid()]
    assert [(reward.function, reward.weight) for reward in rewards] == [("a.py:f", 0.3), ("b.py:f", 0.3)]


def test_a_search_keeps_its_preset_when_that_changes(plan_of, tmp_path, monkeypatch, no_ray):
    plan = plan_of("base: demo\ntrials: 1\nsearch: {discount: [0.9, 1]}")
    add_trial(ledger_of(plan, tmp_path / "out"), "finished", 1, 2, discount=0.9)
    Folder.at(tmp_path / "out").write("trials/trial-001/model/config.json", b"{}")

    today = loading.preset_settings
    monkeypatch.setattr(loading, "preset_settings", lambda name: {**today(name), "seed": 99})
    assert load_plan(str(tmp_path / "search.yaml"), {}).config.seed == 99
    assert "Best settings (trial-001): discount=0.9" in tune(tmp_path / "search.yaml", "--out", tmp_path / "out").stdout


def test_asha_remembers_earlier_trials_and_ignores_their_starts(plan_of, tmp_path):
    ledger = ledger_of(plan_of("search: {discount: [0.9, 1]}", "rl.validations=4"), tmp_path / "out")
    add_trial(ledger, "finished", 99, 20, 22, 24, 26)

    def decisions(*scores):
        scheduler, trial = searching.asha_after(ledger), SimpleNamespace(trial_id="new")
        scheduler.on_trial_add(None, trial)
        history = [{"update": index, ledger.metric: score} for index, score in enumerate(scores)]
        return [scheduler.on_trial_result(None, trial, rung) for rung in rungs_of(history, ledger.metric)]

    assert decisions(99, 19) == ["STOP"]
    assert decisions(0, 21, 21) == ["CONTINUE", "STOP"]
    assert decisions(0, 21, 23, 0, 0) == ["CONTINUE"] * 4


def test_trials_rank_by_the_weights_that_they_keep(plan_of, tmp_path):
    ledger = ledger_of(plan_of("search: {discount: [0.9, 1]}"), tmp_path / "out")
    trials = [
        add_trial(ledger, "failed", 0, 50),
        add_trial(ledger, "finished", 30, 21, 20),
        add_trial(ledger, "finished", 30, 20, 22),
        add_trial(ledger, "finished", 10, 31, 5),
    ]
    add_trial(ledger, "unfinished", 60)
    assert ledger.ranked() == trials[::-1]
    saved = json.loads((tmp_path / "out" / "search.json").read_text())
    assert [row["score"] for row in saved["trials"]] == [None, 30, 30, 31]
    assert saved["best"] == "trial-004"


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("seed=1", "seed was 0 and is now 1"),
        ("search.discount=[0.5, 1]", "search.discount was"),
        ("seeds=2", r"seeds was \[\] and is now \[0, 1\]"),
        ("method=grid", "method was optuna and is now grid"),
    ],
)
def test_a_changed_search_is_named(plan_of, tmp_path, no_ray, word, message):
    ledger_of(plan_of("search: {discount: [0.9, 1]}"), tmp_path / "out").save()
    with pytest.raises(InputError, match=message):
        searching.search(plan_of("search: {discount: [0.9, 1]}", word), Folder.at(tmp_path / "out"))


def test_runs_searches_and_writers_keep_out_of_each_others_folders(plan_of, tmp_path, no_ray):
    plan, out, run = plan_of("search: {discount: [0.9, 1]}"), Folder.at(tmp_path / "out"), Folder.at(tmp_path / "run")
    with claimed(out, "search.json", plan.config), pytest.raises(InputError, match="Another process is writing"):
        searching.search(plan, out)
    ledger_of(plan, out.path).save()
    with pytest.raises(InputError, match="such as search.json"), claimed(out, "run.json", plan.config):
        pass
    run.write("run.json", b"{}")
    with pytest.raises(InputError, match="such as run.json"):
        searching.search(plan, run)


def test_the_marker_is_not_searched_when_fine_tuning(tiny_run, tmp_path, no_ray):
    plan = load_plan(MARKER_LAMBDA, {"init_from": str(tiny_run / "model")})
    with pytest.raises(InputError, match="Searching marker_scale would have no effect"):
        searching.search(plan, Folder.at(tmp_path))


def test_a_search_from_the_command_line(tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "my search"
    words = [MARKER_LAMBDA, "--out", "my search", *TINY_WORDS, f"init_from={tiny_run}", "rl.validations=2", "trials=3"]
    result = tune(*words)

    saved = json.loads((out / "search.json").read_text())
    assert (saved["metric"], saved["settings"]) == ("reward/total", ["marker_scale", "discount"])
    best = next(row for row in saved["trials"] if row["name"] == saved["best"])
    assert best["score"] == best["validation"]["reward/total"] == max(row["score"] for row in saved["trials"])
    assert result.stdout.splitlines()[-2:] == [
        "Best settings ({name}): marker_scale={marker_scale} discount={discount}".format(**best, **best["settings"]),
        str(out / "model"),
    ]
    assert len(result.stdout.splitlines()) == 7
    assert "trial-003 rl update 0  validation reward/total" in result.stderr
    with (out / "trials.csv").open() as table:
        assert next(csv.DictReader(table))["name"] == saved["best"]
    weights = "model/weights.safetensors"
    assert (out / weights).read_bytes() == (out / "trials" / saved["best"] / weights).read_bytes()
    assert not (out / "shared").exists(), "pretraining was not taken from init_from"
    for row in saved["trials"]:
        trial = out / "trials" / row["name"]
        assert row["settings"].items() <= json.loads((trial / "run.json").read_text())["settings"].items()
        markers = load_file(trial / "pretrained/weights.safetensors")["manager.scorer.markers"]
        copy, rewrite = (markers**2).sum(1) ** 0.5
        assert rewrite / copy == pytest.approx(row["settings"]["marker_scale"], rel=1e-4)

    monkeypatch.setattr(searching, "connected", lambda: pytest.fail("A finished search started Ray"))
    assert tune(*words).stdout == result.stdout


@pytest.mark.slow
def test_failed_trials_are_survived_explained_and_tried_again(embedded_ray, plan_of, tmp_path):
    reward = tmp_path / "reward.py"
    reward.write_text("def first(*_): return None\ndef second(*_): return None")
    text = f"search: {{rewards.mine.function: ['{reward}:first', '{reward}:second']}}"
    plan, out = plan_of(text, "method=grid", *TINY_WORDS), Folder.at(tmp_path / "out")
    with pytest.raises(InputError, match=r"Every trial failed\. trial-001: The reward 'mine', on document"):
        searching.search(plan, out)
    assert len((out / "shared" / "stages").names()) == 1

    reward.write_text("import os\ndef first(*_): os._exit(1)\ndef second(*_): return 1")
    ledger = searching.search(plan, out)
    assert [trial.status for trial in ledger.trials] == ["failed", "finished"]
    assert "process died" in ledger.trials[0].error
    assert out.has("model/config.json")


@pytest.mark.slow
def test_a_reward_can_be_the_metric(tiny_run, tmp_path):
    (tmp_path / "search.yaml").write_text("method: grid\ntrials: 1\nsearch: {rewards.coherence.weight: [0.01, 0.1]}")
    words = [*TINY_WORDS, f"init_from={tiny_run}", "rewards.coverage.weight=0", "rl.select_by=coverage"]
    printed = tune(tmp_path / "search.yaml", "--out", tmp_path / "out", *words).stdout
    [trial] = json.loads((tmp_path / "out" / "search.json").read_text())["trials"]
    log = read_log(Folder.at(tmp_path / "out" / "trials" / trial["name"]))
    assert 0 < trial["score"] == max(record.get("validation/reward/coverage", 0) for record in log) < 1
    assert f"{trial['score']:.3f}" in printed and trial["settings"] == {"coherence_weight": 0.01}


@pytest.mark.slow
def test_a_trial_is_stopped_early_and_a_stopped_leader_is_finished(tiny_run, plan_of, tmp_path):
    words = [*TINY_WORDS, f"init_from={tiny_run}", "rl.validations=3", "trials=2"]
    plan, out = plan_of("search: {discount: [0.9, 1]}", *words), Folder.at(tmp_path / "out")
    # ASHA compares the new trial with one that was far ahead when it failed.
    ledger = ledger_of(plan, out.path)
    add_trial(ledger, "failed", 0, 99, discount=0.9)
    searching._run_trials(ledger, out, [], 1, early_stopping=True)
    assert [(row["status"], row["updates"]) for row in map(ledger.row, ledger.trials[1:])] == [("stopped", 1)]
    assert not out.has("trials/trial-002/model")

    del ledger.trials[0]
    ledger.save()
    [leader] = searching.search(plan_of("search: {discount: [0.9, 1]}", *words, "trials=1"), out).trials
    assert (leader.status, [each["update"] for each in leader.history]) == ("finished", [0, 1, 2, 3])
    assert out.has("model/config.json")


def add_point(ledger, *scores, **settings):
    for trial, score in zip(ledger.add_repeats(settings), scores, strict=True):
        trial.status, trial.history = (
            ("failed", []) if score is None else ("finished", [{"update": 0, ledger.metric: score}])
        )
        ledger._folder.write(f"trials/{trial.name}/model/config.json", trial.name.encode())
    ledger.save()


def test_points_rank_by_their_mean_and_not_by_a_lucky_seed(plan_of, tmp_path, no_ray):
    plan = plan_of("method: grid\nrl.select_by: mean\nseeds: 3\nseed: 4\nsearch: {discount: [0.8, 0.9, 1]}")
    ledger = ledger_of(plan, tmp_path / "out")
    add_point(ledger, 10, 40, 10, discount=0.8)
    add_point(ledger, 21, 25, 23, discount=0.9)
    add_point(ledger, 50, 50, None, discount=1.0)
    figures = [(each["settings"]["discount"], each["mean"], each["spread"]) for each in ledger.points()]
    assert figures == [(0.9, 23, 2), (0.8, 20, pytest.approx(300**0.5)), (1, 50, 0)]
    assert ledger.best.settings == {"discount": 0.9, "seed": 5}

    ledger.trials[-1].status, ledger.trials[-1].history = "finished", [{"update": 0, ledger.metric: -34}]
    ledger.save()
    printed = tune(tmp_path / "search.yaml", "--out", tmp_path / "out").stdout
    assert "Best settings (mean 23.00 ± 2.00 over 3 seed(s)): discount=0.9\nTheir lead over the next is" in printed
    assert (tmp_path / "out/model/config.json").read_text() == "trial-005"


@pytest.mark.parametrize(
    ("text", "key", "seeds"),
    [
        ("seeds: [0, 1]", "seed", [0, 1]),
        ("trials: 3\nsearch: {seed: [0, 1]}", "seed", [0, 1, 1]),
        ("method: grid\nsearch: {rl.seed: [0, 1]}", "rl.seed", [0, 1]),
    ],
)
def test_no_seed_is_announced_as_the_best(plan_of, tmp_path, no_ray, text, key, seeds):
    ledger = ledger_of(plan_of(text), tmp_path / "out")
    for seed in seeds:
        add_point(ledger, 30 + 2 * seed, **{key: seed})
    printed = tune(tmp_path / "search.yaml", "--out", tmp_path / "out").stdout
    assert "no best settings: reward/total 31.000 ± 1.414 over 2 seed(s)" in printed
    assert "seed=" not in printed


def test_optuna_learns_from_the_mean_and_resumes_between_two_seeds(plan_of, tmp_path):
    plan = plan_of("seeds: 2\nsearch: {marker_scale: {log_uniform: [1, 1e5]}}")

    def drive(folder, count):
        """The last seed favours a large scale, and the mean a small one."""
        ledger = ledger_of(plan, tmp_path / folder)
        searcher = RepeatingSearcher(ledger, [trial for trial in ledger.trials if trial.status == "unfinished"])
        for number in map(str, range(count)):
            name = searcher.suggest(number)["name"]
            trial = next(each for each in ledger.trials if each.name == name)
            score = (1 if trial.settings["seed"] else -3) * math.log(trial.settings["marker_scale"])
            trial.status, trial.history = "finished", [{"update": 0, ledger.metric: score}]
            searcher.on_trial_complete(number, {"score": score})
        ledger.save()
        return [trial.settings for trial in ledger.trials]

    unbroken = drive("unbroken", 32)
    assert [each["seed"] for each in unbroken] == [0, 1] * 16
    assert statistics.median(each["marker_scale"] for each in unbroken[16:]) < 20
    drive("broken", 15)
    assert drive("broken", 17) == unbroken


@pytest.mark.slow
def test_a_search_with_seeds_is_trained_logged_and_evaluated_as_a_group(embedded_ray, plan_of, tmp_path):
    logger = "loggers=ray.tune.logger:JsonLoggerCallback"
    (tmp_path / "mine.py").write_text("def one(*_): return 1\ndef two(*_): return 2")
    text = f"seeds: 2\nsearch: {{rewards.mine.function: ['{tmp_path}/mine.py:one', '{tmp_path}/mine.py:two']}}"
    plan = plan_of(text, "method=grid", "rewards.mine.weight=0.5", "manager.actions=copy", logger, *COPYING_WORDS)
    out = Folder.at(tmp_path / "out")
    ledger = searching.search(plan, out)

    seeds = [read_run(out / "trials" / trial.name)["settings"]["seed"] for trial in ledger.trials]
    rewards = [read_log(out / "trials" / trial.name)[-1]["reward/mine"] for trial in ledger.trials]
    assert seeds == [0, 1, 0, 1]
    assert rewards[0] > 0 and rewards == pytest.approx([rewards[0]] * 2 + [2 * rewards[0]] * 2)
    assert sum(name.startswith("manager") for name in (out / "shared" / "stages").names()) == 2

    last = out / "trials" / "trial-004"
    assert ledger.trials[3].settings.items() <= json.loads(last.read("loggers/params.json")).items()
    logged = [json.loads(line) for line in last.read("loggers/result.json").splitlines()]
    assert len(logged) == len(read_log(last)) and logged[-1]["rl/reward/mine"] == rewards[3]
    assert b"JsonLogger" not in out.read("search.json")

    words = ["evaluate", "--data", str(SAMPLE), "--group", f"best={out}", "--json"]
    result = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    group = result["groups"]["best"]
    assert {Path(model).name for model in group["models"]} == set(ledger.points()[0]["trials"])
    first, second = (result["systems"][model]["rouge1"] for model in group["models"])
    assert (group["rouge1"], group["spread"]["rouge1"]) == pytest.approx(
        ((first + second) / 2, abs(first - second) / 2**0.5)
    )
