"""Each private name in `ray_compat` still does what it is used for, and no other file has one."""

import ast
import inspect
import os
import re
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import gymnasium
import pytest
import ray
import torch
from ray import tune
from ray.rllib.algorithms.ppo import PPO, PPOConfig

import rl_summ
from rl_summ.cluster import ray_compat
from rl_summ.cluster.ray_compat import psutil

PACKAGE = Path(rl_summ.__file__).parent
DOCUMENTED = {"_forward", "_forward_inference", "_forward_exploration", "_forward_train"}


class Toy(ray_compat.TemporaryLogdir, PPO):
    def training_step(self):
        pass


def cart_pole():
    return PPOConfig().environment("CartPole-v1").env_runners(num_env_runners=0)


def test_the_embedded_ray_takes_its_address_folder_and_limit(embedded_ray):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    assert Path(ray.get_runtime_context().get_temp_dir()).name.startswith("rl-summ-")
    large = ray.remote(num_cpus=0)(lambda: bytes(1 << 20)).remote()
    ray.wait([large])
    assert ray.experimental.get_object_locations([large])[large]["node_ids"] == []  # It came with the reply.


def test_the_server_that_asks_for_cloud_metadata_and_the_log_monitor_are_not_started(embedded_ray):
    commands = [" ".join(child.cmdline()) for child in psutil.Process().children() if child.status() != "zombie"]
    assert any("gcs_server" in command for command in commands)
    assert not any("dashboard/dashboard.py" in command or "log_monitor.py" in command for command in commands)


def test_a_confined_start_never_looks_for_the_machines_address(monkeypatch):
    services = ray._private.services
    monkeypatch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(ray._private.worker, "_global_node", None)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda *_: "192.0.2.1")
    with ray_compat.confined_start("127.0.0.1", "/unused"):
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        assert os.environ[ray._private.ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] == "0"
    assert ray.util.get_node_ip_address() == "192.0.2.1"


def test_learners_join_the_group_that_they_are_given(embedded_ray, tmp_path):
    config = cart_pole().learners(num_learners=1)
    with ray_compat.process_group_options({"init_method": f"file://{tmp_path}/meeting"}):
        group = config.build_learner_group(env=gymnasium.make("CartPole-v1"))
    try:
        assert (tmp_path / "meeting").exists()
        assert [each.get() for each in group.foreach_learner(lambda _: torch.distributed.get_rank())] == [0]
    finally:
        group.shutdown()


@pytest.mark.parametrize("skipped", [False, True])
def test_an_iteration_can_leave_runners_and_the_home_folder_alone(embedded_ray, skipped):
    config, syncs = cart_pole(), []
    if skipped:
        ray_compat.skip_runner_state_sync(config)
    algorithm = Toy(config)
    algorithm.env_runner_group.sync_env_runner_states = lambda **_: syncs.append(1)
    algorithm.train()
    algorithm.stop()
    assert bool(syncs) != skipped
    assert Path(algorithm.logdir).parent == Path(ray.get_runtime_context().get_temp_dir())


def test_runners_are_killed_without_a_wait(embedded_ray):
    from ray.rllib.env.env_runner_group import EnvRunnerGroup

    group = EnvRunnerGroup(config=cart_pole().env_runners(num_env_runners=1), local_env_runner=False)
    [pid] = group.foreach_env_runner(lambda _: os.getpid(), local_env_runner=False)
    runner = psutil.Process(pid)
    group.foreach_env_runner_async(lambda _: signal.pause())
    ray_compat.kill_runners(group)
    runner.wait(60)
    assert group.num_remote_env_runners() == 0


