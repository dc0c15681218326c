"""The cluster files, read offline."""

import json
import os
import re
import subprocess
import tomllib
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml
from packaging.requirements import Requirement
from ray.autoscaler.tags import TAG_RAY_CLUSTER_NAME

from rl_summ.cluster.capacity import LEARNER, ROLLOUT

ROOT = Path(__file__).parents[2]
AWS, OWN = (yaml.safe_load((ROOT / name).read_text()) for name in ("cluster.yaml", "cluster-own-machines.yaml"))
both = pytest.mark.parametrize("cluster", [AWS, OWN], ids=["aws", "own-machines"])


@both
def test_it_passes_rays_schema(cluster):
    jsonschema.validate(cluster, json.loads((files("ray") / "autoscaler" / "ray-schema.json").read_text()))


def test_aws_installs_and_starts_as_the_file_that_make_test_cluster_runs():
    same = ("head_start_ray_commands", "worker_start_ray_commands", "setup_commands", "file_mounts")
    for key in (*same, "cluster_synced_files"):
        assert AWS[key] == OWN[key]
    assert [command.removesuffix(" boto3") for command in AWS["head_setup_commands"]] == OWN["head_setup_commands"]
    assert AWS["worker_setup_commands"] == OWN["worker_setup_commands"][:-1]


@both
def test_nothing_is_exposed(cluster):
    assert cluster["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in cluster["head_start_ray_commands"][-1]
    assert not re.search(r"0\.0\.0\.0|::/0", json.dumps(cluster))


def test_no_aws_node_falls_back_to_rays_open_security_group_or_its_old_image():
    for node_type in AWS["available_node_types"].values():
        assert node_type["node_config"]["SecurityGroupIds"] and node_type["node_config"]["ImageId"]


def test_the_head_alone_has_a_role_and_its_policy_names_this_cluster():
    with_role = [
        name for name, each in AWS["available_node_types"].items() if "IamInstanceProfile" in each["node_config"]
    ]
    assert with_role == [AWS["head_node_type"]]
    policy = (ROOT / "docs" / "aws-head-policy.json").read_text()
    assert set(re.findall(rf'Tag/{TAG_RAY_CLUSTER_NAME}": "(.*?)"', policy)) == {AWS["cluster_name"]}
    assert all("*" not in str(statement["Action"]) for statement in json.loads(policy)["Statement"])
    assert f"--region {AWS['provider']['region']}" in (ROOT / "docs" / "cluster.md").read_text()


def test_a_worker_gives_gloo_and_nccl_the_interface_of_its_address(tmp_path):
    tools = 'ip() { echo "3: eth7    inet $5/24"; }; ray() { echo "$GLOO_SOCKET_IFNAME $NCCL_SOCKET_IFNAME"; }; '
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "SSH_CONNECTION": "192.0.2.10 5000 192.0.2.1 22"}
    started = subprocess.check_output(["bash", "-c", tools + OWN["worker_start_ray_commands"][-1]], env=environment)
    assert started.split() == [b"eth7", b"=eth7"]  # Without "=", NCCL takes the name as a prefix.


@both
def test_ray_is_pinned_to_a_version_that_the_project_takes(cluster):
    (pin,) = re.findall(r"ray==(\S+)", cluster["head_setup_commands"][0])
    requirements = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert pin in next(requirement for requirement in requirements if requirement.name == "ray").specifier


@both
def test_the_mounts_exist(cluster):
    assert all((ROOT / source).exists() for source in cluster["file_mounts"].values())


def test_aws_nodes_have_one_role_each_and_can_all_run_at_once():
    head, rollout, learner = map(AWS["available_node_types"].get, ("head", "rollout", "learner"))
    assert head["resources"] == {"CPU": 0}
    assert rollout["resources"].keys() == {"CPU", ROLLOUT} and learner["resources"].keys() == {"CPU", "GPU", LEARNER}
    assert rollout["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert "InstanceMarketOptions" not in head["node_config"] | learner["node_config"]
    assert AWS["max_workers"] == rollout["max_workers"] + learner["max_workers"]


@pytest.mark.parametrize(
    ("learners", "roles"),
    [("192.0.2.7 192.0.2.1", {LEARNER}), ("192.0.2.12", {ROLLOUT}), ("", {ROLLOUT, LEARNER})],
)
def test_an_own_machine_finds_its_role(tmp_path, learners, roles):
    (tmp_path / "rl-summ").mkdir()
    command = re.sub(r'learners="[^"]*"', f'learners="{learners}"', OWN["worker_setup_commands"][-1])
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "SSH_CONNECTION": "192.0.2.10 5000 192.0.2.1 22"}
    subprocess.run(["bash", "-c", command], env=environment, check=True)
    assert json.loads((tmp_path / "rl-summ" / "roles.json").read_text()).keys() == roles
