"""Splits: read from the names of files, or made by a hash of the text."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from rl_summ.common.errors import InputError
from rl_summ.io.files import Listing
from rl_summ.io.parts import Part
from rl_summ.io.tables import is_table

TRAIN, VALIDATION, TEST = "train", "validation", "test"
MIN_DOCUMENTS_TO_SPLIT = 5
MAX_HELD_OUT = 3000
_DOCUMENTS_PER_HELD_OUT = 10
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
    for part in parts:
        split = standard_name(part.file.relative_name.split("/")[0]) if is_dataset_dict else split_in_name(part)
        (groups.setdefault(split, []) if split else strays).append(part)
    if groups and strays:
        raise InputError(
            f"Cannot tell the split of {strays[0].file.name}, while other files name theirs. "
            "Put one of train, validation and test in its name or its folder's, or move it out."
        )
    return groups


def split_in_name(part: Part) -> str | None:
    *folders, stem = part.file.stem.lower().split("/")
    # The name of a single document is its title: "train delays.txt" tells no split.
    for name in [*folders, stem] if is_table(part.file) else folders:
        named = {_SPLIT_NAMES[word] for word in re.findall(r"[^\W\d_]+", name) if word in _SPLIT_NAMES}
        if len(named) == 1:
            return named.pop()
    return None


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
