"""From a search file and KEY=VALUE words to a checked plan."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, ValidationError

from rl_summ.common.errors import InputError
from rl_summ.config.loading import PRESETS, Begun, Commands, changed, command_of, flatten, load_config, read_yaml
from rl_summ.config.schema import OTHER_NAMES, Config
from rl_summ.config.section import Section
from rl_summ.tuning.effects import check_searchable, defining_the_reward

Point = dict[str, Any]
"""One trial's values of the searched settings, by dotted key."""

SEED_KEYS = ("seed", "rl.seed")
"""Trials that differ only in these are repeats of one point, and not rivals."""

_MAX_SEEDS = 100
_KINDS = ("choice", "uniform", "log_uniform")


class Options(Section):
    method: Literal["optuna", "grid"] = "optuna"
    """Optuna's TPE sampler, or every combination of the listed values in order."""
    trials: PositiveInt | None = None
    """Points to try. Empty: the whole grid, or 12 for Optuna."""
    seeds: Annotated[int, Field(ge=1, le=_MAX_SEEDS)] | Annotated[list[int], Field(min_length=1)] | None = None
    """Train each point with these values of `seed`, or with so many, counting up from `seed`."""
    early_stopping: bool | None = None
    """ASHA. Empty: on for Optuna, off for a grid and with seeds."""


@dataclass(frozen=True)
class Range:
    kind: str
    values: list[Any]
    """The choices, or the two bounds."""

    @property
    def is_whole(self) -> bool:
        return self.kind != "choice" and isinstance(self.values[0], int)


@dataclass(frozen=True)
class Plan:
    config: Config
    """The settings that all trials have in common."""
    space: dict[str, Range]
    method: str
    trials: int
    early_stopping: bool
    seeds: tuple[int, ...]
    commands: Commands

    @property
    def has_repeats(self) -> bool:
        return bool(self.seeds or self.space.keys() & SEED_KEYS)

    @property
    def varied(self) -> list[str]:
        """The settings in which trials differ."""
        return [*self.space, *["seed"] * bool(self.seeds)]

    def repeats(self, point: Point) -> list[Point]:
        return [point | {"seed": seed} for seed in self.seeds] or [point]

    def grid(self) -> Iterator[Point]:
        for values in itertools.product(*(each.values for each in self.space.values())):
            yield dict(zip(self.space, values))

    def encoded(self, point: Point) -> dict[str, Any]:
        """As the searcher has it: a choice is its position, as Optuna's choices cannot be lists."""
        choices, own = self._choices, {key: point[key] for key in self.space}
        return {key: choices[key].index(value) if key in choices else value for key, value in own.items()}

    def decoded(self, params: Mapping[str, Any]) -> Point:
        choices = self._choices
        return {key: choices[key][params[key]] if key in choices else params[key] for key in self.space}

    @property
    def _choices(self) -> dict[str, list[Any]]:
        return {key: each.values for key, each in self.space.items() if each.kind == "choice"}


def load_plan(file: str, overrides: Mapping[str, Any], begun: Begun | None = None) -> Plan:
    """`begun` is what a stored search began with."""
    path = Path(file).expanduser()
    written, given = read_yaml(path), dict(overrides)
    if "base" in written and str(written["base"]).lower() not in PRESETS:
        written["base"] = path.parent / Path(str(written["base"])).expanduser()
    if not isinstance(section := written.pop("search", {}), dict):
        raise InputError(f"{file}: `search` must give each setting its range, as in `discount: {{uniform: [0.9, 1]}}`.")
    ranges = dict(_ranges(section))
    ranges |= {key.removeprefix("search."): given.pop(key) for key in overrides if key.startswith("search.")}
    space = {key: _parse_range(key, entry) for key, entry in ranges.items() if entry is not None}
    fixed = dict(flatten(written)) | dict(flatten(given))
    options = _parse_options({name: fixed.pop(name) for name in Options.model_fields if name in fixed})
    if both := sorted(fixed.keys() & space.keys()):
        raise InputError(f"{both[0]} is searched, so it cannot also be fixed. To fix it, add search.{both[0]}=null.")
    base = str(fixed.pop("base", "hysum"))
    try:
        config = load_config(base, fixed, begun=begun)
    except InputError:  # A fixed setting may need a searched one, as a reward's weight needs its function.
        config = load_config(base, fixed | {key: each.values[0] for key, each in space.items()}, begun=begun)
    commands = command_of(base, fixed)
    config = _able_to_rank(config, space, *commands.values())
    seeds = _seeds(options, config, space)
    if not space:
        if len(seeds) < 2:
            raise InputError(f"{file} searches nothing: name settings and their ranges under `search`.")
        space, seeds, options = {"seed": Range("choice", list(seeds))}, (), Options(method="grid")
    space = {key: _in_own_type(config, space, key) for key in space}
    check_searchable(space, [changed(config, point) for point in _extremes(space)])
    usual_stopping = options.method == "optuna" and not seeds
    early_stopping = usual_stopping if options.early_stopping is None else options.early_stopping
    return Plan(config, space, options.method, _size(options, space), early_stopping, seeds, commands)


