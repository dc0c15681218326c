"""What each part of a planner adds, on the validation split.

python -m benchmarks.planner DATA RUN
"""

import sys
from dataclasses import replace

import numpy as np

from rl_summ import Summarizer
from rl_summ.config.loading import changed
from rl_summ.evaluation.metrics import ROUGE_TYPES, rouge
from rl_summ.evaluation.significance import interval, resampled_means
from rl_summ.io.sources import open_source
from rl_summ.policies.networks import Networks
from rl_summ.policies.stored import load_model

ALONE = {"decoding.beam_size": 1}
ROWS = {
    "The forecast alone": ("pretrained", ALONE, False),
    "With RL": ("model", ALONE, False),
    "With search": ("pretrained", {}, False),
    "With RL and search": ("model", {}, False),
    "The same, copying only": ("model", {}, True),
}
"""The model in the run folder, its settings, and whether it only copies."""


def main(data: str, run: str) -> None:
    rows = list(open_source(data).rows("validation"))
    first = None
    print("| Row | ROUGE | ROUGE-1 over the first row | Words | Rewritten |\n|---|---|---|---|---|")
    for name, (folder, settings, copy_only) in ROWS.items():
        networks = load_model(f"{run}/{folder}")
        weights, config = networks.weights(), changed(networks.config, settings)
        networks = Networks(replace(networks.blueprint, config=config))
        networks.load(weights)
        summaries = Summarizer(networks).summarize_many([row.text for row in rows], copy_only=copy_only)
        scores = rouge([each.text for each in summaries], [row.summary for row in rows], "ascii")
        first = scores["rouge1"] if first is None else first
        gains = np.subtract(scores["rouge1"], first)[:, None]
        low, high = interval(resampled_means(gains, np.ones_like(gains)))
        cells = (
            name,
            " / ".join(f"{np.mean(scores[each]):.2f}" for each in ROUGE_TYPES),
            f"{gains.mean():+.2f} [{low:.2f}, {high:.2f}]",
            f"{np.mean([len(each.text.split()) for each in summaries]):.0f}",
            f"{np.mean([s.action == 'rewrite' for each in summaries for s in each.sentences]):.0%}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
