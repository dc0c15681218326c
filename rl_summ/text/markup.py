"""A paragraph as it reads: links and emphasis as their text, and broken words whole. Inline code stays as it is."""

import html
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from rl_summ.text.lexicon import NUMBER_WORDS
from rl_summ.text.sentences import UNSPACED

Edit = tuple[int, int, str]
"""A stretch of the source, and what stands for it."""

# Old text quotes with backticks too, `like this' or ``like this'': neither ends with one right after a word.
_CODE = r"""(?x:(?<!`)(?:
    `[^`]{0,1000}?[^`\s]` | `[^`'\s][^`']{0,40}` | ``(?!`)(?:[^`']|`(?!`)|'(?!')){1,300}+`` | ```[^`]{1,300}```
)(?!`))"""
_ADDRESS = r"https?://(?:[^\s<>()\[\]`*\"。，、！？（）「」]|\([^\s()]{0,100}\)){0,2000}(?<![.,;:!?'_])"
VERBATIM = re.compile(f"{_CODE}|{_ADDRESS}")
"""Inline code and web addresses: nothing splits, tidies or cuts them."""

_TAGS = (
    "a|abbr|b|br|center|cite|code|del|details|div|em|font|i|img|ins|kbd|li|mark|ol|p|small|span|strong|su[bp]|tt|u|ul"
    "|s|strike"
)
_TOKEN = re.compile(
    rf"""(?=[`h\\<!\[\]*_~&\r\n\u00ad\u2010-])(?:
    (?P<verbatim>{_CODE}|{_ADDRESS})
    | (?P<stray>(?<=\w)`(?![\w`])|(?<![\w`])`(?=\w))
    | (?P<escape>\\[!-/:-@\[-`{{-~]|\\(?=[\r\n]))
    | (?P<autolink><(?:https?://|mailto:)[^\s<>]++>)
    | (?P<comment><!--(?:[^<-]|-(?!->)|<(?!!--))*+-->|\[\^[^\s\[\]]++\])
    | (?P<tag></?(?P<name>{_TAGS})(?:\s[^<>]*+|/)?>)
    | (?P<open>!?\[)
    | (?P<close>\](?P<target>\((?:[^()]|\([^()]*+\)){{0,2000}}+\)|\[[^\[\]]{{0,200}}+\])?)
    | (?P<emphasis>\*++|_++|~~++)
    | (?P<entity>&\#?\w{{2,10}};)
    | (?P<hyphen>(?<=[^\W_])[\u00ad\u2010-][ \t]*+[\r\n][\s>]*+(?=[^\W_])|\u00ad)
    | (?P<wrap>(?<=[{UNSPACED}，、])\r?\n[ \t>]*+(?=[{UNSPACED}「“（，、。]))
    | (?P<quoted>[\r\n][ \t]*+>[ \t>]*+)
    )""",
    re.VERBOSE,
)
_RESTRUCTURED = re.compile(
    r"""(?P<literal>``[^`]{1,300}``)
    | (?:(?P<role>(?<!\w):[\w:-]{1,30}:)|(?<![\w`]))`~?(?P<label>[^`<]{1,300}?)\s*+(?:<[^<>`]*+>)?`(?(role)|__?)
    | \ ?\[(?:\d++|\#[\w-]*+|\*)\]_ | (?<=[^\W_])__?(?![\w`])(?<!__)(?=[\s.,;:)]|$) | \\\  | \s::$ | (?<=:):$""",
    re.VERBOSE,
)
"""Roles and links read as their labels. Marks of footnotes, references and literal blocks go."""
_MAY_HAVE_MARKUP = "`\\<[*_~&\r\n\u00ad"
_TAG_TEXT = {"br": " ", "li": " ", "p": " ", "div": " ", "code": "`", "tt": "`"}
_DEFINITION = re.compile(r"(?<![^\r\n])[ \t]{0,8}\[([^\[\]\r\n]{1,200})\]:")
_LINK_TARGET = re.compile(r"\(\s*+(?:<[^<>]*>|\S*+)(?:\s++[\"'(].*)?\s*+\)?", re.DOTALL)
_OPENS_BLOCK = re.compile(r"(?m)^ *(?:(?=#{1,6} |>[^ ]|<[!/a-zA-Z]|```|~~~)|\d{4,9}(?=[.)](?: |$)))")
_LAST_WORD, _FIRST_WORD = re.compile(r"[\w-]{0,40}$"), re.compile(r"[\w-]{0,40}")
_COMPOUND_STARTS = NUMBER_WORDS | {"well", "self", "non", "long", "short", "high", "low", "full", "cross", "third"}
_COMPOUND_ENDS = ("based", "known", "term", "time", "year", "level", "scale", "free", "only", "specific", "related")


