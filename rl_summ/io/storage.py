"""Folders on a local disk or behind a URI."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote, unquote

from rl_summ.common.credentials import LOGIN, without_credentials
from rl_summ.common.errors import InputError

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

PARTIAL_FILE = re.compile(r"(.*/)?\..+\.[0-9a-f]{8}\.partial")
"""The name of a file that is being written, or was when its process was killed."""


def cache_dir() -> Path:
    """Where prepared data and teachers' answers are kept. Whatever is deleted is made again."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rl-summ"
    return Path(os.environ.get("RL_SUMM_CACHE") or default).absolute()


def cache_folder(kind: str) -> Path:
    """It holds users' documents, so only its owner can enter it. RL_SUMM_CACHE itself may have other uses."""
    folder = cache_dir() / kind
    cache_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    for own in [folder] if os.environ.get("RL_SUMM_CACHE") else [folder, cache_dir()]:
        own.chmod(0o700)  # It may be from a release that left it open.
    return folder


def is_uri(location: str) -> bool:
    return "://" in location


def absolute(location: str | os.PathLike[str]) -> str:
    """A form of the location that means the same from any working directory."""
    location = os.fspath(location)
    return location if is_uri(location) else str(Path(location).expanduser().absolute())


def locate(location: str) -> tuple[FileSystem, str]:
    """The file system that holds a path or URI, and the path within it."""
    import pyarrow
    from pyarrow import fs

    if not is_uri(location):
        return fs.LocalFileSystem(), absolute(location)
    try:
        return fs.FileSystem.from_uri(LOGIN.sub(lambda login: quote(unquote(login[0][:-1]), ":") + "@", location, 1))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot open {location}: {error}") from None  # Arrow's error quotes the credentials.


@dataclass(frozen=True)
class Folder:
    """A folder whose files appear whole or not at all."""

    location: str = field(repr=False)
    """To open it again by. `str` gives the form to show or store."""
    filesystem: FileSystem
    path: str

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> Folder:
        location = absolute(location)
        filesystem, path = locate(location)
        return cls(location, filesystem, path.rstrip("/"))

    def __truediv__(self, name: str) -> Folder:
        base, mark, query = self.location.partition("?") if is_uri(self.location) else (self.location, "", "")
        return Folder(f"{base.rstrip('/')}/{name}{mark}{query}", self.filesystem, f"{self.path}/{name}")

    def __str__(self) -> str:
        return without_credentials(self.location)

    @property
    def is_local(self) -> bool:
        return bool(self.filesystem.type_name == "local")

    def has(self, name: str) -> bool:
        from pyarrow.fs import FileType

        with self._explained("read", name):
            return bool(self.filesystem.get_file_info(f"{self.path}/{name}").type != FileType.NotFound)

    def names(self) -> list[str]:
        """The files in and below this folder, as relative paths."""
        from pyarrow.fs import FileSelector

        with self._explained("list", ""):
            found = self.filesystem.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=True))
        return sorted(info.path[len(self.path) + 1 :] for info in found if info.is_file)

    def entries(self) -> list[str]:
        """The names of the files and folders directly in this one."""
        from pyarrow.fs import FileSelector

        with self._explained("list", ""):
            found = self.filesystem.get_file_info(FileSelector(self.path, allow_not_found=True))
        return sorted(info.base_name for info in found)

    def read(self, name: str) -> bytes:
        with (
            self._explained("read", name),
            self.filesystem.open_input_stream(f"{self.path}/{name}", compression=None) as stream,
        ):
            return bytes(stream.read())

    def write(self, name: str, content: bytes) -> None:
        advice = " What was saved before is intact: mend this and run the same command again."
        with self._explained("write", name, advice):
            if self.is_local:
                (path := Path(self.path, name)).parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as file:
                    file.write(content)
            else:  # An object store publishes an upload only when it is complete.
                with self.filesystem.open_output_stream(f"{self.path}/{name}", compression=None) as stream:
                    stream.write(content)

    def delete(self, name: str) -> None:
        with self._explained("delete", name):
            self.filesystem.delete_file(f"{self.path}/{name}")

    def rename(self, name: str, new_name: str) -> None:
        with self._explained("rename", name):
            self.filesystem.move(f"{self.path}/{name}", f"{self.path}/{new_name}")

    def copy_to(self, target: Folder) -> None:
        for name in self.names():
            if not PARTIAL_FILE.fullmatch(name):
                target.write(name, self.read(name))

    @contextmanager
    def _explained(self, action: str, name: str, advice: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = str(error.strerror or error).rstrip(".")
            raise InputError(f"Cannot {action} {self / name}: {reason}.{advice}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What is written takes the path's place only if the block ends well."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
