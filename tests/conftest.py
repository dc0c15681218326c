import io
import os
import sys
from pathlib import Path

import pytest
import torch

from rl_summ.config.loading import load_config
from rl_summ.io.storage import Folder

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

TINY = {
    "data": {"vocabulary_min_documents": 2},
    "word_vectors": {"size": 16, "epochs": 1},
    "manager": {"hidden_size": 8},
    "worker": {"hidden_size": 8, "decoder_size": 16},
    "coherence": {"embedding_size": 16, "filters": [4, 4, 4], "hidden_sizes": [8, 8]},
    **{
        stage: {"epochs": 0.3, "min_updates": 0, "batch_size": 8, "validations": 1}
        for stage in ("coherence_training", "worker_pretraining", "manager_pretraining", "rl")
    },
    "resources": {"env_runners": 0},
}


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_no_network(tmp_path_factory):
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.update(
        RL_SUMM_CACHE=str(tmp_path_factory.mktemp("cache")),
        HF_HUB_OFFLINE="1",
        AWS_EC2_METADATA_DISABLED="true",
    )
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def embedded_ray():
    """One Ray for all the tests that train in this process."""
    from rl_summ.cluster.connection import connected

    with connected():
        yield


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def stdin(monkeypatch):
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


def tiny_config(preset="hysum", overrides=None):
    """A preset with networks and stages so small that training takes a second or two."""
    from rl_summ.config.loading import changed

    return changed(changed(load_config(preset), TINY), overrides or {})


@pytest.fixture(scope="session")
def tiny_run(embedded_ray, tmp_path_factory):
    """A finished run of the default preset on the sample. Read it; do not change it."""
    from rl_summ.training.pipeline import train

    folder = tmp_path_factory.mktemp("tiny") / "run"
    train(tiny_config(), Folder.at(folder))
    return folder


@pytest.fixture(scope="session")
def pointer_run(embedded_ray, tmp_path_factory):
    """The same with HySum's pointer, a pretrained worker and RNES's coherence network."""
    from rl_summ.training.pipeline import train

    folder = tmp_path_factory.mktemp("pointer") / "run"
    train(tiny_config("hysum-pointer", {"coherence_weight": 0.01}), Folder.at(folder))
    return folder
