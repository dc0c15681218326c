"""Every setting, with its default and meaning. A YAML file or KEY=VALUE names one by its dotted path."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic import model_validator as validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Data(Section):
    source: str | None = None
    """A file, folder, URI or hub id; `--data` sets it. Empty: the sample inside the package."""
    text_column: str | None = None
    """Empty: found by its usual names."""
    summary_column: str | None = None
    """Empty: found by its usual names."""
    limit: PositiveInt | None = None
    """Rows to read from each split."""
    max_sentences: int = Field(default=100, ge=8, le=1000)
    """Sentences that the manager reads at once. Training cuts longer documents; summarizing reads them in windows."""
    max_tokens: int = Field(default=100, ge=8, le=1000)
    """Tokens of a sentence that the networks read. Copies and rewards use the whole sentence."""
    vocabulary_size: int = Field(default=12_000, ge=32)
    """The most frequent words get their own embedding."""
    rouge_tokenizer: Literal["auto", "ascii", "unicode"] = "auto"
    """`ascii` is rouge-score's, with stemming. `auto` takes `unicode` when summaries are in another script."""


class WordVectors(Section):
    size: PositiveInt = 64
    """Width of the word embeddings of the manager, the built-in workers and the fluency model."""
    epochs: NonNegativeInt = 3
    """Passes of word2vec (CBOW) that start them. 0: a random start."""


class Manager(Section):
    words: Literal["bag", "lstm", "cnn", "transformer"] = "bag"
    """What turns a sentence's words into a vector."""
    context: Literal["lstm", "gru", "transformer"] = "lstm"
    """What relates a document's sentences to each other."""
    features: bool = True
    """Also read position, repetition and overlap features, and learn which words reach the reference."""
    hidden_size: int = Field(default=64, ge=4, multiple_of=2)
    """Units of each recurrent direction and of the attention. A sentence vector is twice as wide."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """In pretraining only."""
    transformer: str = "google-bert/bert-base-cased"
    """The hub id or folder of the encoder, for `words: transformer`."""
    finetune: bool = False
    """Train that encoder's own weights too."""
    finetune_rate: PositiveFloat = 2e-5
    """Their learning rate: that of the new layers would wreck them."""
    actions: Literal["both", "copy", "rewrite"] = "both"
    """What the manager may do with a sentence."""
    history: bool = True
    """Show the manager how much it has copied and rewritten so far (HySum eqs. 8 to 11)."""
    max_picks: int | None = Field(default=None, ge=1, le=100)
    """Most sentences in a summary. Empty: follows the training summaries' length."""


class Worker(Section):
    kind: Literal["cutter", "pointer_generator", "seq2seq"] = "cutter"
    """`cutter` deletes phrases, `pointer_generator` is the paper's, `seq2seq` is a `transformers` model."""
    hidden_size: PositiveInt = 96
    """Units of each encoder direction."""
    decoder_size: PositiveInt = 256
    """Units of the pointer-generator's decoder."""
    output_words: PositiveInt = 4000
    """Words that the pointer-generator can write without copying."""
    features: bool = True
    """Also read the tokens' repetition and position features."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """In pretraining only."""
    max_tokens: int | None = Field(default=None, ge=2, le=1000)
    """Longest generated rewrite. Empty: follows the training summaries' sentences."""
    min_fluency: float = Field(default=0.75, ge=0, le=1)
    """The cutter considers only cuts that keep this share of the sentence's fluency score."""
    break_even: float | None = Field(default=None, ge=0, le=1)
    """The cutter deletes phrases whose words have less chance of matching the reference. Empty: follows the data."""
    transformer: str = "google-t5/t5-small"
    """The hub id or folder of the model, for `kind: seq2seq`."""
    prefix: str = ""
    """Put before each sentence that the seq2seq model reads."""


class Coherence(Section):
    embedding_size: PositiveInt = 64
    """Width of its own word embeddings, which start from the word vectors when the widths match."""
    filters: tuple[PositiveInt, PositiveInt, PositiveInt] = (8, 8, 16)
    """Of ARC-II's three convolutions."""
    hidden_sizes: tuple[PositiveInt, PositiveInt] = (128, 64)
    """Of its two dense layers."""
    features: bool = True
    """Also show its dense layers the words that two sentences share, and how each begins and ends."""


