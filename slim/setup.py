"""Refuses to build a package that would lack its linked folders. The rest is in pyproject.toml."""

from pathlib import Path

from setuptools import setup

if not all(Path("rl_summ", name).is_dir() for name in ("envs", "policies")):
    raise SystemExit(
        "This copy of rl-summ has plain files in place of its symbolic links. "
        "Clone it with `git clone -c core.symlinks=true`; on Windows, turn on Developer Mode first."
    )
setup()
