"""A model's ROUGE on several kinds of text, with and without coherence: python -m benchmarks.quality FOLDER [MODEL]

FOLDER holds the files that `KINDS` names. Only the search's weight differs between the two columns.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from rl_summ import Summarizer
from rl_summ.config.loading import changed
from rl_summ.evaluation.metrics import ROUGE_TYPES, rouge

KINDS = {
    "cnn_dailymail/validation-00000-of-00001.parquet": ("article", "highlights", {}),
    "proposals.parquet": ("text", "summary", {"words": 50, "format": "markdown"}),
    "pubmed/validation.parquet": ("article", "summary", {"words": 200}),
    "genres.parquet": ("text", "summary", {"words": 50}),
    "squality/validation.parquet": ("text", "summary", {"words": 200}),
}


def main(folder: str, model: str | None = None) -> None:
    default, without = Summarizer.load(model), Summarizer.load(model)
    without._model.config = changed(without._model.config, {"coherence_weight": 0})
    print("| Text | ROUGE-1 / 2 / L | With `coherence_weight=0` |\n|---|---|---|")
    for file, (text, summary, options) in KINDS.items():
        rows, cells = pq.read_table(Path(folder, file)).to_pydict(), []
        for summarizer in (default, without):
            summaries = summarizer.summarize_many(rows[text], query=rows.get("query"), **options)
            scores = rouge([each.text for each in summaries], rows[summary], "ascii")
            cells.append(" / ".join(f"{np.mean(scores[name]):.2f}" for name in ROUGE_TYPES))
        print(f"| {file} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
