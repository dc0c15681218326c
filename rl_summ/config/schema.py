"""Every setting, with its default and meaning. A YAML file or KEY=VALUE names one by its dotted path.

`networks.py` and `workers.py` have the rest.
"""

from __future__ import annotations

import json
import math
from contextlib import suppress
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator
from pydantic import model_validator as validator

from rl_summ.config.networks import Coherence, Manager, WordVectors
from rl_summ.config.section import Section
from rl_summ.config.workers import WorkerSettings

MAX_READ_SENTENCES = 1000
ROUGE_MEASURES = ("mean", "rouge1", "rouge2", "rougeLsum")
BUILT_IN_REWARDS = ("rouge", "coverage", "redundancy", "length", "answer")
"""Under `rewards`. The weights of `coherence` and `worker` were released under names of their own."""
OTHER_NAMES = {"rewards.coherence.weight": "coherence_weight", "rewards.worker.weight": "worker_reward_weight"}


class Data(Section):
    source: str | None = None
    """A file, folder, URI or hub id; `--data` sets it. Empty: the sample inside the package."""
    text_column: str | None = None
    """Empty: found by its usual names."""
    summary_column: str | None = None
    """Empty: found by its usual names."""
    query_column: str | None = None
    """Empty: found by its usual names, if there is one."""
    summaries: bool = True
    """False reads the documents alone, for rewards that need no reference."""
    teacher: str | None = Field(default=None, pattern=r"^.+:\w+$")
    """`path/to/file.py:name` or `module:name` of a function that writes a document's summary. See docs/data.md."""
    teacher_options: dict[str, str] = Field(default={})
    """Its keyword arguments."""
    format: str | None = None
    """Overrides the files' extensions; a document type applies to a table's cells. `--format` sets it."""
    encoding: str | None = None
    """Of text files, such as `cp1252`; `--encoding` sets it. Empty: UTF-8."""
    limit: PositiveInt | None = None
    """Rows to read from each split."""
    max_sentences: int | None = Field(default=None, ge=8, le=MAX_READ_SENTENCES)
    """Sentences that the manager reads at once. Empty: as many as the longest training document has, within 100 to
    1,000. Training cuts longer documents; summarizing reads them in windows."""
    max_tokens: int = Field(default=100, ge=8, le=1000)
    """Tokens of a sentence that the networks read. Copies and rewards use the whole sentence."""
    vocabulary_size: int = Field(default=12_000, ge=32)
    """The most frequent words get their own embedding."""
    vocabulary_min_documents: PositiveInt = 20
    """A corpus's word that fewer documents have is left out: it may be a name or a password, and models get shared."""
    rouge_tokenizer: Literal["auto", "ascii", "unicode"] = "auto"
    """`ascii` is rouge-score's, with stemming. `auto` takes `unicode` when summaries are in another script."""


class Schedule(Section):
    epochs: NonNegativeFloat = 2
    """Passes over the training documents; may be a fraction. 0 skips the stage."""
    min_updates: NonNegativeInt = 0
    """A small corpus is repeated up to this many updates, but at most ten times `epochs`."""
    batch_size: PositiveInt = 32
    """Documents an update, over all runners and learners."""
    optimizer: Literal["adam", "sgd"] = "adam"
    """Adam, or plain stochastic gradient descent."""
    learning_rate: PositiveFloat = 2e-3
    """At the start."""
    tuned_batch_size: PositiveInt | None = None
    """The batch that this stage's rates suit. With another `batch_size`, they are scaled to suit that."""
    decay: Literal["linear", "plateau", "none"] = "linear"
    """`linear` falls to zero; `plateau` halves the rate when validation does not improve."""
    clip: PositiveFloat = 2
    """Largest gradient norm of each network."""
    validations: PositiveInt = 2
    """Evenly spaced validations. The stage keeps the weights of the best."""
    validation_rows: PositiveInt = 3000
    """Documents that each validation reads."""
    cpu_bfloat16: bool = False
    """Mixed precision on a CPU that has bfloat16 instructions. A GPU always uses it."""

    @property
    def rate_factor(self) -> float:
        """Adam's rate grows with the square root of the batch, and plain gradient descent's in line with it."""
        ratio = self.batch_size / (self.tuned_batch_size or self.batch_size)
        return math.sqrt(ratio) if self.optimizer == "adam" else ratio


