"""`python -m rl_summ.store MODEL OUT` writes a model again, with today's format, checksums and graphs."""

import typer

from rl_summ.io.storage import Folder
from rl_summ.store.model_folder import load_model, save_model


def export(model: str, out: str) -> None:
    networks = load_model(model)
    save_model(networks.blueprint, networks.weights(), Folder.at(out))


if __name__ == "__main__":
    typer.run(export)
