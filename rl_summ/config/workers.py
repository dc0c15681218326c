"""The kinds of worker, and their settings. To add one, write a file in `policies/workers/` and a line here."""

from typing import ClassVar, Literal, NamedTuple

from pydantic import Field, PositiveInt

from rl_summ.config.section import Section


class WorkerKind(NamedTuple):
    location: str
    """`module:Class` in `policies/workers/`. Imported only when it is used, as some are slow to import."""
    settings: str = ""
    """The `worker.*` settings that it reads, of those that not every worker does."""


_GENERATING = "max_tokens house_style min_confidence min_verified verifier_weight omit_refused"

WORKERS = {
    "cutter": WorkerKind("cutter:Cutter", "hidden_size features break_even may_copy"),
    "pointer_generator": WorkerKind(
        "pointer_generator:PointerGenerator",
        f"{_GENERATING} hidden_size features decoder_size output_words",
    ),
    "seq2seq": WorkerKind("seq2seq:Seq2Seq", f"{_GENERATING} transformer prefix lora_rank"),
    "causal": WorkerKind("causal:Causal", f"{_GENERATING} transformer prefix lora_rank"),
}


class WorkerSettings(Section):
    after_pretraining: ClassVar = (
        "break_even",
        "may_copy",
        "min_confidence",
        "min_verified",
        "verifier_weight",
        "omit_refused",
    )
    """Pretraining ignores these, so runs that differ in them share it."""

    kind: Literal[*WORKERS] = "cutter"  # type: ignore[valid-type]
    """`cutter` deletes phrases, `pointer_generator` is the paper's, `seq2seq` and `causal` are from `transformers`."""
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
    house_style: bool = False
    """Learn the words that the training summaries keep adding, and write those where the document supports them."""
    min_confidence: float = Field(default=0, ge=0, le=1)
    """A generated rewrite gives way to its source if the geometric mean of its tokens' probabilities is lower."""
    min_verified: float = Field(default=0.5, gt=0, le=1)
    """The verifier's veto: a generated sentence that it scores lower is refused."""
    verifier_weight: float = Field(default=0.1, ge=0)
    """In RL, what the verifier's score of a sampled rewrite adds to the worker's reward."""
    omit_refused: bool = False
    """A refused rewrite is left out, not replaced by its source. With `manager.sees_draft` the manager chooses."""
    break_even: float | None = Field(default=None, ge=0, le=1)
    """The cutter deletes phrases whose words have less chance of matching the reference. Empty: follows the data."""
    may_copy: bool = True
    """The cutter may choose to cut nothing. False: it cuts wherever it can, and leaves that choice to the manager."""
    transformer: str = "google-t5/t5-small"
    """The hub id or folder of the model, for the kinds `seq2seq` and `causal`."""
    prefix: str = ""
    """Put before each sentence that the `transformers` model reads."""
    lora_rank: int = Field(default=0, ge=0, le=1024)
    """Train, send and store only a LoRA adapter of this rank. 0: the whole `transformers` model."""

    @property
    def generates(self) -> bool:
        return "min_verified" in WORKERS[self.kind].settings
