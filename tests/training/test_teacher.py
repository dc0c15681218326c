import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from conftest import TINY, tiny_config
from documents import SAMPLE
from typer.testing import CliRunner

from rl_summ import InputError
from rl_summ.cli.app import app
from rl_summ.cluster.placement import place
from rl_summ.config.loading import flatten
from rl_summ.data.prepare import source_of
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_references
from rl_summ.training.pipeline import train
from rl_summ.training.teaching import write_missing_references

TEACHER = """
import os, time
from pathlib import Path

def opening(document, notes, pause="0"):
    if Path(notes + ".refuse").exists() and document.startswith(Path(notes + ".refuse").read_text()):
        raise ValueError("too hard")
    time.sleep(float(pause))
    with open(notes, "a") as file:
        print(os.getpid(), repr(document[:80]), file=file)
    return document.split(". ")[0]

def nothing(document, **_): pass
def endless(document, **_): return "word " * 5000
def silent(document, **_): return " "
def choosy(document, **_): return "" if len(document) % 2 else document[:50]
def crash(document, **_): os._exit(1)
"""
TEXTS = [row["article"] for row in SAMPLE[:20]]


@pytest.fixture
def taught(save, tmp_path):
    """Settings for twenty documents and a copy of one, with no summaries."""
    rows = [{"id": f"doc-{number}", "text": text} for number, text in enumerate([*TEXTS, TEXTS[0]])]
    data, file = save("documents.jsonl", "\n".join(map(json.dumps, rows))), save("teacher.py", TEACHER)

    def settings(function="opening", **others):
        own = {"source": data, "teacher": f"{file}:{function}", "teacher_options.notes": str(tmp_path / "asked")}
        return {"data": own | others, "resources.teachers": 2, "resources.cpus_per_teacher": 0}

    return settings


def asked(tmp_path):
    path = tmp_path / "asked"
    return [line.split(" ", 1) for line in path.read_text().splitlines()] if path.exists() else []


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_each_document_is_asked_once_through_a_failure_a_lost_cache_and_the_reports(
    embedded_ray, taught, tmp_path, capsys, monkeypatch
):
    config, out = tiny_config(overrides=taught()), tmp_path / "run"
    (tmp_path / "asked.refuse").write_text(TEXTS[12][:80])
    with pytest.raises(InputError, match=r"teacher.py:opening, on document doc-12, raised ValueError: too hard"):
        train(config, Folder.at(out))
    assert 8 <= len(asked(tmp_path)) < 20
    (tmp_path / "asked.refuse").unlink()
    log = train(config, Folder.at(out))
    assert sorted(opening for _, opening in asked(tmp_path)) == sorted(repr(text[:80]) for text in TEXTS)
    assert str(os.getpid()) not in {process for process, _ in asked(tmp_path)}
    assert "model-written" in capsys.readouterr().err
    assert log[-1]["validation/rouge1"] > 10
    assert "teacher" not in (out / "model/config.json").read_text()
    kept = {each["id"]: each["summary"] for each in read_references(Folder.at(out))["references"]}
    assert kept["doc-5"] == TEXTS[5].split(". ")[0]

    monkeypatch.setenv("RL_SUMM_CACHE", str(tmp_path / "empty cache"))
    moved = shutil.move(tmp_path / "teacher.py", tmp_path / "moved.py")
    assert train(tiny_config(overrides=taught(teacher=f"{moved}:opening")), Folder.at(out)) == log
    assert len(asked(tmp_path)) == 20
    with pytest.raises(InputError, match="holds another run.*teacher"):
        train(tiny_config(overrides=taught(teacher=f"{moved}:choosy")), Folder.at(out))

    os.remove(moved)
    result = json.loads(run("evaluate", "--data", config.data.source, "--model", out, "--json").stdout)
    assert (result["split"], result["teacher"]) == ("validation", "teacher.py:opening")
    assert result["systems"]["lead-1"]["rouge1"] > 90
    assert "model-written" in run("evaluate", "--data", config.data.source, "--model", out).stdout
    run("report", out)
    assert "references are model-written" in (out / "report.html").read_text()


