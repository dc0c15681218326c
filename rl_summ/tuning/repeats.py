"""Gives Tune a trial for each seed of a point, and gives the searcher their mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ray.tune.search import Searcher

from rl_summ.tuning.ledger import Ledger, Trial
from rl_summ.tuning.points import searcher_after


@dataclass
class _Suggestion:
    id: str
    waiting: list[Trial]
    scores: list[float | None]
    running: set[str] = field(default_factory=set)


class RepeatingSearcher(Searcher):  # type: ignore[misc]
    """Suggests `{"name", "settings"}` of the ledger's trials: those in `again`, then new ones, which it adds.

    Tune's own `Repeater` cannot resume a point of which only some seeds have ended.
    """

    def __init__(self, ledger: Ledger, again: Sequence[Trial]) -> None:
        super().__init__(metric="score", mode="max")
        self._ledger, self._again, self._searcher = ledger, again, searcher_after(ledger, again)
        self._resumed = [trials for trials in ledger.suggestions() if any(trial in again for trial in trials)]
        self._open: list[_Suggestion] = []

    def suggest(self, trial_id: str) -> dict[str, Any]:
        if not self._open or not self._open[-1].waiting:
            self._open.append(self._next_point(trial_id))
        trial = self._open[-1].waiting.pop(0)
        self._open[-1].running.add(trial_id)
        return {"name": trial.name, "settings": trial.settings}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        point = next(each for each in self._open if trial_id in each.running)
        point.running.remove(trial_id)
        point.scores.append(result["score"] if result and not error else None)
        if not point.waiting and not point.running:
            scores = [score for score in point.scores if score is not None]
            failed = len(scores) < len(point.scores)
            self._searcher.on_trial_complete(point.id, None if failed else {"score": fmean(scores)}, failed)

    def _next_point(self, trial_id: str) -> _Suggestion:
        point = self._ledger.plan.decoded(self._searcher.suggest(trial_id))
        if not self._resumed:
            return _Suggestion(trial_id, self._ledger.add_repeats(point), [])
        trials = self._resumed.pop(0)
        ended = [self._ledger.score(trial) for trial in trials if trial not in self._again]
        return _Suggestion(trial_id, [trial for trial in trials if trial in self._again], ended)
