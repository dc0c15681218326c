"""What the cut rules need to know about a parsed sentence."""

from functools import cached_property
from itertools import compress

import numpy as np

from rl_summ.rewriting import caveats
from rl_summ.rewriting.syntax import Parse, can_end_clause, is_known

FINITE = frozenset({"VBD", "VBZ", "VBP", "MD"})
SUBJECTS = frozenset({"nsubj", "nsubjpass"})
CURRENCIES = frozenset("$£€¥")
_HELPERS = frozenset({"aux", "auxpass"})
BE = frozenset({"be", "been", "being", "is", "are", "was", "were", "'s", "'re"})
_NEEDED_ROLES = SUBJECTS | _HELPERS | {"dobj", "pobj", "ccomp", "xcomp", "attr", "acomp", "oprd", "agent", "dative"}
_COMPLEMENTS = frozenset({"dobj", "attr", "acomp", "oprd", "ccomp", "xcomp"})
_PEOPLE_TEXT = """he she they man woman men women boy girl boys girls teenager teenagers teen toddler baby mother father
    mum mom dad son daughter brother sister husband wife grandmother grandfather couple pair family old pensioner
    student schoolboy schoolgirl teacher driver motorist officer officers soldier suspect victim gunman star actor
    actress singer model player striker forward midfielder defender winger goalkeeper captain manager boss coach
    champion international side team club president minister leader"""
_PEOPLE = frozenset(_PEOPLE_TEXT.split())
_PERIODS = frozenset({"night", "week", "weekend", "month", "year", "season", "summer", "minute", "half"})
_DEFINITE = frozenset({"his", "her", "their", "its", "'s"})
_MAX_DOUBT = 0.35
"""The expected number of links that contradict a cut."""


