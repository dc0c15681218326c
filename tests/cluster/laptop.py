"""Runs commands on the laptop of the network that network.sh builds."""

import os
import select
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# The addresses that cluster-own-machines.yaml ships with, from the block that is set aside for documentation.
LAPTOP_ADDRESS = "192.0.2.1"
HOSTS = {"head": "192.0.2.10", "rollout-1": "192.0.2.11", "learner-1": "192.0.2.12"}

_HOME = "/run/home"
_PROMPT = "laptop> "
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_ENVIRONMENT = {"HOME": _HOME, "PATH": f"{_HOME}/rl-summ/.venv/bin:{_SYSTEM_PATH}", "HF_HUB_OFFLINE": "1"}
_NAMESPACES = ["unshare", "--net", "--pid", "--mount", "--uts", "--fork", "--kill-child", "--mount-proc"]
_PACKAGES = {
    "curl": "curl",
    "ip": "iproute2",
    "sshd": "openssh-server",
    "ssh": "openssh-client",
    "rsync": "rsync",
    "uptime": "procps",
}


def obstacle():
    """Why the network cannot be built here, or None."""
    if sys.platform != "linux" or os.geteuid():
        return "needs root on Linux, to make the hosts' namespaces"
    if missing := [package for tool, package in _PACKAGES.items() if not shutil.which(tool, path=_SYSTEM_PATH)]:
        return f"needs more tools: apt-get install {' '.join(missing)}"
    command = [*_NAMESPACES, "ip", "link", "add", "bridge0", "type", "bridge"]
    trial = subprocess.run(command, env={"PATH": _SYSTEM_PATH}, capture_output=True, text=True, check=False)
    return f"needs the right to make namespaces and bridges ({trial.stderr.strip()})" if trial.returncode else None


class Laptop:
    def __init__(self, pid):
        kinds = {"net": "net", "mount": "mnt", "uts": "uts", "pid": "pid_for_children"}
        self._enter = ["nsenter", *(f"--{kind}=/proc/{pid}/ns/{file}" for kind, file in kinds.items())]

    def run(self, command, timeout=900, check=True):
        """Runs a shell command in the checkout. The result's `stdout` has both outputs."""
        result = subprocess.run(
            [*self._enter, "bash", "-c", f"cd ~/rl-summ && {{ {command}\n}}"],
            env=_ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=timeout,
            check=False,
        )
        assert not (check and result.returncode), f"{command}\n{result.stdout}"
        return result

    @contextmanager
    def terminal(self):
        """An interactive shell in the checkout. Yields a function that types a line and returns what then appears."""
        keyboard, device = os.openpty()
        command = [*self._enter, "setsid", "--ctty", "bash", "--norc", "-i"]
        shell = subprocess.Popen(
            command, env=_ENVIRONMENT | {"PS1": _PROMPT}, stdin=device, stdout=device, stderr=device
        )

        def until_prompt():
            shown = ""
            while _PROMPT not in shown:
                assert select.select([keyboard], [], [], 300)[0], shown
                shown += os.read(keyboard, 4096).decode(errors="replace")
            return shown

        def type_line(line):
            os.write(keyboard, f"{line}\n".encode())
            return until_prompt()

        try:
            until_prompt()
            type_line("cd ~/rl-summ")
            yield type_line
        finally:
            os.close(keyboard)  # As closing its window does, this ends the shell and its jobs.
            os.close(device)
            shell.wait(60)

    def on(self, host, command, **options):
        """Runs a command, which has no single quote, on a host."""
        ssh = "ssh -i ~/.ssh/rl-summ -o StrictHostKeyChecking=no -o LogLevel=ERROR"
        return self.run(f"{ssh} root@{HOSTS[host]} '. ~/.bashrc; {command}'", **options)


@contextmanager
def laptop_and_hosts():
    """Every process and file of theirs goes with the namespaces, even if this process is killed."""
    python = Path(sys._base_executable).resolve()
    hosts = [f"{name}={address}" for name, address in HOSTS.items()]
    script = [Path(__file__).with_name("network.sh"), CHECKOUT, python, sysconfig.get_path("purelib"), LAPTOP_ADDRESS]
    command = [*_NAMESPACES, "bash", *script, *hosts]
    with subprocess.Popen(
        command, env={"PATH": _SYSTEM_PATH}, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as network:
        assert network.stdout.readline() == b"ready\n", "network.sh failed; its messages are on standard error"
        yield Laptop(network.pid)
