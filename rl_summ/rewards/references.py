"""Words that point back at another sentence: "he", "this", "the company", a bare surname, an opening "but".

The patterns read the tags of `rl_summ.text.word_kinds`. The chances are set by hand.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from rl_summ.text.english import HESITATIONS, PERIODS

_LEADS_TO_SUBJECT = re.compile(r"[.&]*(?:[rof][^,v]{0,14},|[of]{0,2})[.&]*")
_NAME = re.compile(r"[MWSLN]+")
_PERSON, _PLURAL, _NOUN = re.compile("[MWS]"), re.compile("[sgN]|[MWSLp]&[MWSLp]"), re.compile("[tgLNS]")
_NAMED_AFTER_PHRASE = re.compile(r"r[^,v]*,D?[ot]*[MWSNpgs]")
_DEMONSTRATIVE = re.compile(r"d|(?:^[.&]*|(?<=[rF]))x(?![wrDahey])|x'|x(?=[.,r]|v[^o])(?<![tspg]x)")
_DESCRIPTION = re.compile(r"Do?[pgts]{0,2}?([pgts])(?![pgtsFwxMWSLN])")
_NEW_NOUN = re.compile(r"(?:a[otLN]{0,3}|['hey]o?(?=[pg]))([pgt])(?![pgt])")
_LINK = re.compile(
    r"""(?:and|so|but|yet|or|nor|however|then|thus|hence|therefore|also|instead|still|nevertheless|nonetheless
    |moreover|furthermore|additionally|besides|similarly|likewise|conversely|alternatively|consequently|otherwise
    |indeed|finally|(?:further|next|second(?:ly)?|third(?:ly)?)\ ,|only\ then
    |later|afterwards?|again|another|others?|such|neither|both\ (?:are|were|have|had)
    |(?:most|some|many|all|none|each|one)\ (?:are|were|is|was|have|has|had)
    |the\ (?:latter|former\ (?:is|was|has)|same|other)
    |for\ (?:example|instance)|in\ (?:addition\ ,|fact|contrast|turn|other\ words|short|the\ meantime)
    |in\ particular|by\ contrast|as\ a\ result\ (?!of)\S+|on\ the\ other\ hand)(?!\w)""",
    re.VERBOSE,
)
_INNER_LINK = re.compile(
    r"""\ ,\ (?:however|though|in\ turn|on\ the\ other\ hand)\ [,.] | \ instead\ (?!of\b)
    | ^(?:\S+\ ){1,3}(?:thus|therefore)[ ]""",
    re.VERBOSE,
)
_INNER_WORDS = frozenset(["however", "though", "turn", "hand", "instead", "thus", "therefore"])
"""That pattern is tried only where a sentence has one of these."""
_EMPTY_IT = re.compile(
    r"""it\ (?:\S+\ ){0,2}(?:is|was|'s|be|been|seem|appear|take|took|emerge)\w?
    \ (?:\S+\ ){0,4}?(?:that|to|whether|if|how|why)\b""",
    re.VERBOSE,
)
_HERE_AND_NOW = PERIODS | {"time", "summer", "winter", "spring", "autumn", "season", "quarter", "century"}
_THE_DOCUMENT = ("paper", "article", "document", "proposal", "report", "study", "work", "guide", "note", "letter")
_POINT_NOWHERE = {"such as", "such that", *(f"this {noun}" for noun in _THE_DOCUMENT)}
_FEWEST_TOKENS = 7
_LINK_REACH = 12
_WRONG_REFERENT = 3.0
"""How much worse than a dangling word one is that a reader would attach to something else."""
_UNEXPLAINED = 0.7
_SURE = 0.95

_Cue = tuple[float, dict[int, float]]
"""A need's cost and chances."""


class Need(NamedTuple):
    sentence: int
    cost: float
    chances: dict[int, float]
    """That each other sentence meets it."""


class _Focus:
    """Who or what of one kind the text is about just now."""

    def __init__(self) -> None:
        self._weights: dict[str, float] = {}
        self._unweighed: list[tuple[list[str], float]] = []
        """Most kinds are never pointed at, so weighing waits."""
        self.first = self.latest = -1
        """The sentences that mention one."""

    def see(self, sentence: int, keys: list[str], kept: float) -> None:
        """The first of `keys` is the likeliest subject. Earlier ones keep the share `kept` of their weight."""
        self._unweighed.append((keys, kept))
        self.first, self.latest = self.first if self.first >= 0 else sentence, sentence

    def chances(self, mentions: dict[str, list[int]]) -> dict[int, float]:
        for keys, kept in self._unweighed:
            self._weights = {key: weight * kept for key, weight in self._weights.items() if weight > 0.05}
            for rank, key in enumerate(keys[:3]):
                self._weights[key] = min(self._weights.get(key, 0) + (0.25 if rank else 1), 2)
        self._unweighed.clear()
        total, chances = sum(self._weights.values()), defaultdict[int, float](float)
        for key, weight in self._weights.items():
            for sentence in _ends(mentions[key]):
                chances[sentence] += weight / total
        return {each: min(chance, _SURE) for each, chance in chances.items()} | {self.latest: _SURE}


def _ends(sentences: list[int]) -> set[int]:
    """The first few, which a summary most often has, and the last few."""
    return {*sentences[:3], *sentences[-2:]}


def reference_needs(words: Sequence[list[str]], tags: Sequence[str]) -> Iterator[Need]:
    reader = _Reader()
    for index, (own_words, own_tags) in enumerate(zip(words, tags)):
        yield from reader.read(index, own_words, own_tags)


class _Reader:
    """Goes through a document, and remembers what has been mentioned."""

    def __init__(self) -> None:
        self._mentions = defaultdict[str, list[int]](list)
        """The sentences that have each name and noun."""
        self._introductions = defaultdict[str, list[int]](list)
        """Those that have a name in full, or a noun after "a" or an owner."""
        self._focus = {tag: _Focus() for tag in "hepg"}
        self._has_new_name = -1
        self._chain: list[int] = []
        """The sentence before, and then the ones before it for as long as each opens by pointing back."""

    def read(self, index: int, words: list[str], tags: str) -> list[Need]:
        self._index, self._words, self._tags = index, words, tags
        self._subject = _LEADS_TO_SUBJECT.match(tags).end()  # type: ignore[union-attr]
        self._names = [match.span() for match in _NAME.finditer(tags)]
        cues = [*self._pronouns(), *self._demonstratives()]
        if index:
            cues += [*self._descriptions(), *self._surnames(), *self._links()]
        else:  # An excerpt may open with a word that nothing in it explains.
            cues = [(_UNEXPLAINED, {})] * any(cost >= 1 for cost, _ in cues)
        self._remember()
        return [Need(index, *cue) for cue in cues]

    def _nearby(self) -> dict[int, float]:
        """Most often a word points at the sentence before."""
        chances = {0: 0.2, max(self._index - 2, 0): 0.25}
        return chances | dict.fromkeys(self._chain[1:], 0.6) | {self._index - 1: _SURE}

    def _in_focus(self, tag: str, chance: float, is_subject: bool) -> _Cue:
        focus = self._focus[tag]
        if focus.latest < 0:
            return chance, self._nearby()
        chances = focus.chances(self._mentions)
        is_near = tag in "he" or focus.latest > self._index - 3
        has_rival = is_subject and is_near and chances.get(focus.first, 0) < 0.7
        return chance * (_WRONG_REFERENT if has_rival else 1), chances

    def _pronouns(self) -> Iterator[_Cue]:
        words, tags = self._words, self._tags
        for tag in "heyi":
            if (place := tags.find(tag)) < 0:
                continue
            before, is_subject = tags[:place], place <= self._subject
            if place < self._subject and _NAMED_AFTER_PHRASE.match(tags):  # In her speech, Ann Lee ...
                continue
            if tag in "he":
                is_named = _PERSON.search(before.replace("W" if tag == "h" else "M", ""))
                is_another = is_subject or words[place] == "him"  # Than the one that the sentence has named.
                chance = (0.6 if is_another else 0.2) if is_named else 0.45 if "p" in before else 1
                yield self._in_focus(tag, chance, is_subject)
                continue
            if tag == "i" and _EMPTY_IT.match(" ".join(words[place : place + 8])):
                chance = 0.35
            elif (_PLURAL if tag == "y" else _NOUN).search(before):
                chance = 0.3 if words[place] in ("its", "their") and not is_subject else 0.6
            else:
                chance = _WRONG_REFERENT if is_subject else 1
            yield chance, self._nearby()

    def _demonstratives(self) -> Iterator[_Cue]:
        for match in _DEMONSTRATIVE.finditer(self._tags):
            place = match.start()
            noun = "".join(self._words[match.end() : match.end() + 1])
            if noun not in _HERE_AND_NOW and f"{self._words[place]} {noun}" not in _POINT_NOWHERE:
                earlier = dict.fromkeys(_ends(self._mentions.get(noun, [])), 0.6)
                chances = self._nearby() | earlier | {self._index - 1: _SURE}
                yield _WRONG_REFERENT if place <= self._subject else 1, chances
                return

    def _descriptions(self) -> Iterator[_Cue]:
        for match in _DESCRIPTION.finditer(self._tags):
            noun, kind, is_subject = self._words[match.start(1)], match[1], match.start() <= self._subject
            mentions, introductions = self._mentions.get(noun), self._introductions.get(noun, [])
            if noun in _HERE_AND_NOW or noun in self._words[: match.start()]:
                continue
            if is_subject and kind in "pg" and not introductions:
                yield self._in_focus(kind, 0.6, True)
            elif is_subject and introductions and mentions and introductions[-1] > max(mentions[0], self._index - 3):
                # A second one has just been brought in.
                since = [each for each in mentions[-3:] if each > introductions[-1]]
                yield 0.6 * _WRONG_REFERENT, dict.fromkeys(since, 0.5) | {introductions[-1]: _SURE}
            elif mentions:
                yield 0.5 if is_subject else 0.3, dict.fromkeys(_ends(mentions), 0.7) | {mentions[0]: _SURE}
            elif is_subject:
                is_about_new_name = self._has_new_name == self._index - 1
                yield 0.6 if is_about_new_name else 0.2, self._nearby() | ({} if is_about_new_name else {0: 0.7})

    def _surnames(self) -> Iterator[_Cue]:
        for start, end in self._names:
            name = self._words[start]
            first = self._mentions.get(name, [])[:1] if self._tags[start] in "MWS" else []
            if end - start == 1 and (full := self._introductions.get(name, first)):
                yield 0.5, dict.fromkeys(_ends(full), _SURE)
                return

    def _links(self) -> Iterator[_Cue]:
        said = list(dropwhile(lambda word: word in HESITATIONS or not word[0].isalnum(), self._words))
        is_linked, opening = _LINK.match(" ".join(said[:6])), said[:_LINK_REACH]
        is_linked = is_linked or (None if _INNER_WORDS.isdisjoint(opening) else _INNER_LINK.search(" ".join(opening)))
        lacks_main_clause = said[:1] in (["because"], ["unless"]) and "," not in said[3:]
        lacks_speaker = self._words[:1] == self._words[-1:] == ['"'] and self._words.count('"') == 2
        if is_linked or lacks_main_clause or lacks_speaker:
            yield 0.8, {self._index - 1: _SURE}
        elif len(said) < _FEWEST_TOKENS:  # Or a summary would flee to lines that say nothing.
            yield 0.5 + 0.1 * (_FEWEST_TOKENS - 1 - len(said)), {self._index - 1: 0.5}

    def _remember(self) -> None:
        index, words, tags = self._index, self._words, self._tags
        seen: dict[str, list[str]] = {tag: [] for tag in self._focus}
        keys, named = set[str](), set[str]()
        for start, end in self._names:
            name, key = tags[start:end], words[end - 1]
            if not name.strip("L"):
                continue
            is_person = name[-1] in "MWS" or (name[0] in "MW" and name[-1] == "L")
            kinds = "g" if not is_person else {"M": "hp", "W": "ep"}.get(name[0], "hepg")
            for kind in kinds:
                seen[kind].append(key)
            if name != "S" or start <= self._subject:  # In lower-cased text, a lone "S" may be any rare word.
                named.update(kinds)
            if key not in self._mentions:
                self._has_new_name = index
            if is_person and end - start > 1:
                for word in {words[start], key}:
                    self._introductions[word].append(index)
            keys.add(key)
        for match in _NEW_NOUN.finditer(tags):
            self._introductions[noun := words[match.start(1)]].append(index)
            for kind in {"p": "hep", "g": "g", "t": ""}[match[1]]:
                seen[kind] = seen[kind] or [noun]
        for key in keys.union([word for word, tag in zip(words, tags) if tag in "pgts"]):
            self._mentions[key].append(index)
        subject = tags[self._subject : self._subject + 1]
        for kind, own in seen.items():
            if own:
                goes_on = kind in "he" and kind in tags
                if kind in named or not goes_on:
                    self._focus[kind].see(index, own, 0.1 if kind in named and subject != kind else 0.6)
        self._chain = [index, *self._chain[:2]] if subject in "yidx" else [index]
