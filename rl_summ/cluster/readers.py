"""How a process on any node gets documents from the prepared corpus, which only the main process's node holds."""

import itertools
import math
import uuid
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from rl_summ.data.corpus import Split

_CLIENTS_A_READER = 16


class Selection(NamedTuple):
    """Names some documents without holding them."""

    files: tuple[str, ...]
    indices: np.ndarray
    reader: str | None
    """The actor to ask for them. None where the files are on this machine."""
    answer: ray.ObjectRef | None = None
    """Where it has been asked already."""


class Library:
    """Fetches selections, and keeps their files open."""

    def __init__(self) -> None:
        self._split, self._reader = cache(Split.open), cache(ray.get_actor)

    def rows(self, selection: Selection) -> pa.RecordBatch:
        if selection.reader:
            sent = ray.get(selection.answer or _ask(self._reader(selection.reader), selection))
            return pa.ipc.open_stream(sent).read_next_batch()
        return self._split(*selection.files).rows(selection.indices)

    def stream(self, selection: Selection) -> bytes:
        """Ray would pickle the columns one by one, which takes longer than finding the rows."""
        rows, sink = self.rows(selection), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_batch(rows)
        return sink.getvalue().to_pybytes()  # type: ignore[no-any-return]


def _ask(reader: Any, selection: Selection) -> ray.ObjectRef:
    return reader.stream.remote(selection._replace(reader=None))


class Readers:
    """Actors on this node that serve so many processes on other nodes."""

    def __init__(self, clients: int) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        reader = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=3, scheduling_strategy=here)(Library)
        names = [f"reader-{uuid.uuid4().hex}" for _ in range(math.ceil(clients / _CLIENTS_A_READER))]
        self._actors = {name: reader.options(name=name).remote() for name in names}
        self._turns = itertools.cycle(names)

    def select(self, split: Split, indices: Sequence[int] | np.ndarray) -> Selection:
        return Selection(split.files, np.asarray(indices), next(self._turns, None))

    def ask(self, selection: Selection) -> Selection:
        """Has them fetched now, so that the process which gets the selection need not wait."""
        return (
            selection._replace(answer=_ask(self._actors[selection.reader], selection))
            if selection.reader
            else selection
        )

    def stop(self) -> None:
        for actor in self._actors.values():
            ray.kill(actor)
