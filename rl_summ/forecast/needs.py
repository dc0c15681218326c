"""What the sentences of several passages need. No sentence may seem to take its subject from another passage."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rl_summ.rewards.dependence import HELPERS, Needs, needs_of
from rl_summ.text.lexicon import content_stems
from rl_summ.text.readability import points_back
from rl_summ.text.tokens import tokenize

_FAINT = 0.1
"""A need that costs less brings no title."""
_WITH_TITLE = 0.3
"""The share of a dangling word's cost that remains when the title says what the passage is about."""
_AMONG_STRANGERS = 4
"""The factor on it where there is no title, and the word may be taken to point into another passage."""
_REQUESTS_AT_ONCE = 256
"""Every part of a request asks about the same titles, and the requests of a batch take turns."""


class PassageNeeds(NamedTuple):
    needs: Needs
    wants_title: np.ndarray
    """[sentences]"""

    def among(self, places: np.ndarray) -> "PassageNeeds":
        """Of these sentences, in ascending order. The others can no longer help."""
        if len(places) == len(self.wants_title):
            return self
        number = np.full(len(self.wants_title), -1, np.int32)
        number[places] = np.arange(len(places))
        sentence, cost, helpers, chances = (each[number[self.needs.sentence] >= 0] for each in self.needs)
        needs = Needs(number[sentence], cost, number[helpers].clip(0), chances * (number[helpers] >= 0))
        return PassageNeeds(needs, self.wants_title[places])


class PassageSentences(NamedTuple):
    texts: Sequence[str]
    tokens: Sequence[list[str]]
    passages: np.ndarray
    """Each one's place among the `titles`. It never falls."""
    titles: Sequence[str]

    def runs(self) -> Iterator[tuple[int, int, int]]:
        """Where each passage starts and ends, and how many empty sentences to put before it."""
        for start, end in pairwise([0, *(np.flatnonzero(np.diff(self.passages)) + 1).tolist(), len(self.texts)]):
            # A document's first sentence needs nothing, but a passage's may point to its title, or to what was cut off.
            yield start, end, int((len(self.titles) > 1 or bool(self.titles[0])) and points_back(self.texts[start]))


def no_needs(sentences: int) -> PassageNeeds:
    empty = np.zeros((0, HELPERS), np.int32), np.zeros((0, HELPERS), np.float32)
    return PassageNeeds(Needs(empty[0][:, 0], empty[1][:, 0], *empty), np.zeros(sentences, bool))


def passage_needs(sentences: Sequence[str], passages: np.ndarray, titles: Sequence[str]) -> PassageNeeds:
    return all_passage_needs([PassageSentences(sentences, list(map(tokenize, sentences)), passages, titles)])[0]


def all_passage_needs(documents: Sequence[PassageSentences]) -> list[PassageNeeds]:
    runs = [list(each.runs()) for each in documents]
    found = needs_of(
        ([""] * before + list(each.texts[start:end]), [list[str]()] * before + list(each.tokens[start:end]))
        for each, own in zip(documents, runs)
        for start, end, before in own
    )
    return [_joined(each, zip(own, found)) for each, own in zip(documents, runs)]


def _joined(document: PassageSentences, runs: Iterable[tuple[tuple[int, int, int], Needs]]) -> PassageNeeds:
    _, tokens, passages, titles = document
    parts, wants_title = [], _could_be_another_passages(tokens, passages, titles)
    for (start, _, before), found in runs:
        sentence, cost, helpers, chances = (each[found.sentence >= before] for each in found)
        sentence, helpers, chances = sentence - before, (helpers - before).clip(0), chances * (helpers >= before)
        if titles[passages[start]]:
            wants_title[start + sentence[cost >= _FAINT]] = True
            cost = np.where(cost <= 1, _WITH_TITLE * cost, cost)
        elif len(titles) > 1:
            cost = np.maximum(cost, _AMONG_STRANGERS * cost.clip(max=1) ** 2)
        parts.append((sentence + start, cost, helpers + start, chances))
    return PassageNeeds(Needs(*map(np.concatenate, zip(*parts))), wants_title)


def _could_be_another_passages(
    sentences: Sequence[list[str]], passages: np.ndarray, titles: Sequence[str]
) -> np.ndarray:
    """[sentences] Among different titles, "The usual dose is 5 mg" has no word that tells its own from the others."""
    if not (own := _telling_stems(tuple(titles))):
        return np.zeros(len(sentences), bool)
    lines = zip(sentences, (titles[at] for at in passages.tolist()))
    return np.array([bool(title) and own[title].isdisjoint(content_stems(words)) for words, title in lines], bool)


@lru_cache(_REQUESTS_AT_ONCE)
def _telling_stems(titles: tuple[str, ...]) -> dict[str, set[str]]:
    """Those of each title that no other has. Empty unless titles differ."""
    stems = {title: content_stems(tokenize(title)) for title in set(titles)}
    users = Counter(chain.from_iterable(stems.values()))
    return {title: {each for each in own if users[each] == 1} for title, own in stems.items() if len(stems) > 1}
