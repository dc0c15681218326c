"""Joining a Ray cluster, or starting a Ray that stays on this machine."""

import functools
import logging
import os
import secrets
import shutil
import socket
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

import ray

from rl_summ.cluster.ray_compat import confined_start, psutil
from rl_summ.common.environment import environment
from rl_summ.common.errors import InputError

_LOOPBACK = "127.0.0.1"
# A socket's path may have 103 bytes on macOS, and Ray's own part of it takes the rest.
_LONGEST_TEMPORARY_FOLDER = 20


@contextmanager
def connected() -> Iterator[None]:
    """Joins the cluster in RAY_ADDRESS, which `ray job submit` sets, or starts a Ray that stays on this machine."""
    logging.getLogger("ray.rllib").setLevel(logging.ERROR)  # It warns before it reads its own `log_level`.
    warnings.filterwarnings("ignore", ".*Overriding environment rllib-")  # Each algorithm after a process's first.
    if ray.is_initialized():
        yield
    elif address := os.environ.get("RAY_ADDRESS"):
        _join(address)
        try:
            yield
        finally:
            ray.shutdown()
    else:
        with _session_folder() as (folder, janitor):
            try:
                _start(folder)
                # Ray's other processes die with this one. Its agents would spend minutes trying to report that.
                print(*_agents(), file=janitor, flush=True)
                yield
            finally:
                ray.shutdown(wait_for_processes=True)


def is_embedded() -> bool:
    """Whether the running Ray is confined to this machine. Its workers get the same answer."""
    return bool(ray.util.get_node_ip_address() == _LOOPBACK)


def _join(address: str) -> None:
    advice = "Unset RAY_ADDRESS to run on this machine, or send the command to the cluster with `ray job submit`."
    if "://" in address:
        raise InputError(
            f"RAY_ADDRESS is {address}, but the command must start on one of the cluster's nodes. {advice}"
        )
    try:
        _quiet_init()
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {str(error).rstrip('.')}. {advice}") from error


def _start(folder: str) -> None:
    loopback_interface = socket.if_indextoname(1)
    variables = {
        "RAY_AUTH_TOKEN": _token(),  # Otherwise Ray writes one to ~/.ray.
        "RAY_USAGE_STATS_ENABLED": "0",
        "GLOO_SOCKET_IFNAME": loopback_interface,
        "NCCL_SOCKET_IFNAME": loopback_interface,
    }
    before = set(psutil.Process().children(recursive=True))
    with environment(variables), confined_start(_LOOPBACK, folder) as options:
        try:
            _quiet_init(address="local", include_dashboard=False, **options)
        except Exception as error:  # One of Ray's time-outs raises this very class.
            _end(set(psutil.Process().children(recursive=True)) - before)  # `ray.shutdown` does not know them yet.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"Ray did not start: {cause}. If this machine is busy or short of memory, try again when it is not."
            ) from error


def _end(processes: set[Any]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(processes, timeout=10)


def _quiet_init(**options: Any) -> None:
    # Ray's core logs an error about each restartable runner's arguments, which RLlib does keep alive.
    level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
    with environment({"RAY_BACKEND_LOG_LEVEL": level}), _without_standard_error():
        ray.init(logging_level="ERROR", log_to_driver=False, **options)


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """Ray's core announces its log level there. A start that fails raises."""
    with open(os.dup(2), "wb") as original, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


def _agents() -> list[int]:
    pids = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            command = process.cmdline()
            if process.parent().name() == "raylet" and "agent" in " ".join(command[:3]).lower():
                pids.append(process.pid)
    return pids


@functools.cache
def _token() -> str:
    """One for each process: Ray keeps the first that it reads."""
    return secrets.token_hex(32)


@contextmanager
def _session_folder() -> Iterator[tuple[str, IO[str] | None]]:
    """A folder for Ray's sockets and logs, and a pipe. After `kill -9` the folder goes, as do the pids in the pipe."""
    parent = tempfile.gettempdir()
    folder = tempfile.mkdtemp(prefix="rl-summ-", dir=parent if len(parent) <= _LONGEST_TEMPORARY_FOLDER else "/tmp")
    # The second `read` returns when this process ends. The pause lets Ray's workers write their last logs.
    command = ["sh", "-c", 'read -r pids; read -r _; kill -9 $pids; sleep 2; rm -rf "$0"', folder]
    with Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, text=True, start_new_session=True) as janitor:
        try:
            yield folder, janitor.stdin
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            janitor.kill()
