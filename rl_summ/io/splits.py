"""Splits: read from the names of files, or made by a hash of the text."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.io.files import Listing
from rl_summ.io.parts import Part
from rl_summ.io.tables import is_table

TRAIN, VALIDATION, TEST = "train", "validation", "test"
MIN_DOCUMENTS_TO_SPLIT = 5
MAX_HELD_OUT = 3000
_DOCUMENTS_PER_HELD_OUT = 10
_SHARD = re.compile(r"\d[-_ ]of[-_ ]\d+(-[0-9a-f]+$)?|(?<![a-z])(part|shard)[-_ ]?\d")
"""As in train-00000-of-00002-5f3a9c, or train_part1."""
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "val", "valid", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def standard_name(split: str) -> str:
    return _SPLIT_NAMES.get(split.lower(), split)


def in_usual_order(splits: Iterable[str]) -> tuple[str, ...]:
    ranks = {TRAIN: 0, VALIDATION: 1, TEST: 2}
    return tuple(sorted(splits, key=lambda split: (ranks.get(split, len(ranks)), split)))


def group_by_split(parts: list[Part], listing: Listing) -> dict[str, list[Part]]:
    """Empty if the names tell no splits."""
    if not listing.is_folder:
        return {}
    is_dataset_dict = any(file.relative_name == "dataset_dict.json" for file in listing.files)
    groups: dict[str, list[Part]] = {}
    strays: list[Part] = []
    named = named_splits(parts)
    for part in parts:
        split = standard_name(part.file.relative_name.split("/")[0]) if is_dataset_dict else named.get(part.file.stem)
        (groups.setdefault(split, []) if split else strays).append(part)
    if groups and strays:
        raise InputError(
            f"Cannot tell the split of {strays[0].file.name}, while other files name theirs. "
            "Put it in a folder called train, validation or test, name it like the others, or move it out."
        )
    return groups


def named_splits(parts: list[Part]) -> dict[str, str]:
    """By each file's stem. A name tells a split if it is that word, or if a sibling's has another in its place."""
    readings = {part.file.stem: list(_readings(part)) for part in parts}
    siblings: dict[_Pattern, set[str]] = {}
    for pattern, split in chain.from_iterable(readings.values()):
        siblings.setdefault(pattern, set()).add(split)
    return {
        stem: split
        for stem, own in readings.items()
        for pattern, split in reversed(own)  # The outermost name has the last word.
        if not (pattern.before or pattern.after) or len(siblings[pattern]) > 1
    }


class _Pattern(NamedTuple):
    """A name's words around that of a split."""

    folder: tuple[str, ...]
    before: tuple[str, ...]
    after: tuple[str, ...]


def _readings(part: Part) -> Iterator[tuple[_Pattern, str]]:
    *folders, stem = part.file.stem.lower().split("/")
    # The name of a single document is its title: "train.txt" tells no split.
    for depth, name in enumerate([*folders, stem] if is_table(part.file) else folders):
        words = tuple(re.findall(r"[^\W\d_]+", _SHARD.sub(" ", name)))
        for at, word in enumerate(words):
            if word in _SPLIT_NAMES:
                yield _Pattern(tuple(folders[:depth]), words[:at], words[at + 1 :]), _SPLIT_NAMES[word]


@dataclass(frozen=True)
class Holdout:
    """The tenth of the documents with the lowest hashes. It depends on neither their order nor their format."""

    highest_hash: int
    held_out_rows: int
    kept_rows: int

    @classmethod
    def choose(cls, texts: Iterable[str], source_name: str) -> Holdout:
        enough = MAX_HELD_OUT * _DOCUMENTS_PER_HELD_OUT
        copies: Counter[int] = Counter()
        rows = 0
        for text in texts:
            rows += 1
            copies[text_hash(text)] += 1
            if len(copies) > 2 * enough:  # Only the lowest can matter, so memory stays bounded.
                copies = Counter(dict(sorted(copies.items())[:enough]))
        if len(copies) < MIN_DOCUMENTS_TO_SPLIT:
            raise InputError(
                f"{source_name} has {len(copies)} different usable document(s). "
                f"At least {MIN_DOCUMENTS_TO_SPLIT} are needed to set some aside for validation."
            )
        lowest = sorted(copies)[: max(1, min(len(copies), enough) // _DOCUMENTS_PER_HELD_OUT)]
        held_out_rows = sum(copies[value] for value in lowest)
        return cls(lowest[-1], held_out_rows, rows - held_out_rows)

    def split_of(self, text: str) -> str:
        return VALIDATION if text_hash(text) <= self.highest_hash else TRAIN


def text_hash(text: str) -> int:
    """Equal for copies that differ only in case and spacing."""
    return int.from_bytes(hashlib.sha256("".join(text.casefold().split()).encode()).digest()[:8])
