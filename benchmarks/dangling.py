"""Whether summaries stand alone: `python -m benchmarks.dangling LINKED.parquet [--ordinary FILE.parquet:COLUMN ...]`.

LINKED has a `text` and its `links`: each word that points back, with its `kind`, `start`, `end` and `resolvers`.
"""

import argparse
import re
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from rl_summ import Summarizer, Summary
from rl_summ.rewards.dependence import find_needs
from rl_summ.rewards.qualifiers import qualifier_needs, roles_of
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import tokenize
from scripts.dependence.passages import Passage, read_passages, read_texts

STRICT = ("pronoun", "demonstrative")
_DOCUMENTS = 200
_WORD = re.compile(r"\w+")


def shown(summary: Summary) -> np.ndarray:
    """Whether the summary keeps each character of its document. A cut's words are found from left to right."""
    is_shown = np.zeros(len(summary.document), bool)
    for sentence in summary.sentences:
        source = list(_WORD.finditer(summary.document, sentence.start, sentence.end))
        for word in _WORD.findall(sentence.text.lower()):
            if (place := next((n for n, each in enumerate(source) if each[0].lower() == word), None)) is not None:
                is_shown[slice(*source[place].span())] = True
                source = source[place + 1 :]
    return is_shown


def dangling_kinds(links: Sequence[dict], is_shown: np.ndarray) -> set[str]:
    kept = [link for link in links if is_shown[link["start"] : link["end"]].any()]
    return {link["kind"] for link in kept if not any(is_shown[start:end].any() for start, end in link["resolvers"])}


def misleads(passage: Passage, summary: Summary) -> bool:
    is_shown = shown(summary)
    has = [is_shown[summary.document.index(each) :][: len(each)].any() for each in passage.sentences]
    return any(has[each] for each in passage.targets) and not all(has[each] for each in passage.qualifiers)


def firing(texts: Sequence[str]) -> str:
    """How often the qualifier model makes a need that outweighs a dangling word."""
    documents = [[text[start:end] for start, end in split_sentences(text)] for text in texts]
    qualifiers = []
    for sentences in documents:
        words = list(map(tokenize, sentences))
        needs = qualifier_needs(words, np.ones(len(sentences), bool), *roles_of(words))
        qualifiers.append(len({helper for need in needs if need.cost > 1 for helper in need.chances}))
    started, sentences_in_all = time.process_time(), sum(map(len, documents))
    needs_in_all = sum(len(find_needs(sentences).cost) for sentences in documents)
    return (
        f"{sum(qualifiers) / sentences_in_all:.1%} of sentences are taken for qualifiers, in "
        f"{np.mean(np.array(qualifiers) > 0):.0%} of documents; {needs_in_all / sentences_in_all:.1f} needs a "
        f"sentence; {1000 * (time.process_time() - started) / len(documents):.1f} ms a document"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linked")
    parser.add_argument("--ordinary", nargs="*", default=[], help="documents with few qualifiers")
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    summarizer, rows = Summarizer.load(arguments.model), pq.read_table(arguments.linked).to_pylist()
    length: dict[str, Any]
    for length in ({"sentences": 3}, {"words": 50}):
        summaries = summarizer.summarize_many([row["text"] for row in rows], **length)
        kinds = [dangling_kinds(row["links"], shown(summary)) for row, summary in zip(rows, summaries)]
        strict, wide = np.mean([(not each.isdisjoint(STRICT), bool(each)) for each in kinds], 0)
        print(f"{length}: {strict:.0%} dangle by a pronoun or demonstrative, {wide:.0%} by any word")
    traps = read_passages("held_out")
    for length in ({}, {"sentences": 2}):
        summaries = summarizer.summarize_many([" ".join(each.sentences) for each in traps], **length)
        print(f"{length}: {sum(map(misleads, traps, summaries))} of {len(traps)} held-out traps mislead")
    for source in arguments.ordinary:
        print(f"{source}: {firing(read_texts(source, _DOCUMENTS))}")
