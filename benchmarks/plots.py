"""The picture of copy rates in docs/images: python -m benchmarks.plots PAPERS_DIR"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_log

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def copy_rates(papers: Folder) -> Figure:
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="RL update", ylabel="Copy rate of sampled picks", ylim=(0, 1.02))
    for row, label in (
        ("paper-marker-0", "The paper's, with marker scale 100"),
        ("paper-history-0", "The paper's, with history"),
        ("hybrid-0", "Reading the draft"),
    ):
        records = [record for record in read_log(papers / row) if "copy_rate" in record]
        axes.plot([each["update"] for each in records], [each["copy_rate"] for each in records], ".-", label=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    copy_rates(Folder.at(sys.argv[1])).savefig(IMAGES / "copy-rate.png", dpi=120)
