"""Each amount of a sentence, with the words that say what it is. A source and its rewrite are read in the same way.

The words between two amounts are the first one's tail, up to a break, and then the second one's lead. A lead that names
nothing, as in "$5 million, or $1 a share" and "rose 3% to $9", carries on from the amount before.
"""

from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rl_summ.rewriting.amounts import Amount, find_amounts
from rl_summ.rewriting.periods import CLAUSE_BREAKS, CONTRASTING, PERIOD_WORDS, Words, last_clause
from rl_summ.text.lexicon import COMPARING_WORDS, DIFFERENCE_WORDS, DIRECTIONS, FUNCTION_WORDS, directions

LEVEL, CHANGE, COMPARISON = "level", "change", "comparison"

_VERBS = frozenset(["was", "were", "is", "are", "has", "have", "had"])
_TAIL_ENDS = CLAUSE_BREAKS | CONTRASTING | _VERBS | {":", "--", "or", "to", "which", "that", "we", "up", "down"}
_UNNAMING = FUNCTION_WORDS | PERIOD_WORDS | COMPARING_WORDS | CONTRASTING | {*DIRECTIONS, "period", "range"}
_OWNERS = frozenset(["our", "its", "their", "the"])
"""After a direction they make it a deed, as in "raised our forecast", and the amount no change."""
_CLOSE = 3
"""Words. There is room for a "per share" between an amount and the word that makes it a difference."""


class Figure(NamedTuple):
    ends: tuple[Amount, ...]
    """Two for a range."""
    role: str
    sign: frozenset[str]
    """The direction of a change, and whether it is a loss."""
    root: int
    """The number of the figure whose lead names its quantity."""
    lead: tuple[int, ...]
    """Places, in order, with the leads and tails that it carries on from."""
    tail: range
    """With `lead`, all that describes it."""
    limit: int
    """Where the next figure's lead names something else, or the next amount begins."""

    @property
    def amount(self) -> Amount:
        return self.ends[0]

    @property
    def numbers(self) -> tuple[str, ...]:
        return tuple(each.number for each in self.ends)

    def repeats(self, source: "Figure") -> bool:
        is_alike = (self.numbers, self.role, self.sign) == (source.numbers, source.role, source.sign)
        return is_alike and all(map(Amount.repeats, self.ends, source.ends))


def find_figures(words: Words) -> list[Figure]:
    return _find_figures(tuple(words))


@lru_cache(maxsize=2000)
def _find_figures(words: tuple[str, ...]) -> list[Figure]:
    groups = [tuple(ends) for _, ends in groupby(find_amounts(words), lambda amount: amount.start)]
    figures: list[Figure] = []
    for ends, limit in zip(groups, [*(each[0].start for each in groups[1:]), len(words)]):
        last, amount = figures[-1] if figures else None, ends[0]
        gap = range(last.amount.end if last else 0, amount.start)
        is_broken = last is not None and last.tail.stop < gap.stop
        lead = range(last.tail.stop, gap.stop) if last and is_broken else gap
        own, tail = words[lead.start : lead.stop], _tail(words, amount.end, limit)
        after = words[tail.start : tail.stop]
        role, moves = _role(own, amount, words[amount.end :], after)
        if last and _carries_on(own, is_broken) and (own[:1], after[:1]) != (("and",), ("of",)):
            root, places = last.root, tuple(dict.fromkeys([*last.lead, *gap]))
            role, moves = (role, moves) if role else (last.role, set(last.sign))
            moves |= last.sign & {"loss"}
        else:
            root, places = len(figures), tuple(lead)
            if last:
                figures[-1] = last._replace(limit=max(lead.stop - len(last_clause(own)), last.tail.stop))
        clause = last_clause(own) if any(map(_names, last_clause(own)[:-1])) else own
        if "loss" in directions([*clause, *after]) or own[-1:] == ("-",):
            moves.add("loss")
        figures.append(Figure(ends, role or LEVEL, frozenset(moves), root, places, tail, limit))
    return figures


def no_figure(words: Words, end: int) -> Figure:
    """A statement without an amount is judged as if one followed its last word."""
    nothing = Amount("", "", "", end, end)
    return Figure((nothing,), LEVEL, frozenset(), 0, tuple(range(end)), _tail(words, end, len(words)), len(words))


def _tail(words: Words, start: int, limit: int) -> range:
    breaks = (at for at in range(start, limit) if words[at] in _TAIL_ENDS and words[at - 1] != "-")
    return range(start, next(breaks, limit))


def _names(word: str) -> bool:
    return word.isalpha() and word not in _UNNAMING and not word.endswith("ly")


def _carries_on(lead: Words, is_broken: bool) -> bool:
    """One word may open it, as in ", reflecting a rise of", or describe the amount, as in "to a record"."""
    names = [word for word in lead if _names(word)]
    if names and not is_broken:  # They are the tail of the amount before.
        return lead[-1] in ("from", "over", "(") or lead[-1] in DIRECTIONS
    if len(names) != 1:
        return not names
    opens = lead[:2] == (",", names[0]) and names[0].endswith("ing")
    return opens or (lead[0] in ("to", "or") and names[0] == lead[-1])


def _role(lead: Words, amount: Amount, rest: Words, tail: Words) -> tuple[str, set[str]]:
    """With the direction of a change. No role, where the words do not say."""
    clause = list(last_clause(lead))
    recent = clause[max((at + 1 for at, word in enumerate(clause) if word in ("to", ":")), default=0) :]
    # "From a range of $1 to $2" is where something started, and "ranges from $1 to $2" is not.
    *_, governing, last = "", "", *(word for word in recent if word == "from" or _names(word))
    is_a_range = governing.startswith("rang") or ("range", "from") in pairwise(recent)
    is_a_start = last == "from" and ("to" in rest[: len(tail) + 1] or not is_a_range)
    if is_a_start or not CONTRASTING.isdisjoint(clause) or not COMPARING_WORDS.isdisjoint(recent):
        return COMPARISON, set()
    moves = directions(word for word, following in pairwise([*recent, ""]) if following not in _OWNERS)
    moves |= directions(word for word in tail[:_CLOSE] if word in DIFFERENCE_WORDS or amount.unit == "%")
    moves = (moves | directions(word for word, following in pairwise(tail[:_CLOSE]) if following == "in")) - {"loss"}
    if moves or recent[-1:] == ["by"] or not {"above", "below"}.isdisjoint(tail[:_CLOSE]):
        return CHANGE, moves or directions(clause) - {"loss"}
    return LEVEL if len(recent) < len(clause) else "", set()
