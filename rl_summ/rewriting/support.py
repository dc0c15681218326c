"""The guards of a rewrite in a house style. It may draw on its own sentence and context, not on the whole document."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise, takewhile

from rl_summ.rewriting.amounts import UNITS, Amount, find_amounts, scope
from rl_summ.rewriting.framing import Framing
from rl_summ.rewriting.guards import is_free, is_number, uninflected
from rl_summ.rewriting.house_style import HouseStyle
from rl_summ.rewriting.periods import Context
from rl_summ.text.lexicon import COMPARING_WORDS, DIFFERENCE_WORDS, DIRECTIONS

_PAUSES = frozenset([",", ":", "to"])
_TAIL_WORDS = 3
"""After an amount. There is room for a "per share" before the word that makes it a difference."""


@lru_cache(maxsize=50_000)
def support_key(word: str) -> str:
    """The same for words that support each other: inflections, and the ways to say a unit or a direction."""
    return UNITS.get(word) or DIRECTIONS.get(word) or (word if is_number(word) else uninflected(word))


class Support:
    """What one source sentence entitles a rewrite to say."""

    def __init__(self, source: Sequence[str], style: HouseStyle, context: Context) -> None:
        self._source, self._style, self._framing = source, style, Framing(source, style, context)
        self._amounts = find_amounts(source)
        self.keys = set(map(support_key, source))
        self._end = Amount("", "", "", len(source), len(source))
        """Stands in for the amount of a statement that has none."""
        self.frame_words = sorted(set().union(*map(self._framing.house_words, self._amounts or [self._end])))
        """The house words for its periods, and for its being a forecast."""
        self.house_words = style.cued(source).union(self.frame_words)

    def allows(self, word: str) -> bool:
        """Somewhere in a rewrite."""
        return is_free(word) or word in self.house_words or support_key(word) in self.keys

    def bears_out(self, words: Sequence[str]) -> bool:
        """Every word has support, and those that lead up to an amount have it where the source gives that amount."""
        statements = (list(part) for is_stop, part in groupby(words, ".".__eq__) if not is_stop)
        return all(map(self.allows, words)) and all(map(self._attaches_rightly, statements))

    def _attaches_rightly(self, words: Sequence[str]) -> bool:
        amounts = find_amounts(words)
        if self._is_tangled(amounts) if amounts else not self._keeps_statement(words):
            return False
        if _has_a_measure(self._amounts) and not _has_a_measure(amounts):
            return False
        numbers = {amount.number for amount in amounts}
        before = [] if amounts else [slice(0, len(self._source))]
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
                if all(any(self._describes(word, at) for at in (own, *before)) for word in label)
                and self._keeps_role(words, label, source, own)
                and self._framing.is_kept(words, source)
            ]
            if not before or _stutters(label) or not (label or done):
                return False
            done = amount.end
        return self._keeps_ranges(amounts) and all(
            any(self._describes(word, at) for at in before) for word in words[done:]
        )

    def _keeps_role(self, words: Sequence[str], label: Sequence[str], amount: Amount, at: slice) -> bool:
        """What the source says around one of its amounts, and the rewrite may not change or leave out."""
        lead, tail = self._source[at.start : amount.start], self._source[amount.end : at.stop]
        is_difference = not DIFFERENCE_WORDS.isdisjoint(tail[:_TAIL_WORDS])
        recent = takewhile(lambda word: word not in _PAUSES, reversed(lead))
        return (
            self._keeps_qualifiers(words, lead)
            and all(self._may_go(word, words) or word in words or is_free(word) for word in self._opening()[:1])
            and _directions(label) <= _directions(self._source[at])
            and _keeps_change(words, label, lead)
            and (not is_difference or bool(_directions(words)) or not DIFFERENCE_WORDS.isdisjoint(words))
            and COMPARING_WORDS.intersection(recent).issubset(words)
            and _stays_relative(label, self._source[: amount.start])
            and all(each.number in words for each in self._amounts if each.start == amount.start)
        )

    def _keeps_statement(self, words: Sequence[str]) -> bool:
        """One without amounts keeps the source's order, and all up to its last word counts as the quantity."""
        own = [word for word in words if word in self._source and not is_free(word)]
        rest = iter(enumerate(self._source, 1))
        ends = [next((end for end, each in rest if each == word), 0) for word in own]
        lead = self._source[: max(ends, default=0)]
        return all(ends) and self._framing.is_kept(words, self._end) and self._keeps_qualifiers(words, lead)

    def _is_tangled(self, amounts: Sequence[Amount]) -> bool:
        """The rewrite gives a number more often than the source, or the source pairs two lists."""
        numbers = Counter(amount.number for amount in amounts)
        return "respectively" in self._source or bool(numbers - Counter(amount.number for amount in self._amounts))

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

    def _describes(self, word: str, at: slice) -> bool:
        if is_free(word) or word in self._style.meanings:
            return True
        words = [*self._opening(), *self._source[at]]
        return support_key(word) in map(support_key, words) or word in self._style.cued(words)

    def _keeps_qualifiers(self, words: Sequence[str], lead: Sequence[str]) -> bool:
        """`lead` comes before an amount in the source. "Net interest income" may not become "net income".

        Its phrases are the runs of words between small words and verbs. One that the rewrite draws on names the
        quantity, and from there to the next pause only optional words may be left out. The last phrase that is not
        optional must be such a one.
        """
        keys = set(map(support_key, words))
        added = {word for word in words if word not in self._style.meanings}

        def is_in_a_phrase(word: str) -> bool:
            # Elsewhere such a word may be an adjective, as in "adjusted diluted earnings".
            is_verb = word.endswith("ed") and word == lead[-1] and ("-", word) not in pairwise(lead)
            return word == "-" or (word[0].isalpha() and not is_free(word) and not is_verb)

        is_named = is_left_hanging = False
        for is_phrase, run in groupby(lead, is_in_a_phrase):
            phrase = [word for word in run if word != "-"]
            if not is_phrase:
                is_named = is_named and _PAUSES.isdisjoint(phrase)
                continue
            left_out = [word for word in phrase if support_key(word) not in keys]
            is_named = is_named or len(left_out) < len(phrase) or not added.isdisjoint(self._style.cued(phrase))
            is_lost = not all(self._may_go(word, words) for word in left_out)
            if is_named and is_lost:
                return False
            is_left_hanging = is_lost or (is_left_hanging and all(word in self._style.optional for word in phrase))
        return not is_left_hanging

    def _may_go(self, word: str, rewrite: Sequence[str]) -> bool:
        """Numbers and directions have guards of their own."""
        is_replaced = not self._style.cued([word]).isdisjoint(rewrite)
        return word in self._style.optional or is_replaced or is_number(word) or DIRECTIONS.get(word, "loss") != "loss"

    def _opening(self) -> Sequence[str]:
        """What introduces all the sentence's amounts, as "On an adjusted basis," does."""
        first = self._amounts[0].start if self._amounts else 0
        return self._source[: max((place for place in range(first) if self._source[place] == ","), default=0)]


