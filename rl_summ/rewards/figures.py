"""The figures that a collection's documents all report, such as "per share of $…", found by counting."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from rl_summ.text.stems import TOKENIZERS, RougeTokenizer

Frame = tuple[str, ...]
"""Three words in a row, with a blank for each figure among them."""

_BLANK = ""
_DOCUMENTS_COUNTED = 500
_CHARACTERS_COUNTED = 50_000
_RAREST_KEPT = 0.01


@dataclass(frozen=True)
class UsualFigures:
    shares: Mapping[Frame, float] = field(default_factory=dict)
    """Of the documents, those that have the frame."""

    @classmethod
    def count(cls, texts: Iterable[str], tokenizer: RougeTokenizer) -> UsualFigures:
        """A frame's commonest filling is not counted: "the Act of 1995" is in every document, and tells nothing."""
        fillings: dict[Frame, Counter[Frame]] = defaultdict(Counter)
        having: Counter[Frame] = Counter()
        documents = 0
        for text in islice(texts, _DOCUMENTS_COUNTED):
            documents += 1
            own = set(_frames(TOKENIZERS[tokenizer].tokenize(text[:_CHARACTERS_COUNTED])))
            having.update({frame for frame, _ in own})
            for frame, filling in own:
                fillings[frame][filling] += 1
        shares = {frame: (count - max(fillings[frame].values())) / documents for frame, count in having.items()}
        return cls({frame: share for frame, share in shares.items() if share >= _RAREST_KEPT})

    def total(self, words: Sequence[str]) -> float:
        """The sum of the shares of a sentence's frames."""
        return sum(self.shares.get(frame, 0) for frame in dict(_frames(words)))


def _frames(words: Sequence[str]) -> Iterator[tuple[Frame, Frame]]:
    """Each with its filling. ROUGE's tokenizers split 3.21 in two, so numbers in a row are one figure."""
    units: list[tuple[str, str]] = []
    for is_figure, group in groupby(words, lambda word: word[0].isdigit()):
        run = list(group)
        units += [(_BLANK, " ".join(run))] if is_figure else [(word, word) for word in run]
    for three in zip(units, units[1:], units[2:]):
        frame, filling = zip(*three)
        if _BLANK in frame:
            yield frame, filling
