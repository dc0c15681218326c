"""From picks among the tidied sentences that the networks read, to a summary that points into its sources."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from rl_summ.data.passages import Passages
from rl_summ.data.request import Request
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.text.layout.document import SourceSentence
from rl_summ.text.markup import VERBATIM, keeps_verbatim
from rl_summ.text.sentences import count_words, first_words, one_line

_ELLIPSIS = "…"
_LONGEST_REPEATED_LEAD_IN = 12


class Picked(NamedTuple):
    place: int
    """Among the passages' sentences."""
    draft: str | None = None
    score: float | None = None
    wants_title: bool = False


def places_to_pick(passages: Passages, max_words: int | None) -> np.ndarray:
    """All, less the list items that cannot fit the limit together with their lead-in."""
    fits = [
        max_words is None or not (extra := each.lead_in.words) or extra + count_words(each.text) <= max_words
        for each in passages.sentences
    ]
    return np.flatnonzero(fits) if any(fits) else np.arange(len(fits))


def present(
    passages: Passages, picks: Iterable[Picked], request: Request | None = None, relevance: float | None = None
) -> Summary:
    """The request's limits hold whatever was picked: a line that passes one is left out, or the first is cut short."""
    request = request or Request()
    sentences: list[SummarySentence] = []
    lines: list[str] = []
    previous: SourceSentence | None = None
    words = 0
    for place, draft, score, wants_title in picks:
        source, owner = passages.sentences[place], int(passages.owners[place])
        rewrite = one_line(draft) if draft and _may_stand(draft, source) else None
        is_titled = wants_title and not (sentences and sentences[-1].passage == owner)
        opening = [f"{passages.titles[owner]}:"] * is_titled + _lead_in(source, previous)
        line, kept = _line(opening, rewrite or source.text, source), len(source.text)
        if not _fits([*lines, line], words, request):
            if lines:
                continue
            rewrite, (line, kept) = None, _cut_short(opening, source, request)
            if not line:
                continue
        end, document = source.end if rewrite else source.source_end(kept), passages.documents[owner]
        text, section = rewrite or document.text[source.start : end], source.section or passages.titles[owner] or None
        start, page, score = source.start, document.page_at(source.start), score and round(min(score, 1), 3)
        action: Literal["copy", "rewrite"] = "rewrite" if rewrite else "copy"
        sentences.append(SummarySentence(text, action, start, end, section, page, score, owner))
        lines.append(line)
        previous, words = source, words + count_words(line)
    only = passages.texts[0] if len(passages.texts) == 1 else ""
    return Summary(tuple(sentences), only, tuple(lines), passages.texts, relevance and round(relevance, 3))


def _fits(lines: list[str], earlier_words: int, request: Request) -> bool:
    if request.max_words and earlier_words + count_words(lines[-1]) > request.max_words:
        return False
    return not request.max_tokens or request.count_tokens("\n".join(lines)) <= request.max_tokens


def _may_stand(rewrite: str, source: SourceSentence) -> bool:
    """A worker sees one sentence, so it cannot know that it is cutting into a quotation."""
    return not source.quotes[0] and keeps_verbatim(rewrite.removesuffix(_ELLIPSIS), source.text)


def _lead_in(source: SourceSentence, previous: SourceSentence | None) -> list[str]:
    lead_in = source.lead_in
    is_said = previous and previous.lead_in == lead_in and lead_in.words > _LONGEST_REPEATED_LEAD_IN
    return [] if is_said and not lead_in.reverses else list(lead_in.parts)


def _line(opening: list[str], text: str, source: SourceSentence) -> str:
    before, after = source.quotes
    return one_line(" ".join([*opening, before + text + after]))


def _cut_short(opening: list[str], source: SourceSentence, request: Request) -> tuple[str, int]:
    """The longest beginning of a line that fits, and how many characters of the sentence it stands for."""
    lead = " ".join(opening)
    before = count_words(lead)

    def beginning(words: int) -> tuple[str, int]:
        end = _words_end(source.text, max(words - before, 1))
        if words <= before:
            return _stopped(lead, _words_end(lead, words)), end
        return _line(opening, _stopped(source.text, end), source), end

    fitting, too_many = 0, before + count_words(source.text)
    while too_many - fitting > 1:
        middle = (fitting + too_many) // 2
        fitting, too_many = (middle, too_many) if _fits([beginning(middle)[0]], 0, request) else (fitting, middle)
    return beginning(fitting) if fitting else ("", 0)


def _words_end(text: str, count: int) -> int:
    """Where the first so many words end."""
    letters = sum(map(len, first_words(text, count).split()))
    return [index for index, character in enumerate(text, 1) if not character.isspace()][letters - 1]


def _stopped(text: str, end: int) -> str:
    """Never inside inline code."""
    broken = (each.start() for each in VERBATIM.finditer(text) if each.start() < end < each.end())
    return text[: next(broken, end)].rstrip() + _ELLIPSIS
