"""Toy tasks that RL must learn, judged by the summaries that users get."""

import json

import numpy as np
import pytest
from conftest import TINY, tiny_config
from toy_tasks import write_toy_task
from typer.testing import CliRunner

from rl_summ import Summarizer
from rl_summ.cli.app import app
from rl_summ.config.loading import flatten
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_run
from rl_summ.training import reachable
from rl_summ.training.pipeline import train

pytestmark = pytest.mark.usefixtures("embedded_ray")

CURIOUS = {"rl.epochs": 4, "rl.learning_rate": 0.02, "rl.entropy_weight": 0.02}
PPO = {"rl.algorithm": "ppo", "rl.ppo_passes": 2}


def summaries(model, rows):
    return Summarizer.load(model).summarize_many(row["text"] for row in rows[-40:])


@pytest.mark.parametrize(
    "preset, variant",
    [
        ("hysum", {"resources.env_runners": 1}),
        ("hysum-pointer", {"manager.sees_draft": False}),
        ("hysum-pointer", {"manager.sees_draft": True, "rl.epochs": 7}),
        ("hysum-pointer", {"manager.sees_draft": False, **PPO}),
    ],
    ids=["default on a remote runner", "blind", "reading the draft", "ppo"],
)
def test_the_manager_learns_when_to_copy_and_when_to_rewrite(tmp_path, preset, variant):
    rows = write_toy_task(tmp_path / "toy.jsonl")
    # The cutter cuts whatever it is sent, so only the manager can keep a sentence whole.
    own = {"data.source": str(tmp_path / "toy.jsonl"), "manager.hidden_size": 16, "rl.train_worker": False}
    own |= {"worker_pretraining.epochs": 0, "manager_pretraining": {"epochs": 2, "learning_rate": 0.01}}
    if preset == "hysum":  # Its forecast alone would solve the task.
        own |= {"manager_pretraining": {"epochs": 0}, "rl.length_share": 0, "rl.query_share": 0}
    log = train(tiny_config(preset, own | CURIOUS | variant), Folder.at(tmp_path / "run"))
    choices = [{("opened" in s.text, s.action) for s in each.sentences} for each in summaries(tmp_path / "run", rows)]
    assert np.mean([choice == {(True, "copy"), (False, "rewrite")} for choice in choices]) > 0.9
    first, *_, last = (record["validation/rouge1"] for record in log if "validation/rouge1" in record)
    assert last > first + 5


def test_a_reward_unknown_to_the_forecast_changes_summaries_and_train_says_so(save, tmp_path, monkeypatch):
    monkeypatch.setattr(reachable, "_CHEAP_SECONDS", 60)  # However busy the machine is.
    rows = write_toy_task(tmp_path / "toy.jsonl")
    reward = save("fog.py", "def fog(summary, *_): return ('Fog' in summary) - 0.25 * summary.count('\\n')")
    own = {"rewards": {"fog.function": f"{reward}:fog", "rouge.weight": 0}, "rl.epochs": 3}
    words = [f"{key}={json.dumps(value)}" for key, value in dict([*flatten(TINY), *flatten(own)]).items()]
    command = ["train", "hysum", "--data", str(tmp_path / "toy.jsonl"), "--out", str(run := tmp_path / "run")]
    result = CliRunner().invoke(app, [*command, *words], catch_exceptions=False)

    before, after = (
        np.mean([each.text == "Fog covered every valley all night." for each in summaries(model, rows)])
        for model in (run / "pretrained", run)
    )
    assert before < 0.1 and after > 0.9
    figures = read_run(Folder.at(run))["reachable"]
    assert figures["search"] == {"reward/fog": 1, "reward/total": 1, "words": 6}
    assert figures["before"]["reward/fog"] < 0.6 < 0.9 < figures["after"]["reward/fog"]
    assert result.stdout == f"{run}/model\n"
    assert "reachable" in result.stderr and result.stderr.count("reward: fog") == 2


@pytest.mark.parametrize("wanted, unwanted", [("who runs", "Monday"), ("Monday", "who runs")])
def test_the_worker_learns_which_cut_a_users_reward_pays_for(save, tmp_path, wanted, unwanted):
    """Each document is one sentence, which must be rewritten: the manager has nothing to choose."""
    people = [f"{first} {last}" for first in ("Ann", "Bob", "Carl", "Dora") for last in ("Lee", "Hall", "Smith")]
    texts = [f"{name}, who runs the shop, opened a {thing} on Monday." for name in people for thing in ("farm", "cafe")]
    rows = [{"text": text, "summary": text} for text in texts]
    reward = save("own.py", f"def own(summary, *_): return ({wanted!r} in summary) - ({unwanted!r} in summary)")
    own = {
        "data.source": save("rows.jsonl", "\n".join(map(json.dumps, rows))),
        "rewards": {"own.function": f"{reward}:own", "rouge.weight": 0},
        "manager.actions": "rewrite",
        "manager_pretraining.epochs": 0,
        "rl": {"epochs": 7, "worker_learning_rate": 0.02, "train_encoder": False, "length_share": 0, "query_share": 0},
    }
    train(tiny_config("hysum", own), Folder.at(tmp_path / "run"))
    assert all(wanted in each.text and unwanted not in each.text for each in summaries(tmp_path / "run", rows))
