"""The learner, for every stage that takes gradients."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from torch import Tensor, nn

from rl_summ.common.iterables import chunks
from rl_summ.data.batch import Batch
from rl_summ.data.corpus import array_column, from_arrow
from rl_summ.policies.networks import Weights
from rl_summ.policies.rl_modules import networks_of
from rl_summ.training.losses import manager_terms, worker_terms
from rl_summ.training.memory import avoid_memory_stalls
from rl_summ.training.stages import RL, Stage

_ENCODED_TOGETHER = 32


class SummaryLearner(TorchLearner):
    """Keeps one optimizer, which each stage replaces; RLlib's own are fixed for a learner's life."""

    def build(self) -> None:
        self._settings = self.config.blueprint.config
        if self.config.num_learners:
            torch.set_num_threads(self._settings.resources.cpus_per_learner)
        self.rank = torch.distributed.get_rank() if self.config.num_learners else 0
        avoid_memory_stalls()
        super().build()
        self.networks = networks_of(self.module, self.config.blueprint)

    def configure_optimizers(self) -> None:
        """See `begin`."""

    def begin(self, stage: Stage, weights: Weights, optimizer_state: Weights) -> None:
        self._stage = stage
        self.networks.load(weights)
        frozen = ("manager.encoder.",) if stage.name == RL and not self._settings.rl.train_encoder else ()
        tensors = {name: self.networks.tensors[name] for name in stage.weight_names(self.networks)}
        self._trained = {
            n: tensor for n, tensor in tensors.items() if tensor.requires_grad and not n.startswith(frozen)
        }
        grouped = defaultdict(list)
        for name, tensor in self._trained.items():
            grouped[name.partition(".")[0], self._rate_of(name)].append(tensor)
        groups = [{"params": tensors, "lr": rate, "initial_lr": rate} for (_, rate), tensors in grouped.items()]
        self._optimizer = (torch.optim.Adam if stage.schedule.optimizer == "adam" else torch.optim.SGD)(
            groups, fused=True
        )
        for key, array in optimizer_state.items():
            name, _, entry = key.rpartition(".")
            self._optimizer.state[self._trained[name]][entry] = torch.tensor(array, device=self._device)

    def _rate_of(self, name: str) -> float:
        if name.startswith("manager.encoder.words.encoder."):
            return float(self._settings.manager.finetune_rate)
        if self._stage.name == RL and name.startswith("worker."):
            return float(self._settings.rl.worker_learning_rate)
        return self._stage.schedule.learning_rate

    def trained_weights(self) -> Weights:
        return self.networks.weights(self._trained)

    def optimizer_state(self) -> Weights:
        return {
            f"{name}.{entry}": value.to("cpu", copy=True).numpy()
            for name, tensor in self._trained.items()
            for entry, value in self._optimizer.state.get(tensor, {}).items()
        }

    def update(self, *, timesteps: dict[str, Any], return_state: bool = False, **kwargs: Any) -> dict[str, Any]:
        """This learner's share of each logged term, and its new weights if they are asked for."""
        torch.manual_seed(self._stage.step_seed(timesteps["step"], self.rank))
        for group in self._optimizer.param_groups:
            group["lr"] = group["initial_lr"] * timesteps["rate"]
        self._terms: dict[str, float] = {}
        super().update(**kwargs)
        return {"terms": self._terms, "weights": self.trained_weights() if return_state else None}

    def _mixed_precision(self, on_cpu: bool) -> torch.autocast:
        if self._device.type == "cuda":
            return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported())
        return torch.autocast("cpu", torch.bfloat16, enabled=on_cpu and torch.cpu._is_avx512_bf16_supported())

    def _update(self, batch: dict[str, Batch]) -> tuple[Any, Any, Any]:
        with self._mixed_precision(self._stage.schedule.cpu_bfloat16):
            outputs = self.module.forward_train({name: dict(rows) for name, rows in batch.items()})
        losses = self.compute_losses(fwd_out=outputs, batch=batch)
        self.module.foreach_module(lambda _, module: module.zero_grad())
        torch.stack(list(losses.values())).sum().backward()
        for group in self._optimizer.param_groups:
            nn.utils.clip_grad_norm_(group["params"], self._stage.schedule.clip, error_if_nonfinite=True)
        self._optimizer.step()
        return outputs, {name: loss.detach() for name, loss in losses.items()}, {}

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Batch, fwd_out: Batch) -> Tensor:
        terms = fwd_out
        if self._stage.name == RL:
            is_manager = module_id == "manager"
            terms = manager_terms(fwd_out, batch, self._settings) if is_manager else worker_terms(fwd_out, batch)
        shares = {name: (term * batch["weight"]).sum() for name, term in terms.items()}
        self._terms |= {f"{module_id}/{name}": share.item() for name, share in shares.items()}
        # Learners' gradients are averaged, and each holds only a share of the loss.
        return shares["loss"] * max(self.config.num_learners, 1)

    @torch.inference_mode()
    def encode(self, documents: pa.RecordBatch) -> pa.RecordBatch:
        """The manager's sentence vectors, computed here because this is where the GPU is."""
        manager = self.networks.manager.eval()
        examples = from_arrow(documents)
        vectors: dict[int, np.ndarray] = {}
        for indices in chunks(np.argsort([len(example) for example in examples], stable=True), _ENCODED_TOGETHER):
            with self._mixed_precision(self._settings.manager_pretraining.cpu_bfloat16):
                encodings = manager.encode(manager.tensors(manager.rows([examples[index] for index in indices])))
            vectors |= {
                index: row[: len(examples[index])] for index, row in zip(indices, encodings.half().cpu().numpy())
            }
        return pa.record_batch({"encodings": array_column("encodings", [vectors[i] for i in range(len(examples))])})
