"""Loading a model leaves the caller's process as it was, and a damaged model is refused."""

import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from rl_summ import InputError, Summarizer
from rl_summ.store.model_folder import BUILTIN

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLANNER, RELEASED = BUILTIN, FIXTURES / "v1/search/model"
ARTICLE = Path(__file__).parents[2] / "examples/article.txt"

FORKING = """
import multiprocessing, os, sys, torch
from rl_summ import Summarizer

def forked(work, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(work, arguments)

def summarize():
    return [each.summarize(text) for each in summarizers]

def own_torch_work():
    return torch.ones(10**6).sum().item()

torch.set_num_threads(2)
text, environment = open(sys.argv[1]).read() * 20, dict(os.environ)
summarizers = [Summarizer.load(each) for each in sys.argv[2:]]
assert forked(own_torch_work) == 10**6
assert forked(summarize) == summarize()
own_torch_work()  # Now the parent has threads, which its children lack.
assert forked(summarize) == [forked(each.summarize, text) for each in summarizers]
assert torch.get_num_threads() == 2
assert [name for name, value in os.environ.items() if "THREADS" in name and value != environment.get(name)] == []
"""


def test_a_forked_pool_works_and_thread_settings_stay():
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", FORKING, ARTICLE, PLANNER, RELEASED]
    process = subprocess.Popen(command, env=environment | {"OMP_WAIT_POLICY": "passive"}, start_new_session=True)
    try:
        assert process.wait(timeout=300) == 0
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("model", [PLANNER, RELEASED], ids=["onnx", "torch"])
def test_the_callers_random_numbers_are_left_alone(model):
    def states():
        # Until CUDA starts, and without a GPU, torch queues the calls that would seed its generators.
        gpus = [each.tolist() for each in torch.cuda.get_rng_state_all()] if torch.cuda.is_initialized() else []
        queued = torch.cuda._lazy_seed_tracker.get_calls()
        return gpus, [*queued], torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    torch.manual_seed(5)
    before = states()
    Summarizer.load(model).summarize(ARTICLE.read_text())
    assert states() == before


def zero_all(weights):
    return {name: np.zeros_like(array) for name, array in weights.items()}


def zero_a_few(weights):
    weights["manager.encoder.sentence.weight"][1, :16] = 0
    return weights


def with_value(value):
    def damage(weights):
        weights["manager.encoder.sentence.bias"][0] = value
        return weights

    return damage


@pytest.mark.parametrize("model", [PLANNER, RELEASED], ids=["checksum", "released"])
@pytest.mark.parametrize("damage", [zero_all, zero_a_few, with_value(np.nan), with_value(-np.inf)])
def test_damaged_weights_are_refused_by_file_name(model, damage, tmp_path):
    path = shutil.copytree(model, tmp_path / "model") / "weights.safetensors"
    save_file(damage(load_file(path)), path)
    with pytest.raises(InputError, match=r"weights\.safetensors is damaged"):
        Summarizer.load(tmp_path)


def test_nan_is_refused_although_it_was_stored_with_its_checksum(tmp_path):
    folder = shutil.copytree(PLANNER, tmp_path / "model")
    save_file(with_value(np.nan)(load_file(path := folder / "weights.safetensors")), path)
    config = json.loads((folder / "config.json").read_bytes())
    config["sha256"][path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="weights.safetensors is damaged: manager.encoder.sentence.bias holds NaN"):
        Summarizer.load(folder)


@pytest.mark.parametrize(
    "model, name",
    [(PLANNER, each) for each in ("config.json", "vocabulary.json", "weights.safetensors", "judge.onnx")]
    + [(RELEASED, "weights.safetensors")],
)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_is_cut_short_is_named(model, name, kept, tmp_path):
    path = shutil.copytree(model, tmp_path / "model") / name
    os.truncate(path, int(kept * path.stat().st_size))
    with pytest.raises(InputError, match=f"{name} is damaged"):
        Summarizer.load(tmp_path)


def test_layers_that_start_at_zero_are_not_taken_for_damage():
    folder = FIXTURES / "v1/run/pretrained"
    assert not load_file(folder / "weights.safetensors")["manager.critic.2.weight"].any()
    assert Summarizer.load(folder).summarize(ARTICLE.read_text()).sentences
