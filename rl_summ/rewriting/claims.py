"""What the verifier sees of a rewrite: each way in which it departs from the words that describe its amounts.

A departure is a word that is dropped or newly joined to another, or a period or standing that is taken from the
context. Each is judged alone, so that nothing usual in a rewrite can make up for one lost word. Its features know no
subject: what "adjusted" or "segment" does to a figure is learnt.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

from rl_summ.rewriting.amounts import MONTHS, UNITS, find_amounts, is_year
from rl_summ.rewriting.figures import CHANGE, COMPARISON, LEVEL, Figure, find_figures, no_figure
from rl_summ.rewriting.guards import is_free, support_key
from rl_summ.rewriting.house_style import FORECAST
from rl_summ.rewriting.periods import CLAUSE_BREAKS, PERIOD_WORDS, Period, Words, find_periods, looks_ahead
from rl_summ.rewriting.support import VERB_ENDINGS, Support
from rl_summ.text.lexicon import COMPARING_WORDS, DIRECTIONS, FORECAST_WORDS

Departure = tuple[str, ...]
"""Its features, which give any words of the texts after a colon. A `FAULT` or `DOUBT` may come first."""

FAULT = "fault"
"""Nothing that is learnt can excuse it."""
DOUBT = "doubt"
"""It is refused unless the training summaries show the same one."""
JOIN = "a join"

_BREAKS = CLAUSE_BREAKS | {"we"}
_PAUSE = ","
_CLOSE = ("near", "edge")
_LINKS = frozenset(["-", "'s", "of", "in", "on", "had", "has"])
"""The small words inside the name of a quantity, or between it and its owner."""
_SCOPES = frozenset(["in", "within", "for", "at", "on", "across"])
_EXCEPTING = frozenset(["excluding", "excludes", "exclude", "adjusting", "except", "without", "absent"])
_INTRODUCERS = frozenset(["the", "our", "its", "their", "which"])
_EARLIER_SENTENCES = 2
_LARGER = 1.1
"""Times another amount, so that rounding cannot account for it."""


def departures(statement: Words, support: Support) -> list[Departure]:
    """Of one sentence that has passed the guards."""
    if not (claims := _claims(statement, support)):
        return [(FAULT, "another quantity's amount")]
    joins = _joins(statement, support) if support.style.habits else ()  # Only a house style has set phrases.
    return list(dict.fromkeys([*joins, *(each for claim in claims for each in claim.departures)]))


def avoided_losses(statement: Words, support: Support) -> list[Departure]:
    """The departure that it would be, to leave out each word that the sentence keeps."""
    return list(dict.fromkeys(each for claim in _claims(statement, support) for each in claim.losses(is_said=True)))


def has_a_fault(found: list[Departure]) -> bool:
    return any(each[0] == FAULT for each in found)


def _claims(words: Words, support: Support) -> list["_Claim"]:
    """Amounts that it gives to one quantity must have one in the source, where each is taken as it fits best."""
    if not (figures := find_figures(words)):
        said = {word for word in words if not is_free(word)}.intersection(support.source)
        end = max((support.source.index(word) + 1 for word in said), default=0)
        return [_Claim(words, no_figure(words, len(words)), support, no_figure(support.source, end))]
    claims: list[_Claim] = []
    for ours in figures:
        roots = {each.theirs.root for each in claims if each.ours.root == ours.root}
        given = (each for each in support.figures if ours.repeats(each) and roots <= {each.root})
        if not (readings := [_Claim(words, ours, support, each) for each in given]):
            return []
        claims.append(min(readings, key=lambda claim: (has_a_fault(claim.departures), len(claim.departures))))
    return claims


def _joins(statement: Words, support: Support) -> Iterator[Departure]:
    """Words that are neighbours in the rewrite, and not in the source. It starts and ends as a clause there does."""
    ours, theirs = (_skeleton(words, support) for words in (statement, support.source))
    known = {*pairwise(theirs), *pairwise(mark for mark in theirs if mark != _PAUSE)}
    for left, right in pairwise(ours):
        if (left, right) not in known and not (left[0] == "#" and right == _PAUSE):
            kind = DOUBT if any(mark[0] == "#" for mark in ours) else FAULT
            yield kind, JOIN, *[f"joins: {left} {right}"] * 2  # Twice, to be learnt as fast as a loss.


def _skeleton(words: Words, support: Support) -> list[str]:
    """Without small words and periods, and with one mark for a whole amount."""
    amounts = {at: each for each in find_amounts(words) for at in range(each.start, each.end)}
    marks = [_PAUSE]
    for at, (word, plain) in enumerate(zip(words, support.style.spelt_out(words))):
        if at in amounts:
            marks.append("#%" if amounts[at].unit == "%" else "##" if amounts[at].unit else "#")
        elif word in (",", ";", ":"):
            marks.append(_PAUSE)
        elif word[0].isalpha() and not (is_free(word) or _is_of_a_period(plain) or word in support.style.meanings):
            marks.append(word)
    return [mark for mark, _ in groupby([*marks, _PAUSE])]


def _is_of_a_period(plain: str) -> bool:
    return is_year(plain) or plain in PERIOD_WORDS or " " in plain


class _Claim:
    """One figure of a rewrite, and the source's that it repeats."""

    def __init__(self, words: Words, ours: Figure, support: Support, theirs: Figure) -> None:
        self.words, self.ours, self.support, self.theirs = words, ours, support, theirs
        self.style, self.source = support.style, support.source
        self.label = [words[place] for place in (*ours.lead, *ours.tail)]
        self.names = list(filter(self._names, self.label))
        self.is_forecast = not FORECAST_WORDS.isdisjoint(self.style.spelt_out(words[: ours.limit]))
        self._said = set(map(support_key, (*words[: ours.limit], *self.label)))
        self.departures = [*self._mix_ups(), *self.losses(is_said=False)]
        if theirs.role == LEVEL or all(each.role != LEVEL for each in find_figures(words)):
            self.departures += self._frame()
            if theirs.amount.number and not has_a_fault(self.departures):
                self.departures.append(self._standing())

    def _names(self, word: str) -> bool:
        """Whether it says what is measured, rather than when, how surely or which way."""
        is_a_frame = word in self.style.meanings or word in FORECAST_WORDS or word in PERIOD_WORDS
        return word[0].isalpha() and not (is_a_frame or is_free(word) or word in UNITS or word in DIRECTIONS)

    def _is_said(self, word: str) -> bool:
        replacing = self.style.cued([word]).difference(self.style.meanings)
        return support_key(word) in self._said or (bool(replacing) and replacing.issubset(self.words))

    def _mix_ups(self) -> Iterator[Departure]:
        """A quantity is named from the amount's own words, or from what opens the sentence, as "In Europe," does."""
        support, ours, theirs, keys_of = self.support, self.ours, self.theirs, self.support.reading.keys_of
        first = support.figures[0].amount.start if support.figures else 0
        opening = self.source[: max((at for at in range(first) if self.source[at] == ","), default=0)]
        own, is_last = [*opening, *support.describing(theirs)], ours.limit == len(self.words)
        rest = filter(self._names, self.words[ours.tail.stop :] if is_last else ())
        further = keys_of([*own, *self.source[theirs.tail.stop : theirs.limit]])
        earlier_years = list(filter(is_year, self.source[: theirs.amount.start]))
        years = set(filter(is_year, self.label)).difference(earlier_years[-1:], (self.source[at] for at in theirs.tail))
        if years or set(map(support_key, self.names)) - keys_of(own) or set(map(support_key, rest)) - further:
            yield FAULT, "words of another amount"
        is_a_bare_rate = all("per" in pair for pair in pairwise(["", *self.names])) and "loss" not in theirs.sign
        if not self.names or is_a_bare_rate or ("respectively" in self.source and len(support.figures) > 1):
            yield FAULT, "no one quantity"
        later = (each.root for each in support.figures if each.amount.start > theirs.amount.start)
        goes_on = theirs.role != CHANGE and self.source[theirs.tail.stop :][:1] == ["to"] and theirs.root in later
        if goes_on and is_last:
            yield FAULT, "only where it started"
        since = find_periods([support.plain[at] for at in theirs.tail[1:]]).values()
        if theirs.role == CHANGE and not ours.tail and any(e.name and e != support.context.main for e in since):
            yield FAULT, "a change since another period"

    def _zones(self) -> Iterator[tuple[str, int]]:
        """The source's places that bear on the amount: near it, at the edge of its clause, or far."""
        source, theirs, end = self.source, self.theirs, self.theirs.amount.start
        said = (at for at in theirs.lead if self._names(source[at]) and self._is_said(source[at]))
        kept = {support_key(source[at]): at for at in said}.values()  # The last use of each word.
        named = self.support.figures[theirs.root].amount.start if theirs.amount.number else end
        start = min(kept, default=max((at + 1 for at in range(named) if source[at] in _BREAKS), default=0))
        while start and (not is_free(source[start - 1]) or source[start - 1] in _LINKS):
            start -= 1
        commas = [at for at in theirs.lead if at > max(kept, default=start) and source[at] == ","] or [0]
        near = [at for at in theirs.lead if at >= start and not commas[0] <= at < commas[-1]]  # Without an aside.
        yield from (("near", at) for at in (*near, *(() if theirs.role == COMPARISON else theirs.tail)))
        is_a_scope = False
        for is_break, places in groupby(range(end), lambda at: at in near or source[at] in _BREAKS):
            if is_break:
                continue
            clause = list(places)
            head = next((at for at in clause if source[at] not in _INTRODUCERS), clause[0])
            has_an_amount = any(each.amount.start in clause for each in self.support.figures)
            goes_on = is_a_scope and source[clause[0] - 1] == "and"
            is_a_scope = (goes_on or source[head] in _SCOPES) and not has_an_amount
            # "Excluding fees, ..." and "Europe had sales of $5 and ..." reach beyond their own clauses.
            reaches = source[head].endswith(("ed", "ing")) or (has_an_amount and theirs.amount.unit)
            yield from (("edge" if is_a_scope or (reaches and at == head) else "far", at) for at in clause)
        if source[theirs.tail.stop : theirs.limit][:1] == [","] and theirs.tail.stop + 1 < theirs.limit:
            yield "far", theirs.tail.stop + 1

    def losses(self, is_said: bool) -> Iterator[Departure]:
        plain, year = ["", *self.support.plain, ""], self.support.reading.main_year
        is_dated = any(map(is_year, self.style.spelt_out(self.label)))
        for zone, at in self._zones():
            word, (before, meaning, after) = self.source[at], plain[at : at + 3]
            # Which way an amount of money moved says nothing of what it is. "Growth was 5%" is another matter.
            matters = self._names(word) or (word in DIRECTIONS and (self.theirs.amount.unit == "%" or before == "of"))
            if self._is_said(word) != is_said or before == after == "-" or (word in MONTHS and after.isdecimal()):
                continue
            if is_year(meaning) and zone in _CLOSE and self.theirs.role == LEVEL and not is_dated:
                if int(meaning) < year or (self.is_forecast and int(meaning) > year + 1):
                    yield FAULT, "a lost year"
            elif matters:
                head, *_, last = [name for name in self.names if support_key(name) != support_key(word)] * 2 or ("", "")
                features = f"drops {zone}: {word}", f"drops {zone} beside: {word} {last if zone == 'near' else head}"
                if word in _EXCEPTING:  # Only a label such as "adjusted" can stand for it.
                    yield DOUBT, *[f"drops an exception beside: {head}"] * 2
                    continue
                yield (DOUBT, *features, *self._kind_of_loss(zone, at, last)) if zone in _CLOSE else features

    def _kind_of_loss(self, zone: str, place: int, quantity: str) -> list[str]:
        """What a rare word may share with others: being a name, a verb that qualifies no noun, or in a scope."""
        word, following = (*self.source, ".")[place : place + 2]
        if place in self.support.capitals:
            return [f"drops a name of: {quantity}"]
        is_a_verb = word.endswith(VERB_ENDINGS) and following != "-" and not self._names(following)
        if is_a_verb and place < self.theirs.amount.start:
            return ["drops a verb"]
        is_a_scope = zone == "edge" and word not in COMPARING_WORDS | {"period"}
        return [f"drops a scope of: {quantity}"] * (is_a_scope and not self.theirs.amount.unit)

    def _frame(self) -> Iterator[Departure]:
        """Its period, and whether it is a forecast. Only the document's main period may go unsaid."""
        support, context, amount, is_forecast = self.support, self.support.context, self.theirs.amount, self.is_forecast
        is_ahead, may_be_ahead = looks_ahead(support.plain[: amount.start]), support.may_be_a_forecast(amount)
        is_unreal = ("would", "have") in pairwise(support.describing(self.theirs)) and "would" not in self.words
        if is_unreal or (is_ahead and not is_forecast):
            yield FAULT, "a forecast as a result"
        if FORECAST in map(self.style.meanings.get, self.words) and not may_be_ahead:
            yield FAULT, "a result as a forecast"
        if len(self.theirs.ends) > 1 and self.theirs.role != COMPARISON and not is_forecast:
            yield DOUBT, f"a range as a result of: {' '.join(self.names[-1:])}"
        standing = "forecast" if is_forecast else "result"
        yield (
            f"{standing} for {'a forecast' if is_ahead else 'maybe one' if may_be_ahead else 'a result'}",
            f"{standing} of {len(self.theirs.ends) * bool(amount.number)} numbers",
            f"{standing} {'among' if context.forecasts else 'far from'} forecasts",
            *(f"{standing} with: {word}" for word in dict.fromkeys(support.describing(self.theirs)) if is_free(word)),
        )

        named = support.named_period(amount)
        period = context.resolve(named, is_forecast)
        written = find_periods(self.style.spelt_out(self.words)).values()
        stated = {context.resolve(each, is_forecast) for each in written}
        # Where the document has no main period, a result that names none is taken to be of that unknown one.
        is_main = period == context.main or not (context.main or named or stated or period == Period("year"))
        if stated and stated != {period}:
            yield FAULT, "another period"
        elif named and period and not (stated or is_main):
            yield FAULT, "a lost period"
        elif not (is_main or is_forecast or (named and period)) or (
            not (named or is_forecast) and support.may_be_of_the_year
        ):
            yield FAULT, "an unsure period"
        elif stated and not context.admits(period, is_forecast):
            yield FAULT, "a forecast of the past, or a result of the future"

    def _standing(self) -> Departure:
        """Whether the document gives these words to other amounts too, as it does where it goes through its parts."""
        support, amount = self.support, self.theirs.amount
        reading, keys, own = support.reading, set(map(support_key, self.names)), support.fact(self.theirs)
        holders = set.intersection(*(reading.holders.get(key, set()) for key in keys)) - {support.index}
        alike = [
            (index, fact)
            for index in holders
            for fact in reading.support(index).facts
            if keys <= fact.keys and fact.may_be_of_the_same_as(own)
        ]
        rivals = [(index, fact.figure.amount) for index, fact in alike if fact.figure.amount.number != amount.number]
        unsaid = (self.source[at] for zone, at in self._zones() if zone in _CLOSE and at in support.capitals)
        if rivals and amount.unit and any(self._names(word) and not self._is_said(word) for word in unsaid):
            return FAULT, "a name that may tell it from its rivals"
        is_a_size = amount.unit not in ("", "%")
        earlier = _few(sum(index < support.index for index, _ in rivals))
        is_outdone = is_a_size and any(each.value > _LARGER * amount.value for _, each in rivals)
        company = "repeated" if len(alike) > len(rivals) else "alone"
        if is_outdone or (amount.unit == "%" and earlier != "0" and company == "alone"):
            return FAULT, "a rival that is likelier to be the whole's"
        kind = f"{'forecast' if self.is_forecast else 'result'} of a {'size' if is_a_size else amount.unit or 'number'}"
        before = reading.sentences[max(support.index - _EARLIER_SENTENCES, 0) : support.index] if amount.unit else []
        return (
            kind,
            f"{kind} after {earlier} rivals",
            f"{kind} after {earlier} rivals, {company}",
            f"{kind} with {_few(len(rivals))} rivals, {company}",
            *sorted({f"comes after: {word}" for words in before for word in words if self._names(word)}),
        )


def _few(count: int) -> str:
    return str(count) if count < 3 else "some"
