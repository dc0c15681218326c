import json
import shutil
from pathlib import Path

import pytest
from documents import SAMPLE

from rl_summ.evaluation.training_overlap import part_to_score, record_training_documents
from rl_summ.io.sources import open_source
from rl_summ.io.splits import text_hash
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_trained_hashes

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1"
OWN = [row.text for row in open_source(None).rows("train")]
NEW = [f"Rain fell on day {day}." for day in range(3)]


@pytest.fixture
def table(save):
    return lambda texts, name="rows.jsonl": save(
        name, "".join(json.dumps({"text": t, "summary": "So."}) + "\n" for t in texts)
    )


def scored(data, *models, split=None, limit=None):
    source, split, warnings = part_to_score(open_source(str(data), limit=limit), split, list(map(str, models)))
    return split, [row.text for row in source.rows(split)], " ".join(warnings)


def test_trained_documents_are_known_in_any_file_case_and_spacing(tiny_run, table):
    data = table([OWN[0].upper(), NEW[0], OWN[1].replace(" ", "  ") + "\n", *NEW[1:]])
    split, texts, warning = scored(data, tiny_run)
    assert (split, texts) == (None, NEW)
    assert "trained on 2 of these 5 documents" in warning
    assert scored(data, tiny_run, limit=2)[1] == NEW[:2]
    assert scored(table(NEW), tiny_run) == (None, NEW, "")


def test_the_same_documents_in_another_order_leave_the_validation_part(tiny_run, table):
    split, texts, _ = scored(table(row["article"] for row in reversed(SAMPLE)), tiny_run)
    assert (split, len(texts)) == ("validation", len(SAMPLE) - len(OWN))


def test_a_named_split_and_a_file_with_nothing_new_are_scored_whole_with_a_warning(tiny_run, table, tmp_path):
    table([OWN[0], *NEW], "splits/test.jsonl")
    for data, split, count in [(tmp_path / "splits", "test", 4), (table(OWN[:6]), None, 6)]:
        _, texts, warning = scored(data, tiny_run, split=split)
        assert len(texts) == count and "higher than new documents would get" in warning


def test_a_fine_tuned_model_has_also_seen_its_parents_documents(tiny_run, table, tmp_path):
    table(NEW, "own/train.jsonl"), table(["Sun."], "own/validation.jsonl")
    record_training_documents(Folder.at(tmp_path), open_source(str(tmp_path / "own")), str(tiny_run / "model"))
    assert read_trained_hashes(Folder.at(tmp_path)) == set(map(text_hash, OWN + NEW))


def test_the_first_version_of_the_record_is_read(save, tmp_path):
    save("trained_documents.json", '{"format_version": 1, "hashes": "KL/EEUBlMZE="}')
    assert read_trained_hashes(Folder.at(tmp_path)) == {text_hash("Rain fell.")}


@pytest.mark.parametrize("model", ["run", "search"])
def test_a_released_run_is_matched_through_its_data(tmp_path, monkeypatch, table, model):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "stored"))
    run_file = Path("run/run.json" if model == "run" else "search/trials/trial-001/run.json")
    run = json.loads(run_file.read_text())
    run["settings"]["data"]["source"] = str(Path("data.jsonl").absolute())
    run_file.write_text(json.dumps(run))
    other = table([next(open_source("data.jsonl").rows("train")).text, *NEW])
    assert scored(other, model)[1] == NEW

    shutil.copy("data.jsonl", "copy.jsonl")
    Path("data.jsonl").write_text(Path("data.jsonl").read_text() + "\n")
    assert scored("data.jsonl", model)[0] == "validation"
    assert scored(other, model)[1] == NEW

    Path("data.jsonl").unlink()
    assert scored("copy.jsonl", model)[0] == "validation"
    assert "cannot be found" in scored(other, model)[2]
