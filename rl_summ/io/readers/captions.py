"""WebVTT and SubRip captions, as a transcript. A cue may end anywhere, so those of one speaker are joined."""

import html
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File
from rl_summ.io.readers.text import read_text

_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s([^<>]++)>")
_TAG = re.compile(r"</?[a-z\d][^<>]*+>", re.IGNORECASE)
_SPEAKER = re.compile(r"[^:]{1,60}:\s")


def read_captions(file: File) -> Extracted:
    turns: list[list[str]] = []
    for line, _ in groupby(_spoken_lines(read_text(file))):  # Rolling captions show each line twice.
        speaker = label[0] if (label := _SPEAKER.match(line)) else ""
        if not turns or speaker not in ("", turns[-1][0]):
            turns.append([speaker])
        turns[-1].append(line.removeprefix(speaker))
    return Extracted("\n\n".join(speaker + " ".join(said) for speaker, *said in turns))


def _spoken_lines(text: str) -> Iterator[str]:
    """Those after a cue's timing, up to a blank line. YouTube puts a line of spaces first."""
    is_in_cue = False
    for above, line in pairwise(["", *text.splitlines()]):
        if "-->" in line or not line.strip():
            is_in_cue = "-->" in line or (bool(line) and "-->" in above)
        elif is_in_cue:
            voices = _TAG.sub("", _VOICE.sub(r"\n\1: ", line))
            yield from filter(None, (html.unescape(each).strip() for each in voices.split("\n")))
