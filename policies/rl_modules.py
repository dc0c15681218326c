"""The networks as RLlib modules.

A stock runner gives a module observations, from which it works out its state anew at every turn. The lockstep runner
keeps that state between turns, and gives the module the state itself.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule, MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from torch import Tensor, nn

from rl_summ.data.batch import Batch, pad
from rl_summ.data.example import Sentence
from rl_summ.policies.head import DecoderState, masked_log_softmax
from rl_summ.policies.layers import MASKED, Network, mixed_precision
from rl_summ.policies.manager import Manager
from rl_summ.policies.networks import Networks, build_network, network_names
from rl_summ.policies.observations import Reader, Situation
from rl_summ.policies.workers.base import Worker
from rl_summ.store.blueprint import Blueprint


class NetworkModule(TorchRLModule):
    """Any network, in its supervised stage. `model_config` has its `name` and the model's `blueprint`."""

    cpu_bfloat16 = False
    """The learner sets it for each stage."""

    def setup(self) -> None:
        self.blueprint, self.network = self._build()
        self._reader = Reader(self.blueprint)
        self.eval()  # After acting, RLlib puts a module back in the mode that it was in.

    def _build(self) -> tuple[Blueprint, Network]:
        blueprint = self.model_config["blueprint"]
        return blueprint, build_network(self.model_config["name"], blueprint)

    def _forward_train(self, batch: Batch, **kwargs: Any) -> dict[str, Any]:
        is_sampled = "log_probs" in batch or Columns.OBS in batch
        if is_sampled:  # RLlib has just turned dropout on, which would make this policy differ from the sampler's.
            for module in self.network.eval().modules():
                if isinstance(module, nn.RNNBase):
                    module.train()  # cuDNN has no backward pass otherwise.
        with mixed_precision(next(self.parameters()).device, self.cpu_bfloat16):
            return self._rescore(batch) if is_sampled else self.network.supervised_terms(batch)

    def _rescore(self, batch: Batch) -> dict[str, Any]:
        raise NotImplementedError


