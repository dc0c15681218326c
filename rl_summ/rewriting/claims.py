"""What the verifier sees of a claim: one amount of a rewrite, and the words that say what it is.

A feature names a way in which the claim and its source agree or differ. None knows any subject: what "adjusted" or
"segment" does to a claim is learnt. A feature that begins with `DOUBT` counts against the claim until pairs teach
otherwise. One that begins with `FAULT` is not open to that: summaries are too noisy to be trusted with it.
"""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from rl_summ.rewriting.amounts import UNITS, Amount, find_amounts, scope
from rl_summ.rewriting.guards import directions, is_free, is_number, support_key
from rl_summ.rewriting.house_style import FORECAST
from rl_summ.rewriting.periods import Words, contrasts, find_periods, looks_ahead
from rl_summ.rewriting.support import Support
from rl_summ.text.lexicon import COMPARING_WORDS, DIFFERENCE_WORDS, DIRECTIONS, FORECAST_WORDS

DOUBT, FAULT = "?", "!"
JOIN = "joins "
"""Begins the feature of two words that are neighbours in the claim, and not in its source."""

_PAUSES = frozenset([",", ":", "to"])
_TAIL_WORDS = 3
"""After an amount. There is room for a "per share" before the word that makes it a difference."""
_EARLIER_SENTENCES = 3
_SHORT_LABEL = 4
_OWNERS = frozenset(["our", "its", "their", "the"])
"""After a direction they make it a deed, as in "raised our forecast", and the amount no change."""


def claims(statement: Words, support: Support) -> list[list[str]]:
    """The features of each claim in one sentence of a rewrite that has passed the guards.

    A sentence without amounts is one claim. A number that the source has twice is taken where it fits best.
    """
    amounts = list({amount.start: amount for amount in reversed(find_amounts(statement))}.values())[::-1]
    if not amounts:
        said = {word for word in statement if not is_free(word)}
        end = max((support.source.index(word) + 1 for word in said.intersection(support.source)), default=0)
        ours = Amount("", "", "", len(statement), len(statement))
        return [_Claim(statement, support, [ours], 0, Amount("", "", "", end, end)).features()]
    found = []
    for place, ours in enumerate(amounts):
        numbers = _numbers_at(ours, find_amounts(statement))
        given = (
            each for each in support.amounts if ours.repeats(each) and numbers <= _numbers_at(each, support.amounts)
        )
        readings = [_Claim(statement, support, amounts, place, each).features() for each in given]
        found.append(min(readings, key=_objections, default=[f"{FAULT}an amount from beyond what is read"]))
    return found


def _numbers_at(amount: Amount, amounts: list[Amount]) -> set[str]:
    """Both of a range's."""
    return {each.number for each in amounts if each.start == amount.start}


def _objections(features: list[str]) -> list[int]:
    return [sum(each.startswith(mark) for each in features) for mark in (FAULT, DOUBT)]


