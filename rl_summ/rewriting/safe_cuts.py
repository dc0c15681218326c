"""The cut rules: a phrase stays unless it is one of a few constructions that are known to be safe.

Closed classes of words find each construction. The parser confirms that the span is that construction and that a whole
sentence is left. `caveats` keeps any phrase that qualifies the rest, and any that the rest takes scope over.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rl_summ.rewriting import caveats
from rl_summ.rewriting.cuts import MIN_WORDS, Cut, bits, leaves_enough, word_joints
from rl_summ.rewriting.parsed import BE, CURRENCIES, FINITE, SUBJECTS, Parsed
from rl_summ.rewriting.syntax import MAX_TOKENS, is_bound, parse
from rl_summ.text import english
from rl_summ.text.sentences import Span
from rl_summ.text.tokens import token_spans, tokenize


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MAX_CUTS = 12
_SPEECH = _words("i you my your")
_CONNECTIVES = _words("however meanwhile moreover furthermore additionally")
_PICTURE_NOTES = _words("pictured left right centre center above below inset top bottom far front back and , here")
_UNITS = _words("km kilometers kilometres miles m meters metres ft feet cm inches kg kilograms lb lbs pounds mph kph")
_RELATIVES = _words("who whose which where")
_DESCRIPTIONS = _words("a an the")
_LINKS = _RELATIVES | _words("and after when as while because with whom")
_BACKGROUND = _words("after following during while")
_ADJUNCTS = _BACKGROUND | _words("and when as because amid before ahead by in having along alongside")
_REFERRING = _words("it its they them their this that these those there then also another other")
_DAYS = english.WEEKDAYS | {"today"}
_PARTS_OF_A_DAY = _words("early earlier")
_TIME_WORDS = _DAYS | {"last", "this", "in", "on"}
_SINCE = _words("now last this today yesterday when")
"""A second deed with a time of its own may have overtaken the first."""
_LONG_PERIODS = _words("year season summer")
_PERIODS = english.DAY_PARTS | _LONG_PERIODS | _words("week weekend month")
_TIME_UNITS = _words(
    "second seconds minute minutes hour hours day days week weeks month months year years moments decade decades time"
)
_OCCURRING = _words("came come happened occurred began begun started followed unfolded arose ended changed")
"""With these, when or how is the point of the sentence."""
_DELAYS = _words("a an just nearly almost several")
_FEELINGS = _words(
    """stunning shocking astonishing breathtaking spectacular adorable hilarious bizarre horrific horrifying chilling
    harrowing heartbreaking heartwarming touching tragic terrifying staggering whopping dramatic
    impressive remarkable sensational stylish glamorous"""
)
_DEFINITE = _words("the this these his her their its")
_YOUNG_AGES = _words("two three four five six seven eight nine ten")
_MONTHS = _words("january february march april may june july august september october november december")
_COMPARING = _words("as such so just")
_SHARES = _words("% percent cent percentage points rate rates")
_FRACTIONS = _words("half third thirds quarter quarters fifth tenth fraction minority majority")
_LOCATING = _words("at in outside near")
_VENUES = _words(
    """home house flat apartment hotel restaurant bar pub nightclub shop store supermarket mall school college
    university campus church hospital court station airport park beach street road highway motorway city town village
    suburb area county province centre center stadium ground arena office headquarters factory farm zoo resort garden
    match game clash final tie fixture win victory defeat draw ceremony party event festival conference hearing
    interview minute"""
)
"""Places and occasions."""
_AFTER_ADJUNCT = _words("on in at after when while as during following last yesterday earlier this")
_AIMS = (["in", "a", "bid", "to"], ["in", "an", "attempt", "to"], ["in", "an", "effort", "to"])
_PERSONAL = _words("he she him his her")
_SEPARATORS = _words(", -- -")
_SUBJECT_TAGS = _words("PRP PRP$ DT EX NNP NN NNS JJ")
_FINAL_TAGS = _words("NN NNS NNP NNPS PRP CD RP JJ RB VBD VBN VBG VB '' -RRB-")


def find_safe_cuts(texts: Sequence[str]) -> list[list[Cut]]:
    """Each sentence's, as sets of its tokens."""
    sentences = list(map(tokenize, texts))
    fitting = [
        index
        for index, words in enumerate(sentences)
        if MIN_WORDS < len(words) <= MAX_TOKENS and (words[-1] == "." or _dateline(words))  # Others need no parse.
    ]
    cuts: list[list[Cut]] = [[] for _ in sentences]
    datelines = [_dateline(sentences[index]) for index in fitting]
    starts = [dateline or _label(sentences[index]) for index, dateline in zip(fitting, datelines)]
    bodies = [sentences[index][start:] for index, start in zip(fitting, starts)]
    for index, dateline, start, words, parsed in zip(fitting, datelines, starts, bodies, parse(bodies)):
        sentence = _Sentence(words, parsed)
        found = [_span(0, dateline)] if dateline else []
        found += [Cut(cut.deleted << start, cut.claimed << start) for cut in sentence.cuts()]
        if found:
            content = sum(is_word << place for place, is_word in enumerate(sentence.is_word, start))
            joints = word_joints(sentences[index], token_spans(texts[index]))
            cuts[index] = [
                cut for cut in dict.fromkeys(found) if leaves_enough(content, cut.deleted) and not cut.edges & joints
            ][:_MAX_CUTS]
    return cuts


