"""Text without punctuation, such as a transcript of speech, in pieces of about a sentence's length."""

import re

from rl_summ.text.english import NEGATIONS, SUBORDINATORS
from rl_summ.text.lexicon import REPORTING_VERBS
from rl_summ.text.signals import SUBJECTS, UNFINISHED

RUN_ON_WORDS = 40
"""A text with no more words than this is never cut."""
_SHORTEST, _USUAL = 8, 18
_LONGEST_WITH_STOP = 150
_WORDS_PER_COMMA = 25
_WORD = re.compile(r"\S+")
_TURNS = frozenset(("so", "now", "okay", "ok", "alright", "anyway", "next", "then", "today", "thanks", "however"))
_CONDITIONS = frozenset(("if", "unless", "when", "until", "because", "except", "but"))
_BINDING = UNFINISHED | NEGATIONS | SUBORDINATORS | REPORTING_VERBS | SUBJECTS | _TURNS | {"think", "don't", "do"}
_CONDITION_REACH = 12


def run_on_starts(sentence: str) -> list[int]:
    """Where its pieces after the first begin. A sentence that is punctuated stays whole."""
    if (spaces := sentence.count(" ")) <= RUN_ON_WORDS:
        return []
    limit = _LONGEST_WITH_STOP if any(stop in sentence.rstrip()[-4:] for stop in ".!?:;") else RUN_ON_WORDS
    if spaces <= limit or sum(map(sentence.count, ",;")) * _WORDS_PER_COMMA > spaces:
        return []
    matches = list(_WORD.finditer(sentence))
    words = [match[0].lower() for match in matches]
    starts, first = [], 0
    while len(words) - first > _USUAL + _SHORTEST:
        places = range(first + _SHORTEST, min(first + RUN_ON_WORDS, len(words) - _SHORTEST))
        merit, _, first = max((_merit(words, at), -abs(at - first - _USUAL), at) for at in places)
        if merit:
            starts.append(matches[first].start())
    return starts


def _merit(words: list[str], at: int) -> int:
    """How likely a statement is to begin at this word, with the one before it whole."""
    word, previous = words[at].partition("'")[0], words[at - 1]
    if previous in _BINDING or word in _CONDITIONS:
        return 0
    if not _CONDITIONS.isdisjoint(words[max(0, at - _CONDITION_REACH) : at]) and word not in _TURNS - {"then"}:
        return 0
    if word in _TURNS or (word == "and" and words[at + 1] in _TURNS | SUBJECTS):
        return 4
    if word in SUBJECTS - {"it", "there"}:
        return 3
    # In most languages, the words that open a clause are short.
    return 2 if word == "and" else int(len(word) <= 3 < len(previous) and word not in UNFINISHED)
