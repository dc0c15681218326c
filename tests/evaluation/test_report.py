import base64
import json
import select
import shutil
import socket
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from rl_summ import InputError, SummarySentence
from rl_summ.cli.report import report
from rl_summ.evaluation.report.charts import spans_decades
from rl_summ.evaluation.report.curves import curves_by_stage
from rl_summ.evaluation.report.samples import highlighted, word_diff
from rl_summ.io.sources import open_source

MARKUP = "<script>alert(1)</script> $\\x$ {{ 7 * 7 }} \x1b[2J"
MARKUP_AS_TEXT = MARKUP.replace("\x1b", "\\x1b")


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text, self.charts = set(), "", {}
        self.source = (folder / "report.html").read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        if tag == "img":
            svg = base64.b64decode(attributes.pop("src").removeprefix("data:image/svg+xml;base64,"), validate=True)
            self.charts[attributes["alt"].removeprefix("Chart of ")] = "".join(ElementTree.fromstring(svg).itertext())
        assert not attributes.keys() & {"src", "href"}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def run(tiny_run, tmp_path):
    """A copy with a log of one line, as each chart takes time."""
    folder = shutil.copytree(tiny_run, tmp_path / "run")
    (folder / "metrics.jsonl").write_text(json.dumps({"stage": "rl", "update": 1, f"reward/{MARKUP}": 0.5}) + "\n")
    return folder


def test_a_finished_run_behind_a_uri(tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run, tmp_path / "my run")
    report(folder.as_uri())
    page = Page(folder)
    wanted = {"ROUGE-1", "Loss", "Reward: rouge", "Reward: total", "Manager: entropy", "Manager: critic error"}
    assert wanted | {"Copy rate"} <= page.charts.keys()
    for text in ("Manager pretraining", "What RL changed", "Difference from before RL", "oracle", "Reference"):
        assert text in page.text
    assert "mark" in page.tags
    assert "not finished" not in page.text and "trained on" not in page.text


def test_markup_and_escapes_stay_text(run, tmp_path):
    data = tmp_path / "<b>.jsonl"
    data.write_text(json.dumps({"id": MARKUP, "text": f"It said {MARKUP} twice.", "summary": f"{MARKUP} was said."}))
    report(str(run), data=str(data))
    page = Page(run)
    for text in (f"Document {MARKUP_AS_TEXT}", f"It said {MARKUP_AS_TEXT}", f"{MARKUP_AS_TEXT} was", "<b>.jsonl"):
        assert text in page.text
    assert "script" not in page.tags
    assert "\x1b" not in page.source


def edit_settings(run, change):
    content = json.loads((run / "run.json").read_text())
    change(content["settings"])
    (run / "run.json").write_text(json.dumps(content))


def test_without_its_data_the_page_keeps_the_curves(run, tmp_path):
    edit_settings(run, lambda settings: settings["data"].update(source=str(tmp_path / "gone.csv")))
    report(str(run))
    page = Page(run)
    assert len(page.charts) == 1
    assert "gone.csv" in page.text.partition("There are no scores or samples.")[2].partition("\n")[0]
    with pytest.raises(InputError, match=r"mistyped\.csv"):
        report(str(run), data=str(tmp_path / "mistyped.csv"))


def test_training_documents_in_the_runs_changed_data_are_warned_of(run, save):
    rows = [{"text": row.text, "summary": row.summary} for row in open_source(None, limit=10).rows("train")]
    changed = save("changed.jsonl", "\n".join(map(json.dumps, rows)))
    edit_settings(run, lambda settings: settings["data"].update(source=changed))
    report(str(run))
    assert "the scores are higher than new documents would get" in Page(run).text


