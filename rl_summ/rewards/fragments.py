"""Needs that no other sentence meets: a sentence breaks off, stumbles, or points at a part of its document."""

import re
from collections.abc import Iterator, Sequence
from operator import eq

from rl_summ.rewards.references import Need
from rl_summ.text.english import SOUNDS
from rl_summ.text.signals import UNFINISHED

_STOPS = frozenset([".", "!", "?", "。", "！", "？"])
_USUALLY_STOPPED = 0.5
"""In a document where fewer sentences have a stop, its lack says nothing."""
_NO_STOP, _STUMBLE = 0.3, 0.15
_PARTS = frozenset("table figure fig section appendix equation § following follows above below".split())  # noqa: SIM905
"""The pattern is tried only where a sentence has one of these."""
_EXHIBIT = re.compile(
    r"""(?<!\(\ )(?:\b(?:table|figure|fig\ \.|section|appendix|equation)|§)\ \d{1,2}(?:\.\d)*\ (?!of\ )
    | \b(?:as\ follows|the\ following)\b(?!\ (?:day|morning|week|month|year|season))[^:]*$
    | \bthe\ above\b | \b(?:\w+ed|shown|given|see)\ (?:above|below)\ \W""",
    re.VERBOSE,
)


def fragment_needs(words: Sequence[list[str]]) -> Iterator[Need]:
    has_stop = [not _STOPS.isdisjoint(each[-3:]) for each in words]
    expects_stop = sum(has_stop) >= _USUALLY_STOPPED * len(words)
    for index, own in enumerate(words):
        cost = 0.0
        if own and not has_stop[index]:
            cost = 1.5 if own[-1] in UNFINISHED or own[-1] == "," else _NO_STOP * expects_stop
        if not SOUNDS.isdisjoint(own):
            cost += min(_STUMBLE * (sum(map(SOUNDS.__contains__, own)) + sum(map(eq, own, own[1:]))), 1)
        if own[-2:] == [":", "."] or (not _PARTS.isdisjoint(own) and _EXHIBIT.search(" ".join(own))):
            cost += 1
        if cost:
            yield Need(index, min(cost, 1.5), {})
