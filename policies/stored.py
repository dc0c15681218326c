"""From a model folder to networks, and back."""

from rl_summ.common.console import say
from rl_summ.forecast.onnx_model import graph_names
from rl_summ.io.storage import Folder
from rl_summ.policies.networks import Networks
from rl_summ.policies.threads import on_own_thread
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.model_folder import StoredModel, read_model, write_model
from rl_summ.store.weights import Weights


def load_model(location: str | None) -> Networks:
    return networks_of(read_model(location))


def networks_of(model: StoredModel) -> Networks:
    def build() -> Networks:
        networks, arrays = Networks(model.blueprint), model.arrays()
        with model.checking_weights():
            if missing := networks.tensors.keys() - arrays.keys():
                raise ValueError(f"it lacks {min(missing)}")
            networks.load({name: arrays[name] for name in networks.tensors})
        return networks

    with model.explaining():
        return on_own_thread(build)


def save_model(blueprint: Blueprint, weights: Weights, folder: Folder) -> None:
    write_model(blueprint, weights, folder, _graphs(blueprint, weights))


def _graphs(blueprint: Blueprint, weights: Weights) -> dict[str, bytes]:
    if not graph_names(blueprint.config):
        return {}
    from rl_summ.policies.exporting import export_graphs

    networks = Networks(blueprint)
    networks.load(weights)
    try:
        return export_graphs(networks)
    except Exception as error:  # Whatever this torch cannot export, the training's result must not be lost.
        say(f"warning: The model runs only in the full install, as its export to ONNX failed: {error}")
        return {}
