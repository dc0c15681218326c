"""`rl-summ train`."""

from typing import Annotated

import typer

from rl_summ.cli.options import DataOption, OutOption, SettingsArgument, overrides_from, with_absolute_paths
from rl_summ.console import say


def train(
    preset: Annotated[str, typer.Argument(metavar="PRESET_OR_YAML", help="See `rl-summ presets`.")],
    out: OutOption,
    settings: SettingsArgument = None,
    data: DataOption = None,
) -> None:
    """Run every stage that the settings need, and leave the model in DIR/model."""
    from rl_summ.settings import load_config
    from rl_summ.storage import Folder

    config = with_absolute_paths(load_config(preset, overrides_from(data, settings), warn=say))
    folder = Folder.at(out)

    from rl_summ.training import pipeline

    pipeline.train(config, folder)
    print(folder / "model")