class ManagerPretraining(Schedule):
    labels: Literal["greedy", "aligned"] = "greedy"
    """The pointer's targets: the greedy oracle's path, or HySum's eq. 19."""
    temperature: PositiveFloat = 0.04
    """Greedy targets are softmax(marginal reward / temperature)."""


class CoherenceTraining(Schedule):
    always: bool = False
    """Train the coherence model even when `coherence_weight` is 0, to measure coherence."""


class Reinforcement(Schedule):
    epochs: NonNegativeFloat = 1
    learning_rate: PositiveFloat = 1e-3
    validations: PositiveInt = 4
    algorithm: Literal["a2c", "ppo"] = "a2c"
    """`a2c` takes one gradient step on each batch. `ppo` takes several, and limits how far they move the policy."""
    ppo_passes: PositiveInt = 4
    """Gradient steps on each batch."""
    ppo_clip: PositiveFloat = 0.2
    """An action gains nothing from changing its probability by more than this share."""
    seed: int = Field(default=0, ge=0, lt=2**16)
    """Another value repeats RL with other random choices, on the same pretraining."""
    episodes: PositiveInt = 8
    """Episodes sampled for each document."""
    baseline: Literal["critic", "group", "none"] = "group"
    """What a return is compared with. With `group` the critic corrects the mean of the document's other episodes."""
    critic_weight: NonNegativeFloat = 1
    """Multiplies the critic's squared error in the loss."""
    entropy_weight: NonNegativeFloat = 0
    """Bonus for the manager's entropy."""
    centre_worker_reward: bool = True
    """Pay a pick only what its worker's reward has over that of the document's other episodes: length earns nothing."""
    centre_coherence: bool = True
    """Likewise pay each pair of sentences only what it has over the batch's mean, and the opening nothing."""
    gate_learning_rate: PositiveFloat = 1e-2
    """At the start, for the layers with which a pointer reads drafts under `manager.sees_draft`."""
    gate_entropy_weight: NonNegativeFloat = 0.005
    """Bonus for the entropy of that choice. Without it, the first noisy batches settle the choice for good."""
    length_share: float = Field(default=0, ge=0, le=1)
    """Of documents, for which a planner is asked for a random number of words or sentences."""
    query_share: float = Field(default=0, ge=0, le=1)
    """Of documents, for which a planner's query is some words of one reference sentence, and is rewarded against it."""
    train_encoder: bool = False
    """Otherwise the encoder and the forecaster stay as pretraining left them."""
    encoder_rate_share: PositiveFloat = 1
    """Their learning rate, as a share of `learning_rate`."""
    train_worker: bool = True
    """False is HySum's EXT-RL."""
    worker_learning_rate: PositiveFloat = 1e-4
    """At the start."""
    worker_sentences: Literal["sent", "aligned"] = "sent"
    """The worker learns on what the manager sent it, or on eq. 19's sentences."""
    worker_objective: Literal["sentence", "summary"] = "sentence"
    """Self-critic compares ROUGE against one reference sentence (eq. 18), or of the whole summary."""
    worker_samples: PositiveInt = 1
    """Rewrites sampled for each sentence, up to `episodes`: a document's episodes take turns with them."""
    overlap: bool = False
    """Sample the next batch during the update, with weights that are one update old."""
    kl_weight: NonNegativeFloat = 0
    """The manager's penalty for leaving the policy that RL started from, for each nat of an episode's KL divergence."""
    select_by: str = "total"
    """What picks the checkpoint: `rouge1`, `rouge2`, `rougeLsum`, their `mean`, a reward's name, or their `total`."""
    keep: Literal["best", "last"] = "best"
    """`last` ignores that score: for a reward that you are willing to pay ROUGE for."""

    @property
    def selected_measure(self) -> str:
        """`select_by` as validation logs it."""
        return (
            self.select_by if self.select_by in ROUGE_MEASURES else f"reward/{self.select_by.removeprefix('reward/')}"
        )


