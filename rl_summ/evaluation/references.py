"""The references that a teacher wrote for a run, for scoring that run again."""

from collections.abc import Iterable

from rl_summ.data.teacher import RememberedSource
from rl_summ.io.sources import Source
from rl_summ.store.run_files import read_references, run_folder_of


def with_teachers_references(source: Source, split: str | None, models: Iterable[str]) -> Source:
    """Documents without summaries get those of the first model's run that has one for each of them."""
    for model in [] if source.has_summaries else models:
        if (folder := run_folder_of(model)) and (kept := read_references(folder)):
            summaries = {each["digest"]: each["summary"] for each in kept["references"]}
            if (remembered := RememberedSource(source, kept["teacher"], summaries)).covers(split):
                return remembered
    return source
