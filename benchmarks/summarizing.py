"""Summarizing and scoring, on one thread."""

import compileall
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sized
from functools import partial
from itertools import cycle, islice
from operator import eq
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import REPEATS, Row, in_turns, rate, seconds
from rl_summ import Summarizer
from rl_summ.common.iterables import chunks
from rl_summ.io.sources import Source
from rl_summ.policies.stored import load_model
from rl_summ.text.layout.splitting import split_sentences

_WARM_UP, _A_TURN = 256, 512
_ROUGE_SCORE = """
import sys, pyarrow.parquet as pq
from rouge_score.rouge_scorer import RougeScorer
scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
for row in pq.read_table(sys.argv[1]).to_pylist():
    scorer.score(row["reference"], row["prediction"])
"""


def _texts(source: Source, count: int, split: str = "validation") -> list[str]:
    return [row.text for row in islice(source.rows(split), count)]


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


class _Words:
    """For sumy, whose own tokenizer needs a download and is slower."""

    language = "english"
    to_words = staticmethod(re.compile(r"[^\W\d_]+").findall)

    @staticmethod
    def to_sentences(text: str) -> list[str]:
        return [text[start:end] for start, end in split_sentences(text)]


def _each_turn(work: Callable[[list[str]], Sized], texts: list[str]) -> Callable[[], int]:
    """Every turn gets new texts: words are remembered, so a text is faster the second time."""
    work(texts[:_WARM_UP])
    turns = chunks(texts[_WARM_UP:], _A_TURN)
    return lambda: len(work(next(turns)))


def lexrank(source: Source) -> Iterator[Row]:
    from sumy.parsers.plaintext import PlaintextParser
    from sumy.summarizers.lex_rank import LexRankSummarizer

    def graph(texts: list[str]) -> list[object]:
        return [LexRankSummarizer()(PlaintextParser(text, _Words()).document, 3) for text in texts]

    texts = _texts(source, _WARM_UP + REPEATS * _A_TURN)
    summarizer = Summarizer.load()
    ours, theirs = in_turns(rate, _each_turn(summarizer.summarize_many, texts), _each_turn(graph, texts))
    yield Row("Raw text to summary, rewriting on", "sumy's LexRank", "documents/s", ours, theirs)

    works = partial(summarizer.summarize_many, copy_only=True), graph
    rates = in_turns(rate, *(_each_turn(work, _texts(source, len(texts), "train")) for work in works))
    yield Row("The same, with `--copy-only`", "sumy's LexRank", "documents/s", *rates)


def back_ends(source: Source) -> Iterator[Row]:
    texts, summarizers = _texts(source, 1000), (Summarizer.load(), Summarizer(load_model(None)))
    same = sum(map(eq, *(each.summarize_many(texts) for each in summarizers)))
    yield Row("The same summary on ONNX Runtime and torch", "all", "documents", [same], [len(texts)])


def bart(source: Source) -> Iterator[Row]:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    texts = _texts(source, _WARM_UP + REPEATS * _A_TURN)
    tokenizer = AutoTokenizer.from_pretrained("facebook/bart-large-cnn")
    model = AutoModelForSeq2SeqLM.from_pretrained("facebook/bart-large-cnn")
    for_bart = iter(texts)

    def generate() -> int:
        return len(model.generate(**tokenizer(next(for_bart), truncation=True, max_length=1024, return_tensors="pt")))

    rates = in_turns(rate, _each_turn(Summarizer.load().summarize_many, texts), generate)
    yield Row("Raw text to summary, rewriting on", "`facebook/bart-large-cnn`", "documents/s", *rates)


def long_documents(source: Source) -> Iterator[Row]:
    summarizer, texts = Summarizer.load(), _texts(source, 200)
    long, short = (partial(summarizer.summarize, "\n\n".join(texts[:count])) for count in (200, 20))
    short()
    yield Row("A document of 200 articles", "20 articles", "s", *in_turns(seconds, long, short))


def start_up(source: Source) -> Iterator[Row]:
    ours = partial(_python, "-m", "rl_summ", "summarize", Path(__file__).parents[1] / "examples" / "article.txt")
    for folder in ("rl_summ", "envs", "policies"):  # As pip does for an installed package, and has done for torch.
        compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=True)
    ours()
    times = in_turns(seconds, ours, partial(_python, "-c", "import torch"))
    yield Row("First summary in a fresh process", "`import torch`", "s", *times)


def scoring(source: Source) -> Iterator[Row]:
    rows = list(islice(cycle(source.rows("train")), 11_490))
    leads = ["\n".join(_Words.to_sentences(row.text)[:3]) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.parquet")
        pq.write_table(pa.table({"prediction": leads, "reference": [row.summary for row in rows]}), path)
        commands = [("-m", "rl_summ", "score", path), ("-c", _ROUGE_SCORE, path)]
        rates = in_turns(lambda work: len(rows) / seconds(work), *(partial(_python, *command) for command in commands))
    yield Row("`rl-summ score` on 11,490 pairs, whole process", "`rouge-score`", "pairs/s", *rates)
