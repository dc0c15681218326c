"""Runs `rl-summ` as a user does, where a test can watch and kill it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from watching import heed_ctrl_c

from rl_summ.cluster.ray_compat import psutil

COMMAND = [sys.executable, "-m", "rl_summ"]
PATIENCE = 600


@contextmanager
def started(*arguments, before=(), **variables):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*before, *COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, preexec_fn=heed_ctrl_c, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def actors_of(process, title):
    """Those that this command started."""
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * (title in " ".join(child.cmdline()[:1]))
    return found


def listening(process):
    """The addresses on which the command and all that it started listen."""
    addresses = set()
    for each in (parent := psutil.Process(process.pid), *parent.children(recursive=True)):
        with suppress(psutil.Error):
            addresses |= {one.laddr.ip for one in each.net_connections() if one.status == psutil.CONN_LISTEN}
    return addresses
