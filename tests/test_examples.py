import json
import runpy
from pathlib import Path

import pytest
from conftest import TINY
from documents import SAMPLE
from tiny_models import tiny_seq2seq

from rl_summ import Summarizer
from rl_summ.config.loading import changed, load_config
from rl_summ.formats.model_folder import BUILTIN
from rl_summ.io.storage import Folder
from rl_summ.training.pipeline import train

EXAMPLES = Path(__file__).parents[1] / "examples"
SHORT = {key: value for key, value in TINY.items() if key.endswith(("training", "rl", "resources"))}

pytestmark = pytest.mark.usefixtures("embedded_ray")


def test_a_reward_of_ones_own_shortens_the_summaries(tmp_path):
    reward = {"rewards.brevity": {"function": f"{EXAMPLES / 'brevity.py'}:brevity", "weight": 0.1}}
    config = changed(load_config("hysum", TINY), {**reward, "rl": {"epochs": 5, "learning_rate": 0.02}})
    log = [record for record in train(config, Folder.at(tmp_path)) if "reward/brevity" in record]
    assert log[0]["reward/brevity"] < log[-1]["reward/brevity"] <= 0


def test_a_seq2seq_worker_is_pretrained_and_reinforced(tmp_path):
    tiny_seq2seq(tmp_path / "t5")
    own = {"worker": {"transformer": str(tmp_path / "t5"), "max_tokens": 8}, "worker_pretraining.epochs": 3}
    config = changed(load_config(str(EXAMPLES / "t5_worker.yaml"), TINY), {**own, "rl.overlap": False})
    log = train(config, Folder.at(tmp_path / "run"))
    losses = [record["worker/loss"] for record in log if record["stage"] == "worker"]
    assert losses[-1] < losses[0]
    assert log[-1]["worker/drift"] < 1e-3
    assert Summarizer.load(tmp_path / "run").summarize(SAMPLE[0]["article"]).sentences


def test_fine_tuning_the_shipped_model_starts_from_what_it_knows(tmp_path):
    log = train(load_config(str(EXAMPLES / "fine_tune.yaml"), SHORT), Folder.at(tmp_path))
    assert log[0]["validation/accuracy"] > 0.65
    vocabularies = [json.loads((folder / "vocabulary.json").read_text()) for folder in (BUILTIN, tmp_path / "model")]
    assert vocabularies[0] == vocabularies[1]


def test_an_outside_agent(capsys):
    runpy.run_path(str(EXAMPLES / "random_agent.py"))
    *summary, reward = capsys.readouterr().out.splitlines()
    assert summary and float(reward.removeprefix("reward ")) >= 0