class Fluency(Section):
    hidden_size: PositiveInt = 96
    """Units of each direction of its LSTM."""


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
    episodes: PositiveInt = 8
    """Episodes sampled for each document."""
    baseline: Literal["critic", "group", "none"] = "group"
    """`critic` is A2C. With `group` the critic corrects the mean of the document's other episodes."""
    entropy_weight: NonNegativeFloat = 0
    """Bonus for the manager's entropy."""
    train_encoder: bool = False
    """Otherwise sentence vectors are computed once and cached."""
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
    select_by: Literal["mean", "rouge1", "rouge2", "rougeLsum"] = "mean"
    """The validation score that picks the checkpoint. `mean` is of the other three."""
    keep: Literal["best", "last"] = "best"
    """`last` ignores that score: for a reward that you are willing to pay ROUGE for."""


class UserReward(Section):
    function: str = Field(pattern=r"^.+:\w+$")
    """`module:name` or `path/to/file.py:name`, called as `name(summary, document, reference)`."""
    weight: float = 1
    """Multiplies its result."""


class Decoding(Section):
    order: Literal["document", "pick"] = "document"
    """Of a summary's sentences."""
    beam_size: PositiveInt = 5
    """Of a generating worker, or of the take-or-skip manager."""
    rerank: bool = False
    """Choose among the worker's beams for the fewest repeated bigrams in the summary (Chen and Bansal)."""
    readable: bool = True
    """Pass over captions, bylines and link headlines, and do not open with a pronoun that points nowhere."""
    stop_bias: float = 0
    """Added to the score of stopping or skipping: positive gives shorter summaries."""


class Resources(Section):
    env_runners: NonNegativeInt = 1
    """Rollout workers, one CPU each. 0: sample in the main process."""
    learners: NonNegativeInt = 0
    """Data-parallel learners. 0: learn in the main process."""
    gpus_per_learner: float = Field(default=0, ge=0, le=1)
    """1, or a fraction to share a GPU."""
    cpus_per_learner: PositiveInt = 1
    """Also the learner's threads."""
    checkpoint_seconds: NonNegativeFloat = 60
    """Time between checkpoints."""


class Config(Section):
    task: Literal["copy_or_rewrite", "take_or_skip"] = "copy_or_rewrite"
    """HySum's decision process, or RNES's."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The same seed and resources repeat a run."""
    init_from: str | None = None
    """A run from scratch on the same data, to reuse its matching stages; or any other run or model, to fine-tune."""
    discount: float = Field(default=1, gt=0, le=1)
    """HySum's λ, RNES's γ."""
    coherence_weight: NonNegativeFloat = 0
    """RNES's λ. Above 0, a coherence model is trained first."""
    marker_scale: PositiveFloat = 1
    """HySum's γ: the rewrite marker's starting size, over the copy marker's."""
    worker_reward_weight: NonNegativeFloat = 0
    """HySum's β: how much of the worker's reward the manager earns."""
    rewards: dict[str, UserReward] = {}
    """Your own rewards, by the name to log them under."""

    data: Data = Data()
    word_vectors: WordVectors = WordVectors()
    manager: Manager = Manager()
    worker: Worker = Worker()
    coherence: Coherence = Coherence()
    fluency: Fluency = Fluency()
    coherence_training: CoherenceTraining = CoherenceTraining()
    fluency_training: Schedule = Schedule()
    manager_pretraining: ManagerPretraining = ManagerPretraining()
    worker_pretraining: Schedule = Schedule()
    rl: Reinforcement = Reinforcement()
    decoding: Decoding = Decoding()
    resources: Resources = Resources()

    @property
    def rewrites(self) -> bool:
        return self.task == "copy_or_rewrite" and self.manager.actions != "copy"

    @property
    def has_coherence(self) -> bool:
        return self.coherence_weight > 0 or self.coherence_training.always

    @property
    def has_fluency(self) -> bool:
        return self.rewrites and self.fluency_training.epochs > 0

    @validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.rl.baseline == "group" and self.rl.episodes < 2:
            raise ValueError("rl.baseline=group needs rl.episodes of 2 or more")
        if self.has_coherence and not self.coherence_training.epochs:
            raise ValueError("coherence_weight needs coherence_training.epochs above 0")
        if taken := {"rouge", "worker", "coherence", "total"} & set(self.rewards):
            raise ValueError(f"rewards.{taken.pop()} is the name of a built-in reward: choose another")
        return self