def _keeps_change(words: Sequence[str], label: Sequence[str], lead: Sequence[str]) -> bool:
    """A loss stays a loss, and a change does not become a level: "fell $5" is not "$5", though "fell to $5" is."""
    said, last = _directions(words), list(takewhile(lambda word: word != "to", reversed(lead)))
    is_a_change = bool(said) and list(label[-1:]) != ["to"]
    return (is_a_change or not _directions(last)) and ("loss" in said or "loss" not in _directions(lead))


def _stays_relative(label: Sequence[str], lead: Sequence[str]) -> bool:
    """A change ("by $5"), a part ("includes $5") or a start ("from $5") is no level, unless it starts a range."""
    *_, before, last = "", "", *lead
    if last == "by":
        return last in label or bool(_directions(label))
    is_relative = support_key(last) in ("from", support_key("include")) and support_key(before) != support_key("range")
    return last in label or not is_relative


def _has_a_measure(amounts: Sequence[Amount]) -> bool:
    return any(amount.unit or amount.currency for amount in amounts)


def _stutters(label: Sequence[str]) -> bool:
    words = [word for word in label if not is_free(word)]
    return len(set(words)) < len(words)


def _directions(words: Sequence[str]) -> set[str]:
    return {DIRECTIONS[word] for word in words if word in DIRECTIONS}
