"""The way into RLlib, for algorithms, runners and learners of your own. See docs/rllib.md."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from gymnasium import spaces
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from rl_summ.cluster.connection import connected
from rl_summ.common.errors import InputError
from rl_summ.config.loading import changed
from rl_summ.config.schema import Config
from rl_summ.envs.multi_agent import MANAGER, WORKER, TurnTakingEnv
from rl_summ.envs.problem import Problem
from rl_summ.inference.playing import with_model
from rl_summ.policies.layers import Network
from rl_summ.policies.networks import Networks, build_network
from rl_summ.policies.rl_modules import ManagerModule, NetworkModule, WorkerModule
from rl_summ.policies.stored import load_model
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.vocabulary import Vocabulary

__all__ = ["ManagerWorkerEnv", "connected", "module_spec"]

_ENV_KEYS = ("data", "split", "settings", "coherence", "model")


class ManagerWorkerEnv(TurnTakingEnv):
    """The agents `manager` and `worker` take turns to summarize a document.

    `config` takes `data`, `split`, `settings` and `coherence` as the Gymnasium envs do. With `model`, the env plays by
    that model's settings.
    """

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        options = dict(config or {})
        if unknown := options.keys() - set(_ENV_KEYS):
            raise InputError(f"ManagerWorkerEnv takes {', '.join(_ENV_KEYS)}, not {min(unknown)!r}.")
        super().__init__({"problem": Problem.open(**with_model(**options))})


def module_spec(
    agent: Literal["manager", "worker"] = "manager",
    *,
    model: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> RLModuleSpec:
    """An agent's policy: untrained, or that of a model folder or "builtin". `settings` are those of `rl-summ train`."""
    if agent not in (MANAGER, WORKER):
        raise InputError(f"agent must be {MANAGER!r} or {WORKER!r}, not {agent!r}.")
    # An untrained network still needs words, and the usual size of each feature: the packaged model lends its own.
    source = load_model(None if model is None else os.fspath(model))
    plain = {"manager.history": False, "decoding.readable": False, "worker.break_even": source.config.worker.break_even}
    config = changed(changed(Config(), plain) if model is None else source.config, settings or {})
    if agent == WORKER and not config.rewrites:
        raise InputError("This model has no worker: it only copies.")
    weights = source.weights([name for name in source.tensors if model is not None or "_scale." in name])
    blueprint = replace(source.blueprint, config=config)
    return RLModuleSpec(
        module_class=_Manager if agent == MANAGER else _Worker,
        model_config={"name": agent, "blueprint": blueprint, "weights": weights, "is_trained": model is not None},
    )


class _StandAlone(NetworkModule):
    """No training pipeline loads its weights, or tells it which env it is in."""

    def _build(self) -> tuple[Blueprint, Network]:
        name, blueprint, weights = (self.model_config[key] for key in ("name", "blueprint", "weights"))
        shows_text = "text" in self.observation_space.spaces
        if self.model_config["is_trained"]:
            if not shows_text:
                raise InputError(
                    "A trained model reads the document's text, which a Gymnasium env shows only with model=."
                )
            networks = Networks(blueprint)
        else:
            blueprint = _fitted(blueprint, self.observation_space, shows_text)
            networks = Networks(blueprint, {name: build_network(name, blueprint)})
        networks.load({key: array for key, array in weights.items() if key in networks.tensors})
        return blueprint, networks.by_name[name]


class _Manager(_StandAlone, ManagerModule):
    pass


class _Worker(_StandAlone, WorkerModule):
    pass


def _fitted(blueprint: Blueprint, seen: spaces.Dict, shows_text: bool) -> Blueprint:
    task = "take_or_skip" if seen["action_mask"].shape == (2,) else "copy_or_rewrite"
    if shows_text:
        return replace(blueprint, config=changed(blueprint.config, {"task": task}))
    config = changed(
        blueprint.config, {"task": task, "manager": {"token_features": False, "sees_draft": False, "kind": "pointer"}}
    )
    words = int(seen["tokens"].high.max()) + 1  # type: ignore[attr-defined]
    return Blueprint(config, Vocabulary([str(number) for number in range(words)], [1.0] * words))
