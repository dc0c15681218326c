"""Whether torch can use a GPU that Ray has counted. Ray asks the driver alone."""

import socket

import ray

from rl_summ.cluster.placement import Placement
from rl_summ.common.errors import InputError
from rl_summ.config.schema import Resources


def check_gpu(resources: Resources, placement: Placement) -> None:
    """Computes on a GPU where a learner will run, if the learners are to have one."""
    if not resources.gpus_per_learner:
        return
    if placement.adjusted(resources).learners:
        where = {"num_cpus": 0, "num_gpus": resources.gpus_per_learner, "resources": placement.learner}
        problem = ray.get(ray.remote(**where)(_gpu_problem).remote())
    else:
        problem = _gpu_problem()
    if problem:
        raise InputError(
            f"{problem}. Install a CUDA build of torch and a driver that suits it, or set resources.gpus_per_learner=0."
        )


def _gpu_problem() -> str | None:
    import torch

    try:
        torch.ones(2, device="cuda").sum().item()
    except (AssertionError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return f"torch {torch.__version__} cannot use the GPU on {socket.gethostname()}: {cause}"
    return None
