import runpy
from pathlib import Path

import pytest
from conftest import TINY
from documents import SAMPLE
from rouge_score.rouge_scorer import RougeScorer
from tiny_models import tiny_seq2seq

from rl_summ import Summarizer
from rl_summ.config.loading import changed, load_config
from rl_summ.io.storage import Folder
from rl_summ.policies.stored import load_model
from rl_summ.training.pipeline import train

EXAMPLES = Path(__file__).parents[1] / "examples"
ARTICLES = [row["article"] for row in SAMPLE]
SHORT = {key: value for key, value in TINY.items() if key.endswith(("training", "rl", "resources"))}

pytestmark = pytest.mark.usefixtures("embedded_ray")


def test_a_reward_of_ones_own_shortens_the_summaries(tmp_path):
    reward = {"rewards.brevity": {"function": f"{EXAMPLES / 'brevity.py'}:brevity", "weight": 0.1}}
    config = changed(load_config("hysum", TINY), {**reward, "rl": {"epochs": 5, "keep": "last"}})
    log = [record for record in train(config, Folder.at(tmp_path)) if "reward/brevity" in record]
    assert log[0]["reward/brevity"] < log[-1]["reward/brevity"] <= 0
    before, after = (
        sum(len(each.text.split()) for each in Summarizer.load(tmp_path / name).summarize_many(ARTICLES))
        for name in ("pretrained", "model")
    )
    assert after < 0.8 * before


def test_a_seq2seq_worker_is_pretrained_and_reinforced(tmp_path):
    tiny_seq2seq(tmp_path / "t5")
    own = {"worker": {"transformer": str(tmp_path / "t5"), "max_tokens": 8}, "worker_pretraining.epochs": 3}
    config = changed(load_config(str(EXAMPLES / "t5_worker.yaml"), TINY), {**own, "rl.overlap": False})
    log = train(config, Folder.at(tmp_path / "run"))
    losses = [record["worker/loss"] for record in log if record["stage"] == "worker"]
    assert losses[-1] < losses[0]
    assert log[-1]["worker/approx_kl"] < 5e-7
    assert Summarizer.load(tmp_path / "run").summarize(SAMPLE[0]["article"]).sentences


@pytest.mark.parametrize("base, kind", [(str(EXAMPLES / "fine_tune.yaml"), "planner"), ("hysum-pointer", "pointer")])
def test_fine_tuning_the_shipped_model_starts_from_what_it_knows(base, kind, tmp_path):
    train(load_config(base, SHORT | {"init_from": "builtin", "rl": {"epochs": 0}}), Folder.at(tmp_path))
    before, after = load_model(None), load_model(str(tmp_path))
    assert after.config.manager.kind == kind
    assert after.blueprint.vocabulary.to_json() == before.blueprint.vocabulary.to_json()
    name = "manager.encoder.sentence.weight"
    assert 0 < abs(after.weights()[name] - before.weights()[name]).max() < 0.05


def test_fine_tuning_keeps_a_pointer(pointer_run, tmp_path):
    own = TINY | {"init_from": str(pointer_run / "model"), "rl": {"epochs": 0}}
    train(load_config(str(EXAMPLES / "fine_tune.yaml"), own), Folder.at(tmp_path))
    assert load_model(str(tmp_path)).config.manager.kind == "pointer"


def test_an_outside_agent_earns_its_summarys_score(capsys):
    env = runpy.run_path(str(EXAMPLES / "random_agent.py"))["env"]
    *summary, reward = capsys.readouterr().out.splitlines()
    scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
    one, two, longest = (
        each.fmeasure for each in scorer.score(env.reset(seed=0)[1]["reference"], "\n".join(summary)).values()
    )
    assert one > 0 and float(reward.removeprefix("reward ")) == pytest.approx(one / 3 + two + longest, abs=1e-3)


def test_stock_ppo_reports_its_gain_over_lead_3(capsys):
    runpy.run_path(str(EXAMPLES / "stock_ppo.py"))["main"](None, iterations=1)
    ppo, lead, gain = (float(line.split()[1]) for line in capsys.readouterr().out.splitlines())
    assert 0.1 < ppo != lead > 0.5 and gain == pytest.approx(ppo - lead, abs=2e-3)


def test_the_docs_play_the_shipped_model_with_a_stock_runner(capsys):
    page = (EXAMPLES.parent / "docs" / "rllib.md").read_text(encoding="utf-8")
    exec(page.split("```python")[-1].split("```")[0], {})
    networks = load_model(None)
    networks.manager.config = changed(networks.config, {"decoding": {"beam_size": 1, "rewrite_bias": 0}})
    assert capsys.readouterr().out.strip() in {each.text for each in Summarizer(networks).summarize_many(ARTICLES)}