def _span(start: int, stop: int) -> Cut:
    return Cut(bits(start, stop), bits(start, stop))


def _dateline(words: list[str]) -> int:
    """The length of "London (CNN) --", or 0."""
    for index in range(min(7, len(words) - MIN_WORDS)):
        if words[index] == "(" and words[index + 1] in english.AGENCIES and words[index + 2] == ")":
            has_dash = words[index + 3] in ("--", "-")
            is_place = all(word not in english.FINITE_VERBS and word != ":" for word in words[:index])
            return index + 3 + has_dash if is_place and (has_dash or not index or words[index + 1] == "cnn") else 0
    return 0


def _label(words: list[str]) -> int:
    """The length of an opening such as "Rescued:", or 0. It stays, and what follows is read as a sentence."""
    label = words[: words.index(":") + 1] if ":" in words[: min(6, len(words) - MIN_WORDS)] else []
    is_neutral = not any(caveats.limits(word) or caveats.undoes(word) or caveats.takes_scope(word) for word in label)
    return len(label) if is_neutral and all(word[0].isalpha() or word in "-:" for word in label) else 0


def _is_adult(age: str) -> bool:
    """A child's age is often the point."""
    return len(age) == 2 and age.isdecimal() and int(age) >= 18


def _may_follow(determiner: str, word: str) -> bool:
    return determiner in _DEFINITE or (word[0] not in "uh" and determiner == ("an" if word[0] in "aeio" else "a"))


