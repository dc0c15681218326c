"""Rewards that users bring."""

import importlib
import importlib.util
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from types import ModuleType

from rl_summ.config import UserReward
from rl_summ.data.example import Example
from rl_summ.errors import InputError


@dataclass(frozen=True)
class RewardFunction:
    name: str
    function: Callable[[str, str, str], float]
    weight: float

    def __call__(self, summary: str, example: Example) -> float:
        where = f"The reward '{self.name}', on document {example.id},"
        try:
            value = self.function(summary, example.text, example.summary)
        except Exception as error:
            raise InputError(f"{where} raised {type(error).__name__}: {error}") from error
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{where} returned {value!r} instead of a finite number.")
        return float(value)


def load_reward(name: str, setting: UserReward) -> RewardFunction:
    location, _, attribute = setting.function.rpartition(":")
    try:
        function = getattr(_import(location), attribute)
    except Exception as error:
        raise InputError(f"rewards.{name}.function: cannot load {setting.function}: {error}") from error
    return RewardFunction(name, function, setting.weight)


def _import(location: str) -> ModuleType:
    if not location.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        return importlib.import_module(location)
    # Left out of sys.modules, so that it is pickled whole and reaches machines that lack the file.
    spec = importlib.util.spec_from_file_location(f"rl_summ_reward_{Path(location).stem}", location)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
