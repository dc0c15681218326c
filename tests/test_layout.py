"""Imports point one way."""

import ast
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import rl_summ

PACKAGE = Path(rl_summ.__file__).parent
ROOMS = [
    *("common", "config", "text", "io", "rewriting", "rewards", "data", "store", "forecast", "envs", "policies"),
    *("inference", "evaluation", "cluster", "training", "serving", "tuning", "integrations", "rllib", "cli"),
]
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
    for room in ROOMS
    for path in [*(PACKAGE / room).rglob("*.py"), *PACKAGE.glob(f"{room}.py")]
}


@cache
def imports_of(module):
    """The package's own modules, also those that are imported inside functions or only for their types."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    if "rl_summ" in names:
        names.add("rl_summ.inference.summarizer")  # What it exports.
    return {each for name in names for each in (name, f"{name}.__init__") if each in MODULES} - {module}


def test_every_part_has_a_place():
    parts = {path.parent.name for path in PACKAGE.glob("*/__init__.py")} | {path.stem for path in PACKAGE.glob("*.py")}
    assert parts - {"__init__", "__main__"} <= set(ROOMS)


def test_a_room_imports_only_from_earlier_ones():
    def rank(module):
        return ROOMS.index(module.split(".")[1])

    assert [(module, other) for module in MODULES for other in imports_of(module) if rank(other) > rank(module)] == []


def test_there_is_no_import_circle_even_inside_a_folder():
    graph = {module: imports_of(module) for module in MODULES}
    assert "rl_summ.envs.rules" in graph["rl_summ.envs.batched"]
    TopologicalSorter(graph).prepare()  # Its error names the circle.


def test_the_gymnasium_envs_play_without_torch_and_ray():
    program = """
import sys, gymnasium
for name, options in [("CopyOrRewrite", {}), ("TakeOrSkip", {}), ("CopyOrRewrite", {"model": "builtin"})]:
    env = gymnasium.make(f"rl_summ.envs:{name}-v0", **options)
    env.step(env.action_space.sample(env.reset()[0]["action_mask"]))
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "onnxruntime" in loaded and not loaded & {"torch", "ray"}


def test_the_slim_install_asks_for_the_full_ones_versions():
    root = Path(__file__).parents[1]
    full, slim = (tomllib.loads((root / each / "pyproject.toml").read_text())["project"] for each in (".", "slim"))
    assert {*slim["dependencies"], *slim["optional-dependencies"]["formats"]} < set(full["dependencies"])
    assert all(slim[key] == full[key] for key in ("version", "requires-python", "scripts"))
