"""Finding and opening files, local or behind a URI, compressed or not."""

from __future__ import annotations

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, TextIO, cast

from rl_summ.common.errors import InputError
from rl_summ.common.installs import explaining_missing_readers
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_FILE_BYTES
from rl_summ.io import storage
from rl_summ.io.not_text import HEAD_BYTES, refuse_unless_text, what_it_is
from rl_summ.io.not_text import wrong_format as wrong_format

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

# JSON's \uXXXX escapes make a line up to six times as long as the document in it.
MAX_LINE_CHARS = 8 * MAX_DOCUMENT_CHARS

_STANDARD_CODECS = {".gz": gzip, ".gzip": gzip, ".bz2": bz2, ".xz": lzma}
_ARROW_CODECS = {".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_UNREADABLE_FORMATS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods"), "Save the sheet as .xlsx or CSV UTF-8."),
    **dict.fromkeys((".doc", ".odt", ".ppt", ".pptx"), "Save it as .docx or PDF."),
    ".msg": "Save the message as .eml.",
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z"), "Unpack it and give the folder."),
}


@dataclass(frozen=True)
class File:
    name: str  # As the user would write it, for messages.
    relative_name: str  # Within the folder that was given: the same wherever that folder lies.
    path: str
    filesystem: FileSystem | None = None  # None is the local disk, which spares importing pyarrow.
    format: str | None = None  # The extension that the user gave in place of its own.
    cell_format: str | None = None  # Of a table's texts.
    encoding: str | None = None
    content: bytes | None = field(default=None, repr=False)  # The stored bytes, of a file that was sent here.
    on_bad_row: Callable[[int | str, InputError], None] | None = None  # Without it, a bad row ends the reading.

    @property
    def is_standard_input(self) -> bool:
        return self.path == "-"

    @property
    def compression(self) -> str:
        suffix = PurePosixPath(self.path).suffix.lower()
        return suffix if suffix in _STANDARD_CODECS or suffix in _ARROW_CODECS else ""

    @property
    def suffix(self) -> str:
        """The extension that tells the format: `.csv` for `Tickets.CSV.gz`."""
        return self.format or self.own_suffix

    @property
    def own_suffix(self) -> str:
        return PurePosixPath(self.path.lower().removesuffix(self.compression)).suffix

    @property
    def stem(self) -> str:
        """The relative name without its format and compression."""
        return self.relative_name[: len(self.relative_name) - len(self.own_suffix + self.compression)]

    def refuse_unreadable_format(self) -> None:
        if advice := _UNREADABLE_FORMATS.get(self.suffix):
            raise InputError(f"Cannot read {self.name}: {self.suffix} files are not supported. {advice}")

    @contextmanager
    def reading_row(self, place: int | str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self.on_bad_row is None:
                raise
            self.on_bad_row(place, error)

    @contextmanager
    def open_stored(self) -> Iterator[BinaryIO]:
        """The bytes as they are stored, seekable unless they come from a pipe."""
        with explaining_read_errors(self.name):
            if self.content is not None:
                yield io.BytesIO(self.content)
            elif self.is_standard_input:
                yield sys.stdin.buffer
            elif self.filesystem is None:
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
    def open_text(self, declared: Callable[[bytes], str | None] = lambda head: None) -> Iterator[TextIO]:
        """The characters, with line ends as they are stored. `declared` finds the encoding that a format states."""
        with self.open_bytes() as content:
            buffered = content if hasattr(content, "peek") else io.BufferedReader(cast(io.RawIOBase, content))
            head = buffered.peek(HEAD_BYTES)[:HEAD_BYTES]
            refuse_unless_text(head, self.name, self.encoding)
            encoding = self.encoding or declared(head) or "utf-8"
            with explaining_read_errors(self.name, encoding, head):
                errors = "surrogateescape" if self.on_bad_row else "strict"  # A bad byte then spoils only its cell.
                text = io.TextIOWrapper(buffered, "utf-8-sig" if encoding == "utf-8" else encoding, errors, newline="")
                try:
                    yield text
                finally:
                    text.detach()  # Or it would close standard input with itself.

    def read_bytes(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """The whole content, decompressed."""
        whole = io.BytesIO()
        with self.open_bytes() as content:
            while chunk := content.read(1 << 24):
                whole.write(chunk)
                if whole.tell() > limit:
                    raise InputError(f"{self.name} is over the limit of {limit:,} bytes, when unpacked.")
        return whole.getvalue()

    def digest(self) -> str:
        with self.open_stored() as stored:
            return hashlib.file_digest(cast(io.BufferedReader, stored), "sha256").hexdigest()


STANDARD_INPUT = File("stdin", "stdin", "-")


@dataclass(frozen=True)
class Listing:
    files: list[File]
    is_folder: bool


def list_files(location: str) -> Listing:
    """The file at a path or URI, or the visible files in and below a folder, ordered by name."""
    with explaining_read_errors(location), explaining_missing_readers(location):
        filesystem, root, below = _walk_uri(location) if storage.is_uri(location) else _walk_disk(location)
    if below is None:
        return Listing([File(location, PurePosixPath(root).name, root, filesystem)], is_folder=False)
    shown = (location.partition("?")[0] if filesystem else location).rstrip("/")
    visible = sorted(name for name in below if not any(map(_is_hidden, name.split("/"))))
    if not visible:
        raise InputError(f"The folder {location} has no files.")
    return Listing([File(f"{shown}/{name}", name, f"{root}/{name}", filesystem) for name in visible], is_folder=True)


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
def explaining_read_errors(name: str, encoding: str = "utf-8", head: bytes = b"") -> Iterator[None]:
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"{name} states an unknown encoding, {encoding!r}. Name one with --encoding.") from None
    try:
        yield
    except UnicodeError as error:
        if kind := what_it_is(head):
            raise InputError(f"{name} is not text: it is {kind}.") from error
        raise InputError(
            f"{name} is not {encoding.upper()} text. Save it as UTF-8 (in a spreadsheet: CSV UTF-8), "
            "or name its encoding, as in --encoding cp1252."
        ) from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def naming(place: str) -> Iterator[None]:
    """For readers of strings, which do not know where theirs came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
