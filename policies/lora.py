"""LoRA adapters. The base model's weights stay out of `state_dict`, so nothing trains, sends or stores them."""

import hashlib
import json
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from rl_summ.common.errors import InputError

BASE_FILE = "base.json"


class Base(NamedTuple):
    """The model that an adapter belongs to."""

    name: str
    """A hub id, or a folder."""
    revision: str
    """The hub's commit, or the SHA-256 of a folder's weights."""

    @classmethod
    def find(cls, name: str) -> "Base":
        if not find_spec("peft"):
            raise InputError(_NEEDS_PEFT)
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), _digest(Path(name)))
        from huggingface_hub import hf_hub_download

        return cls(name, Path(hf_hub_download(name, "config.json")).parent.name)

    def to_json(self) -> bytes:
        return json.dumps(self._asdict(), indent=1).encode()

    def load(self, auto_class: Any, **options: Any) -> Any:
        if not Path(self.name).is_absolute():
            return auto_class.from_pretrained(self.name, revision=self.revision, **options)
        if _digest(Path(self.name)) != self.revision:
            raise ValueError(
                f"{self.name} does not hold the weights that the adapter was trained on. If they have moved, "
                f"give their folder as the name in rewriter/{BASE_FILE}"
            )
        return auto_class.from_pretrained(self.name, **options)


_NEEDS_PEFT = "worker.lora_rank needs peft. In a clone of rl-summ, run: pip install '.[lora]'"


def add_adapter(model: Any, rank: int) -> None:
    """To every linear layer but the output's. It starts at zero."""
    if not find_spec("peft"):
        raise InputError(_NEEDS_PEFT)
    import peft

    with warnings.catch_warnings(action="ignore"):  # Of GPT-2's transposed layers, which it handles.
        peft.inject_adapter_in_model(peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"), model)
    model.register_state_dict_post_hook(_keep_the_adapter)
    model.register_load_state_dict_post_hook(_miss_only_the_adapter)


def _keep_the_adapter(model: Any, state: dict[str, Any], prefix: str, metadata: Any) -> None:
    for key in [key for key in state if key.startswith(prefix) and ".lora_" not in key]:
        del state[key]


def _miss_only_the_adapter(model: Any, keys: Any) -> None:
    keys.missing_keys[:] = [key for key in keys.missing_keys if ".lora_" in key]


def _digest(folder: Path) -> str:
    total = hashlib.sha256()
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("pytorch_model*.bin")]):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()
