"""The rule for outputs: a command writes only to a place that is new, empty or its own, and never among its inputs.

It removes a finished result only when the replacement is complete, which `Folder.write` and `replacing` do for a file.
"""

import json
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.io.cache import cache_lock, key_of
from rl_summ.io.storage import Folder, is_uri, locate, replacing

_LEASE_FILE = re.compile(r"writer(-[0-9a-f]{16})?\.json")
_LEASE_SECONDS = 90
_JOB_FOLDERS = "/runtime_resources/working_dir_files/"  # Where `ray job submit --working-dir` unpacks.
_FIRST_LINE_BYTES = 1 << 24


@contextmanager
def output_folder(
    folder: Folder, record: str | None, inputs: Iterable[str | None] = (), written_first: Set[str] = frozenset()
) -> Iterator[None]:
    """Makes this process the one writer of a folder that is new, empty or the command's own.

    Its own has the file `record`, which the caller must then check. With None, no folder is its own. `written_first`
    are the files that the command may leave before its record. `inputs` are the paths and URIs that it reads.
    """
    _refuse_inputs(str(folder), folder.filesystem.type_name, folder.path, inputs)
    if folder.is_local and _JOB_FOLDERS in folder.path:
        raise InputError(
            f"{folder} is inside the job's temporary working directory, which Ray deletes. "
            "Give --out a lasting place on the head, such as '~/runs/NAME' in quotes, or a URI."
        )
    _refuse_others_files(folder, record, written_first)  # Before the lock, which is a file too.
    with _sole_writer(folder):
        _refuse_others_files(folder, record, written_first)
        yield


@contextmanager
def output_file(path: Path, is_own: Callable[[bytes], bool], inputs: Iterable[str | None]) -> Iterator[BinaryIO]:
    """`is_own` tells by its first line a file that the command wrote before. It is replaced if the block ends well."""
    path = path.expanduser()
    _refuse_inputs(str(path), "local", str(path), inputs)
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as earlier:
                if not is_own(earlier.readline(_FIRST_LINE_BYTES)):
                    raise InputError(f"{path} exists, and this command did not write it. Choose another name.")
        is_stream = path.exists() and not path.is_file()  # Such as /dev/stdout, which cannot be replaced.
        with path.open("wb") if is_stream else replacing(path.resolve()) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def is_lease(folder: Folder, name: str) -> bool:
    return not folder.is_local and bool(_LEASE_FILE.fullmatch(name))


def _refuse_inputs(shown: str, filesystem: str, path: str, inputs: Iterable[str | None]) -> None:
    for source in filter(None, inputs):
        own_filesystem, own_path = locate(source)
        if own_filesystem.type_name == filesystem and Path(path).resolve().is_relative_to(Path(own_path).resolve()):
            where = source if is_uri(source) else own_path
            raise InputError(f"Writing {shown} would change the input in {where}. Choose another place for it.")


def _refuse_others_files(folder: Folder, record: str | None, written_first: Set[str]) -> None:
    names = folder.entries()
    if record not in names:
        for name in names:
            if not (name.startswith(".") or name in {"lost+found", *written_first} or is_lease(folder, name)):
                raise InputError(f"{folder} holds other files, such as {name}. Choose a new or empty folder.")


@contextmanager
def _sole_writer(folder: Folder) -> Iterator[None]:
    """The system frees a lock when its process dies; other machines' leases expire."""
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
        if any(_is_held(folder, name) for name in folder.entries() if name != own and is_lease(folder, name)):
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
