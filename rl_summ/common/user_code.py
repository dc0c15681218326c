"""Something that a user names as `module:name` or `path/to/file.py:name`."""

import importlib
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self


@dataclass(frozen=True)
class UserCode:
    """Holds a user's file as text, so that it reaches machines that lack the file, whatever the file defines."""

    attribute: str
    location: str
    """A file's path, or the name of an installed module."""
    code: bytes | None
    """The file's."""

    @classmethod
    def find(cls, reference: str) -> Self:
        """Runs nothing. Raises OSError."""
        location, _, attribute = reference.rpartition(":")
        file = Path(location).absolute() if location.endswith(".py") else _file_in_working_folder(location)
        return cls(attribute, str(file or location), file.read_bytes() if file else None)

    def __str__(self) -> str:
        return f"{self.location}:{self.attribute}"

    @property
    def content(self) -> tuple[str, str]:
        """What to hash: the same wherever the file lies."""
        return self.attribute, repr(self.code or self.location)

    def load(self) -> Any:
        """Runs the file once in each process. Raises whatever that does."""
        module = importlib.import_module(self.location) if self.code is None else _run(self.location, self.code)
        return getattr(module, self.attribute)


def _file_in_working_folder(module: str) -> Path | None:
    """A lone module there is the user's own file. Packages, as they import their other parts, must be installed."""
    sys.path.append(str(Path.cwd()))
    file = Path.cwd() / f"{module}.py"
    return file if file.is_file() else None


@cache
def _run(path: str, code: bytes) -> ModuleType:
    module = ModuleType(f"rl_summ_user_{Path(path).stem}")
    module.__file__, sys.modules[module.__name__] = path, module
    sys.path.append(str(Path(path).parent))  # As for a script.
    exec(compile(code, path, "exec"), vars(module))
    return module
