"""The learner, for every stage that takes gradients."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import ray
import torch
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.policy.sample_batch import MultiAgentBatch
from torch import Tensor, nn

from rl_summ.cluster.readers import Library, Selection
from rl_summ.common.iterables import chunks
from rl_summ.data.batch import Batch
from rl_summ.data.corpus import array_column, from_arrow
from rl_summ.policies.layers import mixed_precision
from rl_summ.policies.rl_modules import networks_of
from rl_summ.store.weights import Packed, Weights
from rl_summ.training.memory import avoid_memory_stalls
from rl_summ.training.sample_batches import Share
from rl_summ.training.stages import Stage

_ENCODED_TOGETHER = 32
_OPTIMIZERS = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}


class Outcome(NamedTuple):
    """Of one learner's update."""

    terms: dict[str, float]
    """Its share of each logged term."""
    weights: "Weights | ray.ObjectRef | None"
    """From the first learner, if the runners need them."""


class SummaryLearner(TorchLearner):
    """Registers an optimizer for each network in each stage, and steps those of the stage that has begun."""

    def build(self) -> None:
        self._settings = self.config.blueprint.config
        if self.config.num_learners:
            torch.set_num_threads(self._settings.resources.cpus_per_learner)
        self.rank = torch.distributed.get_rank() if self.config.num_learners else 0
        self._library = Library()
        avoid_memory_stalls()
        super().build()

    def configure_optimizers(self) -> None:
        self.networks = networks_of(self.module, self.config.blueprint)
        for stage in self.config.stages:
            for network in self.networks.by_name:
                by_rate = defaultdict(list)
                for name, tensor in self._trained_in(stage, [network]).items():
                    by_rate[float(stage.learning_rate(name))].append(tensor)
                if by_rate:
                    groups = [{"params": tensors, "lr": rate, "initial_lr": rate} for rate, tensors in by_rate.items()]
                    self.register_optimizer(
                        module_id=network,
                        optimizer_name=stage.name,
                        optimizer=_OPTIMIZERS[stage.schedule.optimizer](groups, fused=True),
                        params=[tensor for tensors in by_rate.values() for tensor in tensors],
                    )

    def _trained_in(self, stage: Stage, networks: Iterable[str]) -> dict[str, Tensor]:
        tensors = {name: self.networks.tensors[name] for name in self.networks.names_in(networks)}
        return {name: tensor for name, tensor in tensors.items() if tensor.requires_grad and stage.trains(name)}

    def begin(self, stage: Stage, weights: Weights, optimizer_state: Weights) -> None:
        self._stage, self._trained = stage, self._trained_in(stage, self.networks.by_name)
        self.networks.load(weights)
        self._optimizers: dict[str, torch.optim.Optimizer] = {}
        for network in self.networks.by_name:
            self.module[network].unwrapped().cpu_bfloat16 = stage.schedule.cpu_bfloat16
            for stage_name, optimizer in self.get_optimizers_for_module(network):
                optimizer.state.clear()
                if stage_name == stage.name:
                    self._optimizers[network] = optimizer
        for key, array in optimizer_state.items():
            name, _, entry = key.rpartition(".")
            self._state_of(name)[entry] = torch.tensor(array, device=self.device)

    def _state_of(self, weight: str) -> dict[str, Tensor]:
        return self._optimizers[weight.partition(".")[0]].state[self._trained[weight]]  # type: ignore[no-any-return]

    def trained_weights(self) -> Weights:
        return self.networks.weights(self._trained)

    def optimizer_state(self) -> Weights:
        return {
            f"{name}.{entry}": value.to("cpu", copy=True).numpy()
            for name in self._trained
            for entry, value in self._state_of(name).items()
        }

    def learn(self, share: Share, step: int, rate: float) -> Outcome | None:
        """None if its rows were lost with their runner. No learner has then changed anything."""
        torch.manual_seed(self._stage.step_seed(step, self.rank))
        for group in self._groups():
            group["lr"] = group["initial_lr"] * rate
        self._objective = self._stage.objective()
        self._terms: dict[str, float] = defaultdict(float)
        try:
            batch = share.batch()
        except ray.exceptions.ObjectLostError:
            self._take_steps(MultiAgentBatch({}, 0))  # RLlib's learners all skip a step for which one has no rows.
            return None
        self._take_steps(batch)
        if self.rank or not self._stage.on_policy:
            return Outcome(self._terms, None)
        weights = self.trained_weights()
        return Outcome(self._terms, ray.put(Packed.of(weights)) if self.config.num_env_runners else weights)

    def _take_steps(self, batch: MultiAgentBatch) -> None:
        # RLlib's `num_epochs` would cycle the shorter of the manager's and the worker's rows to fill each pass.
        for _ in range(self._objective.passes):
            self.update(batch=batch)

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Batch, fwd_out: Batch) -> Tensor:
        terms = self._objective.terms(module_id, fwd_out, batch)
        shares = {name: (term * batch["weight"]).sum() for name, term in terms.items()}
        for name, share in zip(shares, torch.stack(list(shares.values())).tolist()):
            self._terms[f"{module_id}/{name}"] += share / self._objective.passes
        # Learners' gradients are averaged, and each holds only a share of the loss.
        return shares["loss"] * max(self.config.num_learners, 1)

    def postprocess_gradients(self, gradients_dict: dict[Any, Tensor]) -> dict[Any, Tensor]:
        """RLlib's own clipping has one limit for all stages, and turns a gradient that is not finite into zeros."""
        for group in self._groups():
            nn.utils.clip_grad_norm_(group["params"], self._stage.schedule.clip, error_if_nonfinite=True)
        return gradients_dict

    def apply_gradients(self, gradients_dict: dict[Any, Tensor]) -> None:
        for optimizer in self._optimizers.values():
            optimizer.step()

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self._optimizers.values() for group in optimizer.param_groups]

    @torch.inference_mode()
    def encode(self, documents: Selection) -> pa.RecordBatch:
        """The manager's sentence vectors, computed here because this is where the GPU is."""
        manager = self.networks.manager.eval()
        examples = from_arrow(self._library.rows(documents))
        vectors: dict[int, np.ndarray] = {}
        for indices in chunks(np.argsort([len(example) for example in examples], stable=True), _ENCODED_TOGETHER):
            with mixed_precision(self.device, self._settings.manager_pretraining.cpu_bfloat16):
                encodings = manager.encoder(
                    manager.tensors(manager.encoder.rows([examples[index] for index in indices]))
                )[0]
            vectors |= {
                index: row[: len(examples[index])] for index, row in zip(indices, encodings.half().cpu().numpy())
            }
        return pa.record_batch({"encodings": array_column("encodings", [vectors[i] for i in range(len(examples))])})
