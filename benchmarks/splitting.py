"""How well documents are read: `python -m benchmarks.splitting GOLD.parquet MARKDOWN.parquet [--split test]`."""

import argparse
import re
import time

import pyarrow.parquet as pq

from rl_summ import Summarizer
from rl_summ.text.layout.document import Document
from rl_summ.text.layout.splitting import split_sentences

_INLINE_CODE = re.compile(r"``.+?``|`[^`\n]+`")
_MARKUP = re.compile(
    r"""\*\*|__|~~|`|\]\(|\]\[[^\d]|^\s*(?:\#+|>|\||[-*+])\s|</?(?:a|b|br|code|div|em|i|img|p|span|strong)\b[^<>]*>
    |(?<!\w)[*_]\w|\w[*_](?!\w)|&\w+;|\\[*_<\[]""",
    re.MULTILINE | re.VERBOSE,
)
_HARD_TEXTS = ("!", "»", ". ", "(", "[a](", "*a ", "`a ", "a.[1]", "a-\n", "- a\n")


def boundary_scores(rows: list[dict]) -> tuple[float, float, float]:
    """Precision, recall and F1 of the offsets at which sentences start, a text's first apart."""
    pairs = [({start for start, _ in split_sentences(row["text"])} - {0}, set(row["starts"]) - {0}) for row in rows]
    right = sum(len(found & gold) for found, gold in pairs)
    found, gold = (sum(map(len, side)) for side in zip(*pairs))
    return 100 * right / found, 100 * right / gold, 200 * right / (found + gold)


def with_markup(texts: list[str]) -> list[str]:
    summaries = Summarizer.load().summarize_many(texts)
    return [each.text for each in summaries if _MARKUP.search(_INLINE_CODE.sub("code", each.text))]


def cpu_seconds(unit: str, characters: int) -> float:
    started = time.process_time()
    Document(f"It is {unit * (characters // len(unit))} over.")
    return time.process_time() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", help="with the columns split, text and starts")
    parser.add_argument("markdown", help="with the column text")
    parser.add_argument("--split", default="dev")
    arguments = parser.parse_args()
    gold = [row for row in pq.read_table(arguments.gold).to_pylist() if row["split"] == arguments.split]
    print("Sentence starts: precision {:.1f}, recall {:.1f}, F1 {:.1f}".format(*boundary_scores(gold)))
    texts = pq.read_table(arguments.markdown)["text"].to_pylist()
    print(f"Summaries with markup outside inline code: {len(with_markup(texts))} of {len(texts)}")
    for unit in _HARD_TEXTS:
        short, long = cpu_seconds(unit, 9_000), cpu_seconds(unit, 90_000)
        print(f"{unit!r:8} × 9,000 and 90,000 characters: {short:.3f} and {long:.3f} s")