class Parsed:
    def __init__(self, words: list[str], parse: Parse) -> None:
        self.size = len(words)
        blanks = [" "] * 5  # Looking past either end finds nothing.
        self.words, self.tags, self.roles = words + blanks, parse.tags + blanks, parse.roles + blanks
        self.heads, self._chances = parse.heads, parse.chances
        self.is_word = [word[0].isalnum() for word in words]
        self.children: list[list[int]] = [[] for _ in words]
        roots: list[int] = []
        for index, head in enumerate(self.heads):
            (roots if head == index else self.children[head]).append(index)
        self.root = roots[0] if len(roots) == 1 else -1
        self.outer: list[int] = []
        """The tokens outside quotes and brackets."""
        self.brackets: list[tuple[int, int]] = []
        self.is_balanced = self._find_outer()
        self.commas = [index for index in self.outer if words[index] == ","]

    def _find_outer(self) -> bool:
        closer, opened = "", 0
        for index, word in enumerate(self.words[: self.size]):
            is_apostrophe = word == "'" and self.tags[index] == "POS" and self.words[index - 1].endswith("s")
            if word == closer and not is_apostrophe:
                if closer == ")":
                    self.brackets.append((opened, index + 1))
                closer = ""
            elif not closer and word in "\"'([" and not is_apostrophe:
                closer, opened = {"(": ")", "[": "]"}.get(word, word), index
            elif not closer:
                self.outer.append(index)
        return not closer

    def child(self, head: int, roles: frozenset[str] | set[str]) -> int | None:
        for index in self.children[head]:
            if self.roles[index] in roles:
                return index
        return None

    def helpers(self, verb: int) -> list[int]:
        return [index for index in self.children[verb] if self.roles[index] in _HELPERS and index < verb]

    def is_clause(self, verb: int) -> bool:
        """It has a subject and a tense."""
        if self.child(verb, SUBJECTS) is None:
            return False
        return self.tags[verb] in FINITE or any(self.tags[index] in FINITE for index in self.helpers(verb))

    def is_event(self, verb: int) -> bool:
        """It tells of something that happened, not of a state, a rule or a plan."""
        helpers = [self.words[index] for index in self.helpers(verb)]
        if self.words[verb] in BE or self.tags[verb] not in ("VBD", "VBN") or not self.is_clause(verb):
            return False
        return not helpers or (helpers[0] in ("was", "were", "has", "have", "had") and "to" not in helpers)

    def is_habit(self, verb: int) -> bool:
        """In the simple present it may tell what happens whenever something else does."""
        return self.tags[verb] in ("VBZ", "VBP") and self.words[verb] not in BE

    def is_specific(self, noun: int) -> bool:
        """It names someone or something in particular, not a kind."""
        if self.tags[noun] in ("NNP", "PRP") or self.child(noun, {"poss", "nummod"}) is not None:
            return True
        article = self.child(noun, {"det"})
        return article is not None and self.words[article] in ("a", "an", "the")

    def is_person(self, noun: int) -> bool:
        """Or anything else that has a name, such as a club."""
        return self.tags[noun] == "NNP" or (self.words[noun] in _PEOPLE and self.is_specific(noun))

    def is_complete(self, verb: int, stop: int) -> bool:
        """The verb needs nothing from `stop` on, nor any adjunct."""
        if any(self.roles[index] in _COMPLEMENTS for index in self.children[verb] if verb < index < stop):
            return True
        return can_end_clause(self.words[verb], self.child(verb, {"auxpass"}) is not None)

    def is_detachable(self, start: int, stop: int) -> bool:
        """No word outside depends on a word inside, and none inside is a needed part of something outside."""
        inward = self._word_chances[:, start:stop].sum(1)
        if inward[:start].sum() + inward[stop:].sum() > _MAX_DOUBT or start <= self.root < stop:
            return False
        return all(self.roles[index] not in _NEEDED_ROLES for index in self.tops(start, stop))

    def tops(self, start: int, stop: int) -> list[int]:
        """The words of a span whose heads are outside it."""
        return [index for index in range(start, stop) if self.is_word[index] and not start <= self.heads[index] < stop]

    @cached_property
    def _word_chances(self) -> np.ndarray:
        return self._chances * np.array(self.is_word, np.float32)[:, None]

    def is_plain(self, start: int, stop: int, is_background: bool = False) -> bool:
        """The span only adds detail. Background, which is what led up to an event, cannot undo that event."""
        words = self.words[start:stop]
        if any(map(caveats.limits, words)) or not {":", ";", "?"}.isdisjoint(words):
            return False
        if is_background:  # Unless it ends with a source whose comma is missing.
            return not any(map(caveats.reports, words[-2:])) and "according" not in words
        # A rare verb or adverb may do anything.
        is_rare = (tag[:2] in ("VB", "RB") and not is_known(word) for word, tag in zip(words, self.tags[start:stop]))
        return not any(map(caveats.undoes, words)) and not any(is_rare)

    def has_scope(self, start: int, stop: int) -> bool:
        """Something in the span makes a claim that details elsewhere may limit."""
        return any(start <= index < stop for index in self._scopes)

    def has_rank(self, start: int, stop: int) -> bool:
        return any(start <= index < stop for index in self._ranks)

    @cached_property
    def _scopes(self) -> list[int]:
        return list(compress(range(self.size), map(caveats.takes_scope, self.words)))

    @cached_property
    def _ranks(self) -> list[int]:
        words, tags = self.words, self.tags

        def is_idiom(index: int) -> bool:
            """A round figure, a date or a stage of a match."""
            is_round = words[index - 1 : index + 1] in (["more", "than"], ["at", "least"])
            is_noun = words[index] == "final" and tags[index + 1][:2] != "NN"
            return (is_round and tags[index + 1] in ("CD", "$")) or is_noun or words[index + 1] in _PERIODS

        ranking = (index for index in range(self.size) if caveats.ranks(words[index]) or tags[index] in ("JJS", "RBS"))
        return [index for index in ranking if not is_idiom(index) or words[index - 1] in _DEFINITE]

    def has_claim(self, start: int, stop: int) -> bool:
        """The span passes on what someone says or thinks, so the rest may bear on whether to believe it."""
        return "ccomp" in self.roles[start:stop] or any(map(caveats.reports, self.words[start:stop]))
