"""Everything that is measured of a summary, as totals and counts that add up over documents."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rl_summ.evaluation.documents import NGRAM_SIZES, Document
from rl_summ.evaluation.meteor import Meteor
from rl_summ.evaluation.metrics import rouge
from rl_summ.inference.summary import Summary
from rl_summ.policies.coherence import CoherenceModel
from rl_summ.rewards.coherence import adjacent_pairs
from rl_summ.text.readability import is_page_furniture, points_back
from rl_summ.text.stems import RougeTokenizer

Sums = dict[str, tuple[float, float]]
"""Each measure's total and count."""
Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


@dataclass(eq=False)
class Output:
    """A summary with its measures. Systems that write the same summary share one."""

    document: Document
    summary: Summary
    lines: list[str]
    sums: Sums
    meteor_statistics: str = ""


def measure(
    documents: Sequence[Document],
    summaries: Mapping[str, Sequence[Summary]],
    tokenizer: RougeTokenizer,
    coherence: CoherenceModel | None,
    meteor: Meteor | None,
) -> dict[str, list[Output]]:
    """Each system's output for each document."""
    cases = (case for own in summaries.values() for case in zip(documents, own))
    distinct = _once_each(cases, lambda cases: [_describe(*case) for case in cases])
    outputs = list(distinct.values())
    texts = ["\n".join(output.lines) for output in outputs]
    references = [output.document.reference for output in outputs]
    scores = rouge(texts, references, tokenizer) if any(references) else {}
    for index, output in enumerate(outputs):
        output.sums |= {name: (own[index], 1) for name, own in scores.items()}
        if meteor:
            output.meteor_statistics = meteor.statistics(texts[index], output.document.reference)
    if coherence:
        known = _once_each((pair for output in outputs for pair in adjacent_pairs(output.lines)), coherence.score)
        for output in outputs:
            output.sums["coherence"] = (sum(known[pair] for pair in adjacent_pairs(output.lines)), len(output.lines))
    return {name: [distinct[case] for case in zip(documents, own)] for name, own in summaries.items()}


def _describe(document: Document, summary: Summary) -> Output:
    lines = summary.text.split("\n")
    sentences = summary.sentences
    sums: Sums = {
        "words": (sum(len(line.split()) for line in lines), 1),
        "sentences": (len(sentences), 1),
        "copy_rate": (sum(sentence.action == "copy" for sentence in sentences), len(sentences)),
        "pronoun_openings": (points_back(lines[0]), 1),
        "page_furniture": (sum(map(is_page_furniture, lines)), len(sentences)),
    }
    for size, *counts in zip(NGRAM_SIZES, *map(document.novel_ngrams, sentences)):
        sums[f"novel_{size}grams"] = (sum(novel for novel, _ in counts), sum(total for _, total in counts))
    return Output(document, summary, lines, sums)


def _once_each(keys: Iterable[Key], compute: Callable[[list[Key]], Sequence[Value]]) -> dict[Key, Value]:
    distinct = list(dict.fromkeys(keys))
    return dict(zip(distinct, compute(distinct)))