class _Sentence(Parsed):
    def cuts(self) -> Iterator[Cut]:
        if not self.is_balanced or self.words[self.size - 1] != ".":
            return
        yield from self._notes()
        yield from self._padding()
        if self.root < 0 or not self.is_clause(self.root) or any(self.words[index] in _SPEECH for index in self.outer):
            return
        self.end, self.main = self._statement()
        subject = self.child(self.main, SUBJECTS)
        if subject is None:
            return
        self.subject = subject
        yield from self._connectives()
        yield from self._openings()
        yield from self._asides()
        yield from self._endings()
        yield from self._times()
        yield from self._places()
        yield from self._named_parties()
        yield from self._ages()
        yield from self._praise()

    def _statement(self) -> tuple[int, int]:
        """Where the statement ends, before any ", police said", and its main verb."""
        last = self.size - 1
        if self.commas and last - (comma := self.commas[-1]) <= 12 and self.words[comma + 1] not in _LINKS:
            if self.words[comma + 1] == "according":
                return comma, self.root
            statement = self.child(self.root, {"ccomp"})
            if self.root > comma and caveats.reports(self.words[self.root]) and statement is not None:
                return (comma, statement) if statement < comma else (last, self.root)
        return last, self.root

    def _notes(self) -> Iterator[Cut]:
        """Brackets that point into a picture, or give an amount again in other units."""
        for start, stop in self.brackets:
            inside, before = self.words[start + 1 : stop - 1], self.words[max(0, start - 3) : start]
            if not inside or not start:
                continue
            is_pointer = inside[0] == "pictured" and self.is_plain(start, stop)
            is_pointer |= _PICTURE_NOTES.issuperset(inside) and self.tags[start - 1] in ("NNP", "POS")
            is_money = inside[0] in CURRENCIES and bool(CURRENCIES.intersection(before) - {inside[0]})
            is_money &= all(tag == "CD" for tag in self.tags[start + 2 : stop - 1]) and self.tags[start - 1] == "CD"
            is_measure = len(inside) == 2 and inside[1] in _UNITS and before[-1] in _UNITS - {inside[1]}
            if is_pointer or is_money or is_measure:
                yield _span(start, stop)

    def _connectives(self) -> Iterator[Cut]:
        words = self.words
        if words[0] in _CONNECTIVES and words[1] == "," and self.is_word[2]:
            yield _span(0, 2)
        elif words[0] in ("but", "and") and self.tags[1] in ("DT", "PRP", "PRP$", "NN", "NNS", "NNP"):
            yield _span(0, 1)
        for index in self.outer:
            is_near_verb = words[index] == "also" and self.heads[index] in (self.root, self.main)
            adds_up = "CD" in self.tags[:index] and "CD" in self.tags[index:]
            if (
                is_near_verb
                and not adds_up
                and index > self.subject
                and self.is_word[index + 1]
                and not self.has_scope(0, index)
            ):
                yield _span(index, index + 1)

    def _padding(self) -> Iterator[Cut]:
        """Words that say nothing: said *that* he, *a total of* six, *in order* to, a man *who was* born in Leeds."""
        words, tags = self.words, self.tags
        for index in self.outer:
            word = words[index]
            if word == "that" and self.roles[index] == "mark":
                verb = index - 1
                is_reported = tags[verb][0] == "V" and self.heads[self.heads[index]] == verb
                is_reported &= caveats.reports(words[verb]) and "that" not in words[index + 1 :]
                if is_reported and tags[index + 1] in _SUBJECT_TAGS:
                    yield _span(index, index + 1)
            elif words[index : index + 3] == ["a", "total", "of"]:
                if tags[index + 3] == "CD" and not self.has_scope(0, self.size):
                    yield _span(index, index + 3)
            elif words[index : index + 3] == ["in", "order", "to"]:
                if tags[index - 1][:2] == "NN":
                    yield _span(index, index + 2)
            elif word in ("who", "which", "that") and self._may_be_reduced(index):
                yield _span(index, index + 2)

    def _may_be_reduced(self, pronoun: int) -> bool:
        """A passive relative clause needs no "who was", unless its verb could then be read as an active one."""
        verb, noun = pronoun + 2, pronoun - 1 - (self.words[pronoun - 1] == ",")
        if self.words[pronoun + 1] not in ("was", "were") or self.tags[verb] != "VBN" or self.roles[verb] != "relcl":
            return False
        is_simple = self.child(verb, {"conj", "dobj"}) is None and "and" not in self.words[verb:]
        is_clear = self.words[verb + 1] == "by" or (noun > self.root >= 0 and self.roles[noun] in ("pobj", "dobj"))
        return is_simple and is_clear and self.heads[verb] == noun and self.tags[verb + 1] == "IN"

    def _asides(self) -> Iterator[Cut]:
        """What stands between commas between a subject and its verb."""
        for verb in range(self.size) if len(self.commas) > 1 else ():
            subject = self.child(verb, SUBJECTS) if self.children[verb] else None
            if subject is None or subject > verb or not self.is_clause(verb):
                continue
            close = min([verb, *self.helpers(verb)]) - 1
            close -= self.tags[close] == "RB"
            commas = [comma for comma in self.commas if subject < comma <= close]
            if len(commas) < 2 or commas[-1] != close or self.tags[commas[0] - 1][:2] not in ("NN", "-R"):
                continue
            starts = [left for left in commas[:-1] if self._kind_of_aside(left)]
            claimed = bits(commas[0], close + 1)
            if self._is_age(commas[0]) and len(commas) > 2 and commas[1] in starts:
                yield Cut(bits(commas[0], commas[1]), claimed)
            for left in starts:
                parts = [start for start in starts if start >= left]
                stops = [*parts[1:], close]
                if all(self._is_safe_aside(*part, subject, verb) for part in zip(parts, stops)):
                    if left == commas[0]:
                        yield Cut(claimed, claimed)
                    elif (self._is_age(commas[0]) and left == commas[1]) or self.words[left + 1] in _RELATIVES:
                        yield Cut(bits(left, close), claimed)

    def _is_age(self, comma: int) -> bool:
        place = comma + 1 + (self.words[comma + 1] in ("aged", "now"))
        is_number = (self.words[place].isdecimal() and len(self.words[place]) == 2) or self.words[place] in _YOUNG_AGES
        return is_number and self.words[place + 1] in ",." and self.tags[comma - 1] in ("NN", "NNP")

    def _kind_of_aside(self, comma: int) -> str:
        first = self.words[comma + 1]
        if self._is_age(comma):
            return "age"
        if first in ("of", "from") and self.tags[comma + 2] in ("NNP", "NN", "JJ"):
            return "origin"
        if first in _RELATIVES:
            return "relative"
        if first in _DESCRIPTIONS:
            return "description"
        if self.tags[comma + 1] == "VBN" and first != "pictured" and self.tags[comma + 2] == "IN":
            return "participle"
        if first == "pictured" or (first in _PICTURE_NOTES and self.words[comma + 2] == ","):
            return "pictured"
        return first if first == "including" else ""

    def _is_safe_aside(self, left: int, right: int, subject: int, verb: int) -> bool:
        kind = self._kind_of_aside(left)
        if kind == "age":
            return right - left <= 3
        if not (self.is_plain(left, right) and self.is_detachable(left, right)) or self._has_loose_clause(left, right):
            return False
        if kind == "pictured":
            return True
        if kind == "origin":
            is_name = "NNP" in (self.tags[subject], self.tags[left - 1]) or self._is_age(left - 2)
            return is_name and right - left <= 8 and "to" not in self.words[left:right]
        # Who a source is bears on what it says.
        if self.has_claim(verb, verb + 1) or self.child(verb, {"ccomp"}) is not None or not self.is_specific(subject):
            return False
        if kind == "participle":
            return self.is_person(subject) and not self.is_habit(verb) and not self.has_scope(0, self.size)
        if self.words[left + 1] in ("who", "whose"):
            return self.tags[subject] == "NNP" or self.is_event(verb) or not self.has_scope(0, self.size)
        if not _PERSONAL.isdisjoint(self.words[right:]) and kind != "description":  # It may hold their antecedent.
            return False
        if kind == "description" and self.tags[subject] == "NNP":
            return not self.is_habit(verb)
        if self._redescribes(left) or self._has_share(0, self.size):
            return False
        return self.is_event(verb) and not (kind == "including" and not self._is_open(self.size))

    def _redescribes(self, comma: int) -> bool:
        """As in "a gun, which was plastic"."""
        is_copula = self.words[comma + 2] in ("is", "are", "was", "were") and self.roles[comma + 2][:3] != "aux"
        return self.words[comma + 1] == "which" and is_copula

    def _has_share(self, start: int, stop: int) -> bool:
        words = self.words[start:stop]
        fractions = (one in _FRACTIONS and other == "of" for one, other in pairwise(words))
        return not _SHARES.isdisjoint(words) or (not _FRACTIONS.isdisjoint(words) and any(fractions))

    def _has_loose_clause(self, start: int, stop: int) -> bool:
        """A later part of the span has a verb but no link, so it may be a source or the main clause."""
        breaks = [index for index in self.outer if start < index < stop and self.words[index] in (",", "--")]
        return any(
            self.words[left + 1] not in _LINKS and not FINITE.isdisjoint(self.tags[left:right])
            for left, right in zip(breaks, [*breaks[1:], stop])
        )

    def _openings(self) -> Iterator[Cut]:
        """What led up to a named person's act."""
        words, subject = self.words, self.subject
        commas = [comma for comma in self.commas if comma < subject]
        if len(commas) != 1 or (words[0] not in ("after", "following") and self.tags[0] != "VBG"):
            return
        comma = commas[0]
        # A later "the ..." or "it" may refer to something in the opening.
        is_anchored = self.tags[subject] == "NNP" and _REFERRING.isdisjoint(words[comma:])
        is_safe = is_anchored and self.is_event(self.main) and not self.has_scope(comma, self.size)
        if is_safe and self.is_word[comma + 1] and self.is_plain(0, comma) and self.is_detachable(0, comma):
            yield _span(0, comma + 1)

    def _ages(self) -> Iterator[Cut]:
        """An age before the subject, or between commas later on."""
        words, tags = self.words, self.tags
        for index in self.outer:
            if words[index + 1 : index + 5] == ["-", "year", "-", "old"]:
                is_subject = index + 5 <= self.subject <= index + 7 and tags[index + 5] == "NN"
                is_one = words[index - 1] == "the" or (self.is_event(self.main) and _is_adult(words[index]))
                if is_subject and is_one and _may_follow(words[index - 1], words[index + 5]):
                    yield _span(index, index + 5)
            elif words[index] == "," == words[index + 2] and index > self.main and tags[index - 1] == "NNP":
                goes_on = words[index + 3] in _AFTER_ADJUNCT | {"to", "with", "for"}
                if goes_on and _is_adult(words[index + 1]):
                    yield _span(index, index + 3)

    def _praise(self) -> Iterator[Cut]:
        """An adjective that only gives the writer's feeling."""
        words, tags = self.words, self.tags
        for index in (index for index in self.outer if words[index] in _FEELINGS):
            before = words[index - 1]
            if self.has_scope(0, index) or tags[index] != "JJ":
                continue
            if before in ("a", "an") and tags[index + 1] in ("CD", "$"):
                noun = self.heads[index]
                if tags[noun] in ("NNS", "CD") and self.heads[index - 1] == noun and index > 1:
                    yield _span(index - 1, index + 1)
            elif before in _DEFINITE and tags[index + 1] in ("NN", "NNS") and words[index + 2] != "-":
                yield _span(index, index + 1)

    def _endings(self) -> Iterator[Cut]:
        """The rest of the statement, from a word that opens an adjunct."""
        for index in self.outer:
            if index <= self.main:
                continue
            word = self.words[index]
            start = self._with_delay(index) if word == "after" else index
            start -= self.words[start - 1] in _SEPARATORS
            may_open = word in _ADJUNCTS or self.words[start] == "," != word
            if may_open and self.main < start and index < self.end - (not word.isdecimal()):
                is_safe = self._is_safe_relative(start, index) or self._is_safe_adjunct(start, index)
                is_safe = is_safe and self.is_plain(start, self.end, word in _BACKGROUND)
                if is_safe and not self._has_loose_clause(index, self.end) and not self._may_outweigh(start, index):
                    yield from self._without(start, self.end)

    def _may_outweigh(self, start: int, index: int) -> bool:
        """A later figure may put an earlier one, or a state, into proportion: won six *and lost nine*."""
        if self._has_share(index, self.end):
            return True
        is_later = self.words[index] not in _BACKGROUND and not self._is_age(start)
        is_weighed = "CD" in self.tags[self.main : start] or not self.is_event(self.main)
        return is_later and is_weighed and "CD" in self.tags[index : self.end]

    def _with_delay(self, after: int) -> int:
        """Where "just two days after" starts."""
        start = after
        if self.words[after - 1] in _TIME_UNITS and self.heads[after - 1] >= after:
            start -= 1
            while self.words[start - 1] in _DELAYS or self.tags[start - 1] == "CD":
                start -= 1
        return start

    def _is_safe_relative(self, start: int, index: int) -> bool:
        """A last aside, on the noun before it."""
        is_name = self.tags[start - 1] == "NNP"
        if self.words[start] != "," or self.tags[start - 1][:2] not in ("NN", "-R"):
            return False
        if self._is_age(start):
            return index + 1 == self.end == self.size - 1
        tops, word = self.tops(index, self.end), self.words[index]
        if len(tops) != 1 or self.has_claim(0, start) or self._has_share(0, start):
            return False
        if word in ("a", "an"):
            return is_name and self.roles[tops[0]] == "appos" and self.heads[tops[0]] == start - 1
        if word not in _RELATIVES or self.roles[tops[0]] != "relcl" or self._redescribes(start):
            return False
        is_told = self.is_person(self.subject) or (self.is_event(self.main) and self.is_specific(self.subject))
        return (is_name and word != "which") or (is_told and not self.has_scope(0, start))

    def _is_safe_adjunct(self, start: int, index: int) -> bool:
        """When, why or with what else something happened."""
        words, tags, word, main = self.words, self.tags, self.words[index], self.main
        tops = self.tops(index, self.end)
        is_own_event = word in ("and", "as", "when") or (words[start] == "," and word not in ("in", "during"))
        if not tops or not self._is_open(start, is_own_event) or words[index + 1] == "-":
            return False
        top = tops[word == "and" and len(tops) > 1]
        is_set_off, is_clause = start < index, self.is_clause(top) and self.roles[top] in ("advcl", "conj", "relcl")
        is_delay = words[start - 1] in _TIME_UNITS and words[self.heads[start - 1]] != "for"
        if not is_set_off and (is_delay or tags[start - 1] == "RB") and word != "and":
            return False  # "two days after", "just as"
        is_past = is_clause and any(tags[verb] == "VBD" for verb in (top, *self.helpers(top)))
        is_gerund = top == index and tags[index + 1] == "VBG"
        is_person, is_specific = self.is_person(self.subject), self.is_specific(self.subject)
        is_event, has_claim = self._is_narrative(start), self.has_claim(0, start)
        if has_claim and self.child(main, {"ccomp"}) is None and self.has_claim(main, main + 1):
            return False
        has_amount = not CURRENCIES.isdisjoint(words[main:start])
        if word in ("after", "following", "amid"):
            if is_past:
                return True
            if not (is_event or (is_person and not self.is_habit(main) and not has_claim)):
                return False
            is_phrase = self.roles[index] == "prep" and top == index and not has_amount
            is_phrase &= not (word == "following" and is_set_off)  # It may be a verb.
            return is_gerund or (is_phrase and (words[index + 1] in ("a", "an") or is_specific))
        if word in ("while", "during"):
            is_time = tags[index + 1] in ("VBG", "IN", "PRP") if word == "while" else top == index and not has_amount
            is_one_time = is_person or (is_specific and words[index + 1] in ("a", "an"))
            return is_time and is_event and is_one_time and not is_set_off
        if has_claim or not (is_event or is_person):
            return False
        if word == "and":
            if words[main] in BE or not _SINCE.isdisjoint(words[index : self.end]):
                return False
            done_to = self.child(top, {"dobj"})
            is_outweighed = has_amount and not CURRENCIES.isdisjoint(words[index : self.end])
            if is_outweighed or (done_to is not None and tags[done_to] == "PRP"):  # "signed it and then tore it up"
                return False
            own_subject = self.child(top, SUBJECTS)
            goes_on = tags[top][0] == "V" and (
                own_subject is None or self.is_person(own_subject) or (is_event and is_past)
            )
            follows_verb = tags[start - 1][0] == "V"  # The two may share an object.
            is_list = any(main < comma < start for comma in self.commas)
            return goes_on and self.roles[top] == "conj" and self.heads[top] == main and not (follows_verb or is_list)
        if word == "as":
            is_comparison = tags[index + 1] in ("RB", "JJ", "IN") or not _COMPARING.isdisjoint(words[main:start])
            return is_clause and is_specific and (is_past or is_person) and not is_comparison
        if word in ("when", "because"):
            return is_past and is_event and is_specific
        if word == "ahead":
            return words[index + 1] == "of" and is_person and words[index + 2] in ("the", "his", "her", "their")
        if word in ("before", "by"):
            has_object = self.child(main, {"dobj"}) is not None
            return is_gerund and is_event and is_person and (has_object or word == "before")
        if word == "alongside" or words[index : index + 2] == ["along", "with"]:
            return is_event and is_person and self.heads[top] == main
        if word == "including":
            return is_event and tags[start - 1] == "NNS" and CURRENCIES.isdisjoint(words[main:start])
        if word == "in":
            return any(words[index : index + 4] == aim for aim in _AIMS) and not self.is_habit(main)
        if word == "having":
            return is_person and tags[index + 1] == "VBN"
        if word == "with":
            return is_event and any(tags[child] == "VBG" for child in self.children[index])
        return tags[index] == "VBG" and top == index and self.roles[index] == "advcl"

    def _is_open(self, stop: int, is_own_event: bool = False) -> bool:
        """The words up to here claim no more when an adjunct goes. An event of its own cannot limit a ranking."""
        is_about_adjunct = self.words[self.main] in _OCCURRING or self.words[self.main + 1] == "place"
        is_about_adjunct &= self.words[self.subject] not in _PERSONAL and self.tags[self.subject] != "NNP"
        is_ranked = not is_own_event and self.has_rank(0, stop)
        return not (is_about_adjunct or is_ranked or self.has_scope(0, stop) or self._has_share(0, stop))

    def _is_narrative(self, stop: int) -> bool:
        """Up to here, the sentence only tells what happened."""
        main = self.main
        clauses = [verb for verb in range(main, stop) if self.roles[verb] in ("ccomp", "conj") and self.is_clause(verb)]
        is_present_report = caveats.reports(self.words[main]) and bool(clauses)
        return all(map(self.is_event, clauses)) and (is_present_report or self.is_event(main))

    def _without(self, start: int, stop: int) -> Iterator[Cut]:
        """The cut, if what stands before it needs nothing from it."""
        if self.tags[start - 1] not in _FINAL_TAGS or not self.is_detachable(start, stop):
            return
        claimed = bits(start, stop)
        last = max((index for index in range(start) if self._is_full_verb(index)), default=None)
        for verb in {last, *(self.heads[top] for top in self.tops(start, stop)[:1])}:
            if verb is not None and verb < start and self._is_full_verb(verb) and not self.is_complete(verb, start):
                if not any(
                    verb < child < start and self.roles[child] in ("prep", "agent") for child in self.children[verb]
                ):
                    return
                claimed |= 1 << verb  # A second cut could take the phrase that completes it.
        yield Cut(bits(start, stop), claimed)

    def _is_full_verb(self, index: int) -> bool:
        return self.tags[index][0] == "V" and self.roles[index] not in ("amod", "compound", "aux", "auxpass")

    def _times(self) -> Iterator[Cut]:
        """The date of an event, where the sentence names only one."""
        words, tags = self.words, self.tags
        dates = [date for index in range(self.size) if words[index] in _TIME_WORDS and (date := self._date(index))]
        if len(dates) != 1 or dates[0][0] not in self.outer:
            return
        start, stop = dates[0]
        may_be_covered = words[start] == "in" or words[stop - 1] in _LONG_PERIODS  # By a figure.
        reach = start or self.size
        if may_be_covered and (not self._is_deed(reach) or not {"CD", "NNS"}.isdisjoint(tags[self.main : reach])):
            return
        tops = self.tops(start, stop)
        if len(tops) != 1 or self.roles[tops[0]] not in ("prep", "npadvmod"):
            return
        verb = self.heads[tops[0]]
        is_report = self.is_event(verb) and caveats.reports(words[verb])
        is_of_noun = tags[verb][:2] == "NN" and (words[verb] in _VENUES or self._is_narrative(start))
        is_past = words[stop - 2] == "last" or "yesterday" in words[start:stop]
        is_told = self.is_event(verb) or is_of_noun or self._is_deed(start) or (is_past and tags[verb] == "VBG")
        if not is_told or words[verb] in _OCCURRING:
            return
        is_source_line = is_report and self.end < verb < start  # ", she said on Monday"
        is_open = self._is_open(self.size if may_be_covered else reach) and not caveats.limits(words[stop])
        if not (is_open or is_source_line):
            return
        if not start:
            stop += words[stop] == ","
            if tags[stop] in ("DT", "PRP", "PRP$", "NNP", "NNS") and stop <= self.subject < self.main:
                yield _span(0, stop)
            return
        # "Black Friday" is a name.
        is_free = words[start] not in english.WEEKDAYS - {"yesterday"} or start == verb + 1
        goes_on = words[stop] in ("'s", "-", "and", "or", "as", "of", "through", "until")
        goes_on &= not (words[stop] == "and" and tags[stop + 1] == "VBD")
        goes_on |= words[stop] == "," and stop < self.subject  # It opens a clause, after a dateline.
        if is_free and not goes_on and "CD" not in tags[stop : stop + 2] and verb < start:
            if is_report and start == verb + 1 and words[verb] in ("said", "announced", "confirmed"):
                yield _span(start, stop)
            elif tags[start - 1] != "RB" and words[start - 1] not in _TIME_UNITS:
                yield from self._without(start, stop)

    def _date(self, index: int) -> Span | None:
        words, word = self.words, self.words[index]
        if word in _DAYS:
            start = index - (words[index - 1] == "on")
            return start - (words[start - 1] in _PARTS_OF_A_DAY), index + 1 + (words[index + 1] in english.DAY_PARTS)
        if word in ("last", "this"):
            return (index - (words[index - 1] == "earlier"), index + 2) if words[index + 1] in _PERIODS else None
        if words[index + 1] in _MONTHS:
            stop = index + 2 + words[index + 2].isdecimal()
            return index, stop + (words[stop].isdecimal() and len(words[stop]) == 4)
        is_year = words[index + 1].isdecimal() and len(words[index + 1]) == 4
        return (index, index + 2) if is_year and word == "in" else None

    def _is_deed(self, stop: int) -> bool:
        """Up to here, the sentence tells what someone did, is doing or will do."""
        main = self.main
        is_act = self.is_event(main) or (self.tags[main] in ("VBG", "VB") and self.words[main] != "be")
        return is_act and self.is_person(self.subject) and not self.has_claim(0, stop)

    def _places(self) -> Iterator[Cut]:
        """Where someone did something, or where a place is: at her home *in Leeds*."""
        words, tags = self.words, self.tags
        for index in self.outer:
            if words[index] not in _LOCATING or not self.main < index < self.end or self.roles[index] != "prep":
                continue
            place, head = self.child(index, {"pobj"}), self.heads[index]
            if place is None or place < index or not (tags[place] == "NNP" or words[place] in _VENUES):
                continue
            if words[index - 1] in _VENUES and self.roles[index - 1] == "pobj" and tags[place] == "NNP":
                if not (self._is_narrative(index) or self.is_person(self.subject)):
                    continue
            elif not self._is_deed(index) or any(is_bound(words[each], words[index]) for each in (head, index - 1)):
                continue
            stop = next(
                (stop for stop in range(place + 1, self.end) if words[stop] in _AFTER_ADJUNCT and self._ends(stop)),
                self.end,
            )
            is_short = stop - index <= 12 and not any(tag[0] in "VW" for tag in tags[index:stop])
            if is_short and self._is_open(self.size) and self.is_plain(index, stop):
                yield from self._without(index, stop)

    def _named_parties(self) -> Iterator[Cut]:
        """A deed's last phrase, if it only names another party: he scored a goal *against Leeds*."""
        words, tags, main = self.words, self.tags, self.main
        thing = self.child(main, {"dobj"})
        for index in self.children[main] if thing is not None else ():
            if words[index] not in ("from", "against") or index - 1 != thing or is_bound(words[main], words[index]):
                continue
            party = self.child(index, {"pobj"})
            if party is None or tags[party] != "NNP" or is_bound(words[thing], words[index]):
                continue
            stop = party + 1
            is_last = stop == self.end or (words[stop] in _AFTER_ADJUNCT and self._ends(stop))
            is_counted = not {"CD", "NNS"}.isdisjoint(tags[main:index])  # The phrase may limit the count.
            if is_last and not is_counted and self._is_deed(index) and self._is_open(self.size):
                yield from self._without(index, stop)

    def _ends(self, index: int) -> bool:
        """A phrase of place ends before this word, as a time or a clause starts here."""
        return self.words[index] not in ("in", "at", "on", "this", "as") or self.words[index + 1] in _DAYS
