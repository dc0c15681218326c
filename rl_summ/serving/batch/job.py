"""A batch job on Ray Data: readers cut the files into shards, workers summarize them, and this process stores them.

Only this node touches the source, the model and the output, so the others need no shared disk and no credentials.
"""

import hashlib
import logging
import pickle
import sys
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stdout, suppress
from dataclasses import asdict
from typing import Any, NamedTuple

import pyarrow as pa
import ray

from rl_summ import Summarizer
from rl_summ.cluster.connection import connected
from rl_summ.common.collector import collect_less_often
from rl_summ.common.console import progress, say
from rl_summ.common.credentials import without_credentials
from rl_summ.common.environment import environment
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import chunks
from rl_summ.data.request import Request
from rl_summ.io.documents import read_past_bad_rows
from rl_summ.io.files import File, list_files
from rl_summ.io.outputs import output_folder
from rl_summ.io.readers.arrow import count_parquet_rows
from rl_summ.io.reading import ReadOptions
from rl_summ.io.storage import Folder, is_uri
from rl_summ.io.tables import is_table
from rl_summ.io.watch import Watch
from rl_summ.serving.batch.output import RECORD, Output, Part
from rl_summ.serving.batch.shards import FILES_IN_A_GROUP, read_shards
from rl_summ.serving.batch.worker import ShardSummarizer
from rl_summ.serving.cpus import claim_cpus
from rl_summ.store.model_folder import model_files, read_model

_MOST_READERS = 8
_WAITING_BYTES_A_WORKER = 32 << 20
_RETRIES = 5


class Totals(NamedTuple):
    documents: int = 0
    errors: int = 0
    found_done: int = 0
    """Documents whose parts an earlier run had written."""
    first_error: str | None = None


def run_batch(
    sources: Sequence[str],
    out: Folder,
    request: Request,
    reading: ReadOptions,
    *,
    model: str | None = None,
    text_column: str | None = None,
    with_document: bool = False,
    workers: int | None = None,
) -> Totals:
    files = _files_of(sources, reading, text_column)
    Summarizer.load(model).summarize("It works.", **asdict(request))  # What the model refuses is said once, and now.
    job = _job(sources, model_files(model), request, with_document)
    with output_folder(out, RECORD, sources):
        output = Output(out, job, [text_column, reading.format, reading.encoding])
        total, totals = _count(files), Totals()
        with redirect_stdout(sys.stderr), connected():  # Ray tells of a lost worker on standard output.
            workers = claim_cpus(workers, "--workers")
            output.begin()
            say(f"Workers: {workers}.")
            parts = _parts(files, text_column, out, workers, (ray.put(read_model(model)), request, with_document))
            with closing(parts), progress("Documents", total) as advance:
                for part in parts:
                    output.add(part)
                    totals = _with(totals, part)
                    advance(part.documents, f"{totals.errors:,} with an error" if totals.errors else "")
        output.finish()
    return totals


def _with(totals: Totals, part: Part) -> Totals:
    return Totals(
        totals.documents + part.documents,
        totals.errors + part.errors,
        totals.found_done + (0 if part.content else part.documents),
        totals.first_error or part.first_error,
    )


def _files_of(sources: Sequence[str], reading: ReadOptions, text_column: str | None) -> list[File]:
    files: dict[str, File] = {}
    for source in sources:
        if source == "-":
            raise InputError("batch cannot resume on standard input. Save it to a file, or use summarize.")
        files |= {file.path: file for file in reading.files_of(list_files(source))}
    if len(files) == 1 and is_table(table := next(iter(files.values()))):
        with Watch():  # The job itself says what is read.
            first = next(read_past_bad_rows(table, text_column), None)
        if first and first.problem and first.id == table.name:  # Such as a missing column.
            raise first.problem
    return list(files.values())


def _without_query(source: str) -> str:
    """A URI's options do not say what is read."""
    return (without_credentials(source).partition("?")[0] if is_uri(source) else source).rstrip("/")


