"""Prepared examples as memory-mapped Arrow files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rl_summ.data.example import Example
from rl_summ.data.request import Request
from rl_summ.text.features import OVERLAP_FEATURES, SENTENCE_FEATURES, TOKEN_FEATURES, TOKEN_LABELS
from rl_summ.text.public_vocabulary import read_vocabulary
from rl_summ.text.stems import RougeTokenizer

_TEXTS = ("id", "text", "summary")
# Arrays are stored as bytes. In a shape, 0 stands for the number of sentences.
_ARRAYS: dict[str, tuple[type, tuple[int, ...]]] = {
    "spans": (np.int32, (0, 2)),
    "lengths": (np.int32, (0,)),
    "tokens": (np.int32, (-1,)),
    "token_features": (np.uint8, (-1, TOKEN_FEATURES)),
    "sentence_features": (np.float32, (0, SENTENCE_FEATURES)),
    "overlap": (np.uint8, (0, 0, OVERLAP_FEATURES)),
    "token_labels": (np.uint8, (-1, TOKEN_LABELS)),
    "path": (np.int32, (-1,)),
    "gains": (np.float16, (-1, 0)),
    "takes": (np.int32, (-1,)),
    "aligned": (np.int32, (-1,)),
    "encodings": (np.float16, (0, -1)),
}


def to_arrow(examples: Sequence[Example]) -> pa.RecordBatch:
    columns = {name: pa.array([getattr(example, name) for example in examples], pa.string()) for name in _TEXTS}
    columns["sentences"] = pa.array(map(len, examples), pa.int32())
    columns["query"] = pa.array([example.request.query for example in examples], pa.string())
    columns["row"] = pa.array([json.dumps(_of_row(example)) for example in examples], pa.string())
    for name in list(_ARRAYS)[:-1]:
        columns[name] = array_column(name, [getattr(example, name) for example in examples])
    return pa.record_batch(columns)


def _of_row(example: Example) -> dict[str, Any]:
    passages = {} if example.passages is None else {"passages": example.passages.tolist(), "titles": example.titles}
    return passages | {"columns": example.columns}


def array_column(name: str, arrays: Sequence[np.ndarray]) -> pa.Array:
    return pa.array([array.astype(_ARRAYS[name][0]).tobytes() for array in arrays], pa.binary())


def from_arrow(rows: pa.RecordBatch) -> list[Example]:
    examples = []
    for row in rows.to_pylist():
        sentences = row.pop("sentences")
        row["request"] = Request(query=row.pop("query", None))
        row |= json.loads(row.pop("row"))
        if "passages" in row:
            row["passages"] = np.array(row["passages"])
        for name in row.keys() & _ARRAYS.keys():
            dtype, shape = _ARRAYS[name]
            row[name] = np.frombuffer(row[name], dtype).reshape([size or sentences for size in shape])
        examples.append(Example(**row))
    return examples


class Split:
    """Random access to one split's rows. The operating system pages them in and out."""

    def __init__(self, shards: list[pa.RecordBatch], files: tuple[str, ...] = ()) -> None:
        self.shards = shards
        self.files = files
        """From which another process can open it."""
        self._starts = np.cumsum([0, *map(len, shards)])
        self.sentence_counts = np.concatenate([shard["sentences"].to_numpy() for shard in shards])

    @classmethod
    def open(cls, path: Path | str, encodings: Path | str | None = None) -> Split:
        split = cls(read_shards(path), (str(path),))
        return split.with_encodings(encodings) if encodings else split

    def __len__(self) -> int:
        return int(self._starts[-1])

    def rows(self, indices: Sequence[int] | np.ndarray) -> pa.RecordBatch:
        """A copy of these rows, cheap to send to another machine."""
        shards = self._starts.searchsorted(indices, "right") - 1
        return pa.concat_batches(
            [self.shards[shard].slice(index - self._starts[shard], 1) for shard, index in zip(shards, indices)]
        )

    def examples(self, indices: Sequence[int] | np.ndarray) -> list[Example]:
        return from_arrow(self.rows(indices))

    def with_encodings(self, path: Path | str) -> Split:
        """Adds a file of sentence vectors that has the same shards."""
        pairs = zip(self.shards, read_shards(path), strict=True)
        shards = [shard.append_column("encodings", extra["encodings"]) for shard, extra in pairs]
        return Split(shards, (*self.files, str(path)))


def read_shards(path: Path | str) -> list[pa.RecordBatch]:
    reader = pa.ipc.open_file(pa.memory_map(str(path)))
    return [reader.get_batch(index) for index in range(reader.num_record_batches)]


class Corpus:
    """A folder that `prepare` made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: dict[str, Any] = json.loads((folder / "facts.json").read_bytes())
        """Row counts, what was skipped or cut, and the lengths that suit the summaries."""
        self.rouge_tokenizer: RougeTokenizer = self.facts["rouge_tokenizer"]
        self.vocabulary = read_vocabulary((folder / "vocabulary.json").read_bytes())
        self.splits = {name: Split.open(folder / f"{name}.arrow") for name in ("train", "validation")}

    @property
    def key(self) -> str:
        """For what is cached beside it. It changes when a release prepares the data better."""
        return self.folder.name
