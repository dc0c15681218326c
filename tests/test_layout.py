"""Imports point one way."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import rl_summ

PACKAGE = Path(rl_summ.__file__).parent
LAYERS = [
    *(["common"], ["config"], ["text"], ["io"], ["rewriting"], ["rewards"], ["data"], ["envs", "planning"]),
    *(["policies"], ["store"]),
    *(["inference"], ["evaluation", "cluster"], ["training", "serving"], ["tuning", "rllib"], ["cli"]),
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imports_of(part):
    """Also those inside functions."""
    for path in [*(PACKAGE / part).rglob("*.py"), *PACKAGE.glob(f"{part}.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


def test_every_part_has_a_place():
    parts = {path.parent.name for path in PACKAGE.glob("*/__init__.py")} | {path.stem for path in PACKAGE.glob("*.py")}
    assert parts - {"__init__", "__main__"} <= RANK.keys()


@pytest.mark.parametrize("part", RANK)
def test_a_part_imports_only_from_those_below_it(part):
    own = [(path, name.split(".")[1]) for path, name in imports_of(part) if name.startswith("rl_summ.")]
    exported = RANK["inference"]  # What `from rl_summ import ...` gives.
    assert [(path, other) for path, other in own if other != part and RANK.get(other, exported) >= RANK[part]] == []


@pytest.mark.parametrize(
    "module, absent",
    [("rl_summ.envs.single_agent", {"torch", "ray"}), ("rl_summ.text.versions", {"torch", "ray", "pyarrow", "numba"})],
)
def test_light_parts_stay_light(module, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not absent & set(loaded.split())


def test_the_slim_install_asks_for_the_full_ones_versions():
    root = Path(__file__).parents[1]
    full, slim = (tomllib.loads((root / each / "pyproject.toml").read_text())["project"] for each in (".", "slim"))
    assert {*slim["dependencies"], *slim["optional-dependencies"]["formats"]} < set(full["dependencies"])
    assert all(slim[key] == full[key] for key in ("version", "requires-python", "scripts"))
