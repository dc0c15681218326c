"""Adapts to three collections without their summaries, and scores other documents of each against theirs.

python -m benchmarks.adapting --data FOLDER --out DIR [--only NAME]... [KEY=VALUE]...

FOLDER has `pubmed/` and `ectsum/`, each with train.parquet and validation.parquet, and `proposals.parquet`, which is
halved by a hash. Every model is asked for the same number of words. The summaries are left in DIR, to read.
"""

import argparse
import json
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from rl_summ import Summarizer
from rl_summ.cluster.connection import connected
from rl_summ.config.loading import changed, load_config, parse_overrides
from rl_summ.evaluation.metrics import rouge
from rl_summ.evaluation.significance import interval, resampled_means
from rl_summ.io.splits import text_hash
from rl_summ.io.storage import Folder
from rl_summ.training.pipeline import train

MOST_DOCUMENTS = 1000


class Collection(NamedTuple):
    column: str
    words: int
    """About the length of its summaries."""
    format: str | None = None


COLLECTIONS = {
    "ectsum": Collection("transcript", 45),
    "proposals": Collection("text", 50, "markdown"),
    "pubmed": Collection("article", 200),
}


def halves(folder: Path, name: str) -> list[list[dict[str, str]]]:
    """The rows to adapt to, and those to score."""
    if (folder / name).is_dir():
        return [pq.read_table(folder / name / f"{split}.parquet").to_pylist() for split in ("train", "validation")]
    rows = pq.read_table(folder / f"{name}.parquet").to_pylist()
    return [[row for row in rows if text_hash(row[COLLECTIONS[name].column]) % 2 == half] for half in (0, 1)]


def measure(folder: Path, name: str, out: Path, settings: list[str]) -> None:
    (column, words, format), (seen, scored) = COLLECTIONS[name], halves(folder, name)
    texts, documents = [row[column] for row in seen[:MOST_DOCUMENTS]], out / f"{name}.jsonl"
    documents.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    config = load_config("adapt", {"data.source": str(documents), "data.format": format})
    config = changed(config, parse_overrides(settings))
    started, cpu = time.monotonic(), time.process_time()
    train(config, Folder.at(out / name))
    seconds = f"{time.monotonic() - started:.0f} s, {time.process_time() - cpu:.0f} CPU s in the main process"
    print(f"{name}: adapted to {len(texts)} documents in {seconds}. Scored on {len(scored)}.")

    models = {"unadapted": config.init_from, "before RL": out / name / "pretrained", "adapted": out / name}
    written, first = {"reference": [row["summary"] for row in scored]}, None
    for label, model in models.items():
        summaries = Summarizer.load(model).summarize_many([row[column] for row in scored], words=words, format=format)
        written[label] = [summary.text for summary in summaries]
        scores = rouge(written[label], written["reference"], "ascii")
        first = np.array(scores["rouge1"]) if first is None else first
        gains = (scores["rouge1"] - first)[:, None]
        low, high = interval(resampled_means(gains, np.ones_like(gains)))
        figures = " / ".join(f"{np.mean(own):.2f}" for own in scores.values())
        length = np.mean([len(text.split()) for text in written[label]])
        gain = f"{gains.mean():+.2f} [{low:+.2f}, {high:+.2f}]"
        print(f"  {label:10} ROUGE {figures}  {length:.1f} words  ROUGE-1 gain {gain}", flush=True)
    (out / f"{name}-summaries.json").write_text(json.dumps(written, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--only", action="append", choices=COLLECTIONS)
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with connected():
        for name in arguments.only or COLLECTIONS:
            measure(arguments.data, name, arguments.out.absolute(), arguments.settings)
