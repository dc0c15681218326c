"""What a release stored must open in every later one. Never regenerate a fixture: add a folder for a new format.

Each `v*` folder was written by one release. It has a `run` that was stopped after RL's first update, and a `search`.
"""

import json
import re
import shutil
from pathlib import Path

import made_files as made
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from rl_summ import InputError, Summarizer
from rl_summ.cli.app import app
from rl_summ.config.loading import flatten, load_config
from rl_summ.config.schema import Config
from rl_summ.data.prepare import source_of
from rl_summ.io.sources import open_source
from rl_summ.io.storage import Folder
from rl_summ.store.checkpoints import filed_stages
from rl_summ.store.model_folder import FORMAT_VERSION, read_model
from rl_summ.store.run_files import read_log, read_run, read_search
from rl_summ.store.run_folder import begun_in, renew_fingerprint
from rl_summ.training.start import find_start
from rl_summ.tuning.ledger import Ledger
from rl_summ.tuning.plan import load_plan

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def enter(tmp_path, monkeypatch):
    return lambda version: monkeypatch.chdir(shutil.copytree(FIXTURES / version, tmp_path / "stored"))


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def read(path):
    return json.loads(Path(path).read_bytes())


def edit(path, change):
    change(content := read(path))
    Path(path).write_text(json.dumps(content))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def articles():
    return [json.loads(line)["article"] for line in (FIXTURES / "v2/data.jsonl").read_text("utf-8").splitlines()]


def sentences_of(model):
    summaries = Summarizer.load(model).summarize_many(articles()[:6])
    return [[[each.start, each.end, each.action, each.text] for each in summary.sentences] for summary in summaries]


@pytest.mark.parametrize("name", read(FIXTURES / "picks.json"))
def test_a_model_picks_the_sentences_that_it_picked(name, tmp_path):
    """As the second release picked them without `decoding.readable`, whose rules are free to improve."""
    model = shutil.copytree(FIXTURES / name, tmp_path / "model")
    edit(model / "config.json", lambda stored: stored["settings"]["decoding"].update(readable=False))
    picks = [[start for start, *_ in summary] for summary in sentences_of(model)]
    changed = sum(now != then for now, then in zip(picks, read(FIXTURES / "picks.json")[name], strict=True))
    assert changed <= read_model(str(model)).blueprint.config.plans  # Its shortlist may differ at the margin.


def test_most_of_a_released_summary_stays_word_for_word():
    pairs = [
        (now, then)
        for name, summaries in read(FIXTURES / "v2/summaries.json").items()
        for now, then in zip(sentences_of(FIXTURES / "v2" / name), summaries, strict=True)
    ]
    assert sum(each in now for now, then in pairs for each in then) > 0.6 * sum(len(then) for _, then in pairs)


@pytest.mark.parametrize("bias, action", [(-100, "copy"), (100, "rewrite")])
def test_a_gates_leaning_is_kept(bias, action, tmp_path):
    model = shutil.copytree(FIXTURES / "v2/gate", tmp_path / "model")
    weights = load_file(model / "weights.safetensors")
    save_file(weights | {"manager.gate.output.bias": np.float32([bias])}, model / "weights.safetensors")
    edit(model / "config.json", lambda stored: stored.pop("sha256"))
    actions = {each[2] for summary in sentences_of(model) for each in summary}
    assert actions == {"copy", action}  # Some sentences have no safe cut.


def test_a_planner_of_the_released_default_sizes_borrows_the_packaged_graphs(tmp_path):
    """So it runs without torch. The fixture's settings get those sizes, which its weights lack: it is only read."""
    model = shutil.copytree(FIXTURES / "model-2", tmp_path / "model")
    assert not read_model(str(model)).graphs
    edit(model / "config.json", lambda stored: stored["settings"]["manager"].update(hidden_size=64))
    edit(model / "config.json", lambda stored: stored["settings"]["word_vectors"].update(size=64))
    assert read_model(str(model)).graphs == read_model(None).graphs != {}


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_no_setting_of_an_old_run_is_left_to_todays_default(version):
    stored = dict(flatten(read_run(Folder.at(FIXTURES / version / "run"))["settings"]))
    assert {key for key, _ in flatten(Config().model_dump()) if not key.startswith("resources.")} <= stored.keys()


def test_a_first_release_model_keeps_its_scores_and_loses_its_unsafe_cuts():
    model, scores = Summarizer.load(FIXTURES / "v1/search/model"), read(FIXTURES / "v1/scores.json")
    assert model.coherence(list(map(tuple, scores["pairs"]))) == pytest.approx(scores["coherence"], abs=1e-5)
    stored = json.loads((FIXTURES / "v1/summaries.jsonl").read_text("utf-8").splitlines()[0])["sentences"]
    sentences = model.summarize(articles()[0][stored[0]["start"] : stored[0]["end"]]).sentences
    assert stored[0]["text"] == "Every Sunday for the past year." and "teenagers have done" in sentences[0].text


