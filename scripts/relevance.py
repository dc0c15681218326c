"""Trains the packaged model's relevance network: python -m scripts.relevance MODEL OUT SOURCE:SHARE...

Each source has the columns query, passages and answers, and gets that share of the updates. OUT is MODEL with the new
network. The labels and the loss are those of `rl-summ train questions`, but the features are worked out only once,
which is several times faster.
"""

import sys
from functools import cache
from itertools import chain, cycle, islice, pairwise

import numpy as np
import torch

from rl_summ.common.iterables import chunks
from rl_summ.data.batch import Rows, stack
from rl_summ.data.passages import Passages
from rl_summ.io.sources import open_source
from rl_summ.io.storage import Folder
from rl_summ.policies.manager.relevance import Relevance
from rl_summ.policies.networks import Networks
from rl_summ.policies.stored import save_model
from rl_summ.rewards.answer import answers_of
from rl_summ.store.model_folder import read_model
from rl_summ.text.tokens import tokenize
from rl_summ.training.questions import UNRELATED, Question

ROWS = 18_000
UPDATES = 1_500
BATCH = 32
SORTED_TOGETHER = 8
RATE = 3e-3


@cache
def read(passage: str) -> tuple[str, list[list[str]]]:
    """Its title and its sentences. Many questions share a passage."""
    one = Passages.of([(passage, False)])
    return one.titles[0], [tokenize(each.text) for each in one.sentences]


def questions_of(source: str, count: int, rng: np.random.Generator) -> list[Question]:
    rows = list(open_source(source, summaries=False).showing(["answers"]).rows("train"))
    questions = []
    for row in (rows[index] for index in rng.permutation(len(rows))[:count]):
        titles, own = zip(*map(read, row.passages))
        passages = np.repeat(np.arange(len(own)), list(map(len, own)))
        if sentences := list(chain.from_iterable(own)):
            questions.append(Question.of(row.query, answers_of(row.columns), sentences, passages, titles))
    return list(filter(None, questions))


def rows_of(source: str, count: int, rng: np.random.Generator) -> list[Rows]:
    """A small source is used several times, each time with other parts left out."""
    return [question.rows(rng) for question in islice(cycle(questions_of(source, count, rng)), count)]


def unrelated_rows_of(source: str, count: int, rng: np.random.Generator) -> list[Rows]:
    questions = questions_of(source, round(UNRELATED * count), rng)
    return [one.unrelated_rows(other, rng) for one, other in pairwise(questions)]


def train(rows: list[Rows], rng: np.random.Generator) -> Relevance:
    torch.manual_seed(0)
    network = Relevance()
    optimizer = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05, fused=True)
    order = np.concatenate([rng.permutation(len(rows)) for _ in range(1 + UPDATES * BATCH // len(rows))])
    batches = []
    for group in chunks((rows[index] for index in order), SORTED_TOGETHER * BATCH):
        alike = list(chunks(sorted(group, key=lambda each: len(each["lengths"])), BATCH))
        batches += [alike[index] for index in rng.permutation(len(alike))]
    for step, batch in enumerate(batches[:UPDATES]):
        optimizer.param_groups[0]["lr"] = RATE * min((step + 1) / 30, 1) * (1 - step / UPDATES)
        optimizer.zero_grad()
        network.loss({name: torch.from_numpy(array) for name, array in stack(batch).items()}).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
    return network


def with_network(model: str, network: Relevance, out: str) -> None:
    stored = read_model(model)
    weights = stored.arrays() | {
        f"manager.relevance.{name}": each.numpy() for name, each in network.state_dict().items()
    }
    save_model(stored.blueprint, {name: weights[name] for name in Networks(stored.blueprint).tensors}, Folder.at(out))


def main(model: str, out: str, *sources: str) -> None:
    first, second = map(np.random.default_rng, (0, 1))
    shares = {source: float(share) for source, _, share in (each.rpartition(":") for each in sources)}
    counts = {source: round(ROWS * share / sum(shares.values())) for source, share in shares.items()}
    rows = [row for each in counts.items() for row in rows_of(*each, first)]
    rows += [row for each in counts.items() for row in unrelated_rows_of(*each, second)]
    with_network(model, train(rows, second), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
