"""From presets, YAML files and KEY=VALUE words to a checked `Config`."""

import copy
import difflib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SETTINGS_BYTES
from rl_summ.config.idle import NO_REWRITER, why_idle
from rl_summ.config.removed import why_removed
from rl_summ.config.schema import OTHER_NAMES, Config

PRESETS = {path.stem: path for path in sorted((Path(__file__).parents[1] / "presets").glob("*.yaml"))}

NO_PRESET = ""

_MAX_DEPTH = 8
_NEVER_FROM_A_FOLDER = re.compile(
    r"resources\.|init_from|data\.(source|teacher)|rewards\..+\.(function|options)|\w+\.transformer"
)
"""Addresses, code and machines: a folder that someone else made must not choose them."""
_REWARD_OPTION = re.compile(r"rewards\.[^.]+\.options\.")
_KEPT_WHOLE = re.compile(rf"{_REWARD_OPTION.pattern}|data\.teacher_options\.|loggers\b")
"""Values for other people's code. A mapping there is not a section: it may be empty, or have dots in its keys."""

Commands = Mapping[str, Sequence[str]]
"""By the preset that a command names: the settings that it gives itself."""


class Begun(NamedTuple):
    """What a stored run or search began with."""

    settings: Mapping[str, Any]
    commands: Commands
    replaced: Sequence[str]
    """By a migration, so that the command's own values no longer hold."""


@cache
def preset_settings(name: str) -> Mapping[str, Any]:
    """By dotted keys."""
    own = dict(flatten(read_yaml(PRESETS[name]))) if name != NO_PRESET else {}
    return {**(preset_settings(own.pop("base")) if "base" in own else {}), **own}


def command_of(preset_or_file: str, overrides: Mapping[str, Any]) -> Commands:
    preset, chosen = _read_command(preset_or_file, overrides)
    return {preset: sorted(chosen)}


def load_config(
    preset_or_file: str,
    overrides: Mapping[str, Any] | None = None,
    warn: Callable[[str], None] = lambda _: None,
    begun: Begun | None = None,
) -> Config:
    """A file may name a preset or another file to start from, as `base`. `warn` hears of settings that do nothing.

    What the command leaves to its preset and the defaults comes from `begun`, so it resumes after those have changed.
    """
    preset, chosen = _read_command(preset_or_file, overrides or {})
    base = dict(preset_settings(preset))
    if begun and preset in begun.commands:
        given = set(begun.commands[preset]).difference(begun.replaced)
        stored = {key: value for key, value in flatten(begun.settings) if not _NEVER_FROM_A_FOLDER.match(key)}
        base = {key: value for key, value in base.items() if _NEVER_FROM_A_FOLDER.match(key) or key in stored}
        base |= {key: value for key, value in stored.items() if key not in given}
        if removed := list(filter(why_removed, chosen)):
            warn(f"Warning: {_removal(removed)}")
        chosen = {key: value for key, value in chosen.items() if key not in {*removed, *begun.replaced}}
    config = validate(with_overrides(with_overrides({}, base), chosen))
    for key, reason in _idle_choices(config, chosen):
        if reason == NO_REWRITER:
            raise InputError(f"{key} has no effect: {reason}.")
        warn(f"Warning: {key} has no effect: {reason}.")
    if config.rl.epochs and (runners := config.resources.env_runners) > (size := config.rl.batch_size):
        rates = "" if config.rl.tuned_batch_size else f" and set rl.tuned_batch_size={size}, so that the rates follow"
        warn(
            f"Warning: rl.batch_size={size} can keep only {size} of the {runners} runners busy. "
            f"Lower resources.env_runners, or raise the batch{rates}."
        )
    return config