class Reward(Section):
    function: str | None = Field(default=None, pattern=r"^.+:\w+$")
    """`module:name` or `path/to/file.py:name`; see docs/rewards.md. Empty: the built-in reward of that name."""
    weight: float = 1
    """Multiplies its result."""
    options: dict[str, Any] = Field(default={})
    """Its keyword arguments."""

    @field_validator("options")
    @classmethod
    def _check_storable(cls, options: dict[str, Any]) -> dict[str, Any]:
        with suppress(TypeError, ValueError):
            if json.loads(json.dumps(options)) == options:
                return options
        raise ValueError("a run stores them as JSON, so give texts, numbers, lists, and mappings with texts as keys")


class Decoding(Section):
    order: Literal["document", "pick"] = "document"
    """Of a summary's sentences."""
    beam_size: PositiveInt = 5
    """Of a planner, a generating worker, or the take-or-skip manager. A planner with 1 takes its likeliest actions."""
    policy_weight: PositiveFloat | None = None
    """A planner's search ranks a summary by its expected ROUGE plus this times the policy's log-probability of it.
    Empty: 0.0005 if ROUGE is the only reward, and otherwise 0.1, as only the policy knows of the other rewards."""
    forecast_weight: NonNegativeFloat | None = None
    """Multiplies that expected ROUGE. Empty: the weight of the reward `rouge`. At 0 the search follows the policy."""
    rerank: bool = False
    """Choose among the worker's beams for the fewest repeated bigrams in the summary (Chen and Bansal)."""
    readable: bool = True
    """Pass over captions, bylines, repeats, and sentences that need one that is left out."""
    need_weight: NonNegativeFloat = 0.05
    """What an unmet need costs under `readable`. With `coherence.kind=dependence` that is `coherence_weight`."""
    stop_rule: Literal["best_pick", "going_on"] = "going_on"
    """`best_pick` stops when that beats each single pick; `going_on`, where half of sampled episodes would have."""
    stop_bias: float = 0
    """Added to the score of stopping or skipping: positive gives shorter summaries."""
    rewrite_bias: float = 0
    """Added to the matches that a planner expects of a rewrite: positive shortens more sentences."""


class Resources(Section):
    env_runners: NonNegativeInt = 1
    """Rollout workers, one CPU each. 0: sample in the main process."""
    learners: NonNegativeInt = 0
    """Data-parallel learners. 0: learn in the main process."""
    gpus_per_learner: float = Field(default=0, ge=0, le=1)
    """1, or a fraction to share a GPU."""
    cpus_per_learner: PositiveInt = 1
    """Also the learner's threads."""
    teachers: PositiveInt = 4
    """The most documents that `data.teacher` is asked about at once, each in a process of its own."""
    cpus_per_teacher: NonNegativeInt = 1
    """0 for a teacher that only waits for a server."""
    gpus_per_teacher: float = Field(default=0, ge=0, le=1)
    """1, or a fraction to share a GPU."""
    checkpoint_seconds: NonNegativeFloat = 60
    """Time between checkpoints."""


