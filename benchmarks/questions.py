"""How often an answer survives in so many words, and how fast: python -m benchmarks.questions FOLDER...

Each folder's validation rows have a query, passages and answers. The other systems rank whole sentences, each read with
its passage's title, and take the best ones that still fit. Times are CPU times on one thread, from raw passages.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from examples.reader import Reader
from rl_summ import Summarizer
from rl_summ.data.passages import Passages
from rl_summ.forecast.query_features import bm25
from rl_summ.io.sources import Row, open_source
from rl_summ.rewards.answer import answers_of, holds
from rl_summ.text.sentences import count_words
from rl_summ.text.tokens import tokenize

Ranker = Callable[[str, list[str]], np.ndarray]
System = Callable[[Row], str]


def by_bm25(query: str, sentences: list[str]) -> np.ndarray:
    return bm25(tokenize(query), list(map(tokenize, sentences)))


def by_encoder(is_cross: bool) -> Ranker:
    from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

    name = "cross-encoder/ms-marco-MiniLM-L6-v2" if is_cross else "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = (AutoModelForSequenceClassification if is_cross else AutoModel).from_pretrained(name).eval()

    @torch.inference_mode()
    def run(texts: Sequence[str], query: str) -> torch.Tensor:
        """In groups of similar length, so that little padding is read."""
        order, results = torch.tensor(list(map(len, texts))).argsort(), []
        for group in ([texts[index] for index in indices] for indices in order.split(8)):
            inputs = ([query] * len(group), group) if is_cross else (group,)
            batch = tokenizer(*inputs, padding=True, truncation=True, max_length=256, return_tensors="pt")
            output = model(**batch)[0]
            results.append(output if is_cross else (output * batch["attention_mask"][..., None]).sum(1))
        return torch.cat(results)[order.argsort()]

    def rank(query: str, sentences: list[str]) -> np.ndarray:
        if is_cross:
            return run(sentences, query)[:, 0].numpy()
        vectors = run([query, *sentences], query)
        return torch.cosine_similarity(vectors[:1], vectors[1:]).numpy()

    return rank


def best_sentences(rank: Ranker, words: int, row: Row) -> str:
    passages, kept = Passages.of((text, False) for text in row.passages), []
    texts = [each.text for each in passages.sentences]
    scores = rank(row.query, [f"{passages.titles[at]} {text}" for at, text in zip(passages.owners, texts)])
    for index in np.argsort(-scores, kind="stable"):
        if count_words(texts[index]) <= words:
            kept.append(index)
            words -= count_words(texts[index])
    return "\n".join(texts[index] for index in sorted(kept))


def timed(system: System, rows: Sequence[Row]) -> tuple[list[str], float]:
    """The texts, and milliseconds a row."""
    system(rows[-1])
    start = time.process_time()
    return list(map(system, rows)), 1000 * (time.process_time() - start) / len(rows)


def kept(texts: Sequence[str], rows: Sequence[Row]) -> float:
    return float(np.mean([holds(text, answers_of(row.columns)) for text, row in zip(texts, rows)]))


def separation(summarizer: Summarizer, rows: Sequence[Row]) -> float:
    """The AUC of `relevance`, between rows and the same rows without the passages that have an answer."""
    others = [[text for text in row.passages if not holds(text, answers_of(row.columns))] for row in rows]
    pairs = [(row, own) for row, own in zip(rows, others) if 0 < len(own) < len(row.passages)]
    queries = [row.query for row, _ in pairs]
    whole, without = (
        np.array([each.relevance for each in summarizer.summarize_many(texts, query=queries, max_sentences=1)])
        for texts in ([row.passages for row, _ in pairs], [own for _, own in pairs])
    )
    return float((np.sign(whole[:, None] - without).mean() + 1) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--words", type=int, default=60)
    parser.add_argument("--rows", type=int, help="of each folder; default: all")
    parser.add_argument("--relevance-rows", type=int, default=300, help="for the AUC")
    parser.add_argument("--encoder-rows", type=int, default=100, help="for MiniLM and the cross-encoder")
    parser.add_argument("--reader-rows", type=int, default=50, help="for a reader's F1")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    summarizer, words = Summarizer.load(arguments.model), arguments.words
    systems: dict[str, System] = {
        "rl-summ": lambda row: summarizer.summarize(row.passages, query=row.query, max_words=words).text,
        "BM25": partial(best_sentences, by_bm25, words),
    }
    rankers = {"MiniLM": by_encoder(False), "cross-encoder": by_encoder(True)} if arguments.encoder_rows else {}
    reader = Reader() if arguments.reader_rows else None

    for folder in arguments.folders:
        rows = list(open_source(folder, summaries=False).showing(["answers"]).rows("validation"))
        rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))[: arguments.rows]]
        few, results = rows[: arguments.encoder_rows], {name: timed(each, rows) for name, each in systems.items()}
        results |= {name: timed(partial(best_sentences, each, words), few) for name, each in rankers.items()}
        print(f"{Path(folder).name}: answers kept")
        for name, (texts, milliseconds) in results.items():
            of_few = f", {kept(texts, few):.3f} of the first {len(few)}" if 0 < len(few) < len(texts) else ""
            print(f"  {name:14}{milliseconds:7.1f} ms  {kept(texts, rows):.3f} of {len(texts)}{of_few}", flush=True)
        if judged := rows[: arguments.relevance_rows]:
            print(f"  AUC of relevance on {len(judged)} rows: {separation(summarizer, judged):.3f}", flush=True)
        if reader and (read := rows[: arguments.reader_rows]):
            queries, answers = [row.query for row in read], [answers_of(row.columns) for row in read]
            whole, ours = (
                np.mean(reader.score_batch(texts[: len(read)], [], [], query=queries, answers=answers))
                for texts in ([row.text for row in read], results["rl-summ"][0])
            )
            print(f"  A reader's F1 on {len(read)} rows: {whole:.3f} of the passages, {ours:.3f} of ours", flush=True)


if __name__ == "__main__":
    main()