class ManagerModule(NetworkModule, ValueFunctionAPI):
    network: Manager

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        """Masked log-probabilities: over the env's actions for observations, and otherwise over the network's own."""
        if Columns.OBS in batch:
            return {Columns.ACTION_DIST_INPUTS: self._observe(batch[Columns.OBS])[Columns.ACTION_DIST_INPUTS]}
        if "review_features" in batch:
            return {Columns.ACTION_DIST_INPUTS: self.network.review_log_probs(batch["review_features"])}
        return {Columns.ACTION_DIST_INPUTS: masked_log_softmax(batch["decoder"].logits(), batch["action_mask"])}

    @torch.no_grad()
    def _forward_inference(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        outputs = self._observe(batch[Columns.OBS])
        del outputs[Columns.EMBEDDINGS]
        return outputs

    def _rescore(self, batch: Batch) -> dict[str, Any]:
        return self._observe(batch[Columns.OBS]) if Columns.OBS in batch else self.network.replay(batch)._asdict()

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        if embeddings is None:
            embeddings = self._observe(batch[Columns.OBS])[Columns.EMBEDDINGS]
        return self.network.critic(embeddings.float())[:, 0]  # type: ignore[no-any-return]

    def _observe(self, observations: Any) -> dict[str, Tensor]:
        """The distribution over the env's actions, the greedy one of them, and the critic's input."""
        situations, mask = self._reader.situations(observations), observations["action_mask"].bool()
        rows, size = torch.arange(len(mask), device=mask.device), observations["picked"].shape[1]
        decoder, logits, states, env_actions = self._follow(situations, size)
        log_probs = masked_log_softmax(logits, mask[:, env_actions])
        greedy = env_actions[self.network.head.greedy(decoder, log_probs[:, None])[:, 0]]
        spread = log_probs.new_full(mask.shape, MASKED).index_copy(1, env_actions, log_probs)
        if reviews := {row: each.review for row, each in enumerate(situations) if each.review}:
            features = self.network.tensors({"review_features": self.network.review_rows(list(reviews.values()))})
            choices = self._forward(features)[Columns.ACTION_DIST_INPUTS]
            rows = rows[list(reviews)]
            versions = rows.new_tensor([[each.sentence, size + each.sentence] for each in reviews.values()])
            spread = spread.index_fill(0, rows, MASKED).index_put((rows[:, None], versions), choices)
            greedy[rows] = spread[rows].argmax(1)
        return {Columns.ACTION_DIST_INPUTS: spread, Columns.ACTIONS: greedy, Columns.EMBEDDINGS: states}

    def _follow(self, situations: list[Situation], size: int) -> tuple[DecoderState, Tensor, Tensor, Tensor]:
        """The head's state, logits and critic's input after each row's steps, and the env's number for each logit."""
        manager, head = self.network, self.network.head
        rows = manager.rows([each.document for each in situations])
        env_actions = head.env_actions(rows["lengths"].shape[1], size)
        own_number = {action: number for number, action in enumerate(env_actions.tolist())}
        # An episode that is over may have taken a step past its last sentence, which the head cannot follow.
        taken = [[own_number[action] for action in each.actions][: len(each.document) - 1] for each in situations]
        more = {"steps": np.array([len(row) for row in taken]), "taken": pad([np.array(row, int) for row in taken])}
        batch = manager.tensors(rows | more | {"env_actions": env_actions})
        decoder = head.start(manager.encode(batch), batch, 1)
        logits, states = decoder.logits(), decoder.critic_input()
        for step, actions in enumerate(batch["taken"].unbind(1)):
            head.follow(decoder, actions[:, None])
            if (ends_here := (batch["steps"] == step + 1)[:, None, None]).any():
                logits, states = (
                    decoder.logits().where(ends_here, logits),
                    decoder.critic_input().where(ends_here, states),
                )
        return decoder, logits[:, 0], states[:, 0].detach(), batch["env_actions"]


class WorkerModule(NetworkModule):
    network: Worker

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        """Each sentence's best rewrite, and sampled ones."""
        if Columns.OBS not in batch:
            return {"exploration": self.network.explore(batch["sentences"], batch["samples"], batch["generator"])}
        generator = torch.Generator().manual_seed(int(torch.randint(2**62, ())))
        greedy, sampled, _ = self.network.explore(self._sentences(batch), 1, generator)
        return {Columns.ACTIONS: (np.array(greedy), np.array(sampled)[:, 0])}

    @torch.no_grad()
    def _forward_inference(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        rewrites = self.network.rewrite(self._sentences(batch), self.blueprint.config.decoding.beam_size)
        return {Columns.ACTIONS: (np.array([best for best, *_ in rewrites]),) * 2}

    def _sentences(self, batch: Mapping[str, Any]) -> list[Sentence]:
        return [each.document.sentence(each.sentence) for each in self._reader.situations(batch[Columns.OBS])]

    def _rescore(self, batch: Batch) -> dict[str, Any]:
        return {"log_probs": self.network.log_probs(batch)}


def multi_module_spec(blueprint: Blueprint, env: MultiAgentEnv) -> MultiRLModuleSpec:
    """RLlib wants spaces for every module, so the judges, which never act, borrow the worker's."""
    specs = {}
    for name in network_names(blueprint.config):
        agent = name if name in env.agents else "worker"
        specs[name] = RLModuleSpec(
            module_class={"manager": ManagerModule, "worker": WorkerModule}.get(name, NetworkModule),
            observation_space=env.observation_spaces[agent],
            action_space=env.action_spaces[agent],
            model_config={"name": name, "blueprint": blueprint},
        )
    return MultiRLModuleSpec(rl_module_specs=specs)


def networks_of(module: MultiRLModule, blueprint: Blueprint) -> Networks:
    return Networks(blueprint, {name: module[name].unwrapped().network for name in network_names(blueprint.config)})