class Config(Section):
    task: Literal["copy_or_rewrite", "take_or_skip"] = "copy_or_rewrite"
    """HySum's decision process, or RNES's."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """On CPUs, the same seed and resources repeat a run. A GPU adds in no fixed order, so its runs differ."""
    init_from: str | None = None
    """A run from scratch on the same data, to reuse its matching stages; or any other run or model, to fine-tune."""
    pretrain: bool = True
    """False takes the networks of the model in `init_from` straight to RL."""
    discount: float = Field(default=1, gt=0, le=1)
    """HySum's λ, RNES's γ."""
    coherence_weight: NonNegativeFloat = 0
    """RNES's λ. It weighs the reward that `coherence.kind` names."""
    marker_scale: PositiveFloat = 1
    """HySum's γ: the rewrite marker's starting size, over the copy marker's."""
    worker_reward_weight: NonNegativeFloat = 0
    """HySum's β: how much of the worker's reward the manager earns."""
    rewards: dict[str, Reward] = Field(default={})
    """By name: `rouge`, which weighs 1 unless it is listed, `coverage`, `redundancy`, `length`, `answer`, or yours."""
    target_words: PositiveInt = 60
    """The length of summary that the rewards `length` and `coverage` aim at."""
    loggers: list[dict[str, dict[str, Any]]] = Field(default=[], exclude=True, repr=False)
    """Tune's callbacks: `mlflow`, `wandb` or `module:Class`, each alone or with its arguments. Never stored."""

    data: Data = Data()
    word_vectors: WordVectors = WordVectors()
    manager: Manager = Manager()
    worker: WorkerSettings = WorkerSettings()
    coherence: Coherence = Coherence()
    coherence_training: CoherenceTraining = CoherenceTraining()
    manager_pretraining: ManagerPretraining = ManagerPretraining()
    worker_pretraining: Schedule = Schedule()
    rl: Reinforcement = Reinforcement()
    decoding: Decoding = Decoding()
    resources: Resources = Resources()

    @property
    def rewrites(self) -> bool:
        return self.task == "copy_or_rewrite" and self.manager.actions != "copy"

    @property
    def plans(self) -> bool:
        return self.task == "copy_or_rewrite" and self.manager.kind == "planner"

    @property
    def worker_is_advised(self) -> bool:
        """Whether the worker goes by the manager's forecast, and so has nothing to pretrain."""
        return self.plans and self.worker.kind == "cutter"

    @property
    def drafts_first(self) -> bool:
        """Whether the manager chooses with the worker's drafts in view. Otherwise the worker rewrites its picks."""
        return self.rewrites and (self.plans or self.manager.sees_draft)

    @property
    def forecast_weight(self) -> float:
        chosen = self.decoding.forecast_weight
        return max(self.rouge_weight, 0) if chosen is None else chosen

    @property
    def pays_dependence(self) -> bool:
        return self.coherence.kind == "dependence" and self.coherence_weight > 0

    @property
    def dependence_weight(self) -> float:
        """What an unmet need costs in the manager's gain."""
        if self.coherence.kind == "dependence":
            return self.coherence_weight
        return self.decoding.need_weight * self.decoding.readable

    @property
    def rouge_weight(self) -> float:
        return self.rewards.get("rouge", Reward()).weight

    @property
    def pays_only_rouge(self) -> bool:
        """Or besides that only dependence, which the search can work out too."""
        others = [each.weight for name, each in self.rewards.items() if name != "rouge"]
        return not any([*others, self.coherence_weight and not self.pays_dependence, self.worker_reward_weight])

    @property
    def learns_answers(self) -> bool:
        """Whether the data's answers are the manager's labels, and a summary is to keep one within `target_words`."""
        return not self.data.summaries and "answer" in self.rewards and not self.rewards["answer"].function

    @property
    def has_coherence(self) -> bool:
        """Whether the model has RNES's network."""
        return self.coherence.kind == "arc2" and (self.coherence_weight > 0 or self.coherence_training.always)

    @property
    def max_sentences(self) -> int:
        return self.data.max_sentences or MAX_READ_SENTENCES

    @field_validator("loggers", mode="before")
    @classmethod
    def _spell_out_loggers(cls, given: Any) -> Any:
        listed = given if isinstance(given, list) else [given] if given else []
        return [{each: {}} if isinstance(each, str) else each for each in listed]

    @validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.data.teacher and (self.data.summary_column or not self.data.summaries):
            raise ValueError("data.teacher writes the summaries, so it needs data.summaries=true and no summary_column")
        if self.data.teacher_options and not self.data.teacher:
            raise ValueError("data.teacher_options needs data.teacher")
        if self.rl.baseline == "group" and self.rl.episodes < 2:
            raise ValueError("rl.baseline=group needs rl.episodes of 2 or more")
        if self.word_vectors.source == "public" and self.word_vectors.size > 128:
            raise ValueError("word_vectors.size is at most 128 with word_vectors.source=public")
        if self.has_coherence and not self.coherence_training.epochs:
            raise ValueError("coherence_weight needs coherence_training.epochs above 0")
        for name, reward in self.rewards.items():
            if name in ("worker", "coherence", "total") or (name == "rouge" and reward.function):
                raise ValueError(f"rewards.{name} is the name of a built-in reward: choose another")
            if name not in BUILT_IN_REWARDS and not reward.function:
                built_in = ", ".join([*BUILT_IN_REWARDS, "coherence", "worker"])
                raise ValueError(f"rewards.{name}.function is needed, as the built-in rewards are {built_in}")
        return self
