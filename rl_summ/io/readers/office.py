"""Word's and Excel's files are zip archives of XML parts. Namespaces are dropped, as Strict files have their own."""

from __future__ import annotations

import io
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_XML_BYTES
from rl_summ.io.files import File, wrong_format


class Package:
    def __init__(self, archive: ZipFile, name: str) -> None:
        self._archive, self._name = archive, name
        self._parts = {part.filename.lower().replace("\\", "/"): part for part in archive.infolist()}
        self.path = dict(self._links("").values())["officeDocument"]
        self.links = self._links(self.path)
        """By id, the kind and path of each part that the main one refers to."""

    def _links(self, path: str) -> dict[str, tuple[str, str]]:
        folder, name = posixpath.split(path)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join("/", folder, unquote(link.attrib["Target"])))[1:].lower(),
            )
            for link in (self.root(listing) if listing in self._parts else ())
        }

    def elements(self, path: str) -> Iterator[Element]:
        """Each as it ends."""
        part = self._parts[path]
        if part.flag_bits & 1:
            raise InputError(f"{self._name} is an encrypted archive. Save a copy without the password.")
        if part.file_size > MAX_XML_BYTES:
            raise InputError(f"{self._name} unpacks to more than the limit of {MAX_XML_BYTES:,} bytes.")
        with self._archive.open(part) as stream:
            for _, element in iterparse(stream):
                element.tag = _local(element.tag)
                yield element

    def root(self, path: str) -> Element:
        for element in self.elements(path):  # noqa: B007
            pass
        return element

    def linked(self, kind: str) -> Element:
        """The main part's styles, say. Empty if it has none."""
        paths = (path for each, path in self.links.values() if each == kind and path in self._parts)
        return next(map(self.root, paths), Element(kind))


@contextmanager
def open_package(file: File, kind: str, tag: str) -> Iterator[tuple[Package, Element]]:
    """Also the main part, whose root must be `tag`."""
    content = file.read_bytes()
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            package = Package(archive, file.name)
            if (main := package.root(package.path)).tag != tag:
                raise ValueError(f"it holds a {main.tag}")
            yield package, main
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Whatever a missing or malformed part leads to.
        raise wrong_format(content, file.name, kind, error) from error


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def value(element: Element | None, name: str = "val", default: str = "") -> str:
    found = () if element is None else element.items()
    return next((text for key, text in found if _local(key) == name), default)


def is_on(switch: Element | None) -> bool:
    return switch is not None and value(switch) not in ("0", "false", "off")
