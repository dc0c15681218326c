"""Finding and opening files, local or behind a URI, compressed or not."""

from __future__ import annotations

import bz2
import gzip
import hashlib
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, TextIO, cast

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS
from rl_summ.io import storage

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

ENCODING = "utf-8-sig"
# JSON's \uXXXX escapes make a line up to six times as long as the document in it.
MAX_LINE_CHARS = 8 * MAX_DOCUMENT_CHARS

_STANDARD_CODECS = {".gz": gzip, ".gzip": gzip, ".bz2": bz2, ".xz": lzma}
_ARROW_CODECS = {".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_UNREADABLE_FORMATS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save the sheet as CSV UTF-8."),
    **dict.fromkeys((".docx", ".doc", ".odt", ".pdf"), "Save it as plain text in UTF-8."),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z"), "Unpack it and give the folder."),
}


@dataclass(frozen=True)
class File:
    name: str  # As the user would write it, for messages.
    relative_name: str  # Within the folder that was given: the same wherever that folder lies.
    path: str
    filesystem: FileSystem | None = None  # None is the local disk, which spares importing pyarrow.
    format: str | None = None  # As the user named it.
    encoding: str | None = None

    @property
    def compression(self) -> str:
        suffix = PurePosixPath(self.path).suffix.lower()
        return suffix if suffix in _STANDARD_CODECS or suffix in _ARROW_CODECS else ""

    @property
    def suffix(self) -> str:
        """The extension that tells the format: `.csv` for `Tickets.CSV.gz`."""
        return (
            f".{self.format}" if self.format else PurePosixPath(self.path.lower().removesuffix(self.compression)).suffix
        )

    @property
    def stem(self) -> str:
        """The relative name without its format and compression."""
        return self.relative_name[: len(self.relative_name) - len(self.suffix + self.compression)]

    def refuse_unreadable_format(self) -> None:
        if advice := _UNREADABLE_FORMATS.get(self.suffix):
            raise InputError(f"Cannot read {self.name}: {self.suffix} files are not supported. {advice}")

    @contextmanager
    def open_stored(self) -> Iterator[BinaryIO]:
        """The bytes as they are stored, seekable."""
        with explaining_read_errors(self.name):
            if self.filesystem is None:
                with open(self.path, "rb") as stream:
                    yield stream
            else:  # Each read from an object store is a request, so make them large.
                with io.BufferedReader(self.filesystem.open_input_file(self.path), 1 << 22) as stream:
                    yield stream

    @contextmanager
    def open_bytes(self) -> Iterator[BinaryIO]:
        """The content, decompressed."""
        with self.open_stored() as stored:
            if self.compression in _ARROW_CODECS:
                import pyarrow

                yield pyarrow.CompressedInputStream(stored, _ARROW_CODECS[self.compression])
            elif self.compression:
                yield cast(BinaryIO, _STANDARD_CODECS[self.compression].open(stored))
            else:
                yield stored

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """The characters, with line ends as they are stored."""
        with self.open_bytes() as content, io.TextIOWrapper(content, self.encoding or ENCODING, newline="") as text:
            yield text

    def digest(self) -> str:
        with self.open_stored() as stored:
            return hashlib.file_digest(cast(io.BufferedReader, stored), "sha256").hexdigest()


@dataclass(frozen=True)
class Listing:
    files: list[File]
    is_folder: bool


def list_files(location: str, format: str | None = None, encoding: str | None = None) -> Listing:
    """The file at a path or URI, or the visible files in and below a folder, ordered by name."""
    with explaining_read_errors(location):
        filesystem, root, below = _walk_uri(location) if storage.is_uri(location) else _walk_disk(location)
    if below is None:
        return Listing([File(location, PurePosixPath(root).name, root, filesystem, format, encoding)], is_folder=False)
    shown = (location.partition("?")[0] if filesystem else location).rstrip("/")
    visible = sorted(name for name in below if not any(map(_is_hidden, name.split("/"))))
    if not visible:
        raise InputError(f"The folder {location} has no files.")
    return Listing(
        [File(f"{shown}/{name}", name, f"{root}/{name}", filesystem, format, encoding) for name in visible],
        is_folder=True,
    )


def _is_hidden(name: str) -> bool:
    """Also what archivers, Office and Spark leave beside the data."""
    return name.startswith((".", "~$")) or name in {"__MACOSX", "_SUCCESS", "Thumbs.db", "desktop.ini"}


def _walk_disk(location: str) -> tuple[None, str, list[str] | None]:
    root = os.path.abspath(os.path.expanduser(location))
    if not location or not os.path.exists(root):
        raise InputError(f"No such file or folder: {location}")
    if not os.path.isdir(root):
        return None, root, None

    def fail(error: OSError) -> None:
        raise error

    below = []
    for folder, subfolders, names in os.walk(root, onerror=fail, followlinks=True):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        prefix = Path(folder).relative_to(root)
        below += [(prefix / name).as_posix() for name in names]
    return None, root, below


def _walk_uri(location: str) -> tuple[FileSystem, str, list[str] | None]:
    from pyarrow.fs import FileSelector, FileType

    filesystem, root = storage.locate(location)
    root = root.rstrip("/")
    kind = filesystem.get_file_info(root).type
    if kind == FileType.NotFound:
        raise InputError(f"No such file or folder: {location}")
    if kind != FileType.Directory:
        return filesystem, root, None
    found = filesystem.get_file_info(FileSelector(root, recursive=True))
    return filesystem, root, [info.path[len(root) + 1 :] for info in found if info.is_file]


@contextmanager
def explaining_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: CSV UTF-8).") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}") from error


def read_lines(stream: TextIO, name: str) -> Iterator[str]:
    """Lines with their ends. An endless one is refused before it fills the memory."""
    while line := stream.readline(MAX_LINE_CHARS + 1):
        if len(line) > MAX_LINE_CHARS:
            raise InputError(
                f"{name} has a line of over {MAX_LINE_CHARS:,} characters. "
                f"The limit for a document is {MAX_DOCUMENT_CHARS:,}."
            )
        yield line


def check_length(text: str, limit: int, place: str, what: str) -> str:
    if len(text) > limit:
        raise InputError(f"{place}: the {what} is longer than the limit of {limit:,} characters.")
    return text
