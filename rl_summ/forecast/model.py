"""What setting out options and searching ask of a model, whether torch or ONNX Runtime runs it."""

from collections.abc import Sequence
from typing import Literal, Protocol

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.text.vocabulary import Vocabulary

Part = Literal["encode", "relate", "foresee", "judge"]
"""The manager's methods, in the order of use. Each takes named arrays and gives more."""


class Model(Protocol):
    config: Config
    vocabulary: Vocabulary

    def encoder_rows(self, examples: Sequence[Example]) -> Rows: ...

    def run(self, part: Part, rows: Rows) -> Rows: ...

    def rewrite(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """At least one rewrite of each sentence, best first."""


def token_rows(examples: Sequence[Example]) -> Rows:
    """All that the built-in encoders can read."""
    names = ("lengths", "tokens", "token_features", "sentence_features")
    return {name: pad([getattr(example, name) for example in examples]) for name in names}
