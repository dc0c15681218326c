"""Trains the parser of the cut rules to imitate spaCy's small English model. See docs/method.md.

python -m scripts.train_parser DATA OUT.safetensors
"""

import argparse
import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from rl_summ.io.sources import open_source
from rl_summ.io.splits import TRAIN
from rl_summ.rewriting.syntax import DISTANCE_KIND, DISTANCE_KINDS, MATCH_SIZE, MAX_TOKENS, Names, ending, form
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import tokenize
from scripts.parser_graph import write_graph

_WORDS, _ENDINGS = 14_000, 2_000
_WIDTH, _HIDDEN = 96, 64
_BATCH_TOKENS = 1_000
_HELD_OUT = 0.01
_MIN_FINAL_SHARE = 0.1
_MIN_BOUND_SHARE = 0.2
_CHARACTERS_READ = 2_500


class Parsed(NamedTuple):
    words: list[str]
    tags: list[str]
    roles: list[str]
    heads: list[int]


def sample_sentences(data: str, rng: random.Random) -> Iterator[list[str]]:
    """Of each training document, one of the first two sentences and two later ones."""
    for row in open_source(data).rows(TRAIN):
        text = row.text[:_CHARACTERS_READ]
        spans = split_sentences(text)[:-1]
        if len(spans) >= 4:
            for start, end in (rng.choice(spans[:2]), *rng.sample(spans[2:], 2)):
                if 4 <= len(words := tokenize(text[start:end])) <= MAX_TOKENS:
                    yield words


def ask_teacher(sentences: Iterable[list[str]]) -> Iterator[Parsed]:
    import spacy
    from spacy.tokens import Doc

    teacher = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler"])
    docs = (Doc(teacher.vocab, words, sent_starts=[True] + [False] * (len(words) - 1)) for words in sentences)
    for doc in teacher.pipe(docs, batch_size=64):
        yield Parsed([t.text for t in doc], [t.tag_ for t in doc], [t.dep_ for t in doc], [t.head.i for t in doc])


