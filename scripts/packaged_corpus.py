"""Mixes the corpus of the model inside the package: python -m scripts.packaged_corpus OUT NEWS OTHER...

The other sources are small, so each of their rows comes twice. Validation is that of the news.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rl_summ.io.sources import Row, open_source

REPEATS = 2


def write(rows: Iterable[Row], path: Path) -> None:
    records = [{"id": str(id), "text": row.text, "summary": row.summary} for id, row in enumerate(rows)]
    pq.write_table(pa.Table.from_pylist(records), path)


def main(out: str, news: str, *others: str) -> None:
    Path(out).mkdir(parents=True)
    rows = [row for other in others for row in open_source(other).rows("train")]
    write([*open_source(news).rows("train"), *rows * REPEATS], Path(out, "train.parquet"))
    write(open_source(news).rows("validation"), Path(out, "validation.parquet"))


if __name__ == "__main__":
    main(*sys.argv[1:])
