"""A search's trials and results, kept in search.json. It is all that a search needs in order to resume."""

from __future__ import annotations

import csv
import io
import json
from dataclasses import asdict, dataclass, field, fields
from statistics import fmean, stdev
from typing import Any, Literal

from rl_summ.common.credentials import shareable
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import chunks
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import SEARCH_FILE, read_search, write_record
from rl_summ.store.run_folder import changed_settings
from rl_summ.tuning.plan import SEED_KEYS, Plan, Point

TABLE_FILE = "trials.csv"

Validation = dict[str, float]
"""The measures of one validation of RL, and its `update`."""


@dataclass
class Trial:
    name: str
    settings: Point
    status: Literal["unfinished", "finished", "stopped", "failed"] = "unfinished"
    error: str | None = None
    history: list[Validation] = field(default_factory=list)
    """The first is of the weights that RL started from."""

    @property
    def point(self) -> Point:
        return {key: value for key, value in self.settings.items() if key not in SEED_KEYS}


class Ledger:
    def __init__(self, folder: Folder, plan: Plan, fingerprint: str) -> None:
        """Reads the search in the folder, if there is one; it must be this search."""
        self._folder, self._fingerprint, self.plan = folder, fingerprint, plan
        self._space = {key: {each.kind: each.values} for key, each in plan.space.items()}
        self.metric = plan.config.rl.selected_measure
        self.trials: list[Trial] = []
        if saved := read_search(folder):
            self._check_resumable(saved)
            rows = sorted(saved["trials"] + saved["unfinished"], key=lambda row: (len(row["name"]), row["name"]))
            self.trials = [Trial(**{each.name: row[each.name] for each in fields(Trial)}) for row in rows]
        self._begun = {"began_in_format": saved["began_in_format"]} if saved else {}
        self.is_migrated = self._begun.get("began_in_format") == 1

    def add_repeats(self, point: Point) -> list[Trial]:
        """A trial for each seed. They are saved together, so a stored point never lacks one."""
        first = len(self.trials)
        for number, settings in enumerate(self.plan.repeats(point), first + 1):
            self.trials.append(Trial(f"trial-{number:03d}", settings))
        self.save()
        return self.trials[first:]

    def suggestions(self) -> list[list[Trial]]:
        """The trials of each point that the searcher gave, in its order."""
        return list(chunks(self.trials, len(self.plan.seeds) or 1))

    def kept(self, trial: Trial) -> Validation:
        """The validation of the weights that the trial keeps: the first of its best."""
        return max(trial.history, key=lambda validation: validation[self.metric], default={})

    def score(self, trial: Trial) -> float | None:
        return self.kept(trial).get(self.metric) if trial.status in ("finished", "stopped") else None

    def ranked(self) -> list[Trial]:
        """The trials that have ended, best first. Repeats stand together, in the place that their mean earns."""
        return [trial for trials in self._ranked_repeats() for trial in trials if trial.status != "unfinished"]

    def points(self) -> list[dict[str, Any]]:
        """What the seeds of each point scored, best first. Empty in a search that repeats nothing."""
        points = []
        for trials in self._ranked_repeats() if self.plan.has_repeats else []:
            scored = self._scored(trials)
            scores = [self.kept(trial)[self.metric] for trial in scored]
            points.append(
                {
                    "settings": trials[0].point,
                    "trials": [trial.name for trial in scored],
                    "is_complete": all(self.score(trial) is not None for trial in trials),
                    "mean": fmean(scores) if scores else None,
                    "spread": stdev(scores) if len(scores) > 1 else None,
                    "lowest": min(scores, default=None),
                    "highest": max(scores, default=None),
                }
            )
        return points

    def _ranked_repeats(self) -> list[list[Trial]]:
        """A point that lacks a seed's score ranks below the complete ones: its mean is of the survivors."""
        repeats: dict[str, list[Trial]] = {}
        for trial in self.trials:
            key = json.dumps(trial.point, sort_keys=True) if self.plan.has_repeats else trial.name
            repeats.setdefault(key, []).append(trial)

        def merit(trials: list[Trial]) -> tuple[float, ...]:
            scored = self._scored(trials)
            is_complete = all(self.score(trial) is not None for trial in trials)
            return bool(scored), is_complete, *map(fmean, zip(*map(self._merit, scored)))

        best_first = (sorted(trials, key=self._merit, reverse=True) for trials in repeats.values())
        return sorted(best_first, key=merit, reverse=True)

    def _merit(self, trial: Trial) -> tuple[bool, float, bool, float]:
        """Where RL never beat a shared start, its own best breaks the tie."""
        reinforced = max((validation[self.metric] for validation in trial.history[1:]), default=0)
        return self.score(trial) is not None, self.score(trial) or 0, trial.status == "finished", reinforced

    def _scored(self, repeats: list[Trial]) -> list[Trial]:
        """One for each seed: Optuna may draw the same settings twice, which is no new evidence."""
        scored = [trial for trial in repeats if self.score(trial) is not None]
        return [
            trial for at, trial in enumerate(scored) if all(trial.settings != each.settings for each in scored[:at])
        ]

    @property
    def best(self) -> Trial | None:
        return next((trial for trial in self.ranked() if trial.status == "finished"), None)

    def row(self, trial: Trial) -> dict[str, Any]:
        validation = dict(self.kept(trial))
        return asdict(trial) | {
            "score": self.score(trial),
            "kept_update": validation.pop("update", None),
            "validation": validation,
            "updates": trial.history[-1]["update"] if trial.history else 0,
        }

    def save(self) -> None:
        search = {
            **self._begun,
            "metric": self.metric,
            "settings": self.plan.varied,
            "best": self.best and self.best.name,
            "trials": [self.row(trial) for trial in self.trials if trial.status != "unfinished"],
            "unfinished": [self.row(trial) for trial in self.trials if trial.status == "unfinished"],
            "points": self.points(),
            "seeds": self.plan.seeds,
            "method": self.plan.method,
            "space": self._space,
            "common_settings": self.plan.config.model_dump(),
            "data": self._fingerprint,
            "commands": self.plan.commands,
        }
        write_record(self._folder, SEARCH_FILE, search)
        self._folder.write(TABLE_FILE, self._table().encode())

    def _table(self) -> str:
        rows = [self.row(trial) for trial in self.ranked()]
        measures = dict.fromkeys(measure for row in rows for measure in row["validation"])
        columns = ["name", *self.plan.varied, "status", "score", *measures, "updates", "kept_update", "error"]
        writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(row["settings"] | row["validation"] | row for row in rows)
        return text.getvalue()

    def _check_resumable(self, saved: dict[str, Any]) -> None:
        changes = changed_settings(saved["common_settings"], saved["data"], self.plan.config, self._fingerprint)
        before, now = saved["common_settings"]["init_from"], shareable(self.plan.config.init_from)
        if before != now and not (before == "builtin" and now and saved["began_in_format"] == 1):
            changes.append(f"init_from was {before}")
        if saved["method"] != self.plan.method:
            changes.append(f"method was {saved['method']} and is now {self.plan.method}")
        if (seeds := saved["seeds"]) != list(self.plan.seeds):
            changes.append(f"seeds was {seeds} and is now {list(self.plan.seeds)}")
        changes += [
            f"search.{key} was {saved['space'].get(key)} and is now {self._space.get(key)}"
            for key in sorted(saved["space"].keys() | self._space.keys())
            if saved["space"].get(key) != self._space.get(key)
        ]
        if changes:
            raise InputError(f"{self._folder} holds another search: {'; '.join(changes)}. Choose another --out.")
