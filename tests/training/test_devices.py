"""Training on a GPU, and a check of device handling for machines without one."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
import torch
from conftest import tiny_config
from tiny_models import tiny_encoder, tiny_seq2seq
from torch.overrides import TorchFunctionMode
from watching import COMPARABLE, in_every_stage, watch

from rl_summ.io.storage import Folder
from rl_summ.training.learner import SummaryLearner

ONE_UPDATE = in_every_stage(epochs=0.1, batch_size=8)


@pytest.fixture(params=["hysum", "hysum-pointer", "hysum-paper", "rnes-paper", "transformers"])
def variant(request, embedded_ray, tmp_path):
    """Between them, these have every kind of network."""
    preset, settings = request.param, ONE_UPDATE | COMPARABLE
    if preset == "transformers":
        preset = "hysum-bert"
        settings |= {
            "manager": {"transformer": tiny_encoder(tmp_path / "encoder"), "finetune": True},
            "worker": {"kind": "seq2seq", "transformer": tiny_seq2seq(tmp_path / "seq2seq"), "max_tokens": 8},
        }
    return lambda more=None: tiny_config(preset, settings | (more or {}))


class _RefuseMeta(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        assert not (isinstance(result, torch.Tensor) and result.is_meta), f"{function.__name__} was given no device"
        return result


@contextmanager
def devices_required():
    """A tensor that is made without naming a device would be on the CPU while the networks are on a GPU."""
    from_numpy = mock.patch("torch.from_numpy", side_effect=AssertionError("from_numpy was given no device"))
    with torch.device("meta"), _RefuseMeta(), from_numpy:
        yield


def test_the_check_catches_a_tensor_without_a_device():
    weights = torch.ones(3)
    with devices_required():
        assert (weights + torch.arange(3, device=weights.device)).sum() == 6
        with pytest.raises(AssertionError, match="arange was given no device"):
            torch.arange(3)


def test_the_learner_names_the_device_of_every_tensor(variant, tmp_path, monkeypatch):
    checked = set()

    def check(method):
        def strictly(learner, *args, **kwargs):
            checked.add(method.__name__ if method.__name__ == "encode" else learner._stage.name)
            with devices_required():
                return method(learner, *args, **kwargs)

        return strictly

    for name in ("_update", "encode"):
        monkeypatch.setattr(SummaryLearner, name, check(getattr(SummaryLearner, name)))
    config = variant()
    run = watch(config, tmp_path / "run")
    assert checked == run.last.keys() | (set() if config.rl.train_encoder or config.plans else {"encode"})


NEEDS_CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
def test_each_stage_on_a_device_agrees_with_the_cpu(variant, tmp_path, device):
    """It runs on the CPU too, so that it cannot rot while no machine has a GPU."""
    devices = set()

    def note_devices(watched, *_):
        devices.update(
            watched.algorithm.on_learners(lambda learner: next(learner.networks.manager.parameters()).device.type)
        )

    on_gpu, shared = variant({"resources.gpus_per_learner": int(device == "cuda")}), Folder.at(tmp_path / "shared")
    cpu = watch(variant(), tmp_path / "cpu", shared=shared)
    supervised = watch(on_gpu, tmp_path / "supervised", note_devices)
    # From the CPU's pretraining, so that both sample the same episodes.
    reinforced = watch(on_gpu, tmp_path / "reinforced", note_devices, shared=shared)

    assert devices == {device}
    for stage in cpu.last:
        expected, actual = cpu.movement(stage), (reinforced if stage == "rl" else supervised).movement(stage)
        # bfloat16 has eight bits, and dropout inside `transformers` models draws other masks on a GPU.
        has_dropout = on_gpu.manager.words == "transformer" and stage in ("manager", "worker")
        assert np.linalg.norm(actual - expected) < (0.9 if has_dropout else 0.2) * np.linalg.norm(expected), stage
