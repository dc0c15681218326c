"""The pictures in docs/images: python -m benchmarks.plots PAPERS_DIR SEARCH_DIR"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rl_summ.formats.run_files import read_log, read_search
from rl_summ.io.storage import Folder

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


def search(folder: Folder) -> Figure:
    """Each trial at its best validation after the start. Hollow ones were stopped early."""
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    found = read_search(folder)
    assert found
    for axes, key in zip(figure.subplots(1, 2, sharey=True), found["settings"]):
        for trial in found["trials"]:
            score = max(validation["mean"] for validation in trial["history"][1:])
            fill = "full" if trial["status"] == "finished" else "none"
            axes.plot(trial["settings"][key], score, "o", color="C0", fillstyle=fill)
        axes.set(xlabel=key, xscale="log" if key == "marker_scale" else "linear")
    figure.axes[1].locator_params("x", nbins=5)
    figure.axes[0].set_ylabel("Mean of ROUGE-1, -2 and -L")
    return figure


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    copy_rates(Folder.at(sys.argv[1])).savefig(IMAGES / "copy-rate.png", dpi=120)
    search(Folder.at(sys.argv[2])).savefig(IMAGES / "search.png", dpi=120)
