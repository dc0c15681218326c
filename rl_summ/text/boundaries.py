"""Where the sentences of one paragraph begin.

Punkt, a learned model, proposes the boundaries. It reads a copy in which what would mislead it is hidden, and each
proposal is then checked against the words on both sides.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

import nupunkt
import sentencex

from rl_summ.text.lexicon import FUNCTION_WORDS, NUMBER_WORDS, is_cased
from rl_summ.text.markup import VERBATIM
from rl_summ.text.run_ons import RUN_ON_WORDS, run_on_starts
from rl_summ.text.sentences import UNSPACED
from rl_summ.text.signals import AMOUNTS, OPENERS, SUBJECTS, TITLES, VERBS

_ABBREVIATIONS = """jr sr ft jan feb aug sept oct nov dec approx fig eq al u.s u.k u.n d.c a.m p.m inc corp ltd co etc
    dept est ave blvd calif fla ph.d vol pp resp"""
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "da", "cs", "fi", "ru", "bg", "el")
_ALSO_WORDS = ("may", "no", "miss")
_SHORT_WORD = 4
_LONGEST_ASIDE = 500
_CONTEXT = 40

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FOOTNOTE_MARKS = re.compile(
    rf"""[.!?]["'”’)]?(
        (?:\ ?\[(?:\d[\d,;\ –-]{{0,20}}|[a-z]|[a-z\ ]{{1,20}}(?:needed|\ \d+))\])++(?::\ ?\d[\d–-]*)?(?!\ [a-z])
        | [{_SUPERSCRIPTS}†‡*][{_SUPERSCRIPTS}†‡*,⁻˒–-]*+(?=\s|$)
        | (?:(?<=[a-z)]{{3}}\.)|(?<=\.["”’)]))\d{{1,3}}(?:[,–-]\d{{1,3}})*+(?=\ [A-Z]|$)
    )""",
    re.VERBOSE,
)
_OTHER_CLOSERS = re.compile(r"[.!?]((?:[«“‹›]|\s»)(?=[\s,]|$))")
# Punkt's time is quadratic in the length of both.
_RUN_OF_STOPS = re.compile(r"[.!?]\s*+(?:[.!?]\s*+){11,}+")
_LONG_WORD = re.compile(r"(?<!\S)\S{120,}+")
_OTHER_STOP = re.compile(
    rf"""(?:[。｡！？।؟۔։] | [．.!?](?<=[{UNSPACED}].)(?![0-9A-Za-z０-９]))[。！？!?।؟۔։]*+
    (?:[」』”’）]++(?![とっ，、。])|(?![」』”’）]))""",  # A quotation may end inside a sentence: 「行く。」と言った。
    re.VERBOSE,
)
_INNER_MARK = re.compile(r"""[.!?:;…。｡．！？।؟۔։](?!(?<=[.!?:;])["'”’)]{0,3}$)""")
_INITIALS = re.compile(r"(?:[A-Z]\.){2} $")
_LABEL = re.compile(r"(?:P\.?S\.|\d{1,2}\.|[QA]\.) +")
_SMILEY = re.compile(r" [:;]-?[()DP] +(?=[A-Z])")
# The end of a message's header whose line breaks were lost. "On" or "at" before the date would make it prose.
_TIME_STAMP = re.compile(r"/\d{2,4} \d\d?:\d\d(?::\d\d)? [AP]M +(?=[A-Z][a-z]|I )")
_BRACKET = re.compile(r"[()\[\]（）]")
_STOP_WITHOUT_SPACE = re.compile(r"[.!?][\"”’)]?(?=[\"“]?[^\W\d_a-z](?:[^\W\d_A-Z]*+)(?:[\s,!?]|['’][a-z]))")
_WORD_BEFORE = re.compile(r"(?:^|[\s(\[\"“‘»„'’!?-]|\.(?=\w+[!?]|[^\W\d]\.\s*$))([^\W_]+)([.!?])([\"'”’)\]]*)\s*$")
_WORD_AFTER = re.compile(r"(\W*)(\w*)\W*(\w*)")
_LOOSE_QUOTE = {mark: re.compile(rf"{mark}(?<!\S.)(?!\S)") for mark in "\"'"}
# German and its neighbours write ordinals with a stop: "am 3. Oktober". The bar stands for the boundary in doubt.
_ORDINAL = re.compile(
    r"""\b(?:[ai]m|vom|zu[mr]|beim|ins|ab|bis|seit|d(?:e[mnrs]|ie|as)|(?:s?ein|ihr|jed)e?[mnrs]?)\ \d{1,3}\.\s*\|
    | \b\d\d?\.\s*\|(?:j[aä]n|feb|m[aä][rij]|apr|ju[nl]|aug|sep|okt|nov|de[cz]|jahrh)""",
    re.IGNORECASE | re.VERBOSE,
)
_HAS_VOWEL = re.compile(r"[aeiouy\d]|[^\x00-\x7f]")
_OPENERS = OPENERS | NUMBER_WORDS
_CLAUSE_OPENERS = ("if", "maybe", "please", "so", "just", "also", "this", "but", "thanks")
_WHOLE_WORD = re.compile(r"(?:[eyw]|ed|ing|er|ful|ion|[cr]k|[cst]h|ght|\w{6}s)$")
"""Endings that a shortened word seldom has."""
_FEWEST_WORDS = 5
_ENGLISH = FUNCTION_WORDS - {"a", "an", "in", "so", "was", "am", "as", "do", "on", "to", "will", "also", "is", "her"}
_ENGLISH_SHARE = 0.1


def is_english(text: str) -> bool:
    words = text[:1000].lower().split()
    return sum(map(_ENGLISH.__contains__, words)) >= _ENGLISH_SHARE * len(words)


def sentence_starts(paragraph: str, english: bool) -> list[int]:
    """Offsets in order, the first of them 0."""
    if not _INNER_MARK.search(paragraph) and len(paragraph.split()) <= RUN_ON_WORDS:
        return [0]  # Most lines of a list, or of a text with one sentence a line.
    text = _hide_distractions(paragraph)
    ends = [] if text.isascii() else [stop.end() for stop in _OTHER_STOP.finditer(text)]
    ends = ends and list(_outside_brackets(text, ends))
    if any(text.find(" ", at, at + 60) < 0 for at in range(0, len(text) - 60, 60)):
        text = _LONG_WORD.sub(lambda word: word[0][0].ljust(len(word[0]) - 8, "x") + word[0][-8:], text)
    proposed = {start for start, _ in _punkt()[0].span_tokenize(text) if not start or text[start - 1].isspace()}
    cased = is_cased(text)
    if cased:
        proposed.update(_starts_without_space(text, len(proposed)))
        proposed.update(smiley.end() for smiley in _SMILEY.finditer(text))
        proposed.update(stamp.end() for stamp in _TIME_STAMP.finditer(text) if not _is_dated(text, stamp.start()))
    is_careful = cased and not (english and " i " in text)
    starts = [0]
    for start in _outside_brackets(text, sorted(proposed)):
        is_after_label = _LABEL.fullmatch(text, starts[-1], start)
        if (
            start
            and not is_after_label
            and not _goes_on(text, start, is_careful and not text[starts[-1]].islower(), english)
        ):
            starts.append(start)
    boundaries = _settle_quotes(text, sorted({*starts, *ends, len(text)}))
    return [start + more for start, end in pairwise(boundaries) for more in (0, *run_on_starts(text[start:end]))]


@cache
def _punkt() -> tuple[nupunkt.PunktSentenceTokenizer, frozenset[str]]:
    """Also the abbreviations that it learnt from legal text. With "car" and "cancer" among them, they need evidence."""
    tokenizer = nupunkt.load_default_model()
    doubtful = frozenset(word for word in tokenizer.abbreviations if "." not in word)
    tokenizer.parameters.abbrev_types.difference_update(doubtful)
    tokenizer.add_abbreviations([*TITLES, *_ABBREVIATIONS.split()])
    return tokenizer, doubtful


def _hide_distractions(text: str) -> str:
    """A text of the same length, on one line, without code, footnote marks or long runs of marks."""

    def blank_group(match: re.Match[str]) -> str:
        return match[0][: -len(match[1])] + " " * len(match[1])

    text = text.replace("\r", " ").replace("\n", " ")
    if "`" in text or "://" in text:
        text = VERBATIM.sub(lambda match: "X" * len(match[0]), text)
    text = _FOOTNOTE_MARKS.sub(blank_group, text)
    if not text.isascii():
        text = _OTHER_CLOSERS.sub(blank_group, text)
    return _RUN_OF_STOPS.sub(lambda run: run[0][0].ljust(len(run[0])), text)


def _starts_without_space(text: str, spaced: int) -> list[int]:
    """As in "at night.Nobody was hurt". A name in code, such as `strings.Builder`, has the same shape."""
    likely, possible = [], []
    for stop in _STOP_WITHOUT_SPACE.finditer(text):
        start = stop.end()
        before, (word, following) = _word_before(text, start), _words_after(text, start)[1:]
        if text[start - 1] == '"':  # It may close this sentence or open the next.
            start -= text.count('"', max(0, start - _LONGEST_ASIDE), start) % 2
        if before and len(before[1]) > 1 and word[0].isupper() and not word[1:2].isupper():
            has_verb = following in VERBS or following.endswith("ed")
            ends_prose = len(before[1]) >= _SHORT_WORD and before[1].islower() and before[1] != word.lower()
            if word.lower() in _OPENERS or before[2] != "." or before[3] or (has_verb and ends_prose):
                likely.append(start)
            elif before[1].lower() not in TITLES:
                possible.append(start)
    is_habit = len(likely) >= spaced or (spaced == 1 < len(possible) < text.count(" ") / _FEWEST_WORDS - 1)
    return likely + possible if is_habit else likely


def _is_dated(text: str, at: int) -> bool:
    return not FUNCTION_WORDS.isdisjoint(text[max(0, at - _CONTEXT) : at].lower().split()[-2:])


def _outside_brackets(text: str, starts: list[int]) -> Iterator[int]:
    opened: list[int] = []
    asides: list[tuple[int, int]] = []
    for bracket in _BRACKET.finditer(text):
        at = bracket.start()
        if text[at - 1 : at] in (":", ";") or text[at - 2 : at] == ":-":  # A smiley.
            continue
        if bracket[0] in "([（":
            opened.append(at)
        elif opened and at - (first := opened.pop()) <= _LONGEST_ASIDE:
            asides.append((first, at))
    asides.sort(reverse=True)
    for start in starts:
        while asides and asides[-1][1] < start:
            asides.pop()
        if not asides or start <= asides[-1][0]:
            yield start


def _goes_on(text: str, start: int, cased: bool, english: bool) -> bool:
    """Whether the mark before `start` ends no sentence. `cased`: the writer begins sentences with capitals."""
    ending = text[max(0, start - 8) : start]
    is_plain = english and ending.islower() and ending[-7:-2].isalpha() and text[start : start + 1].isupper()
    if is_plain or (not cased and ending.endswith(" . ")):
        return False  # Nearly every boundary of ordinary or of tokenized text.
    before = _word_before(text, start)
    marks, word, following = _words_after(text, start)
    if word == "No" and following.isdigit():  # "Reg. No. 679"
        word = following
    if cased and word.islower() and word[0].isalpha() and not marks.strip("(,;") and not (before and before[2] == "?"):
        return not _opens_without_capital(word, before[1] if before else "")
    if marks[:1] in (",", ";"):
        return True
    if not before or before[2] != "." or before[3]:
        return False
    last = before[1]
    is_acronym = last.isupper() and len(last) > 1
    if ending.endswith(": 1. "):  # A list inside a paragraph.
        return True
    if last.isdigit():
        return not english and _ORDINAL.search(text[max(0, start - _CONTEXT) : start] + "|" + word) is not None
    if word[:1].isdigit() or "§" in marks:
        if marks.strip("§$€£ ") or is_acronym or (len(last) > 1 and last.lower() in (*FUNCTION_WORDS, "may")):
            return False
        is_legal = last.istitle() and last.lower() in _punkt()[1]
        return is_legal or _is_abbreviation(last) or (len(last) <= _SHORT_WORD + 1 and not english)
    if word.lower() in OPENERS or marks.strip("(") or is_acronym or last.lower() in _ALSO_WORDS:
        return False
    # Many languages have words that are abbreviations in others. A short word after one is likely an article.
    if english:
        return (
            last in AMOUNTS
            or _INITIALS.search(ending) is not None
            or (last.istitle() and len(last) > 1 and _is_abbreviation(last))
        )
    return _is_abbreviation(last) and (len(word) > 3 or len(last) == 1 or last.istitle() or not _HAS_VOWEL.search(last))


def _opens_without_capital(word: str, last: str) -> bool:
    """People in a hurry leave capitals out. It takes a word that is plainly no abbreviation, and no brand: "Zap!"."""
    if last in FUNCTION_WORDS:
        return len(last) > 1 and last not in ("in", "no", "a", "am")
    if word in SUBJECTS:
        return len(last) > _SHORT_WORD or not _is_abbreviation(last or "x")
    is_ordinary = last.islower() and len(last) >= _SHORT_WORD and not _is_abbreviation(last)
    return is_ordinary and (word in _CLAUSE_OPENERS or _WHOLE_WORD.search(last) is not None)


def _word_before(text: str, start: int) -> re.Match[str] | None:
    """Its groups are the word, its stop, and any closing quotes or brackets."""
    before = text[max(0, start - _CONTEXT) : start].rstrip()
    return _WORD_BEFORE.search(before, max(0, before.rfind(" ")))


def _words_after(text: str, start: int) -> tuple[str, ...]:
    """Any marks, and then two words."""
    match = _WORD_AFTER.match(text, start, start + _CONTEXT)
    assert match
    return match.groups()


@lru_cache(maxsize=4096)
def _is_abbreviation(word: str) -> bool:
    """By its shape, or by sentencex's lists, which can only be asked through a sentence."""
    if len(word) == 1 or not _HAS_VOWEL.search(word.lower()):
        return True
    return any(len(sentencex.segment(language, f"Xx yy {word}. Zz qq.")) == 1 for language in _LANGUAGES)


def _settle_quotes(block: str, boundaries: list[int]) -> list[int]:
    """In pre-tokenized text a spaced quote between two sentences may open the second: hand it over."""
    is_open = False
    for index in range(1, len(boundaries) - 1):
        sentence = block[boundaries[index - 1] : boundaries[index]].rstrip()
        mark = '"' if '"' in sentence else "'"
        quotes = _LOOSE_QUOTE[mark].findall(sentence)
        if not quotes:
            continue
        # A quotation that goes on in a new paragraph is opened again without being closed.
        is_open = (is_open and not sentence.startswith(mark)) != (len(quotes) % 2 == 1)
        if is_open and sentence.endswith(f" {mark}"):
            boundaries[index] = boundaries[index - 1] + len(sentence) - 1
            is_open = False
    return boundaries
