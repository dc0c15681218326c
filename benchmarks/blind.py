"""Sheets for a reader who must not know which system wrote what, from `rl-summ evaluate --predictions`.

python -m benchmarks.blind sentences PREDICTIONS.jsonl DIR        200 rewrites beside their sources
python -m benchmarks.blind summaries PREDICTIONS.jsonl DIR DATA   two models' summaries of 50 articles
python -m benchmarks.blind figures PREDICTIONS.jsonl DIR DATA [SPLIT]   200 rewrites with amounts, in their context

Give the reader everything in DIR but key.json.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from rl_summ.io.sources import open_source
from rl_summ.rewriting.amounts import find_amounts
from rl_summ.text.tokens import tokenize

Prediction = dict[str, Any]

_CONTEXT_WORDS = 100


def sentence_sheets(rows: list[Prediction], rng: random.Random) -> tuple[dict[str, list[str]], list[str]]:
    """The key names each rewrite's document."""
    drawn = rng.sample(_rewrites(rows), 200)
    return {"rewrites": [f"SOURCE: {each['source']}\nOUTPUT: {each['text']}" for _, each in drawn]}, [
        id for id, _ in drawn
    ]


def _rewrites(rows: list[Prediction]) -> list[tuple[str, Prediction]]:
    return [(row["id"], each) for row in rows for each in row["sentences"] if each["action"] == "rewrite"]


def summary_sheets(rows: list[Prediction], rng: random.Random, data: str) -> tuple[dict[str, list[str]], list[str]]:
    """Only pairs that differ, but not in length, which sways a reader. The key names the system shown as A."""
    by_article = defaultdict(list)
    for row in rows:
        by_article[row["id"]].append(row)
    differing = [pair for pair in by_article.values() if _differ_at_one_length(*pair)]
    print(f"The summaries differ at one length for {len(differing):,} of {len(by_article):,} articles.")
    pairs = [rng.sample(pair, 2) for pair in rng.sample(differing, 50)]
    texts = {row.id: row.text for row in open_source(data).rows("validation")}
    items = [f"ARTICLE: {texts[a['id']]}\n\nA:\n{a['prediction']}\n\nB:\n{b['prediction']}" for a, b in pairs]
    return {"summaries": items}, [a["system"] for a, _ in pairs]


def _differ_at_one_length(first: Prediction, second: Prediction) -> bool:
    words = [len(each["prediction"].split()) for each in (first, second)]
    is_as_long = len(first["sentences"]) == len(second["sentences"]) and max(words) <= 1.15 * min(words)
    return is_as_long and first["prediction"] != second["prediction"]


def figure_sheets(
    rows: list[Prediction], rng: random.Random, data: str, split: str = "validation"
) -> tuple[dict[str, list[str]], list[str]]:
    """To judge whether each amount keeps its quantity, period and standing. The key names the documents."""
    drawn = rng.sample([(id, each) for id, each in _rewrites(rows) if find_amounts(tokenize(each["text"]))], 200)
    texts = {row.id: row.text for row in open_source(data).rows(split)}
    items = []
    for id, each in drawn:
        before = " ".join(texts[id][: each["start"]].split()[-_CONTEXT_WORDS:])
        items.append(f"DOCUMENT: {id}\nBEFORE: ... {before}\nSOURCE: {each['source']}\nOUTPUT: {each['text']}")
    return {"figures": items}, [id for id, _ in drawn]


if __name__ == "__main__":
    kind, predictions, folder, *more = sys.argv[1:]
    lines = Path(predictions).read_text(encoding="utf-8").splitlines()
    make: Any = {"sentences": sentence_sheets, "summaries": summary_sheets, "figures": figure_sheets}[kind]
    made, key = make(list(map(json.loads, lines)), random.Random(0), *more)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, entries in made.items():
        numbered = (f"## {number}\n{entry}\n\n" for number, entry in enumerate(entries, 1))
        Path(folder, f"{name}.txt").write_text("".join(numbered), encoding="utf-8")
    Path(folder, "key.json").write_text(json.dumps(dict(enumerate(key, 1))))
