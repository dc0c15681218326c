"""A Ray that rl-summ starts keeps to this machine and leaves nothing behind.

Each test runs in a network namespace that has loopback alone, so a failing one cannot reach anything either.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import torch
from watching import assert_quiet, heed_ctrl_c

pytestmark = pytest.mark.slow

PROBE = [sys.executable, str(Path(__file__).parents[1] / "embedded_probe.py")]
NO_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.fixture
def user(tmp_path):
    """The environment of a user who has set nothing for Ray."""
    if missing := [tool for tool in ("unshare", "ip", "ss", "strace") if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    if subprocess.run([*NO_NETWORK, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs the right to make a network namespace")
    (tmp_path / "home").mkdir()
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:  # Short enough for Ray's sockets.
        yield {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "TMPDIR": temporary, "AWS_PROFILE": "mine"}


def processes_of(user):
    """By their working directory: Ray overwrites a worker's environment with its title."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(folder / "cwd") == user["HOME"]:
                found.append((folder / "cmdline").read_bytes()[:200])
        except OSError:
            continue
    return found


def left_behind(user):
    deadline = time.monotonic() + 60
    while (left := processes_of(user) + list(Path(user["TMPDIR"]).glob("r*"))) and time.monotonic() < deadline:
        time.sleep(0.2)
    return left


def test_training_stays_on_loopback_and_is_quiet(user, tmp_path):
    trace = tmp_path / "trace"
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmmsg", "--output", trace]
    command = [*NO_NETWORK, *strace, *PROBE, tmp_path / "run"]
    result = subprocess.run(command, env=user, cwd=user["HOME"], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)

    contacted = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert contacted and contacted <= LOOPBACK
    assert seen["listening"] and {address.strip("[]") for address in seen["listening"]} <= LOOPBACK

    assert seen["actor"] == seen["driver"]
    assert seen["actor"] == {"home": user["HOME"], "cache": f"{user['HOME']}/.cache/rl-summ", "aws": "mine"}
    assert os.listdir(user["HOME"]) == [".cache"]
    assert not left_behind(user)

    assert re.search(r"^Runners: the main process\. Learners: 2 on \S+\.$", result.stderr, re.MULTILINE)
    assert re.search(r"^Runners: 2 on \S+\. Learners: the main process\.$", result.stderr, re.MULTILINE)
    assert_quiet(result.stderr)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_nothing_outlives_the_main_process(user, ending):
    options = {"env": user, "cwd": user["HOME"], "stdout": subprocess.PIPE, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen([*NO_NETWORK, *PROBE], **options) as probe:
        try:
            assert probe.stdout.readline()
            assert len(processes_of(user)) > 3
            probe.send_signal(ending)
            probe.wait(120)
        finally:
            probe.kill()
    assert not left_behind(user)


def train_demo(user, out, *settings):
    command = [*NO_NETWORK, sys.executable, "-m", "rl_summ", "train", "demo", "--out", out, *settings]
    options = {"cwd": user["HOME"], "capture_output": True, "text": True, "check": False}
    return subprocess.run(command, env=user | {"PYTHONPATH": str(Path(__file__).parents[2])}, **options)


def test_a_start_that_times_out_is_one_message(user, tmp_path):
    result = train_demo(user | {"RAY_gcs_server_port_wait_time_s": "0"}, tmp_path / "run")
    assert result.returncode == 2
    assert re.fullmatch(r"error: Ray did not start: Timed out.*\n", result.stderr), result.stderr
    assert not left_behind(user)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that has no GPU")
@pytest.mark.parametrize("learners", [0, 1])
def test_a_gpu_that_torch_cannot_use_is_found_before_any_preparation(user, tmp_path, learners):
    settings = ["resources.gpus_per_learner=1", f"resources.learners={learners}", "resources.env_runners=0"]
    result = train_demo(user | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}, tmp_path / "run", *settings)
    assert result.returncode == 2
    assert re.fullmatch(r"error: torch \S+ cannot use the GPU on \S+: .*\n", result.stderr), result.stderr
    assert not Path(user["HOME"], ".cache/rl-summ/corpora").exists()
