"""Rewards that users bring."""

import importlib
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from types import ModuleType

from rl_summ.common.errors import InputError
from rl_summ.config.schema import UserReward


@dataclass(frozen=True)
class RewardFunction:
    """Holds a user's file as text, so that it reaches machines that lack the file, whatever the file defines."""

    name: str
    weight: float
    attribute: str
    location: str
    """A file's path, or the name of an installed module."""
    code: bytes | None
    """The file's."""

    def load(self) -> Callable[[str, str, str], float]:
        try:
            module = importlib.import_module(self.location) if self.code is None else _run(self.location, self.code)
            return getattr(module, self.attribute)  # type: ignore[no-any-return]
        except Exception as error:
            raise _unloadable(self.name, f"{self.location}:{self.attribute}", error) from error

    def __call__(self, summary: str, document: str, reference: str, document_id: str) -> float:
        function, where = self.load(), f"The reward '{self.name}', on document {document_id},"
        try:
            value = function(summary, document, reference)
        except Exception as error:
            raise InputError(f"{where} raised {type(error).__name__}: {error}") from error
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{where} returned {value!r} instead of a finite number.")
        return float(value)


def load_reward(name: str, setting: UserReward) -> RewardFunction:
    location, _, attribute = setting.function.rpartition(":")
    try:
        file = Path(location).absolute() if location.endswith(".py") else _file_in_working_folder(location)
        code = file.read_bytes() if file else None
    except OSError as error:
        raise _unloadable(name, setting.function, error) from error
    reward = RewardFunction(name, setting.weight, attribute, str(file or location), code)
    reward.load()
    return reward


def _file_in_working_folder(module: str) -> Path | None:
    """A lone module there is the user's own file. Packages, as they import their other parts, must be installed."""
    sys.path.append(str(Path.cwd()))
    file = Path.cwd() / f"{module}.py"
    return file if file.is_file() else None


@cache
def _run(path: str, code: bytes) -> ModuleType:
    module = ModuleType(f"rl_summ_reward_{Path(path).stem}")
    module.__file__, sys.modules[module.__name__] = path, module
    sys.path.append(str(Path(path).parent))  # As for a script.
    exec(compile(code, path, "exec"), vars(module))
    return module


def _unloadable(name: str, function: str, error: Exception) -> InputError:
    return InputError(f"rewards.{name}.function: cannot load {function}: {error}")
