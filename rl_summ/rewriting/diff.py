"""How a rewrite differs from its source, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_TOKEN = re.compile(r"\s*(?:\w+|\S)")


def aligned(source: str, rewrite: str) -> Iterator[tuple[bool, str, str]]:
    """Stretches of both in order, and whether they are the same. A word that only changed its case is."""
    before, after = _TOKEN.findall(source), _TOKEN.findall(rewrite)
    old_keys, new_keys = ([token.strip().casefold() for token in tokens] for tokens in (before, after))
    for change, start, end, new_start, new_end in SequenceMatcher(None, old_keys, new_keys, False).get_opcodes():
        yield change == "equal", "".join(before[start:end]), "".join(after[new_start:new_end])


def cut_spans(source: str, rewrite: str) -> list[tuple[int, int]]:
    """Where the source has words that the rewrite lacks."""
    spans, end = [], 0
    for is_same, old, _ in aligned(source, rewrite):
        end += len(old)
        if old and not is_same:
            spans.append((end - len(old.lstrip()), end))
    return spans
