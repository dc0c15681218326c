"""Models that differ only by their seeds, taken together."""

import glob
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.evaluation.metrics import ROUGE_TYPES
from rl_summ.io.storage import Folder, absolute, is_uri
from rl_summ.store.run_files import best_repeats


def parse_groups(words: Sequence[str]) -> dict[str, list[str]]:
    """Each word is `NAME=DIR,DIR,...`, or only the folders. Gives each group's models."""
    groups: dict[str, list[str]] = {}
    for word in words:
        name, equals, folders = word.partition("=")
        if not equals or "/" in name:  # A path or URI may have a `=` of its own.
            name = folders = word
        found = {absolute(model): model for each in folders.split(",") if each for model in _models_in(each)}
        if len(found) < 2:
            raise InputError(
                f"--group {word} has {len(found)} model(s). Give two or more, as in NAME=runs/a,runs/b or "
                "'NAME=runs/seed-*', or a search with `seeds`."
            )
        if name in groups:
            raise InputError(f"Two groups are called {name}.")
        groups[name] = list(found.values())
    return groups


def _models_in(location: str) -> list[str]:
    if "*" in location and not is_uri(location):
        return sorted(glob.glob(absolute(location) if location.startswith("~") else location))
    return [trial.location for trial in best_repeats(Folder.at(location))] or [location]


def group_figures(groups: Mapping[str, Sequence[str]], systems: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Each measure's mean over a group's models, and its sample standard deviation. The best mean ROUGE is first."""
    figures: dict[str, dict[str, Any]] = {}
    for name, models in groups.items():
        # A model whose folder has a baseline's name is listed as ./NAME.
        own = [systems[model if systems[model]["kind"] == "model" else f"./{model}"] for model in models]
        measures = [key for key in own[0] if all(isinstance(each.get(key), float) for each in own)]
        figures[name] = {
            "models": list(models),
            **{key: fmean(each[key] for each in own) for key in measures},
            "spread": {key: stdev(each[key] for each in own) for key in measures},
        }
    return dict(sorted(figures.items(), key=lambda item: -sum(item[1].get(key, 0) for key in ROUGE_TYPES)))
