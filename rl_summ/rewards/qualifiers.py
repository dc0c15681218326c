"""Sentences that change what another means: they take it back, or say that it is only supposed or claimed.

A small convolution over frozen word vectors gives each sentence's role. For the few that have one, a second network
says which other sentences it bears on. scripts/dependence/qualifiers.py trains both.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from rl_summ.common.iterables import chunks
from rl_summ.common.memo import remembered_together
from rl_summ.rewards.references import Need
from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.text.tokens import numbered

FILE = Path(__file__).with_suffix(".safetensors")
BACKWARD = ("takes back the sentence before", "takes back something earlier", "corrects a figure")
FORWARD = ("sets up what follows", "brings in another")
ROLES = ("ordinary", *BACKWARD, *FORWARD)
EDGE = "|"
"""Stands between sentences."""
_NUMBER = "12"
_BEHIND, _AHEAD, _OPENING = 12, 6, 3
"""A qualifier bears on sentences this near, and on the document's first few."""
_DISTANCES = np.array([-6, -3, -2, -1, 1, 2, 3, 4])
PAIR_FEATURES = len(_DISTANCES) + 6
_DOUBTFUL, _SURE = 0.2, 0.65
"""Between these chances, a need's cost rises from nothing to `_MISLEADS`."""
_SHORT_DOCUMENT, _SHORT_SENTENCE = 200, 20
"""In tokens."""
_MOST_DOUBT = 12
_MISLEADS = 6.0
_MOST_A_SENTENCE = 2
_READ_TOGETHER = 400
_BLOCK = 8


def plain(word: str) -> str:
    """As the model reads it: one number is as good as another."""
    return _NUMBER if word[0].isdigit() else word


def targets_of(qualifier: int, sentences: int) -> np.ndarray:
    start = max(qualifier - _BEHIND, 0)
    return np.r_[: min(_OPENING, start), start:qualifier, qualifier + 1 : min(qualifier + _AHEAD + 1, sentences)]


def topic_of(words: list[str]) -> np.ndarray:
    """A unit vector, and then whether the sentence has a number."""
    vocabulary, read = public_vocabulary(), list(map(plain, words))
    topic = np.append(vocabulary.idf[vocabulary.encode(read)] @ vocabulary.embed(read), _NUMBER in read)
    topic[:-1] /= max(float(topic[:-1] @ topic[:-1]) ** 0.5, 1e-6)
    return topic


def pair_features(qualifier: int, targets: np.ndarray, topic: Callable[[int], np.ndarray]) -> np.ndarray:
    """[targets, PAIR_FEATURES]. `topic` gives `topic_of` the sentence at a place."""
    own, others = topic(qualifier), np.array(list(map(topic, targets.tolist())))
    is_before, vectors, has_number = targets < qualifier, others[:, :-1], others[:, -1]
    leading = vectors[np.where(is_before, 0, is_before.argmin())]  # The first of those on its side.
    distances = np.eye(len(_DISTANCES) + 1)[_DISTANCES.searchsorted(targets - qualifier, "right")]
    likeness = [3 * vectors @ own[:-1], 3 * (vectors * leading).sum(1).clip(max=0.5)]
    return np.column_stack([distances, targets == 0, has_number, has_number * own[-1], *likeness]).astype(np.float32)


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in load_file(FILE).items()}


@cache
def _taps() -> np.ndarray:
    return np.stack(np.split(_weights()["phrases.weight"].T, 3)).copy()


def _layer(name: str, inputs: np.ndarray) -> np.ndarray:
    return inputs @ _weights()[f"{name}.weight"].T + _weights()[f"{name}.bias"]


# A word's rows are kept as bytes, since joining those is the fastest way to an array.
@remembered_together
def _word_rows(words: list[str]) -> Iterable[bytes]:
    return map(bytes, _layer("words", public_vocabulary().embed(map(plain, words))[:, None]).clip(0))


