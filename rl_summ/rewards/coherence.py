"""What the coherence reward scores. `policies/coherence.py` has the network that scores it."""

from collections.abc import Sequence

Pair = tuple[str | None, str]
"""A sentence after the one before it. None is RNES's χ, which stands before a text's first sentence."""


def adjacent_pairs(sentences: Sequence[str]) -> list[Pair]:
    return list(zip([None, *sentences], sentences))
