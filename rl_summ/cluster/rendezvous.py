"""How remote learners find each other. RLlib has no setting for it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray.train.torch.config import _setup_torch_process_group

from rl_summ.cluster.connection import is_embedded


@contextmanager
def learner_rendezvous(gpus_per_learner: float) -> Iterator[None]:
    """Wraps the start of a learner group."""
    changes = {}
    if is_embedded():  # Torch's usual meeting point is a port on every interface, with no password.
        changes["init_method"] = f"file://{Path(ray.get_runtime_context().get_temp_dir(), uuid.uuid4().hex)}"
    if 0 < gpus_per_learner < 1:  # NCCL refuses two learners on one GPU.
        changes["backend"] = "gloo"

    def join_group(**options: Any) -> None:
        _join_group(**options | changes)

    with mock.patch("ray.train.torch.config._setup_torch_process_group", join_group):
        yield


def _join_group(**options: Any) -> None:
    """Pickled by name, so that a learner calls its own copy of Ray's function."""
    _setup_torch_process_group(**options)