class Student(nn.Module):
    """`rewriting.syntax.Parser`, for batches of sentences that have one length."""

    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names
        self.words, self.endings = nn.Embedding(len(names.words), _WIDTH), nn.Embedding(len(names.endings), _WIDTH)
        for embedding in (self.words, self.endings):
            nn.init.normal_(embedding.weight, std=0.15)
        self.first, self.second = nn.Linear(3 * _WIDTH, _WIDTH), nn.Linear(3 * _WIDTH, _WIDTH)
        self.lstm = nn.LSTM(_WIDTH, _HIDDEN, batch_first=True, bidirectional=True)
        self.third = nn.Linear(6 * _HIDDEN, 2 * _HIDDEN)
        self.sizes = [MATCH_SIZE, MATCH_SIZE, DISTANCE_KINDS, len(names.tags), len(names.roles)]
        self.output = nn.Linear(2 * _HIDDEN, sum(self.sizes))

    def forward(self, words: Tensor, endings: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Scores of tags, roles and heads."""
        if self.training:  # Other kinds of text have many words that news lacks.
            words = words * (torch.rand(words.shape) > torch.where(words > 1_000, 0.2, 0.01))
        states = _convolve(self.second, _convolve(self.first, self.words(words) + self.endings(endings)))
        states = _convolve(self.third, self.lstm(states)[0])
        queries, keys, distances, tags, roles = self.output(states).split(self.sizes, -1)
        kinds = torch.from_numpy(DISTANCE_KIND[: words.shape[1], : words.shape[1]]).expand(len(words), -1, -1)
        return tags, roles, queries @ keys.mT + distances.gather(2, kinds)

    def save(self, path: Path) -> None:
        weights = {"words": self.words.weight, "endings": self.endings.weight}
        for name in ("first", "second", "third", "output"):
            weights |= {name: getattr(self, name).weight.T, f"{name}_bias": getattr(self, name).bias}
        scale = torch.tensor([0.5, 0.5, 1, 0.5]).repeat_interleave(_HIDDEN)

        def both_ways(name: str) -> Tensor:
            return torch.stack([getattr(self.lstm, f"{name}_l0{way}").t() * scale for way in ("", "_reverse")])

        weights |= {"inputs": both_ways("weight_ih"), "recurrent": both_ways("weight_hh")}
        weights["inputs_bias"] = (both_ways("bias_ih") + both_ways("bias_hh"))[:, None]
        tensors = {name: weight.detach().half().contiguous() for name, weight in weights.items()}
        save_file(tensors, path, {"names": json.dumps(self.names._asdict(), separators=(",", ":"))})
        write_graph(path, len(self.names.tags), len(self.names.roles))


def _convolve(layer: nn.Linear, states: Tensor) -> Tensor:
    padded = F.pad(states, (0, 0, 1, 1))
    return states + layer(torch.cat([padded[:, :-2], states, padded[:, 2:]], -1)).relu()


def _names(parses: list[Parsed]) -> Names:
    def commonest(items: Iterable[str], count: int) -> list[str]:
        return ["", *(item for item, _ in Counter(items).most_common(count - 1))]

    return Names(
        commonest((form(word) for each in parses for word in each.words), _WORDS),
        commonest((ending(word) for each in parses for word in each.words), _ENDINGS),
        sorted({tag for each in parses for tag in each.tags}),
        sorted({role for each in parses for role in each.roles}),
        _final_verbs(parses),
        _bound_pairs(parses),
    )


def _bound_pairs(parses: list[Parsed]) -> list[str]:
    uses = Counter(word for each in parses for word in each.words)
    pairs: Counter[tuple[str, str]] = Counter()
    for words, tags, roles, heads in parses:
        for index, role in enumerate(roles):
            if role == "prep" or tags[index] == "TO":
                governor = heads[index] if role == "prep" else heads[heads[index]]
                before = {head for head in (governor, index - 1) if 0 <= head < index and tags[head][0] in "VNJ"}
                pairs.update((words[head], words[index]) for head in before)
    return sorted(" ".join(pair) for pair, count in pairs.items() if count >= max(3, _MIN_BOUND_SHARE * uses[pair[0]]))


def _final_verbs(parses: list[Parsed]) -> list[str]:
    """In a fair share of their uses they have nothing after them, or only a time."""
    uses: defaultdict[str, list[bool]] = defaultdict(list)
    for words, tags, roles, heads in parses:
        for verb, role in enumerate(roles):
            if tags[verb][0] == "V" and role in ("ROOT", "ccomp", "advcl", "pcomp", "xcomp"):
                own = [index for index, head in enumerate(heads) if head == verb != index]
                before = {roles[index] for index in own if index < verb}
                after = {roles[index] for index in own if index > verb and words[index] not in ("after", "during")}
                if "ccomp" not in before:  # ", she said."
                    is_final = after <= {"punct", "npadvmod"}
                    uses["be " * ("auxpass" in before) + words[verb]].append(is_final)
    return sorted(verb for verb, own in uses.items() if sum(own) >= max(2, _MIN_FINAL_SHARE * len(own)))


def _by_length(parses: list[Parsed], names: Names) -> list[Tensor]:
    """For each length, [sentences, 5, tokens]: words, endings, tags, roles and heads."""
    ids = [{name: index for index, name in enumerate(kind)} for kind in names]
    groups = defaultdict(list)
    for words, tags, roles, heads in parses:
        columns = (map(form, words), map(ending, words), tags, roles)
        groups[len(words)].append([*([own.get(x, 0) for x in column] for own, column in zip(ids, columns)), heads])
    return [torch.tensor(rows) for rows in groups.values()]


def _batches(groups: list[Tensor]) -> list[Tensor]:
    parts = [part for rows in groups for part in rows[torch.randperm(len(rows))].split(_BATCH_TOKENS // rows.shape[2])]
    return [parts[index] for index in torch.randperm(len(parts))]


@torch.no_grad()
def _agreement(student: Student, groups: list[Tensor]) -> str:
    student.eval()
    same = [
        (torch.stack([scores.argmax(-1) for scores in student(rows[:, 0], rows[:, 1])], 1) == rows[:, 2:]).sum((0, 2))
        for rows in groups
    ]
    shares = torch.stack(same).sum(0) / sum(rows[:, 0].numel() for rows in groups)
    return "{:.1%} of tags, {:.1%} of roles and {:.1%} of heads are the teacher's".format(*shares.tolist())


def train(parses: list[Parsed], epochs: int, out: Path) -> Student:
    torch.manual_seed(0)
    names = _names(parses)
    held_out = max(1, int(_HELD_OUT * len(parses)))
    groups, checks = _by_length(parses[held_out:], names), _by_length(parses[:held_out], names)
    student = Student(names)
    optimizer = torch.optim.AdamW(student.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    steps = epochs * len(_batches(groups))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 5e-3, steps, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )
    for epoch in range(epochs):
        student.train()
        for rows in _batches(groups):
            pairs = zip(student(rows[:, 0], rows[:, 1]), rows[:, 2:].unbind(1))
            losses = [
                F.cross_entropy(scores.flatten(0, 1), truth.flatten(), reduction="sum") for scores, truth in pairs
            ]
            optimizer.zero_grad()
            (torch.stack(losses).sum() / _BATCH_TOKENS).backward()
            optimizer.step()
            schedule.step()
        print(f"Epoch {epoch + 1}: {_agreement(student, checks)}.", file=sys.stderr)
        student.save(out)
    return student


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus; only its training split is read")
    parser.add_argument("out", type=Path)
    parser.add_argument("--sentences", type=int, default=120_000)
    parser.add_argument("--epochs", type=int, default=4)
    arguments = parser.parse_args()
    kept = arguments.out.with_suffix(".teacher.json")  # So that a second training need not wait for the teacher.
    if not kept.exists():
        sentences = islice(sample_sentences(arguments.data, random.Random(0)), arguments.sentences)
        kept.write_text(json.dumps(list(ask_teacher(sentences))), encoding="utf-8")
    train([Parsed(*each) for each in json.loads(kept.read_bytes())], arguments.epochs, arguments.out)


if __name__ == "__main__":
    main()
