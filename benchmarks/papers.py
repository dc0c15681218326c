"""Trains and compares variants at one small budget.

python -m benchmarks.papers --data SOURCE --out DIR [--base PRESET] [--seeds N] ROW... [KEY=VALUE]...

Each row is `rl-summ train` with the settings below, and rows share their pretraining. The table gives means over RL's
seeds on the validation split, and each row's paired difference from the first.
"""

import argparse
import json
from collections.abc import Sequence
from itertools import islice

import numpy as np

from rl_summ import Summarizer
from rl_summ.cli.options import with_absolute_paths
from rl_summ.cluster.connection import connected
from rl_summ.config.loading import changed, load_config, parse_overrides
from rl_summ.config.schema import Config
from rl_summ.data.prepare import source_of
from rl_summ.evaluation.metrics import ROUGE_TYPES, rouge
from rl_summ.evaluation.significance import interval, resampled_means
from rl_summ.io.storage import Folder
from rl_summ.policies.stored import load_model
from rl_summ.rewards.coherence import adjacent_pairs
from rl_summ.text.layout.splitting import summary_sentences
from rl_summ.training.pipeline import train

BUDGET = (
    "rl.epochs=0.075 rl.min_updates=0 rl.batch_size=16 rl.episodes=4 rl.keep=last rl.validations=1 "
    "rl.validation_rows=32 resources.env_runners=0"
)
AS_IN_THE_PAPER = (
    "discount=0.95 manager.sees_draft=false manager.share_odds=false rl.centre_worker_reward=false "
    "rl.worker_objective=sentence rl.worker_samples=1 rl.worker_learning_rate=0.0001"
)
EXT_RL = f"{AS_IN_THE_PAPER} rl.train_worker=false"
ROWS = {
    "no-rl": "rl.epochs=0",
    "copy": "manager.actions=copy",
    "rewrite": "manager.actions=rewrite",
    "hybrid": "",
    "a2c-critic": "rl.baseline=critic",
    "ppo-critic": "rl.algorithm=ppo rl.baseline=critic",
    "ppo-group": "rl.algorithm=ppo",
    **{f"hrl-{weight}": f"worker_reward_weight={weight}" for weight in ("0.15", "0.9")},
    **{
        f"coherence-{weight}": f"coherence_weight={weight} coherence_training.always=true"
        for weight in ("0", "0.01", "0.05", "0.1", "0.2", "0.4")
    },
    # The same documents at each size of batch, and then with the number of updates or the rate changed.
    "batch-32": "rl.batch_size=32 rl.epochs=0.3",
    "batch-256": "rl.batch_size=256 rl.epochs=0.3 rl.tuned_batch_size=32",
    "batch-256-longer": "rl.batch_size=256 rl.epochs=0.6 rl.tuned_batch_size=32",
    "batch-256-same-rate": "rl.batch_size=256 rl.epochs=0.3",
    "batch-32-shorter": "rl.batch_size=32 rl.epochs=0.0375",
    "paper-marker": f"{EXT_RL} manager.history=false marker_scale=100",
    "paper-history": EXT_RL,
    "paper-independent": f"{AS_IN_THE_PAPER} rl.train_worker=true rl.worker_sentences=aligned",
    "paper-hrl": f"{AS_IN_THE_PAPER} rl.train_worker=true worker_reward_weight=0.9",
}
_SCORES = "scores.json"


def scores_of(config: Config, run: Folder, shared: Folder, rows: int) -> dict[str, list[float]]:
    """For each validation document. Trains the run if need be."""
    if not run.has(_SCORES):
        train(config, run, shared)
        networks, documents = load_model(str(run)), list(islice(source_of(config.data).rows("validation"), rows))
        summaries = Summarizer(networks).summarize_many(row.text for row in documents)
        texts = [summary.text for summary in summaries]
        references = ["\n".join(summary_sentences(row.summary)) for row in documents]
        scores = rouge(texts, references, networks.config.data.rouge_tokenizer) | {
            "words": [len(text.split()) for text in texts],
            "sentences": [len(summary.sentences) for summary in summaries],
            "rewrites": [sum(s.action == "rewrite" for s in summary.sentences) for summary in summaries],
        }
        if judge := networks.coherence:
            scores["coherence"] = [float(np.mean(judge.score(adjacent_pairs(text.split("\n"))))) for text in texts]
        run.write(_SCORES, json.dumps(scores).encode())
    return json.loads(run.read(_SCORES))


def line(name: str, runs: Sequence[dict[str, list[float]]], first: Sequence[dict[str, list[float]]]) -> str:
    def mean(measure: str, of: Sequence[dict[str, list[float]]] = runs) -> np.ndarray:
        return np.mean([run[measure] for run in of], 0)

    def gain(*measures: str, digits: int = 2) -> str:
        gains = np.mean([mean(measure) - mean(measure, first) for measure in measures], 0)[:, None]
        low, high = interval(resampled_means(gains, np.ones_like(gains)))
        return f"{gains.mean():+.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"

    cells = [
        name,
        " / ".join(f"{mean(measure).mean():.2f}" for measure in ROUGE_TYPES),
        ", ".join(f"{np.mean(run['rouge1']):.2f}" for run in runs),
        gain("rouge1"),
        gain("rouge1", "rougeLsum"),
        f"{mean('words').mean():.0f}",
        f"{mean('sentences').mean():.1f}",
        f"{mean('rewrites').sum() / mean('sentences').sum():.0%}",
    ]
    if "coherence" in runs[0] and "coherence" in first[0]:
        cells.append(f"{mean('coherence').mean():.3f}, {gain('coherence', digits=3)}")
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--out", required=True)
    parser.add_argument("--base", default="hysum-pointer")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--documents", type=int, default=3000, help="to score")
    parser.add_argument("words", nargs="+", help=", ".join(ROWS))
    arguments = parser.parse_intermixed_args()
    out, settings = Folder.at(arguments.out), [word for word in arguments.words if "=" in word]
    results: dict[str, list[dict[str, list[float]]]] = {}
    print(
        "| Row | ROUGE | ROUGE-1 by seed | Gain in ROUGE-1 | In 1 and L | Words | Sentences | Rewritten | Coherence |"
    )
    with connected():
        for row in (word for word in arguments.words if word not in settings):
            results[row] = []
            for seed in range(arguments.seeds):
                shared = parse_overrides([*BUDGET.split(), *settings, f"data.source={arguments.data}"])
                config = changed(load_config(arguments.base, shared), parse_overrides(ROWS[row].split()))
                config = with_absolute_paths(changed(config, {"rl.seed": seed}))
                results[row].append(scores_of(config, out / f"{row}-{seed}", out / "shared", arguments.documents))
            print(line(row, results[row], next(iter(results.values()))), flush=True)
