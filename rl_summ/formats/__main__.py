"""`python -m rl_summ.formats MODEL OUT` writes a model again, with today's format, checksums and graphs."""

import typer

from rl_summ.formats.model_folder import load_model, save_model
from rl_summ.io.storage import Folder


def export(model: str, out: str) -> None:
    networks = load_model(model)
    save_model(networks.blueprint, networks.weights(), Folder.at(out))


if __name__ == "__main__":
    typer.run(export)
