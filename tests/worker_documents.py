"""Small documents for the tests of the generating workers."""

from collections import Counter

import numpy as np
import torch

from rl_summ.config.schema import Data
from rl_summ.data.example import encode_document
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

TEXT = (
    "The council voted on Tuesday to open the library at Marlow Fen seven days a week. It rained. "
    "The extra hours will cost £46,000 a year, the council said. Yes."
)


def vocabulary_of(text):
    return Vocabulary.from_counts(Counter(tokenize(text) * 20), 1000, 1000)


def example_of(text, vocabulary, summary="", aligned=(), max_tokens=100):
    example = encode_document("test", text, split_sentences(text), vocabulary, Data(max_tokens=max_tokens))
    example.summary, example.aligned = summary, np.array(aligned, np.int32)
    return example


def sentences_of(example):
    return [example.sentence(index) for index in range(len(example))]


def fit(worker, batches, learning_rate):
    optimizer = torch.optim.Adam(worker.parameters(), learning_rate)
    worker.train()
    for examples in batches:
        batch = worker.tensors(worker.supervised_rows(examples, np.random.default_rng(0)))
        optimizer.zero_grad()
        (worker.supervised_terms(batch)["loss"].sum() / batch["count"].sum()).backward()
        torch.nn.utils.clip_grad_norm_(worker.parameters(), 2)
        optimizer.step()
    worker.eval()


def explore(worker, sentences, samples=3, seed=0):
    with torch.inference_mode():
        return worker.eval().explore(sentences, samples, torch.Generator().manual_seed(seed))


SEASONS = {"first": "s1", "second": "s2", "third": "s3"}
REPORT_WORDS = """welcome to the first second third season s1 s2 s3 report . we sold picked total tons of apples pears
    sales crop it rained"""


def farm_report(rng):
    """A document whose summary has a style: "s2" for the season that the opening names, and "sales" for "sold"."""
    season, fruit = rng.choice(list(SEASONS)), rng.choice(["apples", "pears"])
    sold, picked = rng.choice(range(100, 999), 2, replace=False)
    text = (
        f"Welcome to the {season} season report. {'It rained. ' * 4}"
        f"We sold total {fruit} of {sold} tons. {'It rained. ' * 4}"
        f"In the {season} season we picked {picked} tons."
    )
    if rng.random() < 0.5:
        return text, f"{SEASONS[season]} {fruit} sales {sold} tons."
    return text, f"{SEASONS[season]} crop {picked} tons."
