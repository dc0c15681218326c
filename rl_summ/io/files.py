"""Finding and opening files, local or behind a URI, compressed or not."""

from __future__ import annotations

import hashlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, TextIO, cast

from rl_summ.common.credentials import without_credentials
from rl_summ.common.errors import InputError
from rl_summ.common.installs import explaining_missing_readers
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_FILE_BYTES
from rl_summ.io import storage

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem
    from pyarrow.fs import FileSystem

# JSON's \uXXXX escapes make a line up to six times as long as the document in it.
MAX_LINE_CHARS = 8 * MAX_DOCUMENT_CHARS

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_LEFT_BESIDE_DATA = {"__MACOSX", "_SUCCESS", "Thumbs.db", "desktop.ini"}
UNREADABLE_FORMATS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods"), "Save the sheet as .xlsx or CSV UTF-8."),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".ppt", ".pptx"), "Save it as .docx or PDF."),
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
        return suffix if suffix in _CODECS else ""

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
        if advice := UNREADABLE_FORMATS.get(self.suffix):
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
            if not (codec := _CODECS.get(self.compression)):
                yield stored
                return
            from fsspec.compression import compr

            if codec not in compr:
                raise ModuleNotFoundError(name="backports.zstd" if codec == "zstd" else codec)
            try:
                yield compr[codec](stored, mode="rb")
            except (InputError, MemoryError):
                raise
            except Exception as error:  # Each codec has errors of its own for a damaged file.
                raise OSError(str(error)) from error

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """The characters, with line ends as they are stored."""
        encoding = self.encoding or "utf-8"
        with self.open_bytes() as content, explaining_read_errors(self.name, encoding):
            buffered = content if hasattr(content, "peek") else io.BufferedReader(cast(io.RawIOBase, content))
            self.refuse_unless_text(buffered.peek(4096))
            errors = "surrogateescape" if self.on_bad_row else "strict"  # A bad byte then spoils only its cell.
            text = io.TextIOWrapper(buffered, "utf-8-sig" if encoding == "utf-8" else encoding, errors, newline="")
            try:
                yield text
            finally:
                text.detach()  # Or it would close standard input with itself.

    def refuse_unless_text(self, head: bytes) -> None:
        """Decoding alone would let through binary files, UTF-16, PDF and RTF that are valid UTF-8 by chance."""
        head, is_wide = head[:4096], str(self.encoding).startswith(("utf-16", "utf-32"))
        is_binary = len(head) / 20 < sum(map(head.count, range(7))) < len(head)
        if head.startswith((b"%PDF-", b"{\\rtf")) or (is_binary and not is_wide):
            raise _not_text(self.name, self.encoding or "utf-8")

    def read_bytes(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """The whole content, decompressed."""
        with self.open_bytes() as content:
            return read_whole(content, limit, self.name, ", when unpacked")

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
    shown = without_credentials(location)
    if os.path.isfile(location):  # Importing fsspec takes longer than a summary.
        return Listing([File(shown, os.path.basename(location), os.path.abspath(location))], is_folder=False)
    with explaining_read_errors(location), explaining_missing_readers(location):
        if storage.is_uri(location):
            from fsspec.implementations.arrow import ArrowFSWrapper

            filesystem, root = storage.locate(location)
            lister, root = ArrowFSWrapper(filesystem, skip_instance_cache=True), root.rstrip("/")
        else:
            from fsspec.implementations.local import LocalFileSystem

            filesystem, lister, root = None, LocalFileSystem(), os.path.abspath(os.path.expanduser(location))
        if not location or not lister.exists(root):
            raise InputError(f"No such file or folder: {location}")
        if not lister.isdir(root):
            return Listing([File(shown, PurePosixPath(root).name, root, filesystem)], is_folder=False)
        names = sorted(_visible_files(lister, root))
    if not names:
        raise InputError(f"The folder {location} has no files.")
    shown = (shown.partition("?")[0] if filesystem else shown).rstrip("/")
    return Listing([File(f"{shown}/{name}", name, f"{root}/{name}", filesystem) for name in names], is_folder=True)


def _visible_files(lister: AbstractFileSystem, folder: str) -> Iterator[str]:
    """Not `find`, which passes in silence over linked folders and those that it may not read."""
    for entry in lister.ls(folder, detail=True):
        name = PurePosixPath(entry["name"]).name
        if name.startswith((".", "~$")) or name in _LEFT_BESIDE_DATA:
            continue
        if entry["type"] == "directory" or (entry.get("islink") and lister.isdir(entry["name"])):
            yield from (f"{name}/{below}" for below in _visible_files(lister, entry["name"]))
        else:
            yield name


@contextmanager
def explaining_read_errors(name: str, encoding: str = "utf-8") -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise _not_text(name, encoding) from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}") from error


def _not_text(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is not text, or not in {encoding.upper()}. Save it as UTF-8 (in a spreadsheet: CSV UTF-8), or name "
        "its encoding, as in --encoding cp1252 or utf-16. For a PDF or an Office file, give its type with --format."
    )


def wrong_format(content: bytes, name: str, expected: str, cause: object) -> InputError:
    if content.startswith(b"\xd0\xcf\x11\xe0"):  # Office's older container, which it still uses for encryption.
        return InputError(f"{name} is an old or encrypted Office file. Save it as .docx or .xlsx, without a password.")
    return InputError(f"{name} is damaged, cut short or not {expected}: {cause}")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """For readers of strings, which do not know where theirs came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_whole(stream: BinaryIO, limit: int, name: str, when: str = "") -> bytes:
    """A piece at a time, as asking for `limit` bytes would reserve them all."""
    whole = io.BytesIO()
    while piece := stream.read(1 << 20):
        whole.write(piece)
        if whole.tell() > limit:
            raise InputError(f"{name} is over the limit of {limit:,} bytes{when}.")
    return whole.getvalue()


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
