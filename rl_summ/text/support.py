"""The guards of a rewrite in a house style. It may draw on its own sentence and context, not on the whole document."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise, takewhile

from rl_summ.text.amounts import UNITS, Amount, find_amounts, is_year, scope
from rl_summ.text.guards import is_free, is_number, uninflected
from rl_summ.text.house_style import Context, HouseStyle, shape_of
from rl_summ.text.lexicon import COMPARING_WORDS, DIFFERENCE_WORDS, DIRECTIONS, SPANS_OF_TIME

_PAUSES = frozenset([",", ":", "to"])
_CHANGE_WORDS = 2
"""A word of direction this close before an amount makes it a change or a loss."""
_TAIL_WORDS = 3
"""After an amount. There is room for a "per share" before the word that makes it a difference."""


@lru_cache(maxsize=50_000)
def support_key(word: str) -> str:
    """The same for words that support each other: inflections, and the ways to say a unit or a direction."""
    return UNITS.get(word) or DIRECTIONS.get(word) or (word if is_number(word) else uninflected(word))


class Support:
    """What one source sentence entitles a rewrite to say."""

    def __init__(self, source: Sequence[str], style: HouseStyle, context: Context) -> None:
        self._source, self._style, self._context = source, style, context
        self._amounts = find_amounts(source)
        self.keys = set(map(support_key, source))
        self.house_words = style.cued(source).union(*context)

    def allows(self, word: str) -> bool:
        """Somewhere in a rewrite."""
        return is_free(word) or word in self.house_words or support_key(word) in self.keys

    def bears_out(self, words: Sequence[str]) -> bool:
        """Every word has support, and those that lead up to an amount have it where the source gives that amount."""
        statements = (list(part) for is_stop, part in groupby(words, ".".__eq__) if not is_stop)
        return all(map(self.allows, words)) and all(map(self._attaches_rightly, statements))

    def _attaches_rightly(self, words: Sequence[str]) -> bool:
        amounts = find_amounts(words)
        numbers = {amount.number for amount in amounts}
        before: list[slice] = []
        done = 0
        for amount in amounts:
            label = words[done : amount.start]
            scopes = {
                source: scope(source, self._amounts, self._source, numbers) for source in self._sources_of(amount)
            }
            before = [
                own
                for source, own in scopes.items()
                # Words between two amounts may belong to either.
                if all(any(self._describes(word, at, words) for at in (own, *before)) for word in label)
                and self._keeps_role(words, label, source, own)
            ]
            if not before:
                return False
            done = amount.end
        whole = slice(0, len(self._source))
        return self._keeps_ranges(amounts) and all(self._describes(word, whole, words) for word in words[done:])

    def _keeps_role(self, words: Sequence[str], label: Sequence[str], amount: Amount, at: slice) -> bool:
        """What the source says around one of its amounts, and the rewrite may not change or leave out."""
        lead, tail = self._source[at.start : amount.start], self._source[amount.end : at.stop]
        is_difference = not DIFFERENCE_WORDS.isdisjoint(tail[:_TAIL_WORDS])
        recent = takewhile(lambda word: word not in _PAUSES, reversed(lead))
        # A word such as "sees" speaks of what follows its cue.
        named = {*self._style.cued(self._source[: amount.start]), *self._context.nearby}
        return (
            self._keeps_qualifiers(words, lead)
            and all(self._may_go(word, words) or word in words or is_free(word) for word in self._opening()[:1])
            and _keeps_direction(label, self._source[at], lead)
            and (not is_difference or bool(_directions(words)) or not DIFFERENCE_WORDS.isdisjoint(words))
            and COMPARING_WORDS.intersection(recent).issubset(words)
            and all(word in named for word in label if self._style.reach(word) == "nearby")
        )

    def _keeps_ranges(self, amounts: Sequence[Amount]) -> bool:
        """The two ends of a range are those of one range in the source."""
        return all(
            {each.start for each in self._sources_of(low)} & {each.start for each in self._sources_of(high)}
            for low, high in pairwise(amounts)
            if low.start == high.start
        )

    def _sources_of(self, amount: Amount) -> list[Amount]:
        return [
            source
            for source in self._amounts
            if (source.number, source.unit) == (amount.number, amount.unit) and amount.currency in ("", source.currency)
        ]

    def _describes(self, word: str, at: slice, rewrite: Sequence[str]) -> bool:
        if is_free(word):
            return True
        if self._style.reach(word) == "sentence":
            words = [*self._opening(), *self._source[at]]
            return support_key(word) in map(support_key, words) or word in self._style.cued(words)
        # A period or a forecast holds from where it is named, until a rival is.
        for named in (self._source[at], self._source[: at.stop]):
            if rivals := {other for other in self._style.cued(named) if shape_of(other) == shape_of(word)}:
                return word in rivals
        if shape_of(word) == word:
            return word in self._context.nearby
        # The context's period gives way to any that the sentence names, in whatever words.
        if any(other in SPANS_OF_TIME or is_year(other) for other in self._source[: at.stop]):
            return False
        # Another period than the document's is mentioned in passing, unless the rewrite is a forecast or the like.
        is_marked = any(self._style.reach(other) == "nearby" for other in rewrite)
        return word in self._context.leading or (is_marked and word in self._context.nearby)

    def _keeps_qualifiers(self, words: Sequence[str], lead: Sequence[str]) -> bool:
        """`lead` comes before an amount in the source. "Net interest income" may not become "net income".

        Its phrases are the runs of words between small words and verbs. One that the rewrite draws on names the
        quantity, and from there to the next pause only optional words may be left out.
        """
        keys = set(map(support_key, words))
        added = {word for word in words if self._style.reach(word) == "sentence"}

        def is_in_a_phrase(word: str) -> bool:
            is_verb = word.endswith("ed") and (word in self._style.optional or word == lead[-1])
            return word == "-" or (word[0].isalpha() and not is_free(word) and not is_verb)

        is_named = False
        for is_phrase, run in groupby(lead, is_in_a_phrase):
            phrase = [word for word in run if word != "-"]
            if not is_phrase:
                is_named = is_named and _PAUSES.isdisjoint(phrase)
                continue
            left_out = [word for word in phrase if support_key(word) not in keys]
            is_named = is_named or len(left_out) < len(phrase) or not added.isdisjoint(self._style.cued(phrase))
            if is_named and not all(self._may_go(word, words) for word in left_out):
                return False
        return True

    def _may_go(self, word: str, rewrite: Sequence[str]) -> bool:
        """Numbers and directions have guards of their own."""
        is_replaced = not self._style.cued([word]).isdisjoint(rewrite)
        return word in self._style.optional or is_replaced or is_number(word) or support_key(word) in ("up", "down")

    def _opening(self) -> Sequence[str]:
        """What introduces all the sentence's amounts, as "On an adjusted basis," does."""
        first = self._amounts[0].start if self._amounts else 0
        return self._source[: max((place for place in range(first) if self._source[place] == ","), default=0)]


def _keeps_direction(label: Sequence[str], stretch: Sequence[str], lead: Sequence[str]) -> bool:
    """A rise stays a rise, a loss a loss, and a change does not become a level: "fell by $5" is not "$5"."""
    said, given = _directions(label), _directions(stretch)
    last = list(takewhile(lambda word: word != "to", reversed(lead[-_CHANGE_WORDS:])))
    return said <= given and (bool(said) or not _directions(last))


def _directions(words: Sequence[str]) -> set[str]:
    return {DIRECTIONS[word] for word in words if word in DIRECTIONS}
