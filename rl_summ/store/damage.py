"""Telling which of a model's files is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager

from safetensors import SafetensorError


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, SafetensorError) as error:
        raise ValueError(f"{name} is damaged: {error}") from error
