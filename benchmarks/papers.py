"""Trains the papers' rows at one small budget: python -m benchmarks.papers --data SOURCE --out DIR [ROW ...]

Each row is `rl-summ train PRESET` with the settings below. Rows share their pretraining.
"""

import argparse

from rl_summ.cli.options import with_absolute_paths
from rl_summ.cluster.connection import connected
from rl_summ.config.loading import load_config, parse_overrides
from rl_summ.io.storage import Folder
from rl_summ.training.pipeline import train

BUDGET = (
    "rl.epochs=0.075 rl.batch_size=16 rl.episodes=4 rl.keep=last rl.validations=1 rl.validation_rows=200 "
    "resources.env_runners=0"
)
GENERATOR = (
    "worker.kind=pointer_generator worker.decoder_size=128 worker_pretraining.epochs=0.5 "
    "worker_pretraining.learning_rate=0.002 worker_pretraining.validation_rows=500"
)
HYSUM = f"discount=0.95 {GENERATOR} rl.worker_objective=sentence rl.worker_samples=1 rl.worker_learning_rate=0.0001"
EXT_RL = f"hysum {HYSUM} rl.train_worker=false"
HRL = f"{HYSUM} worker_reward_weight=0.9"
# BERT on a CPU affords only a few rows, so it keeps the worker that the other rows pretrained.
BERT = (
    "init_from={out}/hrl/pretrained data.limit=100 data.max_sentences=12 word_vectors.size=64 word_vectors.epochs=0 "
    "manager.features=true manager.hidden_size=64 "
    "worker.hidden_size=96 worker.output_words=4000 worker.features=true "
    "fluency_training.epochs=0 worker_pretraining.epochs=0 manager_pretraining.epochs=1 "
    "manager_pretraining.batch_size=4 manager_pretraining.validations=1 manager_pretraining.labels=greedy "
    "manager_pretraining.validation_rows=20 manager_pretraining.cpu_bfloat16=true rl.epochs=6 rl.baseline=group"
)
ROWS = {
    "no-rl": f"hysum {HYSUM} rl.epochs=0",
    "rewrite": f"{EXT_RL} manager.actions=rewrite",
    "copy": "hysum discount=0.95 manager.actions=copy",
    "marker-100": f"{EXT_RL} manager.history=false marker_scale=100",
    "marker-1000": f"{EXT_RL} manager.history=false marker_scale=1000",
    "history": EXT_RL,
    "independent": f"hysum {HYSUM} rl.worker_sentences=aligned",
    "hrl": f"hysum {HRL}",
    "bert": f"hysum-bert {HRL} {BERT}",
    "nes": "rnes rl.epochs=0",
    **{
        f"rnes-{weight}": f"rnes coherence_weight={weight} coherence_training.always=true"
        for weight in ("0", "0.005", "0.01", "0.1", "1")
    },
    **{f"hysum-{weight}": f"hysum coherence_weight={weight} coherence_training.always=true" for weight in ("0", "0.1")},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--out", required=True)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    arguments = parser.parse_args()
    out = Folder.at(arguments.out)
    with connected():
        for row in arguments.rows:
            preset, *words = ROWS[row].format(out=out).split()
            overrides = parse_overrides([*BUDGET.split(), *words, f"data.source={arguments.data}"])
            print(row, flush=True)
            train(with_absolute_paths(load_config(preset, overrides)), out / row, shared=out / "shared")
