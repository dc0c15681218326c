"""`rl-summ presets`."""

from typing import Annotated

import typer

from rl_summ.common.errors import InputError


def presets(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the presets, or print one with all its settings to start from."""
    import yaml

    from rl_summ.config.loading import PRESETS, load_config

    if name is None:
        for preset, path in PRESETS.items():
            print(f"{preset:12} {path.read_text(encoding='utf-8').splitlines()[0].removeprefix('# ')}")
    elif name in PRESETS:
        print(*PRESETS[name].read_text(encoding="utf-8").splitlines()[:2], sep="\n")
        print(yaml.safe_dump(load_config(name).model_dump(mode="json"), sort_keys=False), end="")
    else:
        raise InputError(f"There is no preset {name}. There are: {', '.join(PRESETS)}.")
