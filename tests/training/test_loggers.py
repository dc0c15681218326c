import shutil
import socket

import pytest
from conftest import tiny_config
from ray import tune

from rl_summ import InputError
from rl_summ.config.loading import load_config, parse_overrides
from rl_summ.io.storage import Folder
from rl_summ.training.loggers import open_loggers
from rl_summ.training.pipeline import train


@pytest.fixture(autouse=True)
def _variables_are_put_back():
    from rl_summ.common.environment import environment

    with environment({}):
        yield


class Listening(tune.Callback):
    def __init__(self, heard, breaks=False):
        self.heard, self.breaks = heard, breaks

    def on_trial_result(self, result, **_):
        self.heard(result)
        if self.breaks:
            raise ConnectionError("the server is down")

    def on_trial_error(self, **_):
        self.heard("failed")


def test_mlflow_gets_the_settings_and_the_whole_log_and_nothing_else_changes(tiny_run, tmp_path, monkeypatch):
    reached = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: reached.append(address) or [])
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    out, store = shutil.copytree(tiny_run, tmp_path / "my run"), (tmp_path / "store").as_uri()
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    options = {"tracking_uri": store, "tracking_token": "a-secret"}
    log = train(tiny_config(overrides={"loggers": [{"mlflow": options}]}), Folder.at(out))
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before

    from mlflow import MlflowClient

    client = MlflowClient(store)
    [run] = client.search_runs([client.get_experiment_by_name("rl-summ").experiment_id])
    assert (run.info.run_name, run.info.status, run.data.params["rl.batch_size"]) == ("my run", "FINISHED", "8")
    sent = [(each.step, each.value) for each in client.get_metric_history(run.info.run_id, "rl/validation/rouge1")]
    assert sent == [(line, each["validation/rouge1"]) for line, each in enumerate(log, 1) if each["stage"] == "rl"]
    assert not any(b"a-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert reached == []


def test_a_logger_that_breaks_is_dropped_and_a_broken_training_is_marked(tmp_path, capsys):
    broken, sound, name = [], [], f"{__name__}:Listening"
    loggers = [{name: {"heard": broken.append, "breaks": True}}, {name: {"heard": sound.append}}]
    config, out = load_config("demo").model_copy(update={"loggers": loggers}), Folder.at(tmp_path)
    with pytest.raises(KeyboardInterrupt), open_loggers(config, out) as opened:
        opened.add(opened.begin(out), [{"stage": "manager", "update": 20}, {"stage": "rl", "update": 0}])
        raise KeyboardInterrupt
    first, second = {"manager/update": 20, "training_iteration": 1}, {"rl/update": 0, "training_iteration": 2}
    assert (broken, sound) == ([first], [first, second, "failed"])
    assert capsys.readouterr().err.count("the server is down") == 1


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("loggers=mlfow", "mlfow is unknown"),
        ("loggers=[absent:Logger]", "No module named 'absent'"),
        ("loggers=pathlib:Path", "no subclass of ray.tune.Callback"),
        ("loggers=[mlflow: {experiment: mine}]", "unexpected keyword argument 'experiment'"),
        ("loggers.mlflow.experiment=mine", "unexpected keyword argument 'experiment'"),
        ("loggers=[3]", "loggers.0: Input should be a valid dictionary"),
    ],
)
def test_a_wrong_logger_is_named(tmp_path, word, message):
    with (
        pytest.raises(InputError, match=message),
        open_loggers(load_config("demo", parse_overrides([word])), Folder.at(tmp_path)),
    ):
        pass