def test_a_model_and_a_search_of_the_third_release_open(enter):
    enter("v3")
    assert read_model("run/pretrained").graphs
    assert [[start for start, *_ in summary] for summary in sentences_of("run/pretrained")] == read("starts.json")
    plan = load_plan("search.yaml", {}, begun_in(Folder.at("search")))
    [trial] = Ledger(Folder.at("search"), plan, source_of(plan.config.data).fingerprint).trials
    assert (trial.settings, trial.status) == ({"discount": 1}, "unfinished")


def test_a_model_keeps_the_defaults_of_its_release():
    config = read_model(str(FIXTURES / "v1/search/model")).blueprint.config
    assert (config.decoding.stop_rule, config.manager.share_odds, config.rl.select_by) == ("best_pick", False, "mean")
    assert (config.word_vectors.source, config.coherence.kind, config.data.max_sentences) == ("corpus", "arc2", 100)


@pytest.mark.parametrize("name", ["v1/search/model", "v2/generating", "model-2"])
def test_migrate_writes_a_model_that_summarizes_alike(name, tmp_path):
    run("migrate", FIXTURES / name, tmp_path / "new")
    assert read(tmp_path / "new/config.json")["format_version"] == FORMAT_VERSION
    assert bool(read_model(str(tmp_path / "new")).graphs) == (name == "model-2")
    assert (tmp_path / "new/verifier.json").exists() == (name == "v2/generating")
    assert sentences_of(tmp_path / "new") == sentences_of(FIXTURES / name)


@pytest.mark.parametrize("version, folder", [("v1", "migrated"), ("v2", "run"), ("v3", "run")])
def test_the_same_command_resumes_a_run(embedded_ray, enter, version, folder):
    enter(version)
    before, words = read_log(Folder.at("run")), Path("run/pretrained/vocabulary.json").read_bytes()
    if folder != "run":
        run("migrate", "run", folder)
    said = run("train", "settings.yaml", *["worker.hidden_size=96"] * (version == "v2"), "--out", folder).stderr
    assert "Resuming rl after update 1." in said and not re.search(r"(manager|worker) \d+/", said)
    assert read_log(Folder.at(folder))[:-1] == before
    assert Path(folder, "model/vocabulary.json").read_bytes() == words
    assert Summarizer.load(folder).summarize("It rained.").text == "It rained."
    assert read(f"{folder}/run.json")["format_version"] == 2 and "presets" not in read(f"{folder}/run.json")


@pytest.mark.parametrize(
    "version, words, change",
    [
        ("v1", ["rnes", "data.source=data.jsonl"], "task was 'copy_or_rewrite'"),
        ("v2", ["hysum-paper", "data.source=data.jsonl"], "discount was 1.0"),
        ("v2", ["settings.yaml", "seed=1"], r"run: seed was 0 and is now 1\. Choose"),
    ],
)
def test_another_command_is_still_refused(enter, version, words, change):
    enter(version)
    with pytest.raises(InputError, match=change):
        run("train", *words, "--out", "run")


def test_a_run_that_stopped_in_pretraining_goes_on_there(embedded_ray, enter):
    enter("v1")
    for path in [*Path("run/stages").glob("manager-*")]:
        path.unlink()
    for name in ("pretrained", "checkpoints", "tensorboard"):
        shutil.rmtree(f"run/{name}")
    trained = re.findall(r"(\w+) \d+/\d+ validation", run("train", "settings.yaml", "--out", "run").stderr)
    assert set(trained) == {"manager", "rl"}
    assert read("run/model/vocabulary.json") == read("search/model/vocabulary.json")


def test_a_run_from_an_earlier_builtin_needs_it_only_until_it_is_pretrained(embedded_ray, enter):
    enter("v2")
    edit("run/run.json", lambda stored: stored.update(fine_tuned="5e1f" * 16))
    shutil.copytree("run", "early", ignore=shutil.ignore_patterns("pretrained", "checkpoints"))
    assert "Resuming rl after" in run("train", "settings.yaml", "init_from=builtin", "--out", "run").stderr
    with pytest.raises(InputError, match="inside another release. Add init_from=FOLDER"):
        run("train", "settings.yaml", "init_from=builtin", "--out", "early")
    with pytest.raises(InputError, match="other first weights"):
        run("train", "settings.yaml", "init_from=run/pretrained", "--out", "early")


@pytest.mark.parametrize(
    "version, folder, more",
    [pytest.param("v1", "search", ["trials=2"], marks=pytest.mark.slow), ("v2", "migrated", [])],
)
def test_a_search_goes_on_with_the_stages_that_it_has(embedded_ray, enter, version, folder, more):
    enter(version)
    [stored] = read("search/search.json")["trials"]
    if folder != "search":
        run("migrate", "search", folder)
    said = run("tune", "search.yaml", "--out", folder, "early_stopping=false", *more).stderr
    first, second = read(f"{folder}/search.json")["trials"]
    assert first == stored
    assert second["status"] == "finished" and second["settings"] != first["settings"]
    assert set(re.findall(r"(trial-\d+) (\w+) update", said)) == {("trial-002", "rl")}
    run("report", folder, "--data", "data.jsonl")
    assert "trial-001" in Path(folder, "report.html").read_text(encoding="utf-8")


