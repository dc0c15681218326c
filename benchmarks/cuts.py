"""The safe cuts: how often they apply, what ROUGE they can gain, their speed, and whether people agree.

python -m benchmarks.cuts NEWS COMPRESSIONS.parquet [ARTICLES]
"""

import os
import sys
import time
from itertools import islice

os.environ.update(OMP_NUM_THREADS="1")  # Read when numpy is imported.

import numpy as np
import pyarrow.parquet as pq
from rouge_score_rs import RougeScorer

from rl_summ.io.sources import open_source
from rl_summ.rewriting.cuts import apply_cuts, combine
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import token_spans, tokenize

_SCORER = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)


def _rouge(sentences: list[str], reference: str) -> np.ndarray:
    return 100 * np.array([score.fmeasure for score in _SCORER.score(reference, " ".join(sentences)).values()])


def oracle_gain(lead: list[str], reference: str) -> np.ndarray:
    """Of ROUGE-1 and ROUGE-2, when each sentence in turn takes the set of cuts that scores best."""
    best, words = list(lead), [tokenize(text) for text in lead]
    for index, cuts in enumerate(find_safe_cuts(lead)):
        texts = [apply_cuts(lead[index], token_spans(lead[index]), gone) for gone in combine(words[index], cuts)]
        best[index] = max(texts, key=lambda text: _rouge([*best[:index], text, *best[index + 1 :]], reference).sum())
    return _rouge(best, reference) - _rouge(lead, reference)


def agreement(pairs: list[tuple[str, str]]) -> float:
    """The share of the words in offered cuts that the person deleted too."""
    shared = []
    for (text, shorter), cuts in zip(pairs, find_safe_cuts([text for text, _ in pairs])):
        left = tokenize(shorter)[::-1]
        for index, word in enumerate(tokenize(text)):
            is_kept = bool(left) and left[-1] == word
            if is_kept:
                left.pop()
            if word[0].isalnum() and any(cut.deleted >> index & 1 for cut in cuts):
                shared.append(not is_kept)
    return float(np.mean(shared))


def _is_deletion(text: str, shorter: str) -> bool:
    rest = iter(tokenize(text))
    return all(word in rest for word in tokenize(shorter))


def main(news: str, compressions: str, articles: str = "500") -> None:
    rows = list(islice(open_source(news).rows("validation"), int(articles)))
    leads = [[row.text[start:end] for start, end in split_sentences(row.text)[:5]] for row in rows]
    sentences = [text for lead in leads for text in lead]
    people = [row for row in pq.read_table(compressions).to_pylist() if row["corpus"] != "google"]
    pairs = [(row["sentence"], row["compression"]) for row in people]
    pairs = [pair for pair in pairs if _is_deletion(*pair)]
    total, kept = (sum(word[0].isalnum() for pair in pairs for word in tokenize(pair[side])) for side in (0, 1))
    print(f"People deleted {1 - kept / total:.0%} of the words of {len(pairs):,} sentences.\n")
    find_safe_cuts(sentences[:10])
    started = time.process_time()
    covered = np.mean([bool(cuts) for cuts in find_safe_cuts(sentences)])
    cost = 1000 * (time.process_time() - started) / len(sentences)
    gain = np.mean([oracle_gain(lead[:3], row.summary) for lead, row in zip(leads, rows)], 0)
    print("| Sentences with a cut | Best gain, ROUGE-1 / 2 | People deleted too | CPU ms a sentence |")
    print("|---|---|---|---|")
    print(f"| {covered:.0%} | +{gain[0]:.2f} / +{gain[1]:.2f} | {agreement(pairs):.0%} | {cost:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
