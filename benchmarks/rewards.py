"""How much of a reward's reachable gain RL gets: python -m benchmarks.rewards --data SOURCE --out DIR [KEY=VALUE]...

It trains the packaged model on 484 articles of raw text, without their summaries, and scores the summaries that users
get of 100 others. A beam search that knows the reward gives what is reachable: over copies, or for `trimmed` over
every safe cut too. The share is (after - before) / (reachable - before).
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import reward_kinds
from rl_summ import Summarizer
from rl_summ.cluster.connection import connected
from rl_summ.config.loading import load_config, parse_overrides, with_overrides
from rl_summ.io.sources import open_source
from rl_summ.io.storage import Folder
from rl_summ.rewriting.cuts import apply_cuts, combine
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import one_line
from rl_summ.text.tokens import token_spans, tokenize
from rl_summ.training.pipeline import train

REWARDS = ("digits", "topic", "figures", "ending", "variety", "trimmed", "asked", "Judge")
TRAINED, SCORED, BEAM, MOST_SENTENCES, READ = 484, 100, 8, 7, 100
MAX_WORDS = (15, 30, 50, 80)

Row = dict[str, str]
Scorer = Callable[[Sequence[str], Row], list[float]]


def rows_of(source: str) -> list[Row]:
    """Each with a query: a long word that a few of its sentences have."""
    opened, rows = open_source(source), []
    for row in islice((row for split in ("train", "validation") for row in opened.rows(split)), TRAINED + SCORED):
        sentences = Document(row.text).sentences[:READ]
        counts = Counter(
            word for each in sentences for word in dict.fromkeys(re.findall(r"[a-z]{6,}", each.text.lower()))
        )
        rows.append(
            {"text": row.text[: sentences[-1].end], "query": min(reversed(counts), key=lambda w: abs(counts[w] - 3))}
        )
    return rows


def scorer(name: str) -> Scorer:
    reward = getattr(reward_kinds, name)
    if isinstance(reward, type):
        judge = reward()
        return lambda summaries, row: judge.score_batch(list(summaries), [], [])
    columns = ["query"] * (name == "asked")
    return lambda summaries, row: [reward(each, row["text"], "", **{c: row[c] for c in columns}) for each in summaries]


def reachable(score: Scorer, row: Row, with_cuts: bool) -> float:
    texts = [one_line(each.text) for each in Document(row["text"]).sentences]
    options = list(enumerate(texts))
    for index, cuts in enumerate(find_safe_cuts(texts) if with_cuts else ()):
        sets = combine(tokenize(texts[index]), cuts)[1:]
        options += [(index, apply_cuts(texts[index], token_spans(texts[index]), each)) for each in sets]
    beam: list[tuple[tuple[int, str], ...]] = [()]
    best = -np.inf
    for _ in range(min(MOST_SENTENCES, len(texts))):
        tried = sorted({tuple(sorted((*own, new))) for own in beam for new in options if new[0] not in dict(own)})
        scores = np.array(score(["\n".join(text for _, text in each) for each in tried], row))
        beam, best = [tried[place] for place in np.argsort(-scores, kind="stable")[:BEAM]], max(best, scores.max())
    return float(best)


def mean_reward(
    model: Summarizer, name: str, score: Scorer, rows: Sequence[Row], max_words: int | None = None
) -> float:
    queries = [row["query"] if name == "asked" else None for row in rows]
    summaries = model.summarize_many([row["text"] for row in rows], query=queries, max_words=max_words)
    return float(np.mean([score([each.text], row)[0] for each, row in zip(summaries, rows)]))


def settings_for(name: str, rows: Sequence[Row], out: Path) -> dict[str, object]:
    data = out / f"{name}.jsonl"
    data.write_text("".join(json.dumps(row if name == "asked" else {"text": row["text"]}) + "\n" for row in rows))
    rewards = {"rouge": {"weight": 0}, "own": {"function": f"{reward_kinds.__file__}:{name}"}}
    return {"init_from": "builtin", "data": {"source": str(data), "summaries": False}, "rewards": rewards}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--only", action="append", choices=REWARDS)
    parser.add_argument("--preset", default="hysum", choices=["hysum", "adapt"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    arguments, builtin = parser.parse_args(), Summarizer.load()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = rows_of(arguments.data)
    seen, scored = rows[:-SCORED], rows[-SCORED:]
    print("| Reward | Before | Best --max-words | After | Reachable | Share | Seconds |\n" + "|---" * 7 + "|")
    with connected():
        for name in arguments.only or REWARDS:
            score, after, started = scorer(name), [], time.monotonic()
            for seed in range(arguments.seeds):
                own = (
                    {"pretrain": False}
                    if arguments.preset == "hysum"
                    else {"rewards": {each: {"weight": 0} for each in ("coverage", "redundancy", "length")}}
                )
                settings = with_overrides(
                    with_overrides(settings_for(name, seen, arguments.out), own), {"rl.seed": seed}
                )
                folder = arguments.out / f"{name}-{seed}"
                train(
                    load_config(arguments.preset, with_overrides(settings, parse_overrides(arguments.settings))),
                    Folder.at(folder),
                )
                after.append(mean_reward(Summarizer.load(folder), name, score, scored))
            seconds, before = (time.monotonic() - started) / arguments.seeds, mean_reward(builtin, name, score, scored)
            limited = max(mean_reward(builtin, name, score, scored, words) for words in MAX_WORDS)
            best = np.mean([reachable(score, row, with_cuts=name == "trimmed") for row in scored])
            each, share = ", ".join(f"{value:.2f}" for value in after), (np.mean(after) - before) / (best - before)
            print(
                f"| {name} | {before:.2f} | {limited:.2f} | {each} | {best:.2f} | {share:.0%} | {seconds:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
