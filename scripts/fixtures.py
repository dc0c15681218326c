"""Writes the fixture of today's formats: a run stopped in RL, its pretrained model's picks, and a search.

python -m scripts.fixtures tests/fixtures/v4

Once a release has the format, its folder is never written again.
"""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import typer

from rl_summ import Summarizer
from rl_summ.config.loading import command_of, load_config
from rl_summ.data.prepare import source_of
from rl_summ.io.storage import Folder
from rl_summ.store.checkpoints import Record
from rl_summ.training.pipeline import train
from rl_summ.tuning.ledger import Ledger
from rl_summ.tuning.plan import load_plan

_DATA = Path(__file__).parents[1] / "tests/fixtures/v1/data.jsonl"
_SETTINGS = """base: hysum
data: {source: data.jsonl}
word_vectors: {size: 2}
manager: {hidden_size: 4}
worker: {hidden_size: 2}
manager_pretraining: {epochs: 4, min_updates: 0}
rl: {epochs: 2, min_updates: 0, query_share: 0}
resources: {env_runners: 0}
"""
_SEARCH = "base: settings.yaml\nmethod: grid\nsearch: {discount: [1, 0.9]}\n"


class _StoppedError(Exception):
    pass


def _stop_in_rl(log: list[Record]) -> None:
    if (log[-1]["stage"], log[-1]["update"]) == ("rl", 1):
        raise _StoppedError


def main(out: Path) -> None:
    out.mkdir()
    os.chdir(out)  # Relative paths, so that none of this machine's is stored.
    shutil.copy(_DATA, "data.jsonl")
    Path("settings.yaml").write_text(_SETTINGS)
    Path("search.yaml").write_text(_SEARCH)
    with suppress(_StoppedError):
        train(load_config("settings.yaml"), Folder.at("run"), None, _stop_in_rl, command_of("settings.yaml", {}))
    for path in [Path("run/.lock"), min(Path("run/checkpoints").iterdir())]:
        path.unlink()
    plan = load_plan("search.yaml", {})
    Ledger(Folder.at("search"), plan, source_of(plan.config.data).fingerprint).add_repeats({"discount": 1.0})
    texts = [json.loads(line)["article"] for line in _DATA.read_text(encoding="utf-8").splitlines()[:6]]
    summaries = Summarizer.load("run/pretrained").summarize_many(texts)
    Path("starts.json").write_text(json.dumps([[each.start for each in own.sentences] for own in summaries]))


if __name__ == "__main__":
    typer.run(main)
