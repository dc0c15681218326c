"""The settings of the manager and of the judge of coherence."""

from typing import ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from rl_summ.config.section import Section


class WordVectors(Section):
    source: Literal["corpus", "public"] = "corpus"
    """`corpus` takes the words that 20 or more training documents have. `public` is a fixed English vocabulary."""
    size: PositiveInt = 64
    """Width of the word embeddings of the manager and the built-in workers. At most 128 with `public`."""
    epochs: NonNegativeInt = 3
    """Passes of word2vec (CBOW) that start a corpus's. 0: a random start."""


class Manager(Section):
    after_pretraining: ClassVar = ("actions", "history", "max_picks", "sees_draft", "share_odds")
    """Pretraining ignores these, so runs that differ in them share it."""

    kind: Literal["pointer", "planner"] = "pointer"
    """`pointer` is the papers'. `planner` forecasts the reference, and sees each action's likely gain."""
    shortlist: int = Field(default=12, ge=1, le=100)
    """How many sentences are read closely, for a forecast and for drafts. Any other can still be copied."""
    words: Literal["bag", "lstm", "cnn", "transformer"] = "bag"
    """What turns a sentence's words into a vector."""
    context: Literal["lstm", "gru", "transformer"] = "lstm"
    """What relates a document's sentences to each other."""
    features: bool = True
    """Also read position, repetition and overlap features, and learn which words reach the reference."""
    token_features: bool = True
    """With `features`, false leaves out all but the sentence features, which is all that a Gymnasium env shows."""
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
    sees_draft: bool = False
    """The worker drafts the shortlist first, and the manager chooses with the drafts in view. A planner always does."""
    share_odds: bool = True
    """A sentence's two versions share the odds that pretraining gave it against stopping. False doubles them."""
    history: bool = True
    """Show the manager how much it has copied and rewritten so far (HySum eqs. 8 to 11)."""
    max_picks: int | None = Field(default=None, ge=1, le=100)
    """Most sentences in a summary. Empty: follows the training summaries' length."""


class Coherence(Section):
    kind: Literal["arc2", "dependence"] = "arc2"
    """`dependence` charges for each sentence that needs one left out. `arc2` is RNES's network, with these sizes."""
    embedding_size: PositiveInt = 64
    """Width of its own word embeddings, which start from the word vectors when the widths match."""
    filters: tuple[PositiveInt, PositiveInt, PositiveInt] = (8, 8, 16)
    """Of ARC-II's three convolutions."""
    hidden_sizes: tuple[PositiveInt, PositiveInt] = (128, 64)
    """Of its two dense layers."""
    features: bool = True
    """Also show its dense layers the words that two sentences share, and how each begins and ends."""
    recipe: Literal["paper", "quick"] = "paper"
    """`quick` learns from less data: its first weights match words, its loss is logistic, some negatives are easy."""
