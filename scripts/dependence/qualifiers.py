"""Makes rl_summ/rewards/qualifiers.safetensors: python -m scripts.dependence.qualifiers FILE.parquet:COLUMN...

The files hold ordinary documents, whose sentences are taken to qualify nothing. The packaged weights used the training
splits of CNN/DailyMail, of the specifications, papers and meetings, and of the SQuAD passages and product reviews.
"""

import argparse
import random
import re
from collections.abc import Iterator

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, relu

from rl_summ.rewards.qualifiers import (
    BACKWARD,
    EDGE,
    FILE,
    PAIR_FEATURES,
    ROLES,
    pair_features,
    plain,
    targets_of,
    topic_of,
)
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.public_vocabulary import WIDTH, public_vocabulary
from rl_summ.text.tokens import tokenize
from scripts.dependence.passages import Passage, lines_of, read_passages, read_texts

PASSAGE_ROLES = {"taken_back": BACKWARD, "framed": ["sets up what follows"], "rivals": ["brings in another"]}
SENTENCES_A_FILE = 15_000
WORD, PHRASE = 64, 96
"""Widths."""
LONGEST = 40
FILLINGS = 300
STEPS, SCOPE_STEPS = 3_500, 300
WRITTEN, FILLED, WRITTEN_ORDINARY, ORDINARY = 52, 52, 32, 96
"""Of each batch."""
ORDINARY_WEIGHT = 1.5
NOISE, WORD_DROPOUT = 0.04, 0.05
MISSED_TARGET = 4.0
"""It is far worse to miss a target than to bring a qualifier along for a sentence that could do without."""

Labelled = tuple[list[str], list[int]]
"""A sentence's words, and the roles that it may have."""


class Network(nn.Module):
    """As `rl_summ.rewards.qualifiers` computes it."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.phrases = nn.Linear(WIDTH, WORD), nn.Linear(3 * WORD, PHRASE)
        self.hidden, self.roles = nn.Linear(PHRASE + WORD, 48), nn.Linear(48, len(ROLES))
        self.target = nn.Linear(PHRASE, 2)
        self.pairs, self.scope = nn.Linear(PAIR_FEATURES + 2 + len(ROLES) - 1, 24), nn.Linear(24, 1)
        nn.init.normal_(self.words.weight, std=0.2)  # The vectors are short.
        self._numbers: dict[str, int] = {}
        self._vectors = torch.zeros(0, WIDTH)

    def know(self, sentences: list[list[str]]) -> None:
        distinct = dict.fromkeys([EDGE, *(word for each in sentences for word in each)])
        self._numbers = {word: number for number, word in enumerate(distinct)}
        self._vectors = torch.from_numpy(public_vocabulary().embed(map(plain, distinct)))

    def forward(self, sentences: list[list[str]]) -> tuple[torch.Tensor, torch.Tensor]:
        """The roles' log-probabilities, and the encodings."""
        vectors = self._vectors[[self._numbers[word] for each in sentences for word in (EDGE, *each, EDGE)]]
        if self.training:  # Noise makes a word stand for its neighbours too.
            vectors = (vectors + NOISE * torch.randn_like(vectors)) * (torch.rand(len(vectors), 1) > WORD_DROPOUT)
        words = relu(self.words(vectors))
        phrases = relu(self.phrases(torch.cat([words[:-2], words[1:-1], words[2:]], 1)))
        lengths = torch.tensor(list(map(len, sentences)))
        owner = torch.arange(len(sentences)).repeat_interleave(lengths + 2)
        inside = owner[:-2] == owner[2:]
        encodings = torch.segment_reduce(phrases[inside], "max", lengths=lengths)
        gist = torch.segment_reduce(words[1:-1][inside], "mean", lengths=lengths)
        hidden = relu(self.hidden(dropout(torch.cat([encodings, gist], 1), 0.3, self.training)))
        return self.roles(hidden).log_softmax(1), encodings


def ordinary_sentences(source: str) -> list[list[str]]:
    texts = read_texts(source, 5_000)
    random.shuffle(texts)
    found: dict[str, None] = {}
    while texts and len(found) < SENTENCES_A_FILE:
        text = texts.pop()[:6_000]
        found |= dict.fromkeys(text[start:end] for start, end in split_sentences(text))
    return [words[:LONGEST] for words in map(tokenize, found) if words]


def under_headings(name: str) -> Iterator[tuple[str, int]]:
    role = None
    for line in lines_of(name):
        if line.startswith("["):
            role = ROLES.index(line[1:-1])
        elif role is not None:
            yield line, role


def filled_patterns() -> Iterator[Labelled]:
    defined = dict(line.split(" = ") for line in lines_of("patterns") if " = " in line)
    for pattern, role in under_headings("patterns"):
        choices = re.sub(r"{([A-Z]+)}", lambda match: defined[match[1]], pattern)
        for _ in range(FILLINGS if role else 2 * FILLINGS):
            yield tokenize(re.sub(r"{(.*?)}", lambda match: random.choice(match[1].split("|")), choices)), [role]


def written_sentences(passages: dict[str, list[Passage]]) -> Iterator[Labelled]:
    yield from ((tokenize(line), [role]) for line, role in under_headings("sentences"))
    for name, roles in PASSAGE_ROLES.items():
        for passage in passages[name]:
            for place, sentence in enumerate(passage.sentences):
                yield tokenize(sentence), list(map(ROLES.index, roles)) if place in passage.qualifiers else [0]


