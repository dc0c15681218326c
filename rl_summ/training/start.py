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
from rl_summ.io.sources import Source
from rl_summ.io.storage import Folder
from rl_summ.policies.networks import Networks
from rl_summ.policies.pretrained import fetch_files
from rl_summ.policies.stored import load_model
from rl_summ.policies.workers.stylist import house_style_files
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.migrations.resuming import EARLIER_BUILTIN, began_from
from rl_summ.store.model_folder import model_files, packaged_relevance
from rl_summ.store.run_files import read_run
from rl_summ.store.stage_keys import origin_of
from rl_summ.store.weights import Weights, digest
from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.training.stages import Stage

_ENCODER = "manager.encoder."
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
    """From a model to fine-tune, or from the run itself."""
    parent: str | None
    """The hash of the weights that `init_from` gave."""
    is_pretrained: bool
    """Whether the run has stored its pretrained model, and goes on from that."""

    @property
    def _fresh(self) -> list[str]:
        """The networks that inherit nothing, or only an encoder."""
        whole = {key.partition(".")[0] for key in self.inherited if not key.startswith(_ENCODER)}
        return [name for name in self.networks.by_name if name not in whole]

    def stages_to_run(self, planned: list[Stage]) -> list[Stage]:
        config = self.networks.config
        if self.is_pretrained:
            return [stage for stage in planned if stage.on_policy]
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
        return self.networks.weights() | packaged_relevance() | self.inherited

    def _examples(self, count: int = _CALIBRATION_DOCUMENTS) -> list[Example]:
        train = self.corpus.splits["train"]
        return train.examples(range(0, len(train), max(len(train) // count, 1)))


def find_start(config: Config, source: Source, mapper: Mapper, out: Folder | None = None) -> Start:
    """`out` may hold the run already. Its own words and weights then hold, whatever this release would make."""
    stored = read_run(out) if out else None
    kept = [out / name for name in ("pretrained", "model") if out and stored and out.has(f"{name}/config.json")]
    own = load_model(kept[0].location) if kept else None
    donor = parent = None
    if config.init_from:
        folder = Folder.at(config.init_from)
        if (run := read_run(folder)) and run["data"] == source.fingerprint and not run["fine_tuned"]:
            donor = folder
        elif own and stored and stored["fine_tuned"] and config.init_from == "builtin":
            parent = own  # The package may hold another model by now.
        else:
            parent = load_model(config.init_from)
            say(f"Fine-tuning the model in {config.init_from}, with its vocabulary.")
    config = _like_parent(config, parent.config) if parent else config
    model = own or parent
    public = public_vocabulary() if config.word_vectors.source == "public" else None
    files = own.blueprint.files if own else fetch_files(config)
    corpus = prepare(source, config.data, mapper, model.blueprint.vocabulary if model else public)
    style = {} if own else house_style_files(config, corpus)
    if parent and not config.data.summaries:  # There is nothing to learn a style from.
        style = {name: parent.blueprint.files.get(name, each) for name, each in style.items()}
    files = files | style
    # Some settings follow these facts, which a release that finds sentences better would measure differently.
    facts = stored["corpus"] if stored else corpus.facts
    if parent and not stored and not config.data.summaries:
        facts = facts | _lengths_like(parent.config, config.target_words, facts["tokens"] / facts["sentences"])
    networks = Networks(Blueprint(fit_to_data(config, facts), corpus.vocabulary, files))
    inherited = _inherit(parent, networks) if parent else {}
    first = digest(inherited) if inherited else None
    if stored and first != stored["fine_tuned"] and not (parent and (parent is own or _began_from(stored, config))):
        advice = EARLIER_BUILTIN if stored["fine_tuned"] and config.init_from == "builtin" else "Choose another --out."
        raise InputError(f"{out} holds another run: init_from gave it other first weights. {advice}")
    first = stored["fine_tuned"] if stored else first
    origin = origin_of(source.fingerprint, corpus.vocabulary.to_json(), first)
    return Start(corpus, facts, networks, origin, donor, own.weights() if own else inherited, first, own is not None)


def _began_from(run: dict[str, Any], config: Config) -> bool:
    is_migrated = run["fine_tuned"] and run["began_in_format"] == 1
    return bool(is_migrated and config.init_from != "builtin" and began_from(run, model_files(config.init_from)))


def _like_parent(config: Config, parent: Config) -> Config:
    """With the settings that a parent's weights bring along."""
    keys = ["word_vectors.source", "word_vectors.size"]
    if config.plans and parent.task == config.task and not parent.plans:
        say("Its manager is a pointer, and stays one.")
        keys += _HOW_A_POINTER_CHOOSES
    if config.marker_scale not in (1, parent.marker_scale) and (config.plans or not parent.plans):
        raise InputError("marker_scale has no effect: the markers come from the model that init_from names.")
    own = dict(flatten(parent.model_dump()))
    return changed(config, {key: own[key] for key in keys})


def _lengths_like(parent: Config, words: int, sentence_tokens: float) -> dict[str, Any]:
    """What references would have told: the parent's figures, with room for a summary of so many words."""
    picks = max(parent.manager.max_picks or 1, min(math.ceil(2 * words / sentence_tokens), 100))
    return {"max_picks": picks, "rewrite_tokens": parent.worker.max_tokens, "break_even": parent.worker.break_even}


def _inherit(parent: Networks, networks: Networks) -> Weights:
    """The weights of each network that the parent has in the same shape. Another kind of manager lends its encoder."""

    def shapes(owner: Networks, name: str) -> dict[str, object]:
        return {
            key: owner.tensors[key].shape for key in owner.names_in([name]) if not key.startswith("manager.scorer.")
        }

    fitting = [name for name in networks.by_name if shapes(parent, name) == shapes(networks, name)]
    if "manager" not in fitting and shapes(parent, "manager.encoder") == shapes(networks, "manager.encoder"):
        fitting.append("manager.encoder")
    if not fitting:
        raise InputError("init_from: no network of that model fits these settings. Use the sizes in its config.json.")
    if others := [name for name in networks.by_name if name not in fitting]:
        say(f"init_from gives the {', '.join(fitting)}. The rest of the {', '.join(others)} starts afresh.")
    return parent.weights(name for name in parent.names_in(fitting) if name in networks.tensors)
