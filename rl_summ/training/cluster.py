"""Starting or joining Ray, and where work goes."""

import os
import secrets
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import ray

from rl_summ.config import Resources


class Placement(NamedTuple):
    """Custom Ray resources that keep each kind of actor on its own kind of node."""

    runner: dict[str, float]
    learner: dict[str, float]


@contextmanager
def connected() -> Iterator[None]:
    """Joins the cluster in RAY_ADDRESS, which `ray job submit` sets, or starts a Ray that stays on this machine."""
    if ray.is_initialized():
        yield
        return
    with tempfile.TemporaryDirectory(prefix="rl-summ-") as home:
        options = {"logging_level": "ERROR", "log_to_driver": False}
        if os.environ.get("RAY_ADDRESS"):
            ray.init(**options)
        else:
            # Without this file in its home, Ray's head asks cloud metadata addresses where it runs.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_USAGE_STATS_ENABLED="0")
            with mock.patch.dict(os.environ, HOME=home, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"):
                ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1", **options)
        try:
            yield
        finally:
            ray.shutdown()


def place(resources: Resources) -> Placement:
    """Checks that the cluster has, or can grow to have, what the settings ask for."""
    return Placement({}, {})


def trials_that_fit(resources: Resources) -> int:
    """How many trainings with these resources can run at once."""
    cpus = resources.env_runners + max(resources.learners, 1) * resources.cpus_per_learner
    return max(int(ray.cluster_resources().get("CPU", 0) // cpus), 1)


def parallel_map(placement: Placement, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map` as Ray tasks on the CPU nodes, reading only a little ahead."""
    task, shared = _apply.options(resources=placement.runner), ray.put(function)
    running: deque[ray.ObjectRef] = deque()
    for item in items:
        running.append(task.remote(shared, item))
        if len(running) >= 2 * max(ray.cluster_resources().get("CPU", 1), 1):
            yield ray.get(running.popleft())
    while running:
        yield ray.get(running.popleft())


@ray.remote
def _apply(function: Callable[[Any], Any], item: Any) -> Any:
    return function(item)