def parse_overrides(words: Sequence[str], are_reward_options: bool = False) -> dict[str, Any]:
    overrides = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or not key:
            raise InputError(f"Expected a setting as KEY=VALUE, not {word!r}.")
        # Numbers and truth values stay text for pydantic to convert: YAML would turn a column called "no" into False.
        is_structured = value.startswith(("[", "{", '"', "'")) or value in ("", "null")
        overrides[key] = _parse_yaml(value, key) if is_structured else value
        if not is_structured and (are_reward_options or _REWARD_OPTION.match(key)):
            with suppress(ValueError):  # An option has no declared type, and only here is it known to be unquoted.
                overrides[key] = json.loads(value.lower() if value in ("True", "False") else value)
    return overrides


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_SETTINGS_BYTES:
        raise InputError(f"{path} is larger than a settings file may be ({MAX_SETTINGS_BYTES:,} bytes).")
    settings = _parse_yaml(content, str(path))
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold settings as `key: value` lines.")
    return settings


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and not _KEPT_WHOLE.match(f"{prefix}{key}"):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def with_overrides(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings, with those named by dotted keys replaced."""
    result = copy.deepcopy(dict(settings))
    for key, value in flatten(overrides):
        *sections, name = OTHER_NAMES.get(key, key).split(".")
        section = result
        for part in sections:
            if not isinstance(section.get(part), dict):
                section[part] = {}
            section = section[part]
        section[name] = copy.deepcopy(value)
    return result


def changed(config: Config, overrides: Mapping[str, Any]) -> Config:
    return validate(with_overrides(config.model_dump() | {"loggers": config.loggers}, overrides))


def validate(settings: Mapping[str, Any]) -> Config:
    if removed := [key for key, _ in flatten(settings) if why_removed(key)]:
        raise InputError(_removal(removed))
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            known = [name for name, _ in flatten(Config().model_dump())]
            close = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
            raise InputError(
                f"Unknown setting {key}." + (f" Did you mean {' or '.join(close)}?" if close else "")
            ) from None
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{key}: {message}, not {problem['input']!r:.80}." if key else f"{message}.") from None


def fit_to_data(config: Config, facts: Mapping[str, Any]) -> Config:
    """Fills in the settings that follow a prepared corpus."""
    filled = {
        "manager.max_picks": config.manager.max_picks or facts["max_picks"],
        "worker.max_tokens": config.worker.max_tokens or facts["rewrite_tokens"],
        "worker.break_even": facts["break_even"] if config.worker.break_even is None else config.worker.break_even,
        "data.max_sentences": config.data.max_sentences or facts["max_sentences"],
        "data.rouge_tokenizer": facts["rouge_tokenizer"],
        "decoding.forecast_weight": config.forecast_weight,
    }
    if config.plans and not config.pays_only_rouge:
        filled["decoding.policy_weight"] = config.decoding.policy_weight or 0.1
    return changed(config, filled)


def _removal(keys: Sequence[str]) -> str:
    by_reason: dict[str | None, list[str]] = {}
    for key in keys:
        by_reason.setdefault(why_removed(key), []).append(key)
    listed = "; ".join(f"{', '.join(own)} ({why})" for why, own in by_reason.items())
    return f"Delete these settings, which are gone: {listed}."


def _read_command(preset_or_file: str, overrides: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    preset, own = _read_chain(preset_or_file, Path.cwd())
    return preset, {OTHER_NAMES.get(key, key): value for key, value in [*own.items(), *flatten(overrides)]}


def _read_chain(name: str, folder: Path, depth: int = 0) -> tuple[str, dict[str, Any]]:
    """The preset at its end, and the flat settings that the user wrote."""
    if name.lower() in PRESETS:
        return name.lower(), {}
    path = folder / Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{name} is neither a settings file nor a preset ({', '.join(PRESETS)}).")
    if depth > _MAX_DEPTH:
        raise InputError(f"{name}: its `base` files form a loop.")
    sections = {key for key, default in Config().model_dump().items() if isinstance(default, dict)}
    # A section whose lines are all commented out reads as null.
    settings = {key: value for key, value in flatten(read_yaml(path)) if value is not None or key not in sections}
    if "base" not in settings:
        return NO_PRESET, settings
    base, own = _read_chain(str(settings.pop("base")), path.parent, depth + 1)
    return base, own | settings


def _idle_choices(config: Config, chosen: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each chosen key that does nothing, and why; unless it only repeats a default or the `hysum` preset."""
    harmless = [dict(flatten(Config().model_dump())), preset_settings("hysum")]
    values = dict(flatten(config.model_dump()))
    for key in chosen:
        reason = why_idle(config, key)
        if reason and all(values.get(key) != usual.get(key) for usual in harmless):
            yield key, reason


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # A few lines of aliases can expand to gigabytes.
            raise yaml.YAMLError("aliases (*name) are not supported")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise yaml.YAMLError(f"{max(keys, key=keys.count)} is given twice")
        return mapping


# As in YAML 1.2 and on the command line: a date is a text, and 1e-3 is a number.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), None)


def _parse_yaml(content: str | bytes, name: str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None
