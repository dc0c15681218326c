"""One search, over torch and over ONNX Runtime."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from documents import SAMPLE, mixed_lengths, random_networks

from rl_summ import Summarizer
from rl_summ.forecast.onnx_model import OnnxPlanner
from rl_summ.io.storage import Folder
from rl_summ.planning.board import set_out
from rl_summ.planning.brief import Brief
from rl_summ.policies.stored import load_model, save_model
from rl_summ.store import exporting

PLANNER = Path(__file__).parents[1] / "fixtures" / "model-2"
TEXTS = [
    *(row["article"] for row in SAMPLE[:8]),
    "Yes.",
    "word " * 300,
    " ".join(row["article"] for row in SAMPLE[:15]),
]


def saved(networks, folder):
    save_model(networks.blueprint, networks.weights(), Folder.at(folder))
    return Summarizer.load(folder)


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"manager.words": "cnn", "manager.context": "gru", "fluency_training.epochs": 1, "worker.min_fluency": 1},
        {"manager": {"words": "lstm", "context": "transformer", "features": False, "actions": "copy"}},
    ],
)
def test_both_back_ends_give_the_same_forecasts_and_summaries(overrides, tmp_path):
    networks = random_networks(overrides, "hysum")
    on_torch, on_onnx = Summarizer(networks), saved(networks, tmp_path)
    assert isinstance(on_onnx._model, OnnxPlanner)
    briefs = [Brief.of(example, networks.blueprint.vocabulary) for example in mixed_lengths()]
    for found, expected in zip(on_onnx._model.read(briefs), on_torch._model.read(briefs), strict=True):
        for one, other in zip(found, expected):
            np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-3)
    for request in ({}, {"words": 60}, {"query": "ferry", "sentences": 2}):
        assert on_onnx.summarize_many(TEXTS, **request) == on_torch.summarize_many(TEXTS, **request)
    drafts = set_out(on_onnx._model, briefs).drafts
    assert drafts == set_out(on_torch._model, briefs).drafts and any(drafts) == networks.config.rewrites


def test_the_graphs_are_plain_onnx_and_hold_no_weights():
    for path in PLANNER.glob("*.onnx"):
        onnx.checker.check_model(path)
        assert all(onnx.external_data_helper.uses_external_data(each) for each in _initializers(path))
    stored = {each.name: each for each in onnx.load(PLANNER / "policy.onnx").graph.initializer}
    markers = onnx.numpy_helper.to_array(stored["manager.head.markers"])
    np.testing.assert_array_equal(markers, load_model(str(PLANNER)).weights()["manager.head.markers"])


def _initializers(path):
    return onnx.load(path, load_external_data=False).graph.initializer


def test_a_stored_planner_gives_the_summaries_that_it_gave_on_either_back_end():
    stored = json.loads((PLANNER / "summaries.json").read_bytes())
    for summarizer in (Summarizer.load(PLANNER), Summarizer(load_model(str(PLANNER)))):
        assert [summarizer.summarize(each["text"]).text for each in stored] == [each["summary"] for each in stored]


def test_torch_stands_in_for_a_missing_graph(tmp_path):
    shutil.copytree(PLANNER, tmp_path / "model", ignore=shutil.ignore_patterns("policy.onnx"))
    summarizer = Summarizer.load(tmp_path)
    assert isinstance(summarizer._model, torch.nn.Module)
    assert summarizer.summarize_many(TEXTS[:3]) == Summarizer.load(PLANNER).summarize_many(TEXTS[:3])


def test_a_planner_with_a_generating_worker_stays_on_torch(tmp_path):
    summarizer = saved(random_networks({"worker.kind": "pointer_generator"}, "hysum"), tmp_path)
    assert not list(tmp_path.glob("*.onnx")) and summarizer.summarize(TEXTS[0]).sentences


def test_a_graph_that_differs_from_its_network_is_not_stored(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(exporting, "_traces", {})
    monkeypatch.setattr(exporting, "_index_add", lambda graph, target, *_: graph.op("Identity", target))
    summarizer = saved(random_networks(preset="hysum"), tmp_path)
    assert "encoder.onnx does not give what its network gives" in capsys.readouterr().err
    assert not list(tmp_path.glob("*.onnx")) and summarizer.summarize(TEXTS[0]).sentences


def test_a_summarizer_can_be_sent_to_another_process():
    summarizer = Summarizer.load(PLANNER)
    assert pickle.loads(pickle.dumps(summarizer)).summarize(TEXTS[0]) == summarizer.summarize(TEXTS[0])


def test_coherence_is_scored_beside_the_graphs(tmp_path):
    networks, pairs = random_networks({"coherence_weight": 0.1}, "hysum"), [("It rained.", "The pier was shut.")]
    assert saved(networks, tmp_path).coherence(pairs) == networks.coherence.score(pairs)


def test_onnx_needs_no_torch_and_has_its_telemetry_off(tmp_path):
    program = (
        f"import os, sys, rl_summ; print(rl_summ.Summarizer.load({str(PLANNER)!r}).summarize('It rained.'));"
        "print(sorted({'torch', 'onnx', 'ray', 'numba', 'pyarrow', 'transformers'} & set(sys.modules)));"
        "print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    own = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, env=own | {"HOME": str(tmp_path)})
    assert printed == "It rained.\n[]\n1\n"
    assert not list(tmp_path.iterdir())


def test_a_model_is_exported_after_its_untrained_form_whose_weights_are_partly_equal(tmp_path):
    trained = random_networks({"manager.hidden_size": 10}, "hysum")
    for name, networks in (("before", type(trained)(trained.blueprint)), ("after", trained)):
        assert isinstance(saved(networks, tmp_path / name)._model, OnnxPlanner)
