"""`transformers` models, split into the small files that describe them and the weights that only training fetches.

Remote nodes and exported models have no hub to ask, so networks are built from a blueprint's files alone. Only a
LoRA worker also needs its base model, on every node.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from rl_summ.common.errors import InputError
from rl_summ.config.schema import Config
from rl_summ.policies.lora import BASE_FILE, Base, add_adapter
from rl_summ.store.blueprint import Blueprint

_LONGEST_INPUT = 512
"""In pieces. Attention's cost grows with the square, so models that could read more are held to it too."""
_LOADING = {"dtype": torch.float32, "trust_remote_code": False}


@dataclass(frozen=True)
class Role:
    folder: str
    section: str
    """Of the config, where `transformer` names the model."""
    auto_class: str

    def model_name(self, config: Config) -> str:
        return getattr(config, self.section).transformer

    def lora_rank(self, config: Config) -> int:
        return config.worker.lora_rank if self.section == "worker" else 0


ENCODER = Role("encoder", "manager", "AutoModel")
SEQ2SEQ = Role("rewriter", "worker", "AutoModelForSeq2SeqLM")
CAUSAL = Role("rewriter", "worker", "AutoModelForCausalLM")
_REWRITERS = {"seq2seq": SEQ2SEQ, "causal": CAUSAL}


class Pieces:
    """A tokenizer for which every text is only text: `[SEP]` or `</s>` in a document never becomes that token."""

    def __init__(self, tokenizer: Any, model_config: Any) -> None:
        self.tokenizer = tokenizer
        self.unknown: int | None = tokenizer.unk_token_id
        added = [id for id, token in tokenizer.added_tokens_decoder.items() if token.special]
        self.special = frozenset([*tokenizer.all_special_ids, *added])
        self.opening, self.closing = self.frame("text")
        limit = min(tokenizer.model_max_length, _LONGEST_INPUT)
        positions = getattr(model_config, "max_position_embeddings", None) or limit
        if positions < 0:  # XLNet's way to say that it has no limit.
            positions = limit
        # RoBERTa's kind cannot use its first two positions, which only its tokenizer's limit tells.
        self.room: int = (limit if limit <= positions else positions - 2) - len(self.opening) - len(self.closing)
        """Pieces of text that fit between the opening and closing tokens."""
        if self.room < 1:
            raise ValueError("its configuration leaves no room for text")

    def frame(self, side: str) -> tuple[list[int], list[int]]:
        """The tokens that the model expects before and after a `text` or a `text_target`."""
        encoded = self.tokenizer(**{side: "a"}, return_special_tokens_mask=True)
        ids, is_added = encoded["input_ids"], encoded["special_tokens_mask"]
        return ids[: is_added.index(0)], ids[len(ids) - is_added[::-1].index(0) :]

    def encode(self, texts: list[str]) -> list[list[int]]:
        rows = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
        # A SentencePiece model holds its special tokens as ordinary pieces too, and can still find them.
        plain = ((self.unknown if id in self.special else id for id in row) for row in rows)
        return [[id for id in row if id is not None] for row in plain]


def fetch_files(config: Config) -> dict[str, bytes]:
    """The configs and tokenizers of the models that these settings use, for `Blueprint.files`."""
    files: dict[str, bytes] = {}
    if config.manager.words == "transformer":
        files |= _fetch(ENCODER, config)
    if config.rewrites and config.worker.kind in _REWRITERS:
        files |= _fetch(_REWRITERS[config.worker.kind], config)
    return files


def build(role: Role, blueprint: Blueprint) -> tuple[Any, Pieces]:
    """The model and its tokenizer. Its weights are random, but for an adapter's base."""
    files = {Path(path).name: data for path, data in blueprint.files.items() if path.startswith(f"{role.folder}/")}
    if "config.json" not in files:
        raise InputError(f"The model lacks {role.folder}/config.json.")
    with _transformers() as transformers, _naming_the_setting(role, blueprint.config), TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        config = transformers.AutoConfig.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        auto_class, pieces = getattr(transformers, role.auto_class), Pieces(tokenizer, config)
        if rank := role.lora_rank(blueprint.config):
            model = Base(**json.loads(files[BASE_FILE])).load(auto_class, **_LOADING)
            add_adapter(model, rank)
            return model, pieces
        model = auto_class.from_config(config, **_LOADING)
    # `transformers` ties every T5's output layer to its embeddings, and unties it only on loading weights that differ.
    published = json.loads(files["config.json"])
    if role is SEQ2SEQ and False in (published.get("tie_word_embeddings"), published.get("scale_decoder_outputs")):
        head = model.get_output_embeddings()
        head.weight = nn.Parameter(head.weight.detach().clone())
    return _used_part(role, model), pieces


def load_weights(role: Role, config: Config, model: Any, check: Callable[[Any], None]) -> None:
    """Copies the pretrained weights in place, so that tied weights stay tied.

    Models differ in more ways than can be listed. So `check` tries ours beside the one that `transformers` loaded, and
    if it raises, the model is refused.
    """
    with _transformers() as transformers, _naming_the_setting(role, config):
        auto_class = getattr(transformers, role.auto_class)
        loaded = model if role.lora_rank(config) else auto_class.from_pretrained(role.model_name(config), **_LOADING)
        published, was_training = _used_part(role, loaded), model.training
        try:
            model.load_state_dict(published.state_dict())
            model.eval()
            with torch.no_grad():
                check(published)
        except Exception as error:
            kind = f"{loaded.config.model_type} models of transformers {transformers.__version__}"
            raise ValueError(f"rl-summ does not work with {kind}: {error}") from error
        model.train(was_training)


def require_same(ours: Tensor, expected: Tensor, what: str) -> None:
    if ours.shape != expected.shape or not torch.allclose(ours, expected, atol=1e-2, rtol=1e-3):
        raise ValueError(f"{what} differ from the published model's")


def _used_part(role: Role, model: Any) -> Any:
    return model.get_encoder() if role is ENCODER and model.config.is_encoder_decoder else model


def _fetch(role: Role, config: Config) -> dict[str, bytes]:
    name = role.model_name(config)
    with _transformers() as transformers, _naming_the_setting(role, config), TemporaryDirectory() as folder:
        model_config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if role is SEQ2SEQ and not model_config.is_encoder_decoder:
            raise ValueError("it is not a sequence-to-sequence model. A decoder-only one needs worker.kind=causal")
        if role is CAUSAL and model_config.is_encoder_decoder:
            raise ValueError("it is not a decoder-only model. It needs worker.kind=seq2seq")
        if role.lora_rank(config):
            Path(folder, BASE_FILE).write_bytes(Base.find(name).to_json())
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not any(map(str.isalnum, tokenizer.get_vocab())):
            raise ValueError("it has no tokenizer files")
        tokenizer.save_pretrained(folder)
        # As published: saving the parsed config would lose whether the output layer is tied.
        published, _ = transformers.PreTrainedConfig.get_config_dict(name)
        public = {key: value for key, value in published.items() if not key.startswith("_")}
        Path(folder, "config.json").write_text(json.dumps(public, indent=2))
        paths = sorted(path for path in Path(folder).iterdir() if path.is_file())
        return {f"{role.folder}/{path.name}": path.read_bytes() for path in paths}


@contextmanager
def _naming_the_setting(role: Role, config: Config) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{role.section}.transformer: cannot use {role.model_name(config)!r}: {reason}") from error


@contextmanager
def _transformers() -> Iterator[Any]:
    """The library, which takes seconds to import, with its notices and progress bars off for the while."""
    import transformers

    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
