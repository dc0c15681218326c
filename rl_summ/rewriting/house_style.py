"""House style: the words that a corpus's summaries keep adding, and what in a document entitles a rewrite to each.

Nothing is listed here. That "q3" answers to "third quarter", or "sees" to "expect", is counted from training pairs.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from rl_summ.rewriting.guards import is_free
from rl_summ.rewriting.periods import Words, find_periods, with_whole_years
from rl_summ.text.lexicon import FORECAST_WORDS, is_number
from rl_summ.text.vocabulary import FEWEST_DOCUMENTS

FORECAST = "forecast"
"""The meaning of a word that marks one."""
_MIN_ADDITIONS = 10
_MIN_EXPLAINED = 0.05
"""Of a word's additions, those that a cue must account for."""
_MIN_SHARE = 0.15
"""Of the pairs that show a cue, those whose summary adds the word."""
_MIN_OF_BEST = 1 / 3
"""That share, against the share of the word's best cue."""
_MIN_LIFT = 2.5
"""How many times likelier a cue must make the word."""
_DOUBT = 40
"""Pairs counted against every cue, so that one that is seen often ranks over one that is right by luck."""


class Habit(NamedTuple):
    cues: list[str]
    """Words and pairs of words, any one of which supports the added word."""
    means: str = ""
    """In plain words, if it names a period or marks a forecast. The context may then support it too."""


class Pair(NamedTuple):
    document: Sequence[Words]
    source: int
    """The index of its sentence."""
    target: Words


class HouseStyle:
    def __init__(self, habits: Mapping[str, Habit]) -> None:
        self.habits = dict(habits)
        self.meanings = {word: habit.means for word, habit in habits.items() if habit.means}
        self._by_cue = defaultdict(list)
        for word, habit in habits.items():
            for cue in (word, *habit.cues):
                self._by_cue[cue].append(word)

    @classmethod
    def from_json(cls, content: bytes) -> HouseStyle:
        return cls({word: Habit(**fields) for word, fields in json.loads(content)["added"].items()})

    def to_json(self) -> bytes:
        added = {word: habit._asdict() for word, habit in self.habits.items()}
        return json.dumps({"added": added}, indent=1).encode()

    def cued(self, sentence: Words) -> set[str]:
        return {word for cue in _phrases(sentence) & self._by_cue.keys() for word in self._by_cue[cue]}

    def spelt_out(self, sentence: Words) -> list[str]:
        return [self.meanings.get(word, word) for word in with_whole_years(sentence)]


def learn_house_style(pairs: Sequence[Pair]) -> HouseStyle:
    """It keeps no word or phrase that only a few documents have, as models get shared."""
    phrases = [_phrases(pair.document[pair.source]) for pair in pairs]
    by_document: dict[int, set[str]] = defaultdict(set)
    for pair, own in zip(pairs, phrases):
        by_document[id(pair.document)].update(own, pair.target)
    counts = Counter(phrase for own in by_document.values() for phrase in own)
    common = {phrase for phrase, count in counts.items() if count >= FEWEST_DOCUMENTS}
    holders = defaultdict(set)
    additions: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for row, pair in enumerate(pairs):
        dropped = {word for word in pair.document[pair.source] if not is_free(word)}.difference(pair.target)
        replaced = {phrase for phrase in phrases[row] & common if dropped.issuperset(phrase.split())}
        for phrase in phrases[row]:
            holders[phrase].add(row)
        for word in common.intersection(pair.target) - phrases[row]:
            if not is_free(word) and any(map(str.isalpha, word)):  # Numbers and signs are no matter of style.
                additions[word][row] = replaced
    adders = {word: set(rows) for word, rows in sorted(additions.items()) if len(rows) >= _MIN_ADDITIONS}
    cues = {word: _find_cues(word, additions[word], holders, len(pairs)) for word in adders}

    # A word that summaries mostly copy is one of the documents' own, and has to be found in the sentence.
    uses = Counter(word for pair in pairs for word in set(pair.target))
    coined = {word: [pairs[row] for row in sorted(rows)] for word, rows in adders.items() if 2 * len(rows) > uses[word]}
    habits = {word: Habit(own, _meaning(own, coined.get(word, ()))) for word, own in cues.items() if own}
    return HouseStyle(habits)


def _meaning(cues: Sequence[str], adding: Sequence[Pair]) -> str:
    """The period that those pairs' sentences name most, if the surest cue is part of its name. Or else a forecast."""
    periods = Counter(period for document, index, _ in adding for period in find_periods(document[index]).values())
    for period, _ in periods.most_common():
        if (period.name or period.span) in cues[0].split():
            return f"{period.name} {period.span}".strip()
    return FORECAST if adding and not FORECAST_WORDS.isdisjoint(cues) else ""


def _find_cues(word: str, replaced: Mapping[int, set[str]], holders: Mapping[str, set[int]], pairs: int) -> list[str]:
    """`replaced` has, for each pair that adds the word, the source's phrases that its summary leaves out.

    Takes the surest cue, sets the pairs that show it aside, and goes on. So no cue earns credit by another's company.
    """
    needed = max(_MIN_ADDITIONS, _MIN_EXPLAINED * len(replaced))
    left = set(range(pairs)) - holders.get(word, set())
    least = _MIN_SHARE
    cues: list[str] = []
    while True:
        adding = left.intersection(replaced)
        counts = Counter(phrase for row in adding for phrase in replaced[row])
        showing = {phrase: holders[phrase] & left for phrase, count in counts.items() if count >= needed}
        ranked = [
            (-counts[phrase] / (len(rows) + _DOUBT), len(phrase), phrase)
            for phrase, rows in showing.items()
            # Only a number can vouch for a number.
            if _predicts(rows, adding, left, least) and (any(map(is_number, phrase.split())) or not is_number(word))
        ]
        if not ranked:
            return cues
        cues.append(cue := min(ranked)[-1])
        least = max(least, _MIN_OF_BEST * counts[cue] / len(showing[cue]))
        left -= holders[cue]


def _predicts(showing: set[int], adding: set[int], pairs: set[int], least: float) -> bool:
    hits = len(showing & adding)
    elsewhere = (len(adding) - hits) / max(len(pairs) - len(showing), 1)
    return hits >= _MIN_ADDITIONS and hits / len(showing) >= max(least, _MIN_LIFT * elsewhere)


def _phrases(sentence: Words) -> set[str]:
    words = [word for word in sentence if word != "-"]
    return {*words, *map(" ".join, pairwise(words))}
