"""From presets, YAML files and KEY=VALUE words to a checked `Config`."""

import copy
import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SETTINGS_BYTES
from rl_summ.config.idle import NO_REWRITER, idle_settings
from rl_summ.config.schema import OTHER_NAMES, Config

PRESETS = {path.stem: path for path in sorted((Path(__file__).parents[1] / "presets").glob("*.yaml"))}

_MAX_DEPTH = 8


Presets = Mapping[str, Mapping[str, Any]]
"""Each preset's settings, by dotted keys."""


@cache
def current_presets() -> Presets:
    def resolved(name: str) -> Mapping[str, Any]:
        own = dict(flatten(read_yaml(PRESETS[name])))
        return {**(resolved(own.pop("base")) if "base" in own else {}), **own}

    return {name: resolved(name) for name in PRESETS}


def load_config(
    preset_or_file: str,
    overrides: Mapping[str, Any] | None = None,
    warn: Callable[[str], None] = lambda _: None,
    presets: Presets | None = None,
) -> Config:
    """A file may name a preset or another file to start from, as `base`. `warn` hears of settings that do nothing.

    `presets` are those that a stored run began with, and stand in for today's.
    """
    base, own = _read_chain(preset_or_file, Path.cwd(), {**current_presets(), **(presets or {})})
    chosen = {OTHER_NAMES.get(key, key): value for key, value in [*own.items(), *flatten(overrides or {})]}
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


def parse_overrides(words: Sequence[str]) -> dict[str, Any]:
    overrides = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or not key:
            raise InputError(f"Expected a setting as KEY=VALUE, not {word!r}.")
        # Numbers and truth values stay text for pydantic to convert: YAML would turn a column called "no" into False.
        is_structured = value.startswith(("[", "{", '"', "'")) or value in ("", "null")
        overrides[key] = _parse_yaml(value, key) if is_structured else value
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
        if isinstance(value, Mapping):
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
        section[name] = value
    return result


def changed(config: Config, overrides: Mapping[str, Any]) -> Config:
    return validate(with_overrides(config.model_dump() | {"loggers": config.loggers}, overrides))


def validate(settings: Mapping[str, Any]) -> Config:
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
    }
    if config.plans and not config.pays_only_rouge:
        filled["decoding.policy_weight"] = config.decoding.policy_weight or 0.1
    return changed(config, filled)


def _read_chain(name: str, folder: Path, presets: Presets, depth: int = 0) -> tuple[Mapping[str, Any], dict[str, Any]]:
    """Flat settings: those that come from presets, and those that the user wrote."""
    if name.lower() in presets:
        return presets[name.lower()], {}
    path = folder / Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{name} is neither a settings file nor a preset ({', '.join(PRESETS)}).")
    if depth > _MAX_DEPTH:
        raise InputError(f"{name}: its `base` files form a loop.")
    sections = {key for key, default in Config().model_dump().items() if isinstance(default, dict)}
    # A section whose lines are all commented out reads as null.
    settings = {key: value for key, value in flatten(read_yaml(path)) if value is not None or key not in sections}
    if "base" not in settings:
        return {}, settings
    base, own = _read_chain(str(settings.pop("base")), path.parent, presets, depth + 1)
    return base, own | settings


def _idle_choices(config: Config, chosen: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each chosen key that does nothing, and why; unless it only repeats a default or the `hysum` preset."""
    harmless = [dict(flatten(Config().model_dump())), current_presets()["hysum"]]
    values = dict(flatten(config.model_dump()))
    for key in chosen:
        reason = next((why for keys, why in idle_settings(config) if key.startswith(keys)), None)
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


def _parse_yaml(content: str | bytes, name: str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None
