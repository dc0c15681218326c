"""This tree beside a checkout of an earlier release, through the public names that both have."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from operator import call
from pathlib import Path

from benchmarks.timing import Row, in_turns, seconds

_HERE = Path(__file__).parents[1]
_BESIDE = "the earlier release"
_PREPARED = 1_500
"""Rows of the train split, and as many of the validation split."""
_PREPARING = """
import sys, time, gymnasium, rl_summ.envs
settings = {"data.limit": int(sys.argv[2])} | ({"word_vectors.source": "public"} if sys.argv[3] == "True" else {})
gymnasium.make("rl_summ.envs:CopyOrRewrite-v0")  # Imports, and loads the compiled loops.
started = time.process_time()
gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", data=sys.argv[1], settings=settings)
print(time.process_time() - started)
"""
_STOCK_PPO = """
import sys, time
from ray.rllib.algorithms.ppo import PPOConfig
from rl_summ.rllib import connected, module_spec
env = {"data": sys.argv[1], "settings": {"data.limit": 500}}
config = PPOConfig().environment("rl_summ.envs:CopyOrRewrite-v0", env_config=env).env_runners(num_env_runners=0)
with connected():
    config.training(train_batch_size=512, num_epochs=4)
    algorithm = config.rl_module(rl_module_spec=module_spec()).build_algo()
    algorithm.train()
    started = time.process_time()
    algorithm.train()
    print(512 / (time.process_time() - started))
"""
_ENOUGH_ROUGE = 43.5
_LIMITS = (2_000, 4_000, 8_000, 16_000, 32_000)
_PRETRAINING_ALONE = ("coherence_weight=0", "rl.epochs=0", "rl.min_updates=0", "resources.env_runners=0")
"""The earlier release does not pay for coherence, and neither one's RL adds clear ROUGE."""


def _python(tree: Path, *arguments: object) -> str:
    """With an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"PYTHONPATH": str(tree), "RL_SUMM_CACHE": cache}
        return subprocess.check_output([sys.executable, *map(str, arguments)], cwd=tree, env=variables, text=True)


def _figure(tree: Path, program: str, *arguments: object) -> float:
    return float(_python(tree, "-c", program, *arguments).split()[-1])


def preparing(data: str, earlier: Path) -> Iterator[Row]:
    """As each one's default preset does it: the earlier one first counts its words."""
    turns = [partial(_figure, tree, _PREPARING, data, _PREPARED, tree == _HERE) for tree in (_HERE, earlier)]
    rates = ([2 * _PREPARED / each for each in own] for own in in_turns(call, *turns, repeats=2))
    yield Row("Preparing a corpus", _BESIDE, "rows a CPU second", *rates)


def stock_ppo(data: str, earlier: Path) -> Iterator[Row]:
    turns = [partial(_figure, tree, _STOCK_PPO, data) for tree in (_HERE, earlier)]
    yield Row("Stock PPO at default sizes", _BESIDE, "steps a CPU second", *in_turns(call, *turns, repeats=1))


def training(data: str, earlier: Path) -> Iterator[Row]:
    times = in_turns(partial(_seconds_to_enough, data), _HERE, earlier, repeats=1)
    yield Row(f"Training from an empty cache to a ROUGE-1 of {_ENOUGH_ROUGE}", _BESIDE, "s", *times)


def _seconds_to_enough(data: str, tree: Path) -> float:
    """Of the training on the fewest rows that gets there, on the whole validation split."""
    for limit in _LIMITS:
        with tempfile.TemporaryDirectory() as out:
            command = partial(_python, tree, "-m", "rl_summ")
            settings = f"data.limit={limit}", *_PRETRAINING_ALONE
            taken = seconds(partial(command, "train", "hysum", "--data", data, "--out", out, *settings))
            scored = json.loads(command("evaluate", "--data", data, "--model", out, "--json"))
        [rouge] = (each["rouge1"] for each in scored["systems"].values() if each["kind"] == "model")
        print(f"{tree}: {limit:,} rows, {taken:.0f} s, ROUGE-1 {rouge:.2f}", file=sys.stderr)
        if rouge >= _ENOUGH_ROUGE:
            return taken
    raise SystemExit(f"{tree} does not reach a ROUGE-1 of {_ENOUGH_ROUGE} on these data.")
