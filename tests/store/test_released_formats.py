"""What a release stored must open in every later one. Never regenerate a fixture: add a folder for a new version.

Each has a `run` that was stopped after RL's first update, a finished `search` of one trial, and that search's model's
`summaries.jsonl` and `scores.json`.
"""

import json
import shutil
from pathlib import Path

import pytest

from rl_summ import Summarizer
from rl_summ.config.loading import load_config
from rl_summ.data.prepare import source_of
from rl_summ.evaluation.report.page import write_report
from rl_summ.io.storage import Folder
from rl_summ.training.pipeline import train
from rl_summ.tuning.ledger import Ledger
from rl_summ.tuning.plan import load_plan

VERSIONS = sorted((Path(__file__).parents[1] / "fixtures").glob("v*"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name, autouse=True)
def _in_a_copy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


def test_a_model_gives_the_summaries_and_scores_that_it_gave():
    model = Summarizer.load("search/model")
    summaries = model.summarize_many(row["article"] for row in lines_of("data.jsonl"))
    stored = [row["sentences"] for row in lines_of("summaries.jsonl")]
    fields = stored[0][0].keys()
    assert [[{name: getattr(each, name) for name in fields} for each in own.sentences] for own in summaries] == stored
    [scores] = lines_of("scores.json")
    assert model.coherence(list(map(tuple, scores["pairs"]))) == pytest.approx(scores["coherence"], abs=1e-5)


def test_a_run_resumes_from_its_stages_and_its_checkpoint(embedded_ray, capsys):
    before = lines_of("run/metrics.jsonl")
    log = train(load_config("settings.yaml"), Folder.at("run"))
    assert "Resuming rl after update 1." in capsys.readouterr().err
    assert log[:-1] == before
    assert Summarizer.load("run").summarize("It rained.").text == "It rained."


def test_a_search_opens_and_is_reported():
    plan = load_plan("search.yaml", {})
    [stored] = json.loads(Path("search/search.json").read_bytes())["trials"]
    ledger = Ledger(Folder.at("search"), plan, source_of(plan.config.data).fingerprint)
    assert ledger.row(ledger.best) == stored
    write_report(Folder.at("search"), "data.jsonl")
    assert "trial-001" in Path("search/report.html").read_text(encoding="utf-8")
