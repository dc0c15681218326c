"""From a network's lower-case tokens back to text that is written the way its source is."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import regex

from rl_summ.text.lexicon import FUNCTION_WORDS, REPORTING_VERBS, document_spellings, is_cased
from rl_summ.text.tokens import token_spans, tokenize

_STOPS = frozenset([".", "...", *"!?。！？।؟۔։"])
_PAUSES = frozenset(["--", *",;:-，、；："])
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_CLITICS = frozenset(["n't", "'s", "'re", "'ve", "'ll", "'d", "'m"])
_CLOSERS = _STOPS | _CLITICS | {*_BRACKETS, *",;:%"}
_OPENERS = frozenset([*_BRACKETS.values(), *"$£€¥#"])
_TOKENIZER_SPACING = regex.compile(r"\w (?:[,.]|n't|'s)(?: |$)|[^.] [.!?]$")
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff01-\uff20]")


@dataclass
class _Token:
    word: str
    text: str
    place: int | None = None
    """Among the source's tokens."""
    joins_left: bool = False
    joins_right: bool = False


def restore(words: list[str], source: str, document: str) -> str:
    """One finished sentence from `tokenize` tokens. `source` is the sentence of `document` that they rewrite."""
    source_words, spans = tokenize(source), token_spans(source)
    if words == source_words:
        return source
    words = _punctuate(_balance(words), source_words)
    gaps = [" ", *(source[end:start] for (_, end), (start, _) in pairwise(spans)), " "]
    is_raw = not _TOKENIZER_SPACING.search(source)

    tokens = []
    for word, place in zip(words, _align(words, source_words)):
        if place is None:
            tokens.append(
                _Token(word, _usual_spelling(word, document), joins_left=word == "-", joins_right=word == "-")
            )
        else:
            is_mark = not word[0].isalnum() and word not in _CLOSERS | _OPENERS
            start, end = spans[place]
            joins = (is_mark and not gaps[place], is_mark and not gaps[place + 1])
            tokens.append(_Token(word, source[start:end], place, *joins))
    if is_cased(source):
        _move_capital(tokens, source_words, document)
    _pair_quotes(tokens, is_raw)

    text = tokens[0].text
    for left, right in pairwise(tokens):
        if is_raw and right.word == "." and left.word.endswith("."):
            continue  # An abbreviation's stop also ends the sentence.
        if left.place is not None and right.place == left.place + 1 and '"' not in (left.word, right.word):
            text += gaps[left.place + 1] + right.text
        else:
            text += _gap(left, right, is_raw) + right.text
    return text


def _balance(words: list[str]) -> list[str]:
    """Drops the brackets and quotes that lost their partners."""
    open_places: list[int] = []
    lonely = set()
    for index, word in enumerate(words):
        if word in _BRACKETS.values():
            open_places.append(index)
        elif word in _BRACKETS and open_places and words[open_places[-1]] == _BRACKETS[word]:
            open_places.pop()
        elif word in _BRACKETS:
            lonely.add(index)
    lonely.update(open_places)
    odd_quotes = words.count('"') % 2
    return [word for index, word in enumerate(words) if index not in lonely and not (odd_quotes and word == '"')]


def _punctuate(words: list[str], source_words: list[str]) -> list[str]:
    """Drops the pauses that a cut left dangling, and ends with a stop."""
    kept: list[str] = []
    for word, following in pairwise([*words, "."]):
        is_sign = word == "-" and following[0].isdigit()
        opens = not kept and (word in _STOPS or word in _PAUSES) and not is_sign
        if not opens and not (word in _PAUSES and (following in _STOPS or following == word)):
            kept.append(word)
    if len(kept) > 1 and kept[-1] in ('"', "'") and kept[-2] in _PAUSES:
        kept[-2] = "."
    last = next((word for word in reversed(kept) if word not in ('"', "'", *_BRACKETS)), "")
    if last not in _STOPS:
        kept.append(source_words[-1] if source_words[-1] in _STOPS else ".")
    return kept


def _align(words: list[str], source_words: list[str]) -> list[int | None]:
    """Each word's place in the source: the longest shared run wins, then the nearest one ahead."""
    places = defaultdict(list)
    for place, word in enumerate(source_words):
        places[word].append(place)

    def run(start: int, place: int) -> int:
        pairs = list(zip(words[start:], source_words[place:]))
        return next((index for index, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))

    aligned: list[int | None] = []
    cursor = 0
    while (start := len(aligned)) < len(words):
        runs = [(-run(start, place), place < cursor, place) for place in places[words[start]]]
        if runs:
            negative_length, _, place = min(runs)
            cursor = place - negative_length
            aligned.extend(range(place, cursor))
        else:
            aligned.append(None)
    return aligned


def _usual_spelling(word: str, document: str) -> str:
    if word in FUNCTION_WORDS or word in REPORTING_VERBS or not word[0].isalpha():
        return word
    return document_spellings(document).get(word, word)


def _move_capital(tokens: list[_Token], source_words: list[str], document: str) -> None:
    """The source's first word loses a capital that it owed to its place, and each new first word gains one."""
    old_first = next((place for place, word in enumerate(source_words) if word[0].isalnum()), None)
    new_first = next((token for token in tokens if token.word[0].isalnum()), None)
    for token in tokens:
        if token is new_first:
            if token.text.islower():  # Not "iPhone".
                token.text = token.text.capitalize()
        elif token.place == old_first and token.text.istitle():
            token.text = _usual_spelling(token.word, document)
    for left, right in pairwise(tokens):
        is_copied_run = left.place is not None and right.place == left.place + 1
        if left.word in (".", "!", "?") and right.text.islower() and not is_copied_run:
            right.text = right.text.capitalize()


def _pair_quotes(tokens: list[_Token], is_raw: bool) -> None:
    """Double quotes open and close in turn, whatever they did in the source."""
    quotes = [token for token in tokens if token.word == '"']
    used = {token.text for token in quotes}
    styles = [("„", "“"), ("“", "”"), ("``", "''")]
    style = next((pair for pair in styles if pair[0] in used), None)
    style = style or next((pair for pair in styles if pair[1] in used), ('"', '"'))
    for index, token in enumerate(quotes):
        closes = index % 2 == 1
        token.text, token.joins_left, token.joins_right = style[closes], is_raw and closes, is_raw and not closes


def _gap(left: _Token, right: _Token, is_raw: bool) -> str:
    if left.joins_right or right.joins_left:
        return ""
    if is_raw and (left.word in _OPENERS or right.word in _CLOSERS):
        return ""
    return "" if _UNSPACED_SCRIPT.match(left.word) and _UNSPACED_SCRIPT.match(right.word) else " "