def lengthened(sentence: Labelled, others: list[list[str]]) -> Labelled:
    """Often with a piece of another sentence before or after it, or shortness would pass for a role."""
    words, roles = sentence
    piece, draw = random.choice(others)[:-1], random.random()
    if draw < 0.25:
        return [*words[:-1], ",", random.choice(["and", "but", "as", "after", "because"]), *piece, "."], roles
    return ([*piece[:8], ",", *words] if draw < 0.4 else words), roles


@torch.no_grad()
def has_role(network: Network, sentences: list[list[str]]) -> np.ndarray:
    network.eval()
    logs = torch.cat([network(sentences[start : start + 500])[0] for start in range(0, len(sentences), 500)])
    return 1 - logs[:, 0].exp().numpy()


def train_roles(network: Network, written: list[Labelled], filled: list[Labelled], ordinary: list[list[str]]) -> None:
    qualifiers = [each for each in written if each[1] != [0]]
    others = [words for words, roles in written if roles == [0]]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS, pct_start=0.1)
    doubts = np.full(len(ordinary), 0.1)  # The more one was taken for a qualifier, the sooner it comes up again.
    for _ in range(STEPS):
        due = doubts.cumsum()
        drawn = due.searchsorted([random.uniform(0, due[-1]) for _ in range(ORDINARY)])
        batch = random.sample(qualifiers, WRITTEN) + random.sample(filled, FILLED)
        batch += [(each, [0]) for each in random.sample(others, WRITTEN_ORDINARY)]
        batch = [(ordinary[index], [0]) for index in drawn] + [lengthened(each, others) for each in batch]
        allowed = torch.tensor([[role in roles for role in range(len(ROLES))] for _, roles in batch])
        logs = network.train()([words for words, _ in batch])[0]
        doubts[drawn] = (1 - logs[:ORDINARY, 0].detach().exp()).clip(0.02, 0.5)  # Some do qualify something.
        losses = -logs.masked_fill(~allowed, -1e4).logsumexp(1) * torch.where(allowed[:, 0], ORDINARY_WEIGHT, 1)
        optimizer.zero_grad()
        losses.mean().backward()
        optimizer.step()
        schedule.step()


def spread_out(passage: Passage, fillers: list[str]) -> Passage:
    """With other sentences before it and inside it, but never between a qualifier and a target that it touches."""
    marked, places = {*passage.targets, *passage.qualifiers}, []
    sentences = random.sample(fillers, random.choice([0, 0, 0, 1, 2, 5]))
    for place, sentence in enumerate(passage.sentences):
        places.append(len(sentences))
        sentences.append(sentence)
        if not {place, place + 1} <= marked:
            sentences += random.sample(fillers, random.choice([0, 0, 1, 2, 3]))
    return Passage(sentences, [places[each] for each in passage.targets], [places[each] for each in passage.qualifiers])


def train_scope(network: Network, passages: list[Passage]) -> None:
    fillers = [each.sentences[-1] for each in passages if len(each.sentences) - 1 not in each.qualifiers]
    rows = []
    for passage in passages + [spread_out(each, fillers) for each in 2 * passages]:
        words = list(map(tokenize, passage.sentences))
        with torch.no_grad():
            logs, encodings = network.eval()(words)
        topics = list(map(topic_of, words))
        for qualifier in passage.qualifiers:
            targets = targets_of(qualifier, len(words))
            features = torch.from_numpy(pair_features(qualifier, targets, topics.__getitem__))
            roles = logs[qualifier, 1:].softmax(0).expand(len(targets), -1)
            rows.append((features, encodings[targets], roles, torch.from_numpy(np.isin(targets, passage.targets))))
    features, encodings, roles, wanted = (torch.cat(column) for column in zip(*rows))
    layers = nn.ModuleList([network.target, network.pairs, network.scope])
    optimizer = torch.optim.AdamW(layers.parameters(), 1e-2, weight_decay=0.3)
    for _ in range(SCOPE_STEPS):
        some = torch.randint(len(wanted), (1_000,))
        inputs = torch.cat([features[some], network.target(dropout(encodings[some], 0.6)), roles[some]], 1)
        logits = network.scope(relu(network.pairs(inputs)))[:, 0]
        loss = binary_cross_entropy_with_logits(logits, wanted[some].float(), pos_weight=torch.tensor(MISSED_TARGET))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def train(passages: dict[str, list[Passage]], ordinary: list[list[str]]) -> Network:
    written, filled, network = list(written_sentences(passages)), list(filled_patterns()), Network()
    network.know([*(words for words, _ in written + filled), *ordinary])
    train_roles(network, written, filled, ordinary)
    train_scope(network, [passage for each in passages.values() for passage in each])
    return network


def save(network: Network) -> None:
    save_file({name: weights.half().numpy() for name, weights in network.state_dict().items()}, FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    random.seed(1)
    torch.manual_seed(1)
    ordinary = [words for source in parser.parse_args().sources for words in ordinary_sentences(source)]
    passages = {name: read_passages(name) for name in PASSAGE_ROLES}
    save(train(passages, ordinary))
