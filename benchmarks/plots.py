"""The README's curve of a user's reward: python -m benchmarks.plots RUN, for a run of `benchmarks.rewards`."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_log

IMAGE = Path(__file__).parents[1] / "docs" / "images" / "reward.png"
CURVES = {"reward/own": ("Sampled episodes", ".-"), "validation/reward/own": ("Validation summaries", "o")}


def reward_curve(run: Folder) -> Figure:
    figure = Figure(figsize=(6, 2.6), layout="constrained")
    axes = figure.add_subplot(xlabel="RL update", ylabel="Reward")
    for name, (label, style) in CURVES.items():
        axes.plot(*zip(*((each["update"], each[name]) for each in read_log(run) if name in each)), style, label=label)
    axes.legend(frameon=False, loc="lower right")
    return figure


if __name__ == "__main__":
    reward_curve(Folder.at(sys.argv[1])).savefig(IMAGE, dpi=110)
