"""`rl-summ presets`."""

from typing import Annotated

import typer

from rl_summ.common.errors import InputError


def presets(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the presets, or print one with the settings that act on it, to start from."""
    import yaml

    from rl_summ.config.idle import why_idle
    from rl_summ.config.loading import PRESETS, flatten, load_config, with_overrides

    if name is None:
        for preset, path in PRESETS.items():
            print(f"{preset:12} {path.read_text(encoding='utf-8').splitlines()[0].removeprefix('# ')}")
    elif name in PRESETS:
        print(*PRESETS[name].read_text(encoding="utf-8").splitlines()[:2], sep="\n")
        config = load_config(name)
        acting = {key: value for key, value in flatten(config.model_dump(mode="json")) if not why_idle(config, key)}
        print(yaml.safe_dump({"base": name} | with_overrides({}, acting), sort_keys=False), end="")
    else:
        raise InputError(f"There is no preset {name}. There are: {', '.join(PRESETS)}.")
