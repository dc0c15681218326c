"""Returns on `CopyOrRewrite-v0` to compare an agent with: python -m benchmarks.env_returns SOURCE"""

import runpy
import sys
from pathlib import Path
from statistics import fmean

import gymnasium

from rl_summ.envs.observations import Observation

example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "stock_ppo.py"))
env = gymnasium.make(example["ENV"], data=sys.argv[1], split="validation", settings=example["SETTINGS"])
env.action_space.seed(0)


def random(observation: Observation) -> int:
    return int(env.action_space.sample(observation["action_mask"]))


def oracle(observation: Observation) -> int:
    """Copies the sentence that adds most, knowing the reference, until none adds anything."""
    path, step = env.unwrapped._one.input.example.path, observation["step"]
    return int(path[step]) if step < len(path) else len(observation["action_mask"]) - 1


for policy in (random, example["lead_3"], oracle):
    print(f"{policy.__name__} {fmean(example['returns'](env, policy)):.3f}")