def _able_to_rank(config: Config, space: Mapping[str, Range], chosen: Sequence[str]) -> Config:
    """Unless the user chose otherwise, trials keep their best weights, and go by ROUGE if their rewards differ."""
    needed = {"rl.keep": "best"}
    if config.data.summaries and any(key.startswith(defining_the_reward(config)) for key in space):
        needed["rl.select_by"] = "mean"
    return changed(config, {key: value for key, value in needed.items() if key not in chosen})


def _seeds(options: Options, config: Config, space: Mapping[str, Range]) -> tuple[int, ...]:
    if options.seeds is None:
        return ()
    seeds = range(config.seed, config.seed + options.seeds) if isinstance(options.seeds, int) else options.seeds
    if searched := sorted(space.keys() & SEED_KEYS):
        raise InputError(f"`seeds` repeats each point, so {searched[0]} cannot also be searched.")
    if options.early_stopping:
        raise InputError("`seeds` needs early_stopping=false: a mean over stopped trials could not be compared.")
    if len(set(seeds)) < len(seeds):
        raise InputError("seeds: a seed is listed twice.")
    return tuple(changed(config, {"seed": seed}).seed for seed in seeds)


def _ranges(section: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Settings may be nested or dotted, as in any settings file."""
    for key, entry in section.items():
        if isinstance(entry, dict) and entry and not entry.keys() & set(_KINDS):
            yield from _ranges(entry, f"{prefix}{key}.")
        else:
            yield OTHER_NAMES.get(f"{prefix}{key}", f"{prefix}{key}"), entry


def _parse_range(key: str, entry: Any) -> Range:
    kind, values = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else ("choice", entry)
    if kind not in _KINDS or not isinstance(values, list) or len(values) < 2 or (kind != "choice" and len(values) > 2):
        raise InputError(
            f"search.{key}: expected a list of two or more values, {{uniform: [LOW, HIGH]}} or "
            f"{{log_uniform: [LOW, HIGH]}}, not {entry!r:.80}."
        )
    return Range(kind, values)


def _parse_options(settings: Mapping[str, Any]) -> Options:
    try:
        return Options(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}, not {problem['input']!r:.80}.") from None


def _in_own_type(config: Config, space: Mapping[str, Range], key: str) -> Range:
    """The range with its values as the setting holds them: YAML reads 1e5 as a float, and 1 as a whole number."""
    first = {name: each.values[0] for name, each in space.items()}
    dumps = (changed(config, first | {key: value}).model_dump(mode="json") for value in space[key].values)
    kind, values = space[key].kind, [dict(flatten(dump)).get(key, ...) for dump in dumps]
    if ... in values:
        raise InputError(f"search.{key}: that is a section, or a part of a value. Name whole settings one by one.")
    if kind == "choice":
        if repeated := [value for value in values if values.count(value) > 1]:
            raise InputError(f"search.{key}: {repeated[0]!r} is listed twice.")
    elif not all(type(value) in (int, float) for value in values):
        raise InputError(f"search.{key}: this setting is not a number, so list its values instead of a {kind} range.")
    elif values[0] >= values[1]:
        raise InputError(f"search.{key}: the lower bound must come first, and be below the upper.")
    elif kind == "log_uniform" and values[0] <= 0:
        raise InputError(f"search.{key}: a log_uniform range must start above 0.")
    return replace(space[key], values=values)


def _extremes(space: Mapping[str, Range]) -> Iterator[Point]:
    """Each value and bound, with the other settings all at their first and all at their last."""
    for end in (0, -1):
        corner = {key: each.values[end] for key, each in space.items()}
        for key, each in space.items():
            between = [each.values[0] + 1] if each.is_whole else []  # Some settings must be even.
            yield from (corner | {key: value} for value in each.values + between)


def _size(options: Options, space: Mapping[str, Range]) -> int:
    if options.method == "optuna":
        return options.trials or 12
    if continuous := [key for key, each in space.items() if each.kind != "choice"]:
        raise InputError(f"search.{continuous[0]}: a grid needs a list of values, not a range.")
    points = math.prod(len(each.values) for each in space.values())
    return min(options.trials or points, points)
