import errno
import json
import os
import subprocess
import sys

import made_files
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
            assert list(sentence) == ["text", "action", "start", "end", "score", "passage"]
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


def test_a_folder_names_each_file_and_goes_on_past_a_bad_one(cli, save):
    save("in/a.txt", "It rained.")
    save("in/b.png", made_files.png())
    save("in/c.csv", "text\nIt snowed.\nIt froze.\n")
    status, out, err = cli("summarize", "in", "absent.txt")
    assert (status, out) == (2, "==> in/a.txt <==\nIt rained.\n\n==> in/c.csv <==\nIt snowed.\n\nIt froze.\n")
    assert "in/b.png is not text" in err and "absent.txt" in err and "the column 'text'" in err


def test_offsets_index_the_extracted_text_of_a_pdf(cli, save):
    save("a.pdf", made_files.pdf())
    assert "document" not in json.loads(cli("summarize", "a.pdf", "--json")[1])
    result = json.loads(cli("summarize", "a.pdf", "--json", "--document")[1])
    assert cli("summarize", "a.pdf", "--document")[1] == result["document"] + "\n"
    places = {made_files.CAUSE: ("Root cause", 1), made_files.REMEDY: ("Remedy", 2), made_files.ITEM: ("Remedy", 2)}
    assert result["sentences"]
    for each in result["sentences"]:
        assert places[result["document"][each["start"] : each["end"]]] == (each["section"], each["page"])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["presets", "summarize a.txt"])  # One fails at exit, the other while it runs.
def test_a_full_disk_under_standard_output_gets_one_message(command, save, tmp_path):
    save("a.txt", "It rained.")
    with open("/dev/full", "w") as full:
        arguments = [sys.executable, "-m", "rl_summ", *command.split()]
        result = subprocess.run(arguments, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (result.returncode, result.stderr) == (2, "error: Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize("cause", ["No space left", "not valid JSON"])
def test_a_failed_evaluation_leaves_the_old_predictions(cli, save, tmp_path, monkeypatch, cause):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    row = json.dumps({"text": "It rained all day.", "summary": "It rained."}) + "\n"
    save("rows.jsonl", row * 3 + "oops" * (cause == "not valid JSON"))
    old = json.dumps({"id": "0", "system": "old"}) + "\n"
    save("out/old.jsonl", old)
    monkeypatch.setattr(os, "fsync", full)
    status, _, err = cli("evaluate", "--data", "rows.jsonl", "--predictions", "out/old.jsonl")
    assert status == 2 and cause in err
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"old.jsonl": old}
