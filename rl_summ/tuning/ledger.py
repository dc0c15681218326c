"""A search's trials and results, kept in search.json. It is all that a search needs in order to resume."""

from __future__ import annotations

import csv
import io
import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from rl_summ.common.errors import InputError
from rl_summ.formats.run_files import FORMAT_VERSION, RUN_FILE, SEARCH_FILE, read_search
from rl_summ.formats.run_folder import changed_settings, presets_of
from rl_summ.io.storage import Folder
from rl_summ.tuning.plan import Plan, Point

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


class Ledger:
    def __init__(self, folder: Folder, plan: Plan, fingerprint: str) -> None:
        """Reads the search in the folder, if there is one; it must be this search."""
        self._folder, self._fingerprint, self.plan = folder, fingerprint, plan
        self._space = {key: {each.kind: each.values} for key, each in plan.space.items()}
        self.metric = plan.config.rl.select_by
        self.trials: list[Trial] = []
        if saved := read_search(folder):
            self._check_resumable(saved)
            rows = sorted(saved["trials"] + saved["unfinished"], key=lambda row: (len(row["name"]), row["name"]))
            self.trials = [Trial(**{each.name: row[each.name] for each in fields(Trial)}) for row in rows]
        elif folder.has(RUN_FILE) or folder.has("model"):
            raise InputError(f"{folder} already holds a run or a model. Choose another --out.")
        self._presets = presets_of(folder)

    def add(self, settings: Point) -> Trial:
        self.trials.append(Trial(f"trial-{len(self.trials) + 1:03d}", settings))
        self.save()
        return self.trials[-1]

    def kept(self, trial: Trial) -> Validation:
        """The validation of the weights that the trial keeps: the first of its best."""
        return max(trial.history, key=lambda validation: validation[self.metric], default={})

    def score(self, trial: Trial) -> float | None:
        return self.kept(trial).get(self.metric) if trial.status in ("finished", "stopped") else None

    def ranked(self) -> list[Trial]:
        """The trials that have ended, best first. Where RL never beat a shared start, its own best breaks the tie."""

        def merit(trial: Trial) -> tuple[bool, float, bool, float]:
            reinforced = max((validation[self.metric] for validation in trial.history[1:]), default=0)
            return trial.status != "failed", self.score(trial) or 0, trial.status == "finished", reinforced

        return sorted((trial for trial in self.trials if trial.status != "unfinished"), key=merit, reverse=True)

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
            "format_version": FORMAT_VERSION,
            "metric": self.metric,
            "settings": list(self._space),
            "best": self.best and self.best.name,
            "trials": [self.row(trial) for trial in self.trials if trial.status != "unfinished"],
            "unfinished": [self.row(trial) for trial in self.trials if trial.status == "unfinished"],
            "method": self.plan.method,
            "space": self._space,
            "common_settings": self.plan.config.model_dump(),
            "data": self._fingerprint,
            "presets": self._presets,
        }
        self._folder.write(SEARCH_FILE, json.dumps(search, indent=1).encode())
        self._folder.write(TABLE_FILE, self._table().encode())

    def _table(self) -> str:
        rows = [self.row(trial) for trial in self.ranked()]
        measures = dict.fromkeys(measure for row in rows for measure in row["validation"])
        columns = ["name", *self._space, "status", "score", *measures, "updates", "kept_update", "error"]
        writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(row["settings"] | row["validation"] | row for row in rows)
        return text.getvalue()

    def _check_resumable(self, saved: dict[str, Any]) -> None:
        changes = changed_settings(saved["common_settings"], saved["data"], self.plan.config, self._fingerprint)
        if saved["common_settings"]["init_from"] != self.plan.config.init_from:
            changes.append(f"init_from was {saved['common_settings']['init_from']}")
        if saved["method"] != self.plan.method:
            changes.append(f"method was {saved['method']} and is now {self.plan.method}")
        changes += [
            f"search.{key} was {saved['space'].get(key)} and is now {self._space.get(key)}"
            for key in sorted(saved["space"].keys() | self._space.keys())
            if saved["space"].get(key) != self._space.get(key)
        ]
        if changes:
            raise InputError(f"{self._folder} holds another search: {'; '.join(changes)}. Choose another --out.")
