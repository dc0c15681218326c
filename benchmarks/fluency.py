"""Does the fluency score tell sound text from broken? python -m benchmarks.fluency PREDICTIONS.jsonl

It reads what `rl-summ evaluate --predictions` wrote, and judges with the model inside the package.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from rl_summ.store.model_folder import BUILTIN_POINTER, load_model
from rl_summ.text.tokens import tokenize


def versions(source: str, rewrite: str, reference: str, rng: random.Random) -> dict[str, str]:
    words, wanted = tokenize(source), set(tokenize(reference))
    lost = len(words) - len(tokenize(rewrite))
    start = rng.randrange(len(words) - lost)
    return {
        "Source sentences": source,
        "The model's rewrites": rewrite,
        "Bad cuts: a random span, as long as the rewrite's cuts": " ".join(words[:start] + words[start + lost :]),
        "Salad: only the words that the reference has": " ".join([*(w for w in words[:-1] if w in wanted), words[-1]]),
    }


if __name__ == "__main__":
    generator, texts = random.Random(0), defaultdict(list)
    for row in map(json.loads, Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()):
        for sentence in (each for each in row["sentences"] if each["action"] == "rewrite"):
            for kind, text in versions(sentence["source"], sentence["text"], row["reference"], generator).items():
                texts[kind].append(text)
    fluency = load_model(str(BUILTIN_POINTER)).fluency
    assert fluency
    scores = {kind: fluency.score(each) for kind, each in texts.items()}
    rewrites = scores["The model's rewrites"]
    print(f"{len(rewrites):,} of each\n| Text | Mean | Under 0.25 | Scored below a rewrite (AUC) |\n|---|---|---|---|")
    for kind, own in scores.items():
        print(f"| {kind} | {own.mean():.2f} | {np.mean(own < 0.25):.0%} | {np.mean(own[:, None] < rewrites):.2f} |")
