"""`rl-summ train`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from rl_summ.cli import options
from rl_summ.common.console import say


def train(
    preset: Annotated[str, typer.Argument(metavar="PRESET_OR_YAML", help="See `rl-summ presets`.")],
    out: options.OutOption,
    settings: options.SettingsArgument = None,
    data: options.DataOption = None,
    format: options.FormatOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Run every stage that the settings need, and leave the model in DIR/model."""
    from rl_summ.config.loading import command_of, load_config
    from rl_summ.io.storage import Folder
    from rl_summ.store.run_folder import begun_in

    folder = Folder.at(out)
    overrides = options.overrides_from(data, settings, format, encoding)
    config = options.with_absolute_paths(load_config(preset, overrides, say, begun_in(folder)))

    from rl_summ.evaluation.outcome import outcome_tables
    from rl_summ.evaluation.tables import print_tables
    from rl_summ.store.run_files import read_run
    from rl_summ.training import pipeline

    with redirect_stdout(sys.stderr):  # Ray tells of a lost worker on standard output.
        log = pipeline.train(config, folder, commands=command_of(preset, overrides))
        print_tables(outcome_tables(read_run(folder) or {}, log))
    print(folder / "model")
