"""Reads the model-written passages in this folder, and ordinary documents."""

from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

FOLDER = Path(__file__).parent


class Passage(NamedTuple):
    sentences: list[str]
    targets: list[int]
    """The sentences that mislead without all of the qualifiers."""
    qualifiers: list[int]


def lines_of(name: str) -> list[str]:
    return [line for line in (FOLDER / f"{name}.txt").read_text("utf-8").splitlines() if not line.startswith("#")]


def passage_of(marked: list[str]) -> Passage:
    targets, qualifiers = ([place for place, each in enumerate(marked) if each[0] == mark] for mark in ">!")
    return Passage([each.lstrip(">!") for each in marked], targets, qualifiers)


def read_passages(name: str) -> list[Passage]:
    return [passage_of(line.split(" | ")) for line in lines_of(name)]


def read_texts(source: str, rows: int) -> list[str]:
    """From FILE.parquet:COLUMN, whose cells are texts or lists of paragraphs."""
    path, column = source.rsplit(":", 1)
    cells = next(pq.ParquetFile(path).iter_batches(rows, columns=[column]))[column].to_pylist()
    return [cell if isinstance(cell, str) else "\n\n".join(cell) for cell in cells]
