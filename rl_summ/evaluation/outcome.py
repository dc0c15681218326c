"""Whether RL worked: the rewards and the length before and after it, beside what a search can reach."""

from collections.abc import Mapping, Sequence
from typing import Any

from rl_summ.config.schema import Config
from rl_summ.evaluation.metrics import ROUGE_TYPES, decimals_of, title_of, validations_of
from rl_summ.evaluation.tables import Table

Figures = Mapping[str, float]

_LENGTHS = ("words", "sentences")
_TOTAL = "reward/total"


def outcome_tables(run: Mapping[str, Any], log: Sequence[Mapping[str, Any]]) -> list[Table]:
    """From a finished run's record and log. None without RL."""
    config = Config(**run["settings"])
    if len(validated := validations_of(log)) < 2:
        return []
    before, after = validated[0], validated[-1]
    if config.rl.keep == "best" and config.rl.selected_measure in before:
        after = max(validated, key=lambda each: each[config.rl.selected_measure])
    unpaid = () if config.worker_reward_weight else ("reward/worker",)
    rewards = sorted((name for name in before if name.startswith("reward/") and name not in unpaid), key=_TOTAL.__eq__)
    names = [name for name in (*rewards, *ROUGE_TYPES, *_LENGTHS) if name in before and name in after]
    rows = [[*_row(name, before, after), _change(name, before[name], after[name])] for name in names]
    title = f"Validation before RL, and with the weights kept (update {after['update']} of {validated[-1]['update']})"
    tables = [Table(title, ["", "before", "after", "change"], rows)]
    return tables + ([_reachable(**run["reachable"])] if run.get("reachable") else [])


def _reachable(documents: int, before: Figures, after: Figures, search: Figures) -> Table:
    def share(name: str) -> str:
        room = search[name] - before[name]
        return f"{(after[name] - before[name]) / room:.0%}" if name == _TOTAL and room > 1e-9 else ""

    title = f"On {documents} of those documents, beside a search that knows these rewards"
    rows = [[*_row(name, before, after, search), share(name)] for name in search]
    return Table(title, ["", "before", "after", "reachable", "gain reached"], rows)


def _row(name: str, *columns: Figures) -> list[str]:
    title = name.replace("/", ": ") if name.startswith("reward/") else title_of(name)
    return [title, *(f"{each[name]:.{decimals_of(name)}f}" for each in columns)]


def _change(name: str, before: float, after: float) -> str:
    return f"{after / before - 1:+.0%}" if name in _LENGTHS and before else f"{after - before:+.{decimals_of(name)}f}"
