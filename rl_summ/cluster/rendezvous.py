"""How remote learners find each other. RLlib has no setting for it."""

import uuid
from contextlib import AbstractContextManager
from pathlib import Path

import ray

from rl_summ.cluster.connection import is_embedded
from rl_summ.cluster.ray_compat import process_group_options


def learner_rendezvous(gpus_per_learner: float) -> AbstractContextManager[None]:
    """Wraps the start of a learner group."""
    changes = {}
    if is_embedded():  # Torch's usual meeting point is a port on every interface, with no password.
        changes["init_method"] = f"file://{Path(ray.get_runtime_context().get_temp_dir(), uuid.uuid4().hex)}"
    if 0 < gpus_per_learner < 1:  # NCCL refuses two learners on one GPU.
        changes["backend"] = "gloo"
    return process_group_options(changes)
