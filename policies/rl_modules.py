"""The networks as RLlib modules.

A stock runner gives a module observations, from which it reads the document anew at every turn. The lockstep runner
reads it once, and gives the module what came of that.
"""

from collections.abc import Mapping
from functools import cached_property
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
from torch.nn import functional as F

from rl_summ.data.batch import Batch, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.envs.actions import as_shown, merged_actions
from rl_summ.envs.rules import PartialSummaries
from rl_summ.forecast.options import with_drafts
from rl_summ.forecast.reading import read
from rl_summ.policies.greedy import Greedy
from rl_summ.policies.layers import MASKED, Network, mixed_precision
from rl_summ.policies.manager.manager import Manager
from rl_summ.policies.networks import Networks, build_network, network_names
from rl_summ.policies.observations import Reader, Situation
from rl_summ.policies.workers.base import Worker
from rl_summ.store.blueprint import Blueprint

_READ_TOGETHER = 43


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
    _last_read: tuple[object, Batch] = (None, {})

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        """Masked log-probabilities: over the public actions for observations, and otherwise over `envs.rules`'."""
        if Columns.OBS in batch:
            return {Columns.ACTION_DIST_INPUTS: self._observe(batch[Columns.OBS])[Columns.ACTION_DIST_INPUTS]}
        judged = self.network.judge_going(batch, batch["is_going"])
        return {Columns.ACTION_DIST_INPUTS: judged["log_probs"], Columns.STATE_OUT: judged["next_history"]}

    @torch.no_grad()
    def _forward_inference(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        outputs = self._observe(batch[Columns.OBS])
        del outputs[Columns.EMBEDDINGS]
        return outputs

    def _rescore(self, batch: Batch) -> dict[str, Any]:
        return self._observe(batch[Columns.OBS]) if Columns.OBS in batch else self.network.replay(batch)._asdict()

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        return (self._observe(batch[Columns.OBS])[Columns.EMBEDDINGS] if embeddings is None else embeddings).sum(1)

    def _observe(self, observations: Any) -> dict[str, Tensor]:
        """The distribution over the public actions, the greedy one of them, and the critic's values."""
        situations, size = self._reader.situations(observations), observations["picked"].shape[1]
        mask = observations["action_mask"].bool()
        follow = self._follow_text if "text" in observations else self._follow_numbers
        judged, greedy = follow(situations, mask.cpu().numpy(), size)
        log_probs = judged["log_probs"][:, 0]
        public, chosen = (
            torch.tensor(each, device=mask.device) for each in (merged_actions(log_probs.shape[1] // 2, size), greedy)
        )
        if self.blueprint.config.task == "copy_or_rewrite":
            spread = log_probs.new_full(mask.shape, MASKED).index_copy(1, public, log_probs)
            action = public[chosen]
        else:  # To skip is to take a later sentence next, or none.
            ahead = public - public.new_tensor([each.step for each in situations])[:, None]
            spread = torch.stack(
                [log_probs.masked_fill(~own, MASKED).logsumexp(1) for own in (ahead > 0, ahead == 0)], 1
            )
            action = (ahead.gather(1, chosen[:, None])[:, 0] == 0).long()
        spread = spread.masked_fill(~mask, MASKED).log_softmax(1)
        action = torch.where(mask.gather(1, action[:, None])[:, 0], action, spread.argmax(1))
        return {Columns.ACTION_DIST_INPUTS: spread, Columns.ACTIONS: action, Columns.EMBEDDINGS: judged["values"][:, 0]}

    def _follow_text(self, situations: list[Situation], mask: np.ndarray, size: int) -> tuple[Batch, np.ndarray]:
        """Goes through each row's picks by the env's own rules, as the search would have."""
        manager, model = self.network, Networks(self.blueprint, {"manager": self.network})
        drafts = {(row, index): text for row, each in enumerate(situations) for index, text in enumerate(each.drafts)}
        options = with_drafts(read(model, [each.source for each in situations if each.source]), drafts)
        actions = pad([np.array([*each.picks, 0]) for each in situations])[:, None]
        limits = as_shown(options, model.config).limits
        summaries, masks = PartialSummaries(limits, 1), []
        for step in range(actions.shape[2]):
            masks.append(summaries.allowed())
            summaries.add(actions[..., step])
        rows, last = np.arange(len(situations)), np.array([len(each.picks) for each in situations])
        allowed = np.stack(masks, 2)
        if self.blueprint.config.task == "copy_or_rewrite":  # The env may have other settings than the model.
            allowed[rows, 0, last] = mask[:, merged_actions(allowed.shape[3] // 2, size)]
        batch = manager.tensors(options.rows | {"actions": actions, "action_masks": allowed})
        steps = list(manager.follow(manager.read(batch), batch["actions"], batch["action_masks"]))
        greedy, chosen = Greedy(model.config.decoding, limits["in_order"]), np.zeros(len(rows), np.int64)
        for step, judged in enumerate(steps):
            log_probs = judged["log_probs"].detach().cpu().numpy()
            preferred = greedy.prefer(log_probs, allowed[:, :, step], actions[..., :step])
            chosen = np.where(last == step, preferred.action[:, 0], chosen)
        return {name: torch.stack([each[name] for each in steps])[last, rows] for name in steps[0]}, chosen

    def _follow_numbers(self, situations: list[Situation], mask: np.ndarray, size: int) -> tuple[Batch, np.ndarray]:
        """In groups of like length: a minibatch's longest document is about three times its usual one."""
        order = np.argsort([-len(each.document) for each in situations], kind="stable")
        groups = np.array_split(order, -(-len(order) // _READ_TOGETHER))
        parts, chosen = zip(*(self._judge_numbers([situations[row] for row in own], mask[own], size) for own in groups))
        actions, back = parts[0]["log_probs"].shape[2], order.argsort()
        for each in parts:
            each["log_probs"] = F.pad(each["log_probs"], (0, actions - each["log_probs"].shape[2]), value=MASKED)
        judged = {name: torch.cat([each[name] for each in parts])[back] for name in ("log_probs", "values")}
        return judged, np.concatenate(chosen)[back]

    def _judge_numbers(self, situations: list[Situation], mask: np.ndarray, size: int) -> tuple[Batch, np.ndarray]:
        numbers: dict[Example, int] = {}
        own = [numbers.setdefault(each.document, len(numbers)) for each in situations]
        read = self._read_numbers(list(numbers), goes_on=all(each.step for each in situations))
        public = merged_actions(read["lengths"].shape[1], size)
        if self.blueprint.config.task == "copy_or_rewrite":
            allowed = mask[:, public]
        else:
            steps, lengths = np.array([(each.step, len(each.document)) for each in situations]).T[..., None]
            allowed = (public == 2 * size) | ((public >= steps) & (public < lengths))
        picks = pad([np.array([0, *each.picks]) for each in situations])
        history = np.zeros((len(mask), 1, 2), np.float32)
        state = {"picks": picks[:, None], "allowed": allowed[:, None], "history": history, "document": np.array(own)}
        batch = self.network.tensors(state)
        judged = self.network.judge(
            batch | {name: each.index_select(0, batch["document"]) for name, each in read.items()}
        )
        greedy = Greedy(self.blueprint.config.decoding, np.zeros(len(mask), bool))  # It sees this step alone.
        log_probs = judged["log_probs"].detach().cpu().numpy()
        return judged, greedy.prefer(log_probs, allowed[:, None], picks[:, None]).action[:, 0]

    def _read_numbers(self, documents: list[Example], goes_on: bool) -> Batch:
        """An episode's later turns take the first one's reading, unless the weights have changed since."""
        key = documents, [each._version for each in self._weights], torch.is_inference_mode_enabled()
        if goes_on and not torch.is_grad_enabled() and self._last_read[0] == key:
            return self._last_read[1]
        read = self.network.read_numbers(self.network.tensors(self.network.encoder_rows(documents)))
        self._last_read = (None, {}) if torch.is_grad_enabled() else (key, read)
        return read

    @cached_property
    def _weights(self) -> list[Tensor]:
        return list(self.network.parameters())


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