def test_a_searchs_unfinished_pretraining_goes_to_the_trial_that_waits_for_it(enter):
    enter("v2")
    shutil.rmtree("search/trials/trial-001")
    shutil.rmtree("search/trials/trial-002/pretrained")
    next(Path("search/trials/trial-002/stages").glob("manager-*")).unlink()
    [stage] = Path("search/shared/stages").glob("manager-*")
    Folder.at("search/shared").write(name := f"checkpoints/{stage.stem}-000000001.safetensors", stage.read_bytes())
    stage.unlink()
    run("migrate", "search", "new")
    assert name in [each.name for each in filed_stages(Folder.at("new/trials/trial-002"))]


def test_migrate_scrubs_credentials_and_leaves_its_source(enter):
    enter("v2")
    data = {"source": "s3://key:hunter2@bucket/data", "teacher": "a.py:f", "teacher_options": {"key": "hunter2"}}
    edit("search/search.json", lambda stored: stored["common_settings"]["data"].update(data))
    edit("search/trials/trial-002/run.json", lambda stored: stored["settings"]["data"].update(data))
    for name in ("trials.csv", "report.html", "trials/trial-002/error.txt", "trials/trial-002/loggers/params.json"):
        Folder.at("search").write(name, f"Cannot read {data['source']}".encode())
    Folder.at("search").write("notes/mine.txt", b"kept")
    before = contents("search")
    run("migrate", "search", "new")
    assert contents("search") == before
    assert [name for name, content in contents("new").items() if b"hunter2" in content] == []
    assert read_search(Folder.at("new"))["common_settings"]["data"]["source"] == "s3://bucket/data"
    assert Path("new/notes/mine.txt").read_text() == "kept"


def test_a_stored_run_chooses_no_code_and_no_address(enter):
    enter("v2")
    planted = {"init_from": "s3://theirs/model", "rewards": {"length": {"function": "theirs.py:f", "weight": 1}}}
    edit("run/run.json", lambda stored: stored["settings"].update(planted))
    edit("run/run.json", lambda stored: stored["settings"]["data"].update(teacher="theirs.py:f"))
    assert "theirs" not in load_config("settings.yaml", begun=begun_in(Folder.at("run"))).model_dump_json()


@pytest.mark.parametrize(
    "source, out, message",
    [("data.jsonl", "new", "holds no model"), ("run", "gate", "holds other files"), ("run", "run/new", "the input")],
)
def test_migrate_refuses_a_wrong_folder(enter, source, out, message):
    enter("v2")
    before = contents(".")
    with pytest.raises(InputError, match=message):
        run("migrate", source, out)
    assert contents(".") == before


def test_a_newer_format_is_refused(enter):
    enter("v2")
    for name in ("run/run.json", "search/search.json", "gate/config.json"):
        edit(name, lambda stored: stored.update(format_version=99))
        with pytest.raises(InputError, match="format 99, from a newer rl-summ"):
            run("migrate", Path(name).parent, "new")


def test_a_fingerprint_is_renewed_only_for_the_same_files(enter, save, tmp_path):
    enter("v1")
    cause = (
        "An expired certificate on the payment gateway stopped every card payment for three hours on Tuesday morning."
    )
    save("data/jan.csv", f"source,details,summary\nWeb form,{cause},a\n")
    save("data/may.xlsx", made.xlsx(Sheet=[["text", "summary"], ["The filter was changed.", "b"]]))
    source, folder = open_source(str(tmp_path / "data")), Folder.at("run")
    renew_fingerprint(folder, source)
    assert read_run(folder)["data"] != source.fingerprint
    edit("run/run.json", lambda stored: stored.update(data="090e5c6e5b5026bd1e898650f1db2ab9"))  # The first release's.
    renew_fingerprint(folder, source)
    assert read_run(folder)["data"] == source.fingerprint


def test_the_packaged_planner_lends_a_pointer_its_words_and_its_encoder():
    config = load_config("hysum-pointer", {"init_from": "builtin", "data.source": str(FIXTURES / "v2/data.jsonl")})
    start, packaged = find_start(config, source_of(config.data), map), read_model(None)
    assert start.corpus.vocabulary.to_json() == packaged.blueprint.vocabulary.to_json()
    assert not start.networks.config.plans and not any(name.startswith("manager.head.") for name in start.inherited)
    name = "manager.encoder.sentence.weight"
    np.testing.assert_array_equal(start.inherited[name], packaged.arrays()[name])
