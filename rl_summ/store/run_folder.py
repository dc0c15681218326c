"""A run's folder: its settings, its log, and the claim of the one process that may write to it."""

import json
import os
import re
import socket
import struct
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.config.loading import Presets, current_presets, flatten
from rl_summ.config.releases import first_release
from rl_summ.config.schema import Config
from rl_summ.io.cache import cache_lock, key_of
from rl_summ.io.storage import Folder
from rl_summ.store.checkpoints import Record
from rl_summ.store.run_files import FORMAT_VERSION, LOG_FILE, RUN_FILE, SEARCH_FILE, read_run, read_search

_EVENTS = "events.out.tfevents."
LEASE_FILE = re.compile(r"writer(-\w+)?\.json")
_LEASE_SECONDS = 90
_JOB_FOLDERS = "/runtime_resources/working_dir_files/"  # Where `ray job submit --working-dir` unpacks.
# These say where things are and how fast they run, and may differ when a run resumes.
_FREE_TO_CHANGE = ("resources.", "data.source", "data.teacher", "init_from")


def presets_of(folder: Folder) -> Presets:
    """The presets as they were when the folder's run or search began, so that its command keeps its meaning."""
    stored = read_run(folder) or read_search(folder)
    return stored.get("presets", first_release()["presets"]) if stored else current_presets()  # type: ignore[no-any-return]


def check_resumable(folder: Folder, config: Config, fingerprint: str) -> None:
    """Refuses a folder that holds anything but a run with the same settings and data."""
    if (run := read_run(folder)) is None:
        if folder.has(SEARCH_FILE):
            raise InputError(f"{folder} holds a search. Choose another --out.")
        if folder.has("model"):
            raise InputError(f"{folder} already holds a model that this run would replace. Choose another --out.")
    elif changes := changed_settings(run["settings"], run["data"], config, fingerprint):
        raise InputError(
            f"{folder} holds another run: {'; '.join(changes)}. Choose another --out, with init_from to build on it."
        )


def check_same_start(folder: Folder, parent: str | None, reward_code: Mapping[str, str]) -> None:
    """`init_from` and the rewards' files may move, so their content is compared. `parent` hashes inherited weights."""
    if (run := read_run(folder)) is None:
        return
    if run["fine_tuned"] != parent:
        raise InputError(f"{folder} holds another run: init_from gave it other first weights. Choose another --out.")
    if edited := [name for name, code in reward_code.items() if run["reward_code"][name] != code]:
        if folder.has("model"):
            raise InputError(f"{folder} holds a model of another rewards.{edited[0]}. Choose another --out.")
        say(f"The code of rewards.{edited[0]} has changed, so RL starts again.")
        for name in folder.names():
            if name.startswith(("checkpoints/rl-", "tensorboard/")):
                folder.delete(name)


def changed_settings(saved: dict[str, Any], saved_fingerprint: str, config: Config, fingerprint: str) -> list[str]:
    """Names each difference that would change a result."""
    before, now = (dict(flatten(each.model_dump())) for each in (Config(**saved), config))
    changes = [
        f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"
        for key in sorted(before.keys() | now.keys())
        if before.get(key) != now.get(key) and not key.startswith(_FREE_TO_CHANGE) and not key.endswith(".function")
    ]
    if saved_fingerprint != fingerprint and not any(change.startswith("data.") for change in changes):
        teacher = ", or its teacher," if config.data.teacher or before["data.teacher"] else ""
        changes.append(f"the data in {config.data.source or 'the sample'}{teacher} is not what it was")
    return changes


def write_run(folder: Folder, config: Config, **about: Any) -> None:
    run = {"format_version": FORMAT_VERSION, "settings": config.model_dump(), **about, "presets": presets_of(folder)}
    folder.write(RUN_FILE, json.dumps(run, indent=1).encode())


def write_log(folder: Folder, records: Sequence[Record]) -> None:
    """Rewritten whole: an object store cannot append, and a resumed run must drop what followed its checkpoint."""
    folder.write(LOG_FILE, "".join(json.dumps(record) + "\n" for record in records).encode())
    # TensorBoard follows new files, not replaced ones. Each is named by the number of records up to its end.
    events = folder / "tensorboard"
    written = max((int(name.removeprefix(_EVENTS)) for name in events.names() if name.startswith(_EVENTS)), default=0)
    if len(records) > written:
        events.write(f"{_EVENTS}{len(records):010d}", _tensorboard_events(records[written:]))


def _tensorboard_events(records: Sequence[Record]) -> bytes:
    """Made in memory: tensorboardX's own writer waits for ever when a full disk has ended its thread."""
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import masked_crc32c

    events = [Event(wall_time=time.time(), file_version="brain.Event:2")]
    for record in records:
        events.append(Event(wall_time=time.time(), step=int(record["update"])))
        for name, value in record.items():
            if name not in ("stage", "update"):
                events[-1].summary.value.add(tag=f"{record['stage']}/{name}", simple_value=value)
    messages = (event.SerializeToString() for event in events)
    parts = (part for message in messages for part in (struct.pack("<Q", len(message)), message))
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)


@contextmanager
def sole_writer(folder: Folder) -> Iterator[None]:
    """Refuses a second writer. The system frees a lock when its process dies; other machines' leases expire."""
    if folder.is_local and _JOB_FOLDERS in folder.path:
        raise InputError(
            f"{folder} is inside the job's temporary working directory, which Ray deletes. "
            "Give --out a lasting place on the head, such as '~/runs/NAME' in quotes, or a URI."
        )
    refusal = InputError(f"Another process is writing to {folder}. Wait for it, or choose another --out.")
    lock = FileLock(Path(folder.path, ".lock")) if folder.is_local else cache_lock(key_of(folder.location))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise refusal from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        if folder.is_local:
            yield
        else:
            with _lease(folder, refusal):
                yield
    except KeyboardInterrupt:
        say("Interrupted. Run the same command again to resume from the last checkpoint.")
        raise
    finally:
        lock.release()


@contextmanager
def _lease(folder: Folder, refusal: InputError) -> Iterator[None]:
    """Each machine writes a lease of its own, and only then looks for others.

    So of two that start together, at least one sees the other. That needs no conditional write, which Arrow lacks.
    """
    own = f"writer-{key_of(socket.gethostname())}.json"

    def renew() -> None:
        lease = {"host": socket.gethostname(), "pid": os.getpid(), "until": time.time() + _LEASE_SECONDS}
        folder.write(own, json.dumps(lease).encode())

    def keep_renewing() -> None:
        while not released.wait(_LEASE_SECONDS / 3):
            with suppress(InputError):  # The next checkpoint reports a store that stays down.
                renew()

    renew()
    released = threading.Event()
    keeper = threading.Thread(target=keep_renewing, daemon=True)
    keeper.start()
    try:
        if any(_is_held(folder, name) for name in folder.names() if name != own and LEASE_FILE.fullmatch(name)):
            raise refusal
        yield
    finally:
        released.set()
        keeper.join()
        with suppress(InputError):
            folder.delete(own)


def _is_held(folder: Folder, lease: str) -> bool:
    try:
        holder = json.loads(folder.read(lease))
    except InputError:
        if folder.has(lease):
            raise
        return False  # It has just been given up.
    return bool(holder["host"] != socket.gethostname() and time.time() < holder["until"])
