"""Prepared documents and untrained networks, made without Ray."""

import json
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from conftest import tiny_config

import rl_summ
from rl_summ.config.loading import fit_to_data
from rl_summ.config.schema import Data
from rl_summ.data.corpus import Split, to_arrow
from rl_summ.data.example import encode_document
from rl_summ.data.labels import add_labels
from rl_summ.data.request import Request
from rl_summ.envs.episode import EnvContext
from rl_summ.envs.problem import Problem
from rl_summ.policies.networks import Networks
from rl_summ.store.blueprint import Blueprint
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

SAMPLE_FILE = Path(rl_summ.__file__).parent / "data" / "sample.jsonl"
SAMPLE = [json.loads(line) for line in SAMPLE_FILE.read_text(encoding="utf-8").splitlines()]


@cache
def vocabulary():
    counts = Counter(word for row in SAMPLE for word in set(tokenize(row["article"])))
    return Vocabulary.from_counts(counts, len(SAMPLE), 1000, min_documents=2)


def prepared(text, summary):
    example = encode_document("doc", text, split_sentences(text), vocabulary(), Data())
    add_labels([example], [summary], "ascii")
    return example


def asking(examples, **request):
    return [replace(example, request=Request(**request)) for example in examples]


def mixed_lengths():
    rows = [(row["article"], row["summary"]) for row in SAMPLE[:4]]
    return [prepared(*row) for row in [*rows, ("Yes. No.", "Yes."), ("Only one sentence is here.", "One sentence.")]]


def settings(overrides=None, preset="hysum-pointer"):
    facts = {"max_picks": 4, "rewrite_tokens": 12, "break_even": 0.2, "rouge_tokenizer": "ascii"}
    return fit_to_data(tiny_config(preset, overrides), facts | {"max_sentences": 100})


def rules_of(config, **more):
    return EnvContext(config, vocabulary(), "ascii", **more)


def problem_of(config, examples, **more):
    return Problem(rules_of(config, **more), Split([to_arrow(examples)]))


def sampled(networks, examples, seed=0, **more):
    """The lockstep runner's rollout, through RLlib modules that hold these very networks."""
    from rl_summ.policies.rl_modules import ManagerModule, WorkerModule
    from rl_summ.training.rollout import roll_out

    modules = {}
    for name, kind in {"manager": ManagerModule, "worker": WorkerModule}.items():
        if name in networks.by_name:
            modules[name] = kind(model_config={"name": name, "blueprint": networks.blueprint})
            modules[name].network = networks.by_name[name]
    return roll_out(modules, rules_of(networks.config, **more), examples, seed)


def random_networks(overrides=None, preset="hysum-pointer"):
    """With no weight left at zero, so that every path carries a signal."""
    networks = Networks(Blueprint(settings(overrides, preset), vocabulary()))
    networks.manager.start_from(None, mixed_lengths())
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, tensor in networks.tensors.items():
            if tensor.requires_grad and "embedding" not in name:
                tensor += 0.2 * torch.randn(tensor.shape, generator=generator)
    return networks