@pytest.mark.parametrize("freed", [False, True])
def test_a_trial_can_use_cpus_that_it_did_not_reserve(embedded_ray, tmp_path, freed):
    def trial(_):
        return {"answer": ray.get(ray.remote(num_cpus=1)(lambda: 7).remote())}

    running = tune.RunConfig(storage_path=str(tmp_path), verbose=0)
    with ray_compat.trials_without_placement_groups() if freed else nullcontext():
        [result] = tune.Tuner(tune.with_resources(trial, {"node:127.0.0.1": 0.001}), run_config=running).fit()
    assert result.metrics["answer"] == 7 if freed else "cannot fit into any bundles" in str(result.error)


def test_importing_it_loads_none_of_rays_libraries():
    script = "import sys, rl_summ.cluster.ray_compat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "ray.rllib", "ray.tune", "ray.train"} & set(loaded)


def private_names_of_ray():
    """Those of the classes that the package extends or holds, and the options of `ray.init`."""
    from ray.rllib.algorithms import Algorithm, AlgorithmConfig
    from ray.rllib.core.learner.learner_group import LearnerGroup
    from ray.rllib.core.learner.torch.torch_learner import TorchLearner
    from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env.env_runner_group import EnvRunnerGroup
    from ray.rllib.env.multi_agent_env import MultiAgentEnv
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.tune.schedulers import ASHAScheduler
    from ray.tune.search.optuna import OptunaSearch

    classes = [Algorithm, AlgorithmConfig, LearnerGroup, TorchLearner, MultiRLModule, TorchRLModule, EnvRunnerGroup]
    classes += [MultiAgentEnv, MultiAgentEnvRunner, tune.Tuner, ASHAScheduler, OptunaSearch]
    files = {inspect.getfile(base) for each in classes for base in each.__mro__ if base.__module__.startswith("ray.")}
    source = "".join(Path(file).read_text() for file in files)
    members = re.findall(r"(?:self\.|    def )(_[a-z]\w*)", source)
    return {*members, *re.findall(r'"(_[a-z]\w*)"', inspect.getsource(ray.init))} - DOCUMENTED


def borrowed(source, private):
    """Imports of mocks or of Ray's private parts, and Ray's private names in a file that imports Ray."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported += [f"{n.module}.{alias.name}" for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names]
    found = {name for name in imported if re.match(r"unittest\b|mock\b|ray(\.\w+)*\._", name)}
    if any(re.match(r"ray\b", name) for name in imported):
        members = [member for node in nodes if isinstance(node, ast.ClassDef) and node.bases for member in node.body]
        names = {member.name for member in members if isinstance(member, ast.FunctionDef)}
        names |= {node.arg for node in nodes if isinstance(node, ast.keyword)}
        inheriting = {inner for member in members for inner in ast.walk(member)}
        for node in nodes:
            # A class with no base has only names of its own.
            if isinstance(node, ast.Attribute) and (node in inheriting or ast.unparse(node.value) != "self"):
                names.add(node.attr)
                found.update(re.findall(r"^ray(?:\.\w+)*\._[a-z]\w*$", ast.unparse(node)))
        found |= names & private
    return found


@pytest.mark.parametrize(
    "source",
    [
        "from unittest import mock",
        "from ray._private.utils import psutil",
        "from ray.train.torch.config import _setup_torch_process_group",
        "import ray\nray._private.worker",
        "import ray\nray.init(_temp_dir='.')",
        "import ray\ngroup._worker_manager.clear()",
        "import ray\nclass Mine(Algorithm):\n def _setup_logdir(self): ...",
        "import ray\nclass Mine(TorchLearner):\n def rank(self): return self._learner_index",
    ],
)
def test_a_borrowed_name_is_found(source):
    assert borrowed(source, private_names_of_ray())


def test_no_other_file_borrows_a_private_name():
    private = private_names_of_ray()
    files = [path for part in PACKAGE.iterdir() for path in ([part] if part.suffix == ".py" else part.rglob("*.py"))]
    found = {path.name: names for path in files if (names := borrowed(path.read_bytes(), private))}
    assert not any("mock" in name for name in found.pop("ray_compat.py"))
    assert found == {}