class _Claim:
    def __init__(self, words: Words, support: Support, amounts: list[Amount], place: int, theirs: Amount) -> None:
        self.words, self.support, self.style, self.source = words, support, support.style, support.source
        self.ours, self.theirs, self.is_first = amounts[place], theirs, place == 0
        self.label = words[amounts[place - 1].end if place else 0 : self.ours.start]
        self.after = words[self.ours.end :] if place == len(amounts) - 1 else []
        self.keys = set(map(support_key, words))
        self.scope = scope(theirs, support.amounts, self.source, words) if theirs.number else slice(0, len(self.source))
        self.lead, self.tail = self.source[self.scope.start : theirs.start], self.source[theirs.end : self.scope.stop]
        first = support.amounts[0].start if theirs.number else 0
        self.opening = self.source[: max((at for at in range(first) if self.source[at] == ","), default=0)]
        """What introduces all the sentence's amounts, as "On an adjusted basis," does."""
        before = (each for each in support.amounts if place and amounts[place - 1].repeats(each))
        self.shared = [
            word for each in before for word in self.source[scope(each, support.amounts, self.source, words)]
        ]
        """Words between two amounts may belong to either."""
        is_range = sum(each.start == theirs.start for each in support.amounts) > 1
        self.kind = f"{theirs.currency}{'0-0' if is_range else '0' * bool(theirs.number)}{theirs.unit}"
        self.names = [word for word in words[: self.ours.start] if self._is_content(word)]

    def features(self) -> list[str]:
        turn = "first" if self.is_first else "later"
        parts = [self._said, self._wording, self._dropped, self._cuts, self._role, self._period]
        parts += [self._standing] * (self.is_first and bool(self.theirs.number))
        return list(dict.fromkeys([f"{turn} {self.kind}", *(feature for part in parts for feature in part())]))

    def _is_content(self, word: str) -> bool:
        return word[0].isalpha() and not (
            is_free(word) or is_number(word) or word in UNITS or word in self.style.meanings
        )

    def _said(self) -> Iterator[str]:
        """Where the source has each word of the claim."""
        tail = list(takewhile(lambda word: word not in COMPARING_WORDS or word in self.words, self.tail))
        zones = {"before": self.lead, "after": tail, "opening": self.opening, "shared": self.shared}
        held = {zone: {*map(support_key, own), *map(support_key, self.style.cued(own))} for zone, own in zones.items()}
        for word in filter(self._is_content, [*self.label, *self.after]):
            key = support_key(word)
            zone = next((zone for zone in held if key in held[zone]), "elsewhere")
            how = "says" if key in self.support.keys else "adds"
            yield from (f"{how} from {zone}", f"{how} {key} from {zone}", f"says {key} of {self.kind}")
            if zone == "elsewhere":
                yield f"{FAULT}words of another amount"
            if how == "adds":
                yield from (f"adds {key} to {support_key(other)}" for other in self.names if other != word)

    def _wording(self) -> Iterator[str]:
        """Signs that the worker lost its place."""
        joins = set(pairwise(self.source))
        for pair in pairwise(["<", *self.label, "0", *self.after, ">"][not self.is_first :]):
            if pair not in joins:
                yield JOIN + " ".join(map(self._shape, pair))
                if all(map(self._is_content, pair)):
                    yield "two words that were apart"
        own = [word for word in (*self.label, *self.after) if self._is_content(word) or word == self.ours.currency]
        if len(set(own)) < len(own) or self.ours.currency in self.label:
            yield f"{DOUBT}a repeated word"
        places = [self.source.index(word) for word in self.label if self._is_content(word) and word in self.source]
        if any(later < place for place, later in pairwise(places)):
            yield f"{DOUBT}a long label out of order" if len(places) > _SHORT_LABEL else "a label out of order"

    def _dropped(self) -> Iterator[str]:
        """Each word of the source that the claim leaves out, by where it stands."""
        start, end = self.scope.start, self.theirs.start
        is_said = [self._is_content(word) and self._is_said(word) for word in self.lead]
        named = start + is_said.index(True) if any(is_said) else start
        phrase = named
        while phrase > start and (self._is_content(self.source[phrase - 1]) or self.source[phrase - 1] == "-"):
            phrase -= 1
        pause = next((at for at in range(named, end) if self.source[at] in _PAUSES), end)
        last = max((at for at in range(pause, end) if self.source[at] in _PAUSES), default=pause)
        zones = {
            "quantity": self.source[phrase:pause],
            "aside": self.source[pause:last],
            "lead": self.source[last:end],
            "clause": self.source[start:phrase],
            "opening": self.opening,
            "earlier": self.source[len(self.opening) : start],
            "tail": self.tail[:_TAIL_WORDS],
            "far": self.tail[_TAIL_WORDS:],
        }
        for zone, words in zones.items():
            lost = 0
            for place, word in enumerate(words):
                if self._is_content(word) and not self._is_said(word):
                    yield f"drops {support_key(word)} from {zone}"
                    if zone in ("quantity", "lead", "clause", "opening", "tail"):
                        yield f"drops {support_key(word)}"
                    is_verb = word.endswith("ed") and word in self.lead[-1:]
                    if self._may_go(word) or (is_verb and ("-", word) not in pairwise(self.lead)):
                        continue
                    lost += 1
                    if zone in ("quantity", "lead") or (zone in ("opening", "tail") and not place):
                        yield f"{DOUBT}loses a word of the {zone}"
                    else:
                        yield f"loses {min(lost, 3)} from {zone}"
        if not any(is_said):
            yield f"nothing from the lead of a {'first' if self.is_first else 'later'} claim"

    def _cuts(self) -> Iterator[str]:
        """Such as "GAAP" for "non-GAAP", or "net of share" for "net of share issues"."""
        near = self.source[self.scope]
        for left, middle, right in zip(near, near[1:], near[2:]):
            is_cut = middle == "-" and left.isalpha() and right in self.words and not self._is_said(left)
            is_a_period = not self.style.meanings.keys().isdisjoint(self.style.cued([left, right])) if is_cut else False
            if is_cut and not is_a_period and left not in self.style.optional:
                yield f"{FAULT}half of a compound"
        deed = self.lead[-1:] if not any(map(self._is_said, filter(self._is_content, self.lead))) else []
        measured = self.tail[1:_TAIL_WORDS] if self.tail[:1] in (["of"], ["in"]) else []
        if any(
            self._is_content(word) and not (self._is_said(word) or self._may_go(word)) for word in (*deed, *measured)
        ):
            yield f"{FAULT}loses what the amount is"
        if self.after and self.after[-1] in self.tail:
            following = [*self.source, "."][self.source.index(self.after[-1], self.theirs.end) + 1]
            if self._is_content(following) and not self._may_go(following):
                yield f"{DOUBT}ends inside a phrase"

    def _is_said(self, word: str) -> bool:
        replacing = self.style.cued([word]).difference(self.style.meanings)
        return support_key(word) in self.keys or (bool(replacing) and replacing.issubset(self.words))

    def _may_go(self, word: str) -> bool:
        return word in self.style.optional or word in DIRECTIONS or not self.style.cued([word]).isdisjoint(self.words)

    def _role(self) -> Iterator[str]:
        """A change, a part or a figure for comparison is no level."""
        *_, before, last = "", "", *self.source[: self.theirs.start]
        next_word, second, *_ = *self.source[self.theirs.end :], "", ""
        ours = self._shape(self.label[-1]) if self.label[-1:] == ["to"] or directions(self.label[-1:]) else "level"
        yield from (f"{ours} for {near}" for near in (self._shape(last), f"{self._shape(before)} {self._shape(last)}"))
        yield from (f"{ours} before {self._shape(next_word)}", f"{self.kind} before {self._shape(second)}")
        for name in self.names:
            yield f"says {support_key(name)} before {self._shape(next_word)}"

        moves = directions(self.words)
        recent = list(takewhile(lambda word: word not in _PAUSES, reversed(self.lead)))
        since_to = takewhile(lambda pair: pair[0] != "to", reversed(list(pairwise([*self.lead, ""]))))
        is_a_change = directions([word for word, following in since_to if following not in _OWNERS]) - {"loss"}
        is_a_difference = not DIFFERENCE_WORDS.isdisjoint(self.tail[:_TAIL_WORDS])
        starts = "from" in self.lead[-_TAIL_WORDS:] and not any(
            support_key(word) == support_key("range") for word in self.lead[-5:]
        )
        starts &= last == "from" or "to" in self.tail[:_TAIL_WORDS]
        is_a_part = last in ("by", "-", "minus") or support_key(last) == support_key("include")
        is_listed = any(
            self.source[one.end : other.start] in (["and"], [","], [",", "and"]) or one.start == other.start
            for one, other in pairwise(self.support.amounts)
            if self.theirs.start in (one.start, other.start)
        )
        faults = {
            "a change as a level": is_a_change
            and (not directions(self.words[: self.ours.start]) or self.label[-1:] == ["to"])
            and not directions(self.after),
            "a level as a change": last == "to" and bool(directions(self.label[-1:]) - {"loss"}),
            "a difference as a level": is_a_difference and not moves and DIFFERENCE_WORDS.isdisjoint(self.words),
            "a part as a level": is_a_part and last not in self.label and not (last == "by" and directions(self.label)),
            "a start as a level": starts and "from" not in self.label,
            "a comparison as a level": not COMPARING_WORDS.intersection(recent).issubset(self.words)
            or (contrasts(self.support.plain[: self.theirs.start]) and not contrasts(self.words)),
            "a sign of its own": self.label[-1:] == ["-"] and last != "-",
            "paired lists": is_listed and "respectively" in self.source,
        }
        yield from (FAULT + name for name, holds in faults.items() if holds and self.theirs.number)

    def _period(self) -> Iterator[str]:
        """Only the document's main period may go unsaid."""
        support, context, plain = self.support, self.support.context, self.style.spelt_out(self.words)
        amount = self.theirs if self.theirs.number else support.end
        is_forecast = not FORECAST_WORDS.isdisjoint(plain)
        is_ahead, may_be_ahead = looks_ahead(support.plain[: amount.start]), support.may_be_a_forecast(amount)
        standing = "forecast" if is_forecast else "result"
        yield f"{standing} for {'a forecast' if is_ahead else 'maybe one' if may_be_ahead else 'a result'}"
        yield f"{standing} of {self.kind}"
        yield from (f"{standing} with {word}" for word in self.source[: amount.start] if word.isalpha())
        if is_ahead and not is_forecast:
            yield f"{FAULT}a forecast as a result"
        if FORECAST in map(self.style.meanings.get, self.words) and not may_be_ahead:
            yield f"{FAULT}a result as a forecast"
        if not is_forecast and context.forecasts:
            yield "result among forecasts"

        named = support.named_period(amount)
        period = context.resolve(named, is_forecast)
        stated = {context.resolve(each, is_forecast) for each in find_periods(plain).values()}
        how = f"{'named' if named else 'implied'} {'main' if period == context.main else 'other' if period else 'no'}"
        spans = " ".join(sorted({each.span if each else "unknown" for each in stated})) or "nothing"
        yield f"{standing} says {spans} for {how} {period.span if period else ''} period"
        if stated == {context.main} and not (named and named.name):
            yield f"implied main period, {int(5 * support.reading.main_share)} of 5 sure"
        if stated and stated != {period}:
            yield f"{FAULT}another period"
        elif period not in (None, context.main) and not (named or is_forecast):
            yield f"{DOUBT}an unsure period"
        elif period not in (None, context.main) and named and not stated:
            yield f"{FAULT}a lost period"
        if len(set(find_periods(support.plain).values())) > 1:
            yield f"{standing} says {spans} of several periods"
        if stated and stated != {context.main}:
            yield f"{standing} says {spans} that is not the main period"

    def _standing(self) -> Iterator[str]:
        """Whether the rest of the document gives these words to other amounts, as it does a part's figures."""
        reading, index, theirs = self.support.reading, self.support.index, self.theirs
        standing = "forecast" if looks_ahead(self.support.plain[: theirs.start]) else "result"
        keys = {support_key(word) for word in self.names if word not in DIRECTIONS}
        keys &= {*map(support_key, [*self.source[self.scope], *self.style.cued(self.source[self.scope])])}
        alike = [
            figure
            for figure in min((reading.figures.get(key, []) for key in sorted(keys)), key=len, default=[])
            if keys <= figure.keys and figure.sentence != index and figure.amount.has_the_kind_of(theirs)
        ]
        rivals = [figure for figure in alike if figure.amount.number != theirs.number]
        earlier = sum(figure.sentence < index for figure in rivals)
        larger = sum(figure.amount.value > 1.1 * theirs.value for figure in rivals) if theirs.unit != "%" else 0
        repeated = len(alike) > len(rivals)
        yield f"{standing} after {_few(earlier)} rivals"
        yield f"{standing} of {self.kind} after {_few(earlier)} rivals and below {_few(larger)}"
        yield f"{standing} below {_few(larger)} rivals, {'repeated' if repeated else 'alone'}"
        yield f"{standing} after {_few(earlier)} rivals, {'repeated' if repeated else 'alone'}"
        yield f"{standing} in part {5 * index // len(reading.sentences)} of the document"
        if rivals:
            yield from (f"rivals and {word}" for word in self.source if self._is_content(word))
            for words in reading.sentences[max(index - _EARLIER_SENTENCES, 0) : index]:
                yield from (f"rivals after {word}" for word in words if self._is_content(word))

    def _shape(self, word: str) -> str:
        """No number goes into a model."""
        if word[:1].isdigit():
            return "0"
        return DIRECTIONS.get(word, word) if self.style.meanings.get(word, FORECAST) == FORECAST else "period"


def _few(count: int) -> str:
    return str(count) if count < 3 else "some" if count < 6 else "many"