def test_a_runs_address_is_neither_contacted_nor_shown_with_its_secrets(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        options = f"?endpoint_override=127.0.0.1:{server.getsockname()[1]}&scheme=http&region=us-east-1"
        data = {"source": f"s3://KEY:hunter2@bucket/x.csv{options}", "teacher_options": {"key": "hunter3"}}
        edit_settings(run, lambda settings: settings["data"].update(data, teacher="teacher.py:ask"))
        report(str(run))
        assert not select.select([server], [], [], 0)[0]
    assert f"--data 's3://bucket/x.csv{options}'" in Page(run).text
    assert "hunter" not in Page(run).source


def test_an_unfinished_run(run):
    edit_settings(run, lambda settings: settings["rl"].update(validation_rows=2))
    shutil.rmtree(run / "model")
    report(str(run))
    assert "the scores are of the model before RL" in Page(run).text
    assert "2 validation documents" in Page(run).text
    shutil.rmtree(run / "pretrained")
    (run / "metrics.jsonl").unlink()
    report(str(run))
    assert "has not saved a model yet" in Page(run).text


def write_search(folder, best):
    def trial(name, rate, kind, status, score, error=None):
        settings = {"rl.learning_rate": rate, "worker.prefix": kind}
        validation = {} if score is None else {"rouge1": score + 10}
        return {"name": name, "settings": settings, "status": status, "score": score} | {
            "validation": validation,
            "updates": 4,
            "error": error,
        }

    trials = [
        trial("failing", 0.1, "a", "failed", None, MARKUP),
        trial("early", 1e-5, "$\\x$<\x1b", "stopped", 31.0),
        trial("winner", 1e-3, None, "finished", 30.25),
    ]
    search = {"format_version": 2, "metric": "mean", "settings": list(trials[0]["settings"]), "trials": trials}
    (folder / "search.json").write_text(json.dumps({**search, "best": best}))


def test_a_search_shows_its_trials_then_the_best_as_a_run(run, tmp_path):
    folder = tmp_path / "search"
    shutil.move(shutil.move(run, folder / "trials" / "winner") / "model", folder / "model")
    write_search(folder, "winner")
    report(str(folder))
    page = Page(folder)
    assert page.text.index("winnerfinished30.25") < page.text.index("earlystopped") < page.text.index("failingfailed")
    assert MARKUP_AS_TEXT in page.text
    assert "0.0001" in page.charts["rl.learning_rate"].split()
    assert "$\\x$<\\x1b" in page.charts["worker.prefix"]
    assert "final model" in page.text


def test_a_search_without_a_best_trial(tmp_path):
    write_search(tmp_path, None)
    report(str(tmp_path))
    assert "No trial has finished" in Page(tmp_path).text


def test_folders_that_hold_no_run(tmp_path):
    with pytest.raises(InputError, match=r"no run\.json or search\.json"):
        report(str(tmp_path))
    (tmp_path / "search.json").write_text('{"format_version": 1}')
    with pytest.raises(InputError, match="damaged"):
        report(str(tmp_path))


@pytest.mark.parametrize(
    ("values", "expected"),
    [([1e-4, 1e-2], True), ([0, 0.01, 1], True), ([8, 32], False), ([-1, 0.01, 1], False), ([0], False)],
)
def test_which_axes_are_logarithmic(values, expected):
    assert spans_decades(values) == expected


def test_training_and_validation_share_a_curve():
    log = [
        {"stage": "worker", "update": 1, "worker/loss": 3, "seconds/update": 0.1},
        {"stage": "worker", "update": 2, "worker/loss": 2, "validation/loss": 2.5},
        {"stage": "rl", "update": 0, "validation/unmet_needs": 0.7, "validation/rouge1": 40},
    ]
    assert curves_by_stage(log) == {
        "Reinforcement learning": [("ROUGE-1", [], [(0, 40)], False), ("Unmet needs", [], [(0, 0.7)], False)],
        "Worker pretraining": [("Loss", [(1, 3), (2, 2)], [(2, 2.5)], False)],
    }


def test_word_diff():
    assert word_diff("On Monday, the old cat sat.", "The cat slept.") == [
        ("deleted", "On Monday,"),
        ("same", " The"),
        ("deleted", " old"),
        ("same", " cat"),
        ("deleted", " sat"),
        ("inserted", " slept"),
        ("same", "."),
    ]


def test_picks_are_highlighted_and_long_gaps_shortened():
    text = f"One. {'word ' * 1000}Two."
    picks = (SummarySentence("2.", "rewrite", len(text) - 4, len(text)), SummarySentence("One.", "copy", 0, 4))
    pieces = highlighted(text, picks)
    assert [piece.kind for piece in pieces] == ["copy", "plain", "omitted", "plain", "rewrite"]
    assert (pieces[0].text, pieces[-1].text) == ("One.", "Two.")