def roles_of(sentences: Sequence[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    """The chances [sentences, ROLES], and the sentences' encodings."""
    roles, encodings = zip(*map(_read, chunks(sentences, _READ_TOGETHER)))
    return np.concatenate(roles), np.concatenate(encodings)


def _read(sentences: Sequence[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    tokens = [EDGE]
    for each in sentences:
        tokens += each
        tokens.append(EDGE)
    spellings, numbers = numbered([*tokens, EDGE])
    words = np.frombuffer(b"".join(_word_rows(list(spellings))), np.float32).reshape(len(spellings), -1)
    lengths = np.array(list(map(len, sentences)))
    # NumPy pools slowly over runs of any length. So each is cut into blocks, and its last token fills the last block.
    blocks = -(-lengths.clip(1) // _BLOCK)
    first_block, ends = blocks.cumsum() - blocks, (lengths + 1).cumsum()
    starts = _BLOCK * np.arange(blocks.sum()) + (ends - lengths - _BLOCK * first_block).repeat(blocks)
    places = starts + np.arange(_BLOCK)[:, None]
    is_filling = places >= ends.repeat(blocks)
    places = np.minimum(places, (ends - (lengths > 0)).repeat(blocks))
    # A word is multiplied once for each place in a window, however often it occurs.
    before, own, after = words @ _taps()
    phrases = np.full((len(starts), own.shape[1]), -np.inf, np.float32)
    sums = np.zeros((len(starts), words.shape[1]), np.float32)
    words = np.vstack([words, sums[:1]])
    for at, is_filled in zip(places, is_filling):
        window = before.take(numbers[at - 1], 0)
        window += own.take(numbers[at], 0)
        window += after.take(numbers[at + 1], 0)
        np.maximum(phrases, window, out=phrases)
        sums += words.take(np.where(is_filled, -1, numbers[at]), 0)
    phrases[first_block[lengths == 0]] = -np.inf  # An empty sentence has no window of its own.
    encodings = (np.maximum.reduceat(phrases, first_block) + _weights()["phrases.bias"]).clip(0)
    gist = np.add.reduceat(sums, first_block) / lengths.clip(1)[:, None].astype(np.float32)
    logits = _layer("roles", _layer("hidden", np.hstack([encodings, gist])).clip(0))
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True), encodings


def qualifier_needs(
    words: Sequence[list[str]], points_back: np.ndarray, roles: np.ndarray, encodings: np.ndarray
) -> Iterator[Need]:
    """`points_back` [sentences] says which have a word that could be taken to mean someone else.

    The last two are `roles_of` these sentences.
    """
    if len(words) < 2:
        return
    # The more text there is, the more phrases look like qualifiers by chance, so each must be surer.
    lengths, roles = np.array(list(map(len, words))), roles.copy()
    roles[:, 0] *= min(max(lengths.sum() / _SHORT_DOCUMENT, 1) ** 2, _MOST_DOUBT) * (lengths / _SHORT_SENTENCE).clip(1)
    roles /= roles.sum(1, keepdims=True)
    backward, (frames, brings_in) = roles[:, 1 : 1 + len(BACKWARD)].sum(1), roles[:, 1 + len(BACKWARD) :].T
    topic = cache(lambda place: topic_of(words[place]))
    found: dict[int, list[tuple[float, int]]] = {}
    for qualifier in np.flatnonzero(np.maximum(backward, frames + brings_in) > _DOUBTFUL).tolist():
        targets, role = targets_of(qualifier, len(words)), roles[qualifier, 1:]
        inputs = [pair_features(qualifier, targets, topic), _layer("target", encodings[targets])]
        inputs.append(np.tile(role / role.sum(), (len(targets), 1)))
        in_scope = (1 + np.tanh(_layer("scope", _layer("pairs", np.hstack(inputs)).clip(0))[:, 0] / 2)) / 2
        forward = frames[qualifier] + brings_in[qualifier] * points_back[targets]
        chances = in_scope * np.where(targets < qualifier, backward[qualifier], forward)
        for target, chance in zip(targets.tolist(), chances.tolist()):
            if chance > _DOUBTFUL:
                found.setdefault(target, []).append((chance, qualifier))
    for target, own in found.items():
        for chance, qualifier in sorted(own, reverse=True)[:_MOST_A_SENTENCE]:
            yield Need(target, _MISLEADS * min((chance - _DOUBTFUL) / (_SURE - _DOUBTFUL), 1), {qualifier: 0.98})
