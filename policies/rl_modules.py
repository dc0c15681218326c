"""The networks as RLlib modules."""

from typing import Any

from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule, MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from torch import Tensor, nn

from rl_summ.data.batch import Batch
from rl_summ.policies.blueprint import Blueprint
from rl_summ.policies.manager import Manager
from rl_summ.policies.networks import Networks, build_network, network_names
from rl_summ.policies.workers.base import Worker


class SupervisedModule(TorchRLModule):
    """Any network in its supervised stage."""

    def setup(self) -> None:
        self.network = build_network(self.model_config["name"], self.model_config["blueprint"])

    def _forward_train(self, batch: Batch, **kwargs: Any) -> dict[str, Tensor]:
        if "log_probs" not in batch:  # Only a sampled batch has the sampler's.
            return self.network.train().supervised_terms(batch)
        # RLlib has just turned dropout on, which would make the learner's policy differ from the sampler's.
        for module in self.network.eval().modules():
            if isinstance(module, nn.RNNBase):
                module.train()  # cuDNN has no backward pass otherwise.
        return self._rescore(batch)

    def _rescore(self, batch: Batch) -> dict[str, Tensor]:
        raise NotImplementedError


class ManagerModule(SupervisedModule):
    network: Manager

    def _rescore(self, batch: Batch) -> dict[str, Tensor]:
        return self.network.replay(batch)


class WorkerModule(SupervisedModule):
    network: Worker

    def _rescore(self, batch: Batch) -> dict[str, Tensor]:
        return {"log_probs": self.network.log_probs(batch)}


def module_spec(blueprint: Blueprint, env: MultiAgentEnv) -> MultiRLModuleSpec:
    """RLlib wants spaces for every module, so the reward models, which never act, borrow the worker's."""
    specs = {}
    for name in network_names(blueprint.config):
        agent = name if name in env.agents else "worker"
        specs[name] = RLModuleSpec(
            module_class={"manager": ManagerModule, "worker": WorkerModule}.get(name, SupervisedModule),
            observation_space=env.observation_spaces[agent],
            action_space=env.action_spaces[agent],
            model_config={"name": name, "blueprint": blueprint},
        )
    return MultiRLModuleSpec(rl_module_specs=specs)


def networks_of(module: MultiRLModule, blueprint: Blueprint) -> Networks:
    return Networks(blueprint, {name: module[name].unwrapped().network for name in network_names(blueprint.config)})
