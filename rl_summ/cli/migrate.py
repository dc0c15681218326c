"""`rl-summ migrate`."""

from typing import Annotated

import typer


def migrate(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A model, run or search of any release.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="A new or empty folder, or a URI.")],
) -> None:
    """Write a model, run or search in today's format, without credentials. SOURCE stays as it is."""
    from rl_summ.io.storage import Folder
    from rl_summ.policies.stored import networks_of, save_model
    from rl_summ.store import migrate as migration

    folder = Folder.at(out)
    migration.migrate(source, folder, lambda model, to: save_model(model.blueprint, networks_of(model).weights(), to))
    print(folder)