def test_evaluate_asks_a_teacher_about_the_scored_documents_only(taught, tmp_path):
    data = taught()["data"]
    words = ["--teacher", data["teacher"], "--teacher-option", f"notes={tmp_path / 'asked'}", "--limit", 3, "--json"]
    for _ in range(2):
        result = json.loads(run("evaluate", "--data", data["source"], *words).stdout)
        assert (result["documents"], result["teacher"], len(asked(tmp_path))) == (3, "teacher.py:opening", 3)


def test_other_code_or_options_are_another_teacher(taught, tmp_path):
    def ask(**others):
        source = source_of(tiny_config(overrides=taught(**others)).data)
        next(source.rows(None))
        return len(asked(tmp_path)), source.fingerprint

    first, same, paused = ask(), ask(), ask(**{"teacher_options.pause": 0})
    (tmp_path / "teacher.py").write_text(TEACHER + "# edited")
    counts, fingerprints = zip(first, same, paused, ask())
    assert (counts, len(set(fingerprints))) == ((1, 1, 2, 3), 3)


def test_a_document_that_the_teacher_passes_over_is_skipped_and_named(taught):
    source = source_of(tiny_config(overrides=taught("choosy")).data)
    odd = [f"doc-{number}" for number, text in enumerate([*TEXTS, TEXTS[0]]) if len(text) % 2]
    assert len(list(source.rows(None))) == 21 - len(odd)
    assert f"{len(odd)} with no summary from the teacher): document:{odd[0]}" in source.skipped_report()


@pytest.mark.parametrize(
    ("function", "others", "message"),
    [
        ("nothing", {}, "on document doc-0, returned None instead of a text"),
        ("endless", {}, "on document doc-0, wrote more than the limit"),
        ("silent", {}, "only empty summaries"),
        ("absent", {}, "Cannot load the teacher .*has no attribute 'absent'"),
        ("opening", {"teacher": "nowhere.py:f"}, "Cannot load the teacher nowhere.py:f: No such file"),
        ("opening", {"teacher": "teacher.py"}, "data.teacher: String should match"),
        ("opening", {"teacher": None}, "data.teacher_options needs data.teacher"),
        ("opening", {"summary_column": "summary"}, "data.teacher writes the summaries"),
        ("opening", {"summaries": False}, "data.teacher writes the summaries"),
    ],
)
def test_a_bad_teacher_is_named(taught, function, others, message):
    with pytest.raises(InputError, match=message):
        list(source_of(tiny_config(overrides=taught(function, **others)).data).rows(None))


def teach(settings, folder):
    config = tiny_config(overrides=settings)
    write_missing_references(source_of(config.data), config.resources, place(config.resources), Folder.at(folder))


def test_a_teacher_that_fits_nowhere_is_refused(embedded_ray, taught, tmp_path):
    with pytest.raises(InputError, match="No machine has room for a teacher"):
        teach(taught() | {"resources.cpus_per_teacher": 10_000}, tmp_path)


@pytest.mark.slow
def test_a_teacher_that_takes_its_process_down_names_the_document(embedded_ray, taught, tmp_path):
    with pytest.raises(InputError, match=r"on document doc-\d+, lost its process"):
        teach(taught("crash") | {"resources.teachers": 1}, tmp_path)


@pytest.mark.slow
def test_teachers_work_at_once_and_a_killed_search_asks_only_for_what_it_lacks(taught, save, tmp_path):
    settings = {key: json.dumps(value) for key, value in flatten(TINY | taught(**{"teacher_options.pause": 1}))}
    search = save("search.yaml", "base: demo\ntrials: 1\nsearch: {discount: [0.9, 1]}")
    command = [sys.executable, "-m", "rl_summ", "tune", search, "--out", str(tmp_path / "out")]
    command += [f"{key}={value}" for key, value in settings.items()]
    with subprocess.Popen(command, start_new_session=True) as process:
        while len(asked(tmp_path)) < 12:
            assert process.poll() is None
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)
    assert len({process for process, _ in asked(tmp_path)}) == 2
    subprocess.run(command, check=True)
    assert len({opening for _, opening in asked(tmp_path)}) == 20
    assert len(asked(tmp_path)) <= 20 + 2, "only answers that were on their way may be lost"
