"""What the steps share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rl_summ.store.weights import Weights

Json = dict[str, Any]


class Model(NamedTuple):
    settings: Json
    weights: Weights
    graphs: dict[str, bytes]


def filled(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> Json:
    """Nested settings, with the defaults of those that they lack."""
    result = {**defaults, **settings}
    return result | {name: filled(result[name], inner) for name, inner in defaults.items() if isinstance(inner, dict)}
