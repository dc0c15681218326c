"""Has the teacher write a training's references, several at once."""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import ray

from rl_summ.cluster.nodes import current_nodes
from rl_summ.cluster.placement import Placement
from rl_summ.common.console import progress, say
from rl_summ.common.errors import InputError
from rl_summ.config.schema import Resources
from rl_summ.data.teacher import TaughtSource, Teacher
from rl_summ.io.answers import digest_of
from rl_summ.io.cache import cache_lock
from rl_summ.io.sources import Row, Source
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_references, write_references


@ray.remote(max_restarts=1, max_task_retries=1)
class _Desk:
    """An actor, so that a teacher's model is loaded once, and its memory is free again before training."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher

    def ready(self) -> None:
        pass

    def ask(self, row: Row) -> str | InputError:
        try:
            return self._teacher.ask(row)
        except InputError as error:
            return error


def write_missing_references(source: Source, resources: Resources, placement: Placement, out: Folder) -> None:
    """Does nothing for a source without a teacher. `out` keeps a copy, which outlives the cache."""
    if not isinstance(source, TaughtSource):
        return
    if (kept := read_references(out)) and kept["key"] == source.teacher.key:
        source.answers.add({each["digest"]: each["summary"] for each in kept["references"]})
    with cache_lock(source.teacher.key):
        ids = {digest_of(row.text): row.id for row in _rows(source)}
        if missing := {digest for digest in ids if source.answers.get(digest) is None}:
            say(f"Asking the teacher about {len(missing):,} documents; {len(ids) - len(missing):,} more are cached.")
            with progress("teacher", len(missing)) as advance:
                _ask_all(source, _options(resources, placement), _desks(resources, len(missing)), missing, advance)
    references = [{"id": id, "digest": digest, "summary": source.answers.get(digest)} for digest, id in ids.items()]
    if not kept or (kept["key"], kept["references"]) != (source.teacher.key, references):
        write_references(out, source.teacher.name, source.teacher.key, references)


def _rows(source: TaughtSource) -> Iterator[Row]:
    return chain(source.documents.rows("train"), source.documents.rows("validation"))


def _ask_all(
    source: TaughtSource, options: dict[str, Any], count: int, missing: set[str], advance: Callable[[int], None]
) -> None:
    """One document a task, stored as it arrives. After a failure, the answers on their way are still stored."""
    waiting = (row for row in _rows(source) if digest_of(row.text) in missing)
    desks = [_Desk.options(**options).remote(source.teacher) for _ in range(count)]  # type: ignore[attr-defined]
    # A desk gets no document before it has started, which on a busy cluster may be never.
    tasks: dict[Any, tuple[Any, Row | None]] = {desk.ready.remote(): (desk, None) for desk in desks}
    failure: InputError | None = None
    try:
        while (missing and not failure) or any(row for _, row in tasks.values()):
            [task], _ = ray.wait(list(tasks))
            desk, row = tasks.pop(task)
            if row and isinstance(answer := _answer(task, source.teacher, row), InputError):
                failure = failure or answer
            elif row:
                source.answers.add({digest_of(row.text): str(answer)})
                advance(1)
            if missing and not failure:
                if (row := next(waiting, None)) is None:
                    raise InputError(f"{source.name} changed while the teacher was reading it.")
                missing.remove(digest_of(row.text))
                tasks[desk.ask.remote(row)] = desk, row
    finally:
        for desk in desks:
            ray.kill(desk)
    if failure:
        raise InputError(f"{failure} Its earlier answers are kept for the next try.")


def _answer(task: Any, teacher: Teacher, row: Row) -> str | InputError:
    try:
        return ray.get(task)  # type: ignore[no-any-return]
    except ray.exceptions.RayError:
        return teacher.failure(row, "lost its process. If memory is short, lower resources.teachers")


def _options(resources: Resources, placement: Placement) -> dict[str, Any]:
    role = {} if resources.gpus_per_teacher else placement.runner
    return {"num_cpus": resources.cpus_per_teacher, "num_gpus": resources.gpus_per_teacher, "resources": role}


def _desks(resources: Resources, documents: int) -> int:
    """As many as were asked for, have work, and fit."""
    needs = {"CPU": resources.cpus_per_teacher, "GPU": resources.gpus_per_teacher}
    room = sum(
        min((math.floor(node.get(kind, 0) / need) for kind, need in needs.items() if need), default=documents)
        for node in current_nodes().at_most
    )
    if not room:
        raise InputError(
            f"No machine has room for a teacher: resources.cpus_per_teacher is {resources.cpus_per_teacher:g} "
            f"and resources.gpus_per_teacher is {resources.gpus_per_teacher:g}."
        )
    return min(resources.teachers, documents, room)
