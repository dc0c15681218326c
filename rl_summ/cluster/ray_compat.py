"""Every private name of Ray's that this package needs, each with the reason why no public one will do.

Each has a test that fails when Ray changes it. Ray's libraries are imported only by the functions that need them.
"""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import ray
from ray._private import node, ray_constants
from ray._private.utils import psutil as psutil  # Ray ships its own copy, so it need not be installed.

from rl_summ.common.environment import environment

LARGEST_DIRECT_BYTES = 4 << 20
"""Ray's 100 KB would send each job and result through the raylet, which has no core of its own on a laptop."""
_UNREPORTED = {"enable_metrics_collection": False, "task_events_report_interval_ms": 0}
"""Only Ray's dashboard would read these."""


@contextmanager
def confined_start(address: str, folder: str) -> Iterator[dict[str, Any]]:
    """The options with which `ray.init`, called inside, starts a Ray that talks to `address` alone."""
    with (
        environment({"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}),  # On Linux too, this keeps nodes on loopback.
        _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False),  # This process read that variable at import.
        # Even with `include_dashboard=False` this server starts, and asks cloud metadata addresses where it runs.
        _replaced(node.Node, "start_api_server", lambda *_, **__: None),
        # Even with `log_to_driver=False` this process polls every log file, ten times a second.
        _replaced(node.Node, "start_log_monitor", lambda _: None),
    ):
        yield {  # `ray.init` documents these, but as unstable.
            "_node_ip_address": address,
            "_temp_dir": folder,
            "_system_config": {"max_direct_call_object_size": LARGEST_DIRECT_BYTES, **_UNREPORTED},
        }


def confine_serve_replica() -> None:
    """Call it in a deployment's constructor. Serve then opens a gRPC port, on every interface whatever its `host`."""
    from ray._common.network_utils import build_address
    from ray._common.tls_utils import add_port_to_grpc_server
    from ray.serve._private import replica

    address = build_address(ray.util.get_node_ip_address(), 0)
    replica.add_port_to_grpc_server = lambda server, _: add_port_to_grpc_server(server, address)


@contextmanager
def process_group_options(changes: Mapping[str, str]) -> Iterator[None]:
    """Learners started inside take this `backend` or `init_method`. RLlib builds its TorchConfig with no arguments."""
    from ray.train.torch import config

    def join(**options: Any) -> None:
        _join_process_group(**{**options, **changes})

    with _replaced(config, "_setup_torch_process_group", join):
        yield


def _join_process_group(**options: Any) -> None:
    """Runs in a learner's process, where Ray's function is the original."""
    from ray.train.torch import config

    config._setup_torch_process_group(**options)


def skip_runner_state_sync(config: Any) -> None:
    """Otherwise each iteration ends by calling every runner and waiting for it. RLlib's IMPALA sets this too."""
    config._dont_auto_sync_env_runner_states = True


class TemporaryLogdir:
    """List it before `Algorithm` as a base. Outside Tune, nothing else stops an empty folder in ~/ray_results."""

    def _setup_logdir(self) -> None:
        self._logdir = tempfile.mkdtemp(dir=ray.get_runtime_context().get_temp_dir())


def kill_runners(group: Any) -> None:
    """`EnvRunnerGroup.stop` first waits for each runner to finish its jobs, or for a lost one to come back."""
    group._worker_manager.clear()


@contextmanager
def trials_without_placement_groups() -> Iterator[None]:
    """Tune would confine all that a trial starts to CPUs that it reserves for the trial's whole life.

    Preparing the data would then have the CPUs of one trial's runners, or none, while the other trials' stood idle.
    """
    from ray.air.execution import FixedResourceManager
    from ray.tune import tune

    controller = partial(tune.TuneController, resource_manager_factory=FixedResourceManager)
    with _replaced(tune, "TuneController", controller):
        yield


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
