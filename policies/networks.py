"""The networks of one model, and their weights as plain arrays."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pkgutil import resolve_name

import torch

from rl_summ.config.schema import Config
from rl_summ.config.workers import WORKERS
from rl_summ.data.batch import Rows
from rl_summ.data.example import Example, Sentence
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.model import Part
from rl_summ.forecast.reading import read
from rl_summ.policies.coherence import CoherenceModel
from rl_summ.policies.layers import Network
from rl_summ.policies.manager.manager import Manager
from rl_summ.policies.workers.base import Worker
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.weights import Weights


def network_names(config: Config) -> list[str]:
    needed = {
        "manager": True,
        "worker": config.rewrites,
        "coherence": config.has_coherence,
    }
    return [name for name, is_needed in needed.items() if is_needed]


def build_network(name: str, blueprint: Blueprint) -> Network:
    """With random weights that depend on the seed and the name alone."""
    with torch.random.fork_rng(devices=[]):
        # Not `torch.manual_seed`, which would seed every GPU's generator too.
        torch.default_generator.manual_seed(zlib.crc32(f"{blueprint.config.seed} {name}".encode()))
        if name == "manager":
            return Manager(blueprint).eval()
        if name == "worker":
            return _build_worker(blueprint).eval()
        return CoherenceModel(blueprint.config, blueprint.vocabulary).eval()


def _build_worker(blueprint: Blueprint) -> Worker:
    location = WORKERS[blueprint.config.worker.kind].location
    return resolve_name(f"rl_summ.policies.workers.{location}")(blueprint)


class Networks:
    """It is a `forecast.model.Model`."""

    manager: Manager
    worker: Worker | None = None
    coherence: CoherenceModel | None = None

    def __init__(self, blueprint: Blueprint, by_name: Mapping[str, Network] | None = None) -> None:
        self.blueprint, self.config, self.vocabulary = blueprint, blueprint.config, blueprint.vocabulary
        self.by_name = by_name or {name: build_network(name, blueprint) for name in network_names(self.config)}
        vars(self).update(self.by_name)
        if self.worker is not None and self.config.plans and "manager" in self.by_name:
            self.worker.take_advice(self._advise)
        self.tensors: dict[str, torch.Tensor] = {}
        for name, network in self.by_name.items():
            saved = network.state_dict()  # Has no temporary buffers, but names tied weights twice.
            unique = chain(network.named_parameters(), network.named_buffers())
            self.tensors |= {f"{name}.{key}": tensor for key, tensor in unique if key in saved}

    def encoder_rows(self, examples: Sequence[Example]) -> Rows:
        return self.manager.encoder_rows(examples)

    @torch.no_grad()
    def run(self, part: Part, rows: Rows) -> Rows:
        outputs = getattr(self.manager, part)(self.manager.tensors(rows))
        return {name: each.cpu().numpy() for name, each in outputs.items()}

    @torch.no_grad()
    def rewrite(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        assert self.worker
        is_searched = self.config.worker.kind != "cutter" or self.config.decoding.rerank
        return self.worker.rewrite(sentences, self.config.decoding.beam_size if is_searched else 1)

    def _advise(self, examples: Sequence[Example]) -> None:
        read(self, [ManagerInput.of(each, self.vocabulary) for each in examples])

    def names_in(self, networks: Iterable[str]) -> list[str]:
        prefixes = tuple(f"{network}." for network in networks)
        return [name for name in self.tensors if name.startswith(prefixes)]

    def weights(self, names: Iterable[str] | None = None) -> Weights:
        """Copies of the named weights, or of all."""
        names = self.tensors if names is None else names
        return {name: self.tensors[name].detach().to("cpu", copy=True).numpy() for name in names}

    @torch.no_grad()
    def load(self, weights: Weights) -> None:
        """Sets the given weights. An unknown name or another shape is an error."""
        for name, array in weights.items():
            if name not in self.tensors or self.tensors[name].shape != array.shape:
                raise ValueError(f"the weights {name} {array.shape} do not fit these networks")
            self.tensors[name].copy_(torch.tensor(array))
