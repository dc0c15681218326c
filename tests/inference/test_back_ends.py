"""One search, over torch and over ONNX Runtime."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from documents import SAMPLE, asking, mixed_lengths, random_networks

from rl_summ import Summarizer
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.onnx_model import OnnxModel
from rl_summ.forecast.options import set_out
from rl_summ.io.storage import Folder
from rl_summ.policies import exporting
from rl_summ.policies.networks import Networks
from rl_summ.policies.stored import load_model, save_model
from rl_summ.store.model_folder import BUILTIN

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
        {"manager.words": "cnn", "manager.context": "gru", "worker.may_copy": True},
        {"manager": {"words": "lstm", "context": "transformer", "features": False, "actions": "copy"}},
    ],
)
def test_both_back_ends_give_the_same_forecasts_and_summaries(overrides, tmp_path):
    networks = random_networks(overrides, "hysum")
    on_torch, on_onnx = Summarizer(networks), saved(networks, tmp_path)
    assert isinstance(on_onnx._model, OnnxModel)
    examples = [*mixed_lengths(), *asking(mixed_lengths()[1:2], query="Which ferry?", words=30)]
    inputs = [ManagerInput.of(example, networks.vocabulary) for example in examples]
    found, expected = (set_out(each._model, inputs) for each in (on_onnx, on_torch))
    assert found.outputs.keys() == expected.outputs.keys()
    for name, array in found.outputs.items():
        np.testing.assert_allclose(array, expected.outputs[name], rtol=1e-3, atol=1e-3, err_msg=name)
    assert found.drafts == expected.drafts and any(found.drafts) == networks.config.rewrites
    for request in ({}, {"words": 60}, {"query": "ferry", "sentences": 2}):
        assert on_onnx.summarize_many(TEXTS, **request) == on_torch.summarize_many(TEXTS, **request)


def test_the_graphs_are_plain_onnx_and_hold_no_weights():
    weights, inputs = load_model(None).weights(), set()
    for path in BUILTIN.glob("*.onnx"):
        onnx.checker.check_model(path)
        graph = onnx.load(path).graph
        assert not any(node.domain for node in graph.node)
        assert all(np.prod(each.dims) < 20 and each.name not in weights for each in graph.initializer)
        inputs |= {each.name for each in graph.input}
    assert {"manager.scorer.markers", "manager.gain.log_factors.price", "worker.adjustment.weight"} <= inputs & set(
        weights
    )


@pytest.mark.parametrize("asked", [{}, {"words": 60}, {"query": "Why did the ferry stop?", "max_words": 50}])
def test_the_packaged_model_gives_the_same_summaries_on_either_back_end(asked):
    on_onnx, on_torch = Summarizer.load(), Summarizer(load_model(None))
    assert isinstance(on_onnx._model, OnnxModel)
    assert on_onnx.summarize_many(TEXTS, **asked) == on_torch.summarize_many(TEXTS, **asked)


def test_torch_stands_in_for_a_missing_graph(tmp_path):
    shutil.copytree(BUILTIN, tmp_path / "model", ignore=shutil.ignore_patterns("judge.onnx"))
    summarizer = Summarizer.load(tmp_path)
    assert isinstance(summarizer._model, Networks)
    assert summarizer.summarize_many(TEXTS[:3]) == Summarizer.load().summarize_many(TEXTS[:3])


def test_a_planner_with_a_generating_worker_stays_on_torch(tmp_path):
    summarizer = saved(random_networks({"worker.kind": "pointer_generator"}, "hysum"), tmp_path)
    assert not list(tmp_path.glob("*.onnx")) and summarizer.summarize(TEXTS[0]).sentences


def test_a_graph_that_differs_from_its_network_is_not_stored(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(exporting, "_traces", {})
    monkeypatch.setattr(exporting, "_index_add", lambda graph, target, *_: graph.op("Identity", target))
    summarizer = saved(random_networks(preset="hysum"), tmp_path)
    assert "the graph encode does not give the" in capsys.readouterr().err
    assert not list(tmp_path.glob("*.onnx")) and summarizer.summarize(TEXTS[0]).sentences


def test_a_summarizer_can_be_sent_to_another_process():
    summarizer = Summarizer.load()
    assert pickle.loads(pickle.dumps(summarizer)).summarize(TEXTS[0]) == summarizer.summarize(TEXTS[0])


def test_coherence_is_scored_beside_the_graphs(tmp_path):
    networks, pairs = (
        random_networks({"coherence_weight": 0.1, "coherence.kind": "arc2"}, "hysum"),
        [("It rained.", "The pier was shut.")],
    )
    assert saved(networks, tmp_path).coherence(pairs) == networks.coherence.score(pairs)


def test_summarizing_needs_neither_torch_nor_ray_and_onnx_has_its_telemetry_off(tmp_path):
    program = (
        "import os, sys, rl_summ; print(rl_summ.Summarizer.load().summarize('It rained.'));"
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
        assert isinstance(saved(networks, tmp_path / name)._model, OnnxModel)
