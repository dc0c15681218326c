"""Streams, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import islice
from typing import TypeVar

from rl_summ.common.errors import InputError

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """`itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def document_batches(
    documents: Iterable[Item], text_of: Callable[[Item], Sized], most: int = 250, most_chars: int = 4_000_000
) -> Iterator[list[Item]]:
    """Of bounded size, however long the texts are."""
    batch: list[Item] = []
    characters = 0
    try:
        for document in documents:
            batch.append(document)
            characters += len(text_of(document))
            if len(batch) == most or characters >= most_chars:
                yield batch
                batch, characters = [], 0
    except InputError:
        if batch:  # The documents before a bad one still get their turn.
            yield batch
        raise
    if batch:
        yield batch
