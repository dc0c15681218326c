"""What setting out options and searching ask of a model, whether torch or ONNX Runtime runs it."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol, TypeVar

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows, pad
from rl_summ.data.example import Example, Sentence
from rl_summ.text.vocabulary import Vocabulary

Part = Literal["encode", "relate", "foresee", "judge"]
"""The manager's methods, in the order of use. Each takes named arrays and gives more."""
Array = TypeVar("Array")

_ONLY_ENCODED = ("token", "query_", "matches", "use_", "sentence_features")


class Model(Protocol):
    config: Config
    vocabulary: Vocabulary

    def encoder_rows(self, examples: Sequence[Example]) -> Rows: ...

    def run(self, part: Part, rows: Rows) -> Rows: ...

    def rewrite(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """At least one rewrite of each sentence, best first."""


def for_judging(rows: Mapping[str, Array]) -> dict[str, Array]:
    """Without the large arrays that only the earlier parts read."""
    return {name: each for name, each in rows.items() if not name.startswith(_ONLY_ENCODED)}


def token_rows(examples: Sequence[Example]) -> Rows:
    """All that the built-in encoders can read."""
    names = ("lengths", "tokens", "token_features", "sentence_features")
    return {name: pad([getattr(example, name) for example in examples]) for name in names}
