"""A comparison as tables of text, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from rl_summ.common.console import printable
from rl_summ.common.iterables import chunks
from rl_summ.evaluation.metrics import ROUGE_TYPES, TITLES, decimals_of, headline_measures, title_of

Figures = Mapping[str, Any]

_REWARDS_A_TABLE = 2  # More would not fit in 80 columns.
_LENGTH_AND_NOVELTY = {
    "words": ("words", ".1f"),
    "sentences": ("sent.", ".2f"),
    "copy_rate": ("copied", ".1%"),
    **{f"novel_{size}grams": (f"novel\n{size}-gr.", ".1%") for size in (1, 2, 3, 4)},
}
_READING = {
    "pronoun_openings": ("opens with\na pronoun", ".1%"),
    "page_furniture": ("page\nfurniture", ".1%"),
    "coherence": ("coherence", ".3f"),
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    """Each starts with its name."""


def print_tables(tables: Sequence[Table]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for title, (first, *headings), rows in tables:
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        table.add_column(first, overflow="fold")
        for heading in headings:
            table.add_column(heading, justify="right", no_wrap=True)
        for row in rows:
            table.add_row(*map(printable, row))
        console.print(f"\n{printable(title)}", table, sep="\n")


def tables_of(result: Figures) -> list[Table]:
    systems = result["systems"]
    measured = next(iter(systems.values()))["intervals"]
    tables = _compared("ROUGE with 95% intervals", ROUGE_TYPES, result) if ROUGE_TYPES[0] in measured else []
    for rewards in chunks([name for name in measured if name.startswith("reward/")], _REWARDS_A_TABLE):
        aim = f", aiming at {result['target_words']} words" if {"reward/coverage", "reward/length"} & {*rewards} else ""
        tables += _compared(f"Rewards with 95% intervals (higher is better{aim})", rewards, result)
    coherence = f" (coherence network: {result['coherence_model']})" if result["coherence_model"] else ""
    tables += [
        _figures("METEOR", systems, {"meteor": (TITLES["meteor"], ".2f")}),
        _figures("Length and novelty", systems, _LENGTH_AND_NOVELTY),
        _figures(f"Reading{coherence}", systems, _READING),
        _groups(result.get("groups", {})),
    ]
    return [table for table in tables if table.rows]


def _compared(title: str, measures: Sequence[str], result: Figures) -> list[Table]:
    tables = [_scores(title, measures, result["systems"], "")]
    for baseline in dict.fromkeys(each["baseline"] for each in result["differences"]):
        differences = {each["system"]: each for each in result["differences"] if each["baseline"] == baseline}
        title = f"Difference from {baseline} (* the paired interval excludes zero)"
        tables.append(_scores(title, measures, differences, "+"))
    return tables


def _scores(title: str, measures: Sequence[str], systems: Mapping[str, Figures], sign: str) -> Table:
    def cell(figures: Figures, name: str) -> str:
        low, high = figures["intervals"][name]
        mark = ("*" if low > 0 or high < 0 else " ") if sign else ""
        places, rough = decimals_of(name), 1 if name in ROUGE_TYPES else decimals_of(name)
        return f"{figures[name]:{sign}.{places}f}{mark} [{low:.{rough}f}, {high:.{rough}f}]"

    rows = [[system, *(cell(figures, name) for name in measures)] for system, figures in systems.items()]
    return Table(title, ["system", *map(title_of, measures)], rows)


def _groups(groups: Mapping[str, Figures]) -> Table:
    def cell(figures: Figures, name: str) -> str:
        return f"{figures[name]:.{decimals_of(name)}f} ± {figures['spread'][name]:.{decimals_of(name)}f}"

    shown = [*headline_measures(next(iter(groups.values()), ())), "words"]
    rows = [[group, str(len(each["models"])), *(cell(each, name) for name in shown)] for group, each in groups.items()]
    return Table("Groups: mean ± standard deviation of the models", ["group", "models", *map(title_of, shown)], rows)


def _figures(title: str, systems: Mapping[str, Figures], columns: Mapping[str, tuple[str, str]]) -> Table:
    """`columns` has each measure's heading and format. Systems and measures without figures are left out."""
    shown = {name: column for name, column in columns.items() if any(name in each for each in systems.values())}
    rows = [
        [system, *("-" if figures[name] is None else format(figures[name], form) for name, (_, form) in shown.items())]
        for system, figures in systems.items()
        if shown.keys() & figures.keys()
    ]
    return Table(title, ["system", *(heading for heading, _ in shown.values())], rows)
