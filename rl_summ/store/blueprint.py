"""All that is needed to build a model's networks on any machine, apart from their weights."""

from __future__ import annotations

from dataclasses import dataclass, field

from rl_summ.config.schema import Config
from rl_summ.text.vocabulary import Vocabulary

STYLE_FILE = "house_style.json"
VERIFIER_FILE = "verifier.json"


@dataclass(frozen=True)
class Blueprint:
    config: Config
    """With the settings that follow the data filled in."""
    vocabulary: Vocabulary
    files: dict[str, bytes] = field(default_factory=dict)
    """A generating worker's style and verifier, and `transformers` configs and tokenizers, by their path in a model."""

    def __deepcopy__(self, memo: dict[int, object]) -> Blueprint:
        return self  # It never changes, and RLlib copies its config many times.