class Tidied:
    """A stretch of the source after its edits, and the way back."""

    def __init__(self, source: str, start: int, end: int, edits: list[Edit]) -> None:
        self._start, self._edits = start, edits
        self._firsts: list[int] = []  # Where each edit's text stands in the result.
        self._lasts: list[int] = []
        pieces, length = [], 0
        for first, last, text in edits:
            pieces += [source[start:first], text]
            self._firsts.append(length + first - start)
            length += first - start + len(text)
            self._lasts.append(length)
            start = last
        self.text = "".join([*pieces, source[start:end]])

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """With any markup that was removed at its edges."""
        if not self._edits:
            return self._start + start, self._start + end
        edits = min(bisect_left(self._firsts, start), bisect_right(self._lasts, start))
        return self._source(start, edits), self.source_end(end)

    def source_end(self, at: int) -> int:
        """After any markup that was removed at this place."""
        return self._source(at, bisect_right(self._lasts, at))

    def _source(self, at: int, edits: int) -> int:
        return self._edits[edits - 1][1] + at - self._lasts[edits - 1] if edits else self._start + at


class Markup:
    """Of one document. In plain text, only what cannot be meant literally is taken for markup."""

    def __init__(self, source: str, is_markdown: bool, is_restructured: bool = False) -> None:
        self._source, self._is_markdown, self._is_restructured = source, is_markdown, is_restructured

    def tidy(self, start: int, end: int) -> Tidied:
        stretch = self._source[start:end]
        edits: list[Edit] = []
        if self._is_restructured or any(map(stretch.__contains__, _MAY_HAVE_MARKUP)):
            for edit in sorted(self._edits(start, end), key=lambda edit: (edit[0], -edit[1])):
                if not edits or edit[0] >= edits[-1][1]:  # Otherwise it is inside something that goes whole.
                    edits.append(edit)
        return Tidied(self._source, start, end, edits)

    def _edits(self, start: int, end: int) -> Iterator[Edit]:
        brackets: list[re.Match[str]] = []
        emphases: dict[str, list[tuple[re.Match[str], int]]] = {"*": [], "_": [], "~": []}
        at = start
        for found in _RESTRUCTURED.finditer(self._source, start, end) if self._is_restructured else ():
            if found["label"]:
                mark = "^" * (found["role"] in (":sup:", ":superscript:"))
                yield from [(found.start(), found.start("label"), mark), (found.end("label"), found.end(), "")]
            elif not found["literal"]:
                yield *found.span(), ""
        while token := _TOKEN.search(self._source, at, end):
            first, at = token.span()
            match token.lastgroup:
                case "open":
                    brackets.append(token)
                case "close":
                    edits = self._link(brackets.pop(), token) if brackets else []
                    yield from edits
                    at = at if edits else first + 1
                case "emphasis":
                    yield from self._emphasis(token, emphases[token[0][0]])
                case "hyphen":
                    yield first, at, self.joint(self._source[max(0, first - 40) : first], self._source[at : at + 40])
                case "quoted":
                    yield first, at, " "
                case "autolink":
                    yield from [(first, first + 1, ""), (at - 1, at, "")]
                case "comment" | "wrap":
                    yield first, at, ""
                case "stray" if self._is_markdown:
                    yield first, at, ""
                case "escape" if self._is_markdown:
                    yield first, first + 1, ""
                case "entity" if self._is_markdown:
                    yield first, at, html.unescape(token[0])
                case "tag" if self._is_markdown:
                    yield from self._tag(token, end)
        if self._is_markdown:  # Emphasis that opens a paragraph and is never closed in it.
            yield from (
                (*run.span(), "")
                for run, _ in emphases["*"][:1]
                if run.start() == start and self._source[run.end()].isupper()
            )

    def _link(self, opener: re.Match[str], closer: re.Match[str]) -> list[Edit]:
        target, is_image = closer["target"] or "", opener[0] == "!["
        label = self._source[opener.end() : min(closer.start(), opener.end() + 200)]
        if target.startswith("("):
            is_index = self._source[opener.start() - 1 : opener.start()].isalnum() and "/" not in target
            is_link = not is_index and _LINK_TARGET.fullmatch(target) is not None
            is_link &= self._is_markdown or any(mark in target for mark in "/.#")
        else:  # "[2][3]" is two footnote marks.
            is_link = not label.isdigit() and " ".join((target[1:-1] or label).lower().split()) in self._definitions
        if not is_link:
            return []
        if is_image:
            return [(opener.start(), closer.end(), "")]
        return [] if label.isdigit() and not target else [(*opener.span(), ""), (*closer.span(), "")]

    def _emphasis(self, run: re.Match[str], opened: list[tuple[re.Match[str], int]]) -> Iterator[Edit]:
        """Stricter than Markdown, where 2*3*4 would read 234: emphasis begins and ends at the edge of a word."""
        before, after = self._source[run.start() - 1 : run.start()], self._source[run.end() : run.end() + 1]
        marks, is_strong = len(run[0]), run[0].startswith("**")
        follows_text = before.strip() or (is_strong and not after.strip())
        if opened and follows_text and (not after.isalnum() or (is_strong and before in ".:!?")):
            while opened and marks > 0:
                opener, left = opened.pop()
                if left > marks:
                    opened.append((opener, left - marks))
                marks -= left
                inside = self._source[opener.end() : min(run.start(), opener.end() + 40)]
                if run[0][0] == "~":  # What is struck out is no longer said.
                    yield opener.start(), run.end(), ""
                elif self._is_markdown or not (run[0] == "__" and inside.isidentifier()):
                    yield from [(*opener.span(), ""), (*run.span(), "")]
        elif marks <= 3 and not before.isalnum() and before not in ("/", "\\", ".") and self._may_open(run, after):
            opened.append((run, marks))

    def _may_open(self, run: re.Match[str], after: str) -> bool:
        """Not the star of "*.txt" or "*/"."""
        is_path = after in "./" and (run[0] == "*" or not self._is_markdown)
        return bool(after.strip()) and after not in ",;:)=" and not is_path

    def _tag(self, tag: re.Match[str], end: int) -> Iterator[Edit]:
        closer = f"</{tag['name']}>"
        is_struck = tag["name"] in ("del", "s", "strike") and tag[0] != closer
        if is_struck and (at := self._source.find(closer, tag.end(), min(end, tag.end() + 1000))) > 0:
            yield tag.start(), at + len(closer), ""
        yield *tag.span(), "^" if tag[0] == "<sup>" else _TAG_TEXT.get(tag["name"], "")

    def joint(self, before: str, after: str) -> str:
        """What a hyphen at a line's end stands for: nothing in "depart-ment", and itself in "well-known"."""
        left, right = (match[0] if match else "" for match in (_LAST_WORD.search(before), _FIRST_WORD.match(after)))
        if right in ("and", "or", "to") and f"{left}{right}".lower() not in self._words:  # "pre- and post-war"
            return "- "
        if not (left + right).isalpha() or right[:1].isupper() != left.isupper():
            return "-"
        left, right = left.lower(), right.lower()
        if self._words[left + right] or self._words[f"{left}-{right}"]:
            return "" if self._words[left + right] >= self._words[f"{left}-{right}"] else "-"
        are_words = self._words[f"{left}-"] <= self._words[left] and self._words[right] > 1 and len(left) > 3
        return "-" if are_words or left in _COMPOUND_STARTS or right in _COMPOUND_ENDS else ""

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(re.findall(r"\w[\w-]*", self._source.lower()))

    @cached_property
    def _definitions(self) -> set[str]:
        return {" ".join(label.lower().split()) for label in _DEFINITION.findall(self._source)}


def keeps_verbatim(rewrite: str, source: str) -> bool:
    """Whether each piece of inline code and each address of the source is whole in the rewrite, or gone."""
    whole = set(VERBATIM.findall(source))
    if not whole:
        return True
    rest, source_rest = (set(re.findall(r"\w+|[`/]", VERBATIM.sub(" ", text).lower())) for text in (rewrite, source))
    return whole.issuperset(VERBATIM.findall(rewrite)) and rest <= source_rest


def escaped(text: str) -> str:
    """Markdown that reads as this text. Marks that could not be mistaken stay bare, so that it is easy to read."""
    if any(mark in text for mark in "\\<[*_~&`") and Markup(text, True).tidy(0, len(text)).text != text:
        text = re.sub(r"[\\<\[*_~&`]", r"\\\g<0>", text)
    return _OPENS_BLOCK.sub(r"\g<0>\\", text)


def as_code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
