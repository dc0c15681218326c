"""`make bench DATA=SOURCE`: each speed beside its peer, on an idle machine."""

import argparse
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1")  # Read when torch and numpy are imported.

from benchmarks import reinforcing, release, scaling, summarizing
from rl_summ.cluster.connection import connected
from rl_summ.io.sources import open_source

WITHOUT_RAY = [
    summarizing.lexrank,
    summarizing.back_ends,
    summarizing.start_up,
    summarizing.long_documents,
    summarizing.scoring,
    summarizing.bart,
]
BESIDE_RELEASE = [release.preparing, release.training, release.stock_ppo]
WITH_RAY = [reinforcing.episodes, reinforcing.rewards, reinforcing.runners]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", required=True, help="a news corpus with train and validation splits")
parser.add_argument("--rows", type=int, default=200, help="the smaller of the two trainings")
parser.add_argument("--earlier", type=Path, help="a checkout of an earlier release, to compare with")
names = [each.__name__ for each in (*WITHOUT_RAY, scaling.more_rows, *BESIDE_RELEASE, *WITH_RAY)]
parser.add_argument("--only", nargs="+", choices=names)
arguments = parser.parse_args()


def show(measure: Callable[..., Iterable[object]], *inputs: object) -> None:
    if not arguments.only or measure.__name__ in arguments.only:
        for row in measure(*inputs):
            print(row, flush=True)


source = partial(open_source, arguments.data)
print("| What | Beside | Ours / theirs | Ratio (range) |\n|---|---|---|---|")
for measure in WITHOUT_RAY:
    show(measure, source())
show(scaling.more_rows, arguments.data, arguments.rows)
for measure in BESIDE_RELEASE if arguments.earlier else ():
    data = os.path.abspath(arguments.data) if os.path.exists(arguments.data) else arguments.data
    show(measure, data, arguments.earlier.resolve())
if not arguments.only or any(measure.__name__ in arguments.only for measure in WITH_RAY):
    with connected():
        few_rows = source(limit=640)
        for measure in WITH_RAY:
            show(measure, few_rows)
