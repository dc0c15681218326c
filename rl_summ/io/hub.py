"""Data sets on the Hugging Face hub."""

from __future__ import annotations

import os
import re

from rl_summ.common.errors import InputError
from rl_summ.io.files import UNREADABLE_FORMATS, File
from rl_summ.io.formats import DOCUMENT_FORMATS
from rl_summ.io.parts import Part
from rl_summ.io.splits import standard_name
from rl_summ.io.tables import READERS

_HUB_ID = re.compile(r"(?P<owner>\w[\w.-]*)/\w[\w.-]*(?P<configuration>:[\w.-]+)?", re.ASCII)
_FILE_SUFFIXES = {*READERS, *DOCUMENT_FORMATS, *UNREADABLE_FORMATS}


def is_hub_id(source: str) -> bool:
    """`owner/name[:configuration]`, unless it is likelier a mistyped path, which should not wait on the network."""
    match = _HUB_ID.fullmatch(source)
    if not match or os.path.exists(source):
        return False
    is_like_a_path = os.path.isdir(match["owner"]) or File(source, source, source).suffix in _FILE_SUFFIXES
    return bool(match["configuration"]) or not is_like_a_path


def download(source: str) -> dict[str, list[Part]]:
    """The Arrow files of each split, in the cache of `datasets`."""
    import datasets

    name, _, configuration = source.partition(":")
    try:
        # HF_DATASETS_IN_MEMORY_MAX_SIZE would otherwise give a data set that names no files.
        loaded = datasets.load_dataset(name, configuration or None, keep_in_memory=False)
    except Exception as error:  # The hub, its HTTP client and each format's builder have unrelated errors.
        raise InputError(
            f"{source} is not a file or folder here, and loading it from the Hugging Face hub failed: {error}\n"
            "A configuration follows a colon, as in abisee/cnn_dailymail:3.0.0."
        ) from error
    splits: dict[str, list[Part]] = {}
    for split, dataset in loaded.items():
        for shard in dataset.cache_files:
            name = os.path.basename(shard["filename"])
            splits.setdefault(standard_name(str(split)), []).append(
                Part(File(f"{source}/{name}", name, shard["filename"]))
            )
    return splits
