"""What a run starts from: its corpus, its networks' first weights, and any run whose stages it can reuse."""

import math
from dataclasses import dataclass
from typing import Any

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.config.loading import changed, fit_to_data, flatten
from rl_summ.config.schema import Config
from rl_summ.data.corpus import Corpus
from rl_summ.data.example import Example
from rl_summ.data.prepare import Mapper, prepare
from rl_summ.data.word_vectors import word_vectors
from rl_summ.io.cache import key_of
from rl_summ.io.sources import Source
from rl_summ.io.storage import Folder
from rl_summ.policies.networks import Networks
from rl_summ.policies.pretrained import fetch_files
from rl_summ.policies.stored import load_model
from rl_summ.policies.workers.stylist import house_style_files
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.model_folder import BUILTIN_POINTER
from rl_summ.store.run_files import read_run
from rl_summ.store.weights import Weights, digest
from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.training.stages import Stage

_CALIBRATION_DOCUMENTS = 500
_HOW_A_POINTER_CHOOSES = (
    "manager.kind",
    "manager.sees_draft",
    "manager.share_odds",
    "worker.may_copy",
    "decoding.stop_rule",
)


@dataclass
class Start:
    corpus: Corpus
    facts: dict[str, Any]
    networks: Networks
    origin: str
    """Identifies the corpus and the first weights."""
    donor: Folder | None
    """A run on the same data."""
    inherited: Weights
    """From a model to fine-tune."""

    @property
    def _fresh(self) -> list[str]:
        return [name for name in self.networks.by_name if not any(key.startswith(f"{name}.") for key in self.inherited)]

    def stages_to_run(self, planned: list[Stage]) -> list[Stage]:
        config = self.networks.config
        stages = [stage for stage in planned if config.pretrain or stage.on_policy or stage.name in self._fresh]
        untaught = [] if config.data.summaries else [stage.name for stage in stages]
        if "worker" in untaught:
            raise InputError(
                "Pretraining the worker needs summaries, and data.summaries is false. Take it from a model that fits "
                "these settings, with init_from and pretrain=false."
            )
        if "manager" in untaught and not any(each.weight for each in config.rewards.values()):
            raise InputError(
                "Without summaries the manager is pretrained on the rewards, and coherence alone cannot do that. "
                "Add another reward, or set pretrain=false."
            )
        return stages

    def first_weights(self, mapper: Mapper) -> Weights:
        """Before any training."""
        config, fresh = self.networks.config, self._fresh
        vectors = word_vectors(self.corpus, config.word_vectors, config.seed, mapper) if fresh else None
        examples = self._examples()
        for name in fresh:
            self.networks.by_name[name].start_from(vectors, examples)
        return self.networks.weights() | self.inherited

    def _examples(self, count: int = _CALIBRATION_DOCUMENTS) -> list[Example]:
        train = self.corpus.splits["train"]
        return train.examples(range(0, len(train), max(len(train) // count, 1)))


def find_start(config: Config, source: Source, mapper: Mapper, stored: dict[str, Any] | None = None) -> Start:
    """`stored` is the run that is being resumed."""
    donor = parent = None
    if config.init_from:
        folder = Folder.at(config.init_from)
        if (run := read_run(folder)) and run["data"] == source.fingerprint and not run["fine_tuned"]:
            donor = folder
        else:
            wants_pointer = config.init_from == "builtin" and not config.plans
            parent = load_model(str(BUILTIN_POINTER) if wants_pointer else config.init_from)
            say(f"Fine-tuning the model in {config.init_from}, with its vocabulary.")
            if config.plans and parent.config.task == config.task and not parent.config.plans:
                say("Its manager is a pointer, and stays one.")
                own = dict(flatten(parent.config.model_dump()))
                config = changed(config, {key: own[key] for key in _HOW_A_POINTER_CHOOSES})
            if config.marker_scale not in (1, parent.config.marker_scale):
                raise InputError("marker_scale has no effect: the markers come from the model that init_from names.")
    files = fetch_files(config)
    public = public_vocabulary() if config.word_vectors.source == "public" else None
    corpus = prepare(source, config.data, mapper, parent.blueprint.vocabulary if parent else public)
    files |= house_style_files(config, corpus)
    # Some settings follow these facts, which a release that finds sentences better would measure differently.
    facts = stored["corpus"] if stored else corpus.facts
    if parent and not stored and not config.data.summaries:
        facts = facts | _lengths_like(parent.config, config.target_words, facts["tokens"] / facts["sentences"])
    networks = Networks(Blueprint(fit_to_data(config, facts), corpus.vocabulary, files))
    inherited = _inherit(parent, networks) if parent else {}
    return Start(corpus, facts, networks, key_of(corpus.identity, digest(inherited)), donor, inherited)


def _lengths_like(parent: Config, words: int, sentence_tokens: float) -> dict[str, Any]:
    """What references would have told: the parent's figures, with room for a summary of so many words."""
    picks = max(parent.manager.max_picks or 1, min(math.ceil(2 * words / sentence_tokens), 100))
    return {"max_picks": picks, "rewrite_tokens": parent.worker.max_tokens, "break_even": parent.worker.break_even}


def _inherit(parent: Networks, networks: Networks) -> Weights:
    """The weights of each network that the parent has in the same shape. A manager fits with or without a scorer."""

    def shapes(owner: Networks, name: str) -> dict[str, object]:
        return {
            key: owner.tensors[key].shape for key in owner.names_in([name]) if not key.startswith("manager.scorer.")
        }

    fitting = [name for name in networks.by_name if shapes(parent, name) == shapes(networks, name)]
    if not fitting:
        raise InputError("init_from: no network of that model fits these settings. Use the sizes in its config.json.")
    if others := [name for name in networks.by_name if name not in fitting]:
        say(f"init_from gives the {', '.join(fitting)}. It has no fitting {', '.join(others)}, which start afresh.")
    return parent.weights(name for name in parent.names_in(fitting) if name in networks.tensors)
