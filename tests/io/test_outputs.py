import stat
from pathlib import Path

import pytest
from conftest import tiny_config

from rl_summ import InputError
from rl_summ.cli.evaluate import evaluate
from rl_summ.io.answers import Answers
from rl_summ.io.cache import cached
from rl_summ.io.outputs import output_file, output_folder
from rl_summ.io.storage import Folder
from rl_summ.training.pipeline import train

ROWS = "text,summary\nIt rained.,Rain.\n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["metrics.jsonl", "pretrained/notes.txt", "model/config.json", "report.html"])
def test_train_leaves_a_users_folder_as_it_is(save, tmp_path, name):
    save(name, "mine")
    with pytest.raises(InputError, match=f"holds other files, such as {Path(name).parts[0]}"):
        train(tiny_config(), Folder.at(tmp_path))
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


@pytest.mark.parametrize("names", [[], [".DS_Store", ".git/HEAD"], ["record.json", "notes.txt"], ["first.json"]])
def test_a_folder_may_be_new_empty_or_the_commands_own(save, tmp_path, names):
    for name in names:
        save(f"out/{name}", "")
    with output_folder(folder := Folder.at(tmp_path / "out"), "record.json", written_first={"first.json"}):
        assert folder.has(".lock")


def test_a_file_is_no_folder(save):
    with pytest.raises(InputError, match="Cannot (list|write)"), output_folder(Folder.at(save("a", "mine")), None):
        pass


@pytest.mark.parametrize("data", ["in/t.csv", "in", "~/in/t.csv", "file://HOME/in/t.csv", "link/t.csv", "in/../in/"])
def test_predictions_never_replace_the_data_however_it_is_spelt(save, tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = Path(save("in/t.csv", ROWS))
    Path("link").symlink_to("in")
    with pytest.raises(InputError, match="would change the input"):
        evaluate(data.replace("HOME", str(tmp_path)), predictions=Path("in/t.csv"))
    assert path.read_text() == ROWS


def test_predictions_replace_only_earlier_predictions(save, tmp_path):
    data, other = save("t.csv", ROWS), Path(save("test.jsonl", '{"id": "a", "text": "It froze."}\n'))
    with pytest.raises(InputError, match="did not write it"):
        evaluate(data, predictions=other)
    evaluate(data, predictions=tmp_path / "out.jsonl")
    evaluate(save("t.csv", ROWS.replace("rained", "hailed")), predictions=tmp_path / "out.jsonl")
    assert "hailed" in (tmp_path / "out.jsonl").read_text() and "froze" in other.read_text()


def test_a_file_stays_until_its_replacement_is_complete(save, tmp_path):
    path = Path(save("out", "before"))
    with pytest.raises(KeyboardInterrupt), output_file(path, lambda _: True, []) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {path: b"before"}


def test_only_its_owner_can_read_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RL_SUMM_CACHE", str(tmp_path))
    (tmp_path / "corpora").mkdir(0o755)  # As an earlier release left it.
    tmp_path.chmod(0o755)
    cached("corpora", "key", lambda folder: (folder / "train.arrow").write_text("private"))
    Answers("key").add({"digest": "private"})
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o600, 0o700}
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755