def _job(sources: Sequence[str], model: Mapping[str, bytes], request: Request, with_document: bool) -> dict[str, Any]:
    """An option that is not given is left out, so that one which is added later changes no stored job."""
    weights = b"".join(model[name] for name in sorted(model) if name.endswith((".json", ".safetensors")))
    given = {"SOURCE": [_without_query(source) for source in sources], "document": with_document, **asdict(request)}
    given["tokenizer"] = request.tokenizer and hashlib.sha256(request.tokenizer.to_str().encode()).hexdigest()[:16]
    return {"model": hashlib.sha256(weights).hexdigest()[:16]} | {key: value for key, value in given.items() if value}


def _count(files: Sequence[File]) -> int | None:
    """The number of documents, where that is known without reading them all."""
    tables = [file for file in files if is_table(file)]
    if any(table.suffix != ".parquet" or table.compression for table in tables):
        return None
    with suppress(InputError), ThreadPoolExecutor() as threads:
        return len(files) - len(tables) + sum(threads.map(count_parquet_rows, tables))
    return None


def _parts(
    files: Sequence[File], text_column: str | None, out: Folder, workers: int, for_worker: tuple[Any, ...]
) -> Generator[Part, None, None]:
    _configure(workers)
    groups = [_row((number, group)) for number, group in enumerate(chunks(files, FILES_IN_A_GROUP))]
    parts = (
        ray.data.from_blocks(groups)  # `from_arrow` would first run a task for each.
        .map_batches(
            _read,
            fn_args=(text_column, out),
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=min(workers, _MOST_READERS)),
            num_cpus=0,  # A head has none, and on a laptop the workers take them all.
            label_selector={"ray.io/node-id": ray.get_runtime_context().get_node_id()},
        )
        .map_batches(
            _Summarize,
            fn_constructor_args=for_worker,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=2),
            num_cpus=1,
            max_task_retries=_RETRIES,
        )
    )
    try:
        with environment({"RAY_DATA_USAGE_DISABLED": "1"}):  # Or it asks a Prometheus for figures to report.
            for block in parts.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for part, notes in _values(block):
                    for note in notes:
                        say(note)
                    yield part
    except ray.exceptions.RayError as error:
        raise InputError(
            f"The job stopped: {str(error).strip().splitlines()[-1]}\n"
            "The finished parts are kept, and the same command goes on from them. "
            "If workers keep dying, the usual cause is too little memory: lower --workers."
        ) from error


def _configure(workers: int) -> None:
    context = ray.data.DataContext.get_current()
    logging.getLogger("ray.data").setLevel(logging.CRITICAL + 1)
    # `max_task_retries` has no named parameter yet. Without it, a document that kills its worker is tried for ever.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    warnings.filterwarnings("ignore", ".*the operator only received")  # A small job leaves some workers idle.
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = context.target_min_block_size = 1  # Each shard travels alone, and at once.
    context.execution_no_progress_timeout_s = -1
    context.max_consecutive_actor_init_deaths = _RETRIES
    # By default, readers run ahead until they have filled much of the machine's memory.
    limit = workers * _WAITING_BYTES_A_WORKER
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(object_store_memory=limit)


def _read(block: pa.Table, text_column: str | None, out: Folder) -> Iterator[pa.Table]:
    for group, files in _values(block):
        for shard in read_shards(group, files, text_column):
            yield _row((Part.done(out, shard.name) or shard, shard.notes))


class _Summarize:
    def __init__(self, model: ray.ObjectRef, request: Request, with_document: bool) -> None:
        collect_less_often()
        self._summarizer = ShardSummarizer(ray.get(model), request, with_document)

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        for work, notes in _values(block):
            yield _row((work if isinstance(work, Part) else self._summarizer.part_of(work), notes))


def _row(value: object) -> pa.Table:
    """A whole shard or part is one row, so that Ray Data can never split it."""
    return pa.table({"pickled": pa.array([pickle.dumps(value)], pa.large_binary())})


def _values(block: pa.Table) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for cell in block["pickled"])
