import json
import subprocess
import sys

import pytest
from documents import SAMPLE

from rl_summ.cli.app import main
from rl_summ.config.loading import PRESETS, load_config


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["rl-summ", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return (stopped.value.code, *capsys.readouterr())

    return cli


@pytest.mark.parametrize(
    "command, message",
    [
        ("train demo --out run --data ./missing.csv", "missing.csv"),
        ("train demo --out run data.text_column=body", "article"),
        ("train demo --out run rl.epoch=1", "rl.epochs"),
        ("train demo --out run rewards.mine.function=nowhere.py:reward", "rewards.mine.function"),
        ("summarize missing.txt", "missing.txt"),
        ("summarize --model nowhere", "holds no model"),
        ("presets nothing", "hysum"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(cli, command, message):
    status, out, err = cli(*command.split())
    assert (status, out) == (2, "")
    assert message in err and err.count("\n") == 1


@pytest.mark.parametrize("name", PRESETS)
def test_a_printed_preset_is_a_settings_file_that_means_the_same(cli, tmp_path, name):
    (tmp_path / "mine.yaml").write_text(cli("presets", name)[1])
    assert load_config("mine.yaml") == load_config(name)
    assert name in cli("presets")[1]


def test_json_lines_stream_from_standard_input():
    rows = [{"id": "empty", "article": ""}, *SAMPLE[:3]]
    command = [sys.executable, "-m", "rl_summ", "summarize", "-", "--json", "--max-sentences", "2"]
    lines = subprocess.check_output(command, input="\n".join(map(json.dumps, rows)), text=True).splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["id"] for result in results] == [row["id"] for row in rows]
    assert [bool(result["summary"]) for result in results] == [False, True, True, True]
    for row, result in zip(rows, results):
        assert len(result["sentences"]) <= 2
        for sentence in result["sentences"]:
            assert list(sentence) == ["text", "action", "start", "end"]
            assert (
                sentence["action"] == "rewrite"
                or sentence["text"] == row["article"][sentence["start"] : sentence["end"]]
            )


def test_a_refused_document_is_named_after_the_summaries_before_it(cli, tmp_path):
    (tmp_path / "rows.csv").write_text(f"id,text\nfirst,It rained.\nsecond,{'word ' * 30_000}\n")
    status, out, err = cli("summarize", "rows.csv")
    assert (status, out) == (2, "It rained.\n")
    assert "Document second: A sentence has" in err


def test_escapes_and_markup_stay_text_on_the_terminal(cli, tmp_path):
    (tmp_path / "note.txt").write_text("The [bold]pump[/bold] \x1b[2Jfailed\x07.")
    assert cli("summarize", "note.txt", "--marks")[1] == "[copy 0:34] The [bold]pump[/bold] \\x1b[2Jfailed\\x07.\n"
