"""Each row of the papers' tables trains, and changes what it should. docs/method.md has their commands."""

import numpy as np
import pytest
from conftest import tiny_config
from documents import SAMPLE
from tiny_models import tiny_encoder
from watching import NO_DRIFT, in_every_stage, watch

from rl_summ import Summarizer
from rl_summ.config.loading import parse_overrides
from rl_summ.io.storage import Folder

EXT_RL = "rl.train_worker=false worker_reward_weight=0"
# The preset, its settings, the agents that RL changes, and whether the manager learns its history.
ROWS = {
    "Rewrite + EXT-RL": ("hysum-paper", f"manager.actions=rewrite {EXT_RL}", "manager", False),
    "Copy + EXT-RL": ("hysum-paper", f"manager.actions=copy {EXT_RL}", "manager", False),
    "Unbalanced marker": ("hysum-paper", f"manager.history=false marker_scale=100 {EXT_RL}", "manager", False),
    "History + EXT-RL": ("hysum-paper", EXT_RL, "manager", True),
    "INDEPENDENT-RL": ("hysum-paper", "worker_reward_weight=0 rl.worker_sentences=aligned", "manager worker", True),
    "HRL": ("hysum-paper", "", "manager worker", True),
    "HRL + BERT": ("hysum-bert", "", "manager worker", True),
    "Plain marker, reranked": ("hysum-paper", "manager.history=false decoding.rerank=true", "manager worker", False),
    "No RL": ("hysum-paper", "rl.epochs=0", "", False),
    "NES": ("rnes-paper", "rl.epochs=0 coherence_weight=0", "", False),
    "RNES without coherence": ("rnes-paper", "coherence_weight=0", "manager", False),
    "RNES": ("rnes-paper", "", "manager", False),
}
SMALL = in_every_stage(epochs=0.1) | {"data.max_sentences": 12, "worker.max_tokens": 8, "rl.validation_rows": 2}


@pytest.fixture(scope="module")
def shared(embedded_ray, tmp_path_factory):
    """Rows share their pretraining."""
    folder = tmp_path_factory.mktemp("shared")
    tiny_encoder(folder / "encoder")
    return folder


@pytest.mark.parametrize("preset, words, agents, has_history", ROWS.values(), ids=ROWS)
def test_a_row_of_the_papers_trains(shared, tmp_path, preset, words, agents, has_history):
    own = SMALL | {"manager.transformer": str(shared / "encoder")} | parse_overrides(words.split())
    config = tiny_config(preset, own)
    run = watch(config, tmp_path, shared=Folder.at(shared / "stages"))
    [summary] = Summarizer.load(tmp_path).summarize_many([SAMPLE[0]["article"]])
    assert summary.sentences and ("rl" in run.last) == bool(agents)
    if not agents:
        return
    record, changed = run.log[-1], run.changed()
    assert {name.split(".")[0] for name in run.last["rl"]} == set(agents.split())
    assert any(name.startswith("manager.head.") for name in changed)
    assert any(name.startswith("manager.encoder.") for name in changed) == config.rl.train_encoder
    assert ("manager.head.history" in changed) == has_history
    assert all(record[f"{agent}/approx_kl"] < NO_DRIFT for agent in agents.split())
    assert ("reward/coherence" in record) == bool(config.coherence_weight)
    if config.manager.actions != "both":
        assert record["copy_rate"] == (config.manager.actions == "copy")
    elif config.rewrites:
        copy, rewrite = np.linalg.norm(run.first["rl"]["manager.head.markers"], axis=1)
        assert rewrite / copy == pytest.approx(config.marker_scale) and "manager.head.markers" in changed


@pytest.mark.parametrize("sentences, objective", [("sent", "summary"), ("aligned", "sentence")])
def test_rl_changes_a_pointer_and_its_cutter_and_nothing_else(pointer_run, tmp_path, sentences, objective):
    rl = {"worker_sentences": sentences, "worker_objective": objective}
    own = {
        "init_from": str(pointer_run),
        "coherence_weight": 0.01,
        "worker": {"may_copy": True, "break_even": 0.6},
        "rl": rl,
    }
    changed = watch(tiny_config("hysum-pointer", own), tmp_path).changed()
    assert {"manager.scorer.markers", "manager.scorer.pick_score.weight", "worker.adjustment.weight"} <= changed
    assert not any(name.startswith(("manager.encoder", "coherence")) for name in changed)
