"""How the sentences of a request match its query: what `policies.manager.relevance` reads.

Time and memory grow with the number of words. Nothing here counts the passages or looks far along one, so that a
passage alone, ten passages and a long document are read alike.
"""

import re
from collections import Counter
from itertools import chain, takewhile

import numpy as np

from rl_summ.common.memo import remembered
from rl_summ.data.batch import Rows
from rl_summ.text.public_vocabulary import public_vocabulary
from rl_summ.text.stems import stem

_ASKING = ("what", "which", "who", "whom", "whose", "when", "where", "why", "how")
_SHAPES = tuple(map(re.compile, (r"(1\d|20)\d\ds?", r"\d+", r"\d.*[.,:].*", r".*\d.*")))
_VECTOR = 40
"""The principal components that tell what kind of word it is."""
_REACH = 12
"""Words this far from a match count as near it."""
_OPENING = 8
_AFTER_NAME = ("(", ",", "is", "was", "are", "were")

TERMS = 24
"""Of a longer query, the rarest words count."""
ANCHORS = 16
"""The best matches, which every sentence is compared with: an answer may be one step from them."""
CANDIDATES = 14
"""The words of a sentence that are looked at as the answer."""
SENTENCE_FEATURES = 77
PAIR_FEATURES = 15
TERM_FEATURES = 8 + _VECTOR
MATCH_FEATURES = 6
CANDIDATE_FEATURES = 11 + len(_SHAPES) + _VECTOR
QUESTION_FEATURES = len(_ASKING) + 2 + 2 * _VECTOR
BYTE = 100
"""The large arrays travel as signed bytes, in which this stands for 1."""


def bm25(query: list[str], sentences: list[list[str]]) -> np.ndarray:
    """[sentences] Okapi BM25 over stems, with Lucene's idf."""
    terms = {stem(word) for word in query if word not in _ASKING} - {""}
    found = [Counter(filter(terms.__contains__, map(stem, words))) for words in sentences]
    holders = Counter(chain.from_iterable(found))
    idf = {term: float(_local_idf(count, len(sentences))) for term, count in holders.items()}
    usual = max(sum(map(len, sentences)) / max(len(sentences), 1), 1)
    half_ways = [1.2 * (0.25 + 0.75 * len(words) / usual) for words in sentences]
    scores = [sum(idf[t] * 2.2 * n / (n + half) for t, n in own.items()) for own, half in zip(found, half_ways)]
    return np.array(scores, np.float32)


def query_rows(query: list[str], sentences: list[list[str]], passage: np.ndarray, titles: list[list[str]]) -> Rows:
    """Of one request, from tokens. `passage` [sentences] indexes `titles`; a passage's sentences are side by side.

    query_sentences   [sentences, SENTENCE_FEATURES], of which the first is BM25 with the title
    query_candidates  [sentences, CANDIDATES, CANDIDATE_FEATURES]
    query_pairs       [sentences, ANCHORS, PAIR_FEATURES]
    query_matches     [sentences, MATCH_FEATURES, TERMS]
    query_terms       [TERMS, TERM_FEATURES]
    query_anchors     [ANCHORS] indices of sentences
    query_question    [QUESTION_FEATURES]

    The first feature of a candidate, a pair or a term is 0 where there is none.
    """
    match = _Match(_Question(query), sentences, np.asarray(passage, np.int64), titles)
    anchors = np.argsort(-match.cover["titled"] - 0.3 * match.is_named * (match.place < 2), kind="stable")[:ANCHORS]
    return {
        "query_sentences": match.sentence_features(),
        "query_candidates": match.candidate_features(),
        "query_pairs": match.pair_features(anchors),
        **match.term_features(),
        "query_anchors": np.pad(anchors, (0, ANCHORS - len(anchors))),
        "query_question": match.question.features(),
    }


class _Question:
    def __init__(self, words: list[str]) -> None:
        self.words = words = [word for word in words if stem(word)] or ["?"]
        idf = _idf(words)
        asking = [at for at, word in enumerate(words) if word in _ASKING]
        # Later in a question, "who" and "which" also open clauses: "The man who wrote it was born where?"
        self.at = at = -1 if not asking else asking[0] if asking[0] < 2 else asking[-1]
        self.before = words[at - 1] if at > 0 else ""
        self.head = next((word for word, rarity in zip(words[at + 1 :], idf[at + 1 :]) if rarity > 0.07), words[-1])
        by_stem = {stem(word): word for word in words if word not in _ASKING} or {"": "?"}
        terms = list(by_stem.values())
        self.terms = [terms[at] for at in np.sort(np.argsort(-_idf(terms), kind="stable")[:TERMS])]

    def features(self) -> np.ndarray:
        kind = [self.at >= 0 and self.words[self.at] == word for word in _ASKING]
        following = self.words[min(self.at + 1, len(self.words) - 1)]
        vectors = 3 * public_vocabulary().embed([following, self.head])[:, :_VECTOR]
        return np.concatenate([kind, [self.at > 1, "or" in self.words], vectors.ravel()], dtype=np.float32)


class _Lines:
    """Lists of words, as indices into the request's distinct words. An empty one holds the empty word."""

    def __init__(self, lines: list[list[str]], numbers: dict[str, int]) -> None:
        lines = [line or [""] for line in lines]
        self.sizes = np.array(list(map(len, lines)))
        self.starts = self.sizes.cumsum() - self.sizes
        self.line = np.repeat(np.arange(len(lines)), self.sizes)
        self.words = np.array([numbers.setdefault(word, len(numbers)) for word in chain.from_iterable(lines)])
        pairs = np.unique(self.line << 32 | self.words)
        self.distinct = pairs & (1 << 32) - 1
        self._distinct_starts = np.searchsorted(pairs >> 32, np.arange(len(lines)))

    def most(self, values: np.ndarray) -> np.ndarray:
        """[words, ...] to [lines, ...]."""
        return np.maximum.reduceat(values[self.distinct], self._distinct_starts)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The same, adding up each line's distinct words."""
        return np.add.reduceat(values[self.distinct], self._distinct_starts)

    def share(self, held: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[lines, k] how much of each line's weight lies in the words that `held` [words, k] marks."""
        return self.total(held * weights[:, None]) / (self.total(weights)[:, None] + 0.05)

    def marks(self, lines: np.ndarray, words: int) -> np.ndarray:
        """[words, lines] 1 where the line has the word."""
        held = np.zeros((words, len(lines)), np.float32)
        for column, (start, size) in enumerate(zip(self.starts[lines], self.sizes[lines])):
            held[self.words[start : start + size], column] = 1
        return held


class _Match:
    def __init__(
        self, question: _Question, sentences: list[list[str]], passage: np.ndarray, titles: list[list[str]]
    ) -> None:
        self.question, self.count = question, len(sentences)
        is_first = np.diff(passage, prepend=-1) != 0
        firsts, self.passage = np.flatnonzero(is_first), is_first.cumsum() - 1
        self.place = np.arange(self.count) - firsts[self.passage]
        titles = [titles[number] for number in passage[firsts]]
        self.bm25 = bm25(question.words, [titles[number] + words for number, words in zip(self.passage, sentences)])

        numbers = {"": 0}
        self.sentences = _Lines(sentences, numbers)
        self.titles = _Lines(titles, numbers)
        subjects = [_name_in(title or sentences[at][:_OPENING]) for title, at in zip(titles, firsts)]
        self.openings = _Lines(subjects, numbers)
        self.names, self.texts = list(map(_phrase, subjects)), sentences
        asked = _phrase(question.words)
        named = {name for name in self.names if name.strip() and name in asked}
        whole = {name for name in named if not any(name != other and name in other for other in named)}
        self.is_named = np.array([name in whole for name in self.names])[self.passage]
        self.words, vocabulary = list(numbers), public_vocabulary()
        stems = list(map(stem, self.words))
        self.idf = _idf([word or "." for word in self.words]) * np.array(list(map(bool, stems)))
        self.vectors = vocabulary.embed([word or "." for word in self.words])

        terms = {stem(term): at for at, term in enumerate(question.terms) if stem(term)}
        self.term = np.array([terms.get(each, -1) for each in stems])
        """[words] which term of the query it is, or -1."""
        exact = (self.term[:, None] == np.arange(len(question.terms))).astype(np.float32)
        self.alike = np.maximum(exact, (self.vectors @ vocabulary.embed(question.terms).T - 0.3) / 0.7)
        self.like_head = self.vectors @ vocabulary.embed([question.head])[0]
        self.held = self._held(np.stack([exact, self.alike], 1))

        rarity = _idf(question.terms) + 0.01
        telling = np.sqrt(rarity) * _local_idf(self.held["titled"][:, 0].sum(0), self.count + 4)
        self.weights = np.stack([rarity / rarity.sum(), telling / telling.sum()], 1).astype(np.float32)
        """[terms, 2] by how rare a term is in English, and also in this text."""
        self.cover = {name: held[:, 1] @ self.weights[:, 1] for name, held in self.held.items()}
        self.mass = rarity.sum()

        matched = (self.alike**2 * self.weights[:, 1]).max(1)[self.sentences.words]
        fading = 0.85 ** np.arange(_REACH)
        self.left, self.right = self._nearby(matched, fading), self._nearby(matched, fading, ahead=True)
        self.matched = matched

    def _held(self, matches: np.ndarray) -> dict[str, np.ndarray]:
        """[sentences, exactly or by meaning, terms] for the sentence and for several stretches around it."""
        own, title = self.sentences.most(matches), self.titles.most(matches)[self.passage]
        titled, near = np.maximum(own, title), {step: self._shifted(own, step) for step in range(-5, 6)}
        return {
            "own": own,
            "titled": titled,
            "title": title,
            "previous": near[-1],
            "next": near[1],
            "with previous": np.maximum(titled, near[-1]),
            "with neighbours": np.max([title, near[-2], near[-1], own, near[1]], 0),
            "surroundings": np.max([title, *near.values()], 0),
        }

    def _shifted(self, values: np.ndarray, step: int) -> np.ndarray:
        """The values of the sentence so many places on, or zero outside the passage."""
        other = np.arange(self.count) + step
        inside = other.clip(0, self.count - 1)
        return (values[inside].T * ((inside == other) & (self.passage[inside] == self.passage))).T

    def _nearby(self, values: np.ndarray, weights: np.ndarray, ahead: bool = False) -> np.ndarray:
        """For each token, the weighted sum of the values of the tokens before it, or ahead, in its sentence."""
        places = np.arange(len(values)) + _REACH * self.sentences.line
        places = places[-1] - places if ahead else places
        spread = np.zeros(places.max() + 1)
        spread[places] = values
        return np.convolve(spread, [0, *weights])[places]

    def term_features(self) -> Rows:
        question, held = self.question, self.held
        terms, words = question.terms, question.words
        places = np.array([words.index(term) if term in words else 0 for term in terms])
        steps = places - question.at
        columns = [
            np.ones(len(terms)),
            _idf(terms),
            _local_idf(held["titled"][:, 0].sum(0), self.count + 4) / 4,
            held["surroundings"][:, 0].mean(0),
            places / len(words),
            (steps > 0) * 0.8 ** abs(steps),
            (steps < 0) * 0.8 ** abs(steps),
            [term == question.head for term in terms],
            public_vocabulary().embed(terms)[:, :_VECTOR],
        ]
        matches = [
            held["own"][:, 0],
            *(held[n][:, 1] for n in ("own", "titled", "title", "with previous", "surroundings")),
        ]
        lacking = TERMS - len(terms)
        return {
            "query_terms": np.pad(np.column_stack(columns).astype(np.float32), [(0, lacking), (0, 0)]),
            "query_matches": np.pad(_bytes(np.stack(matches, 1)), [(0, 0), (0, 0), (0, lacking)]),
        }

    def sentence_features(self) -> np.ndarray:
        lines, terms = self.sentences, len(self.question.terms)
        covers = np.hstack([(held @ self.weights).reshape(self.count, -1) for held in self.held.values()])
        term, is_new = self.term[lines.words], self.term < 0
        in_order = (term > 0) & (np.roll(term, 1) == term - 1) & (np.roll(lines.line, 1) == lines.line)
        bigrams = np.bincount(lines.line, in_order * self.weights[term, 0], self.count).clip(max=1)
        densest = np.maximum.reduceat(self.left + self.right + self.matched, lines.starts).clip(max=1.5)
        asked = self.weights[:, 1] @ public_vocabulary().embed(self.question.terms)
        gists = lines.total(self.vectors * self.idf[:, None])
        topic = gists @ asked / (np.linalg.norm(gists, axis=1) * np.linalg.norm(asked) + 1e-6)
        relative = np.column_stack([covers[:, :8], covers[:, 9::2], bigrams, densest, topic])
        matched = (~is_new[:, None]).astype(np.float32)
        columns = [
            self.bm25 / (self.bm25.max() + 1),
            covers,
            bigrams,
            densest,
            topic,
            relative - relative.max(0),
            1 / (1 + np.argsort(np.argsort(-self.cover["titled"], kind="stable"))),
            (self.weights[:, 0] * (1 - self.held["with previous"][:, 1])).max(1),
            (self.weights[:, 0] * (1 - self.held["surroundings"][:, 1])).max(1),
            lines.most(self.like_head * is_new),
            lines.most(self.like_head),
            self.held["own"][:, 1, 0],
            self.held["own"][:, 1, terms - 1],
            np.log1p(lines.total(self.idf * is_new)) / 2,
            np.log(lines.sizes.clip(max=100)) / 4,
            self.is_named,
            self.is_named * (self.place == 0),
            self.place == 0,
            self.place == 1,
            self.titles.share(matched, self.idf)[self.passage],
            self.openings.share(matched, self.idf)[self.passage],
            (self.titles.total(self.idf) > 0)[self.passage],
            np.full(self.count, np.log1p(self.mass) / 2),
            np.full(self.count, min(terms, 25) / 25),
        ]
        return np.column_stack(columns).astype(np.float32)

    def candidate_features(self) -> np.ndarray:
        """Of the words that could be an answer and lie nearest to the query's."""
        lines, question = self.sentences, self.question
        words, is_asked = lines.words, self.term >= 0
        nearness = self.left + self.right + 0.1 * self.idf[words] - 0.5 * is_asked[words]
        tokens = np.flatnonzero(self.idf[words] > 0.03)
        tokens = tokens[np.lexsort((-nearness[tokens], lines.line[tokens]))]
        rank = np.arange(len(tokens)) - np.searchsorted(lines.line[tokens], lines.line[tokens])
        tokens, rank = tokens[rank < CANDIDATES], rank[rank < CANDIDATES]

        is_head = (self.like_head.clip(0) ** 2)[words]
        is_before = np.array([word == question.before for word in self.words])[words]
        close = np.array([1, 0.7, 0.4])
        in_context = [
            np.ones(len(words)),
            self.left,
            self.right,
            2 * self._nearby(self.matched, close),
            2 * self._nearby(self.matched, close, ahead=True),
            self._nearby(is_head, close),
            self._nearby(is_head, close, ahead=True),
            self._nearby(is_before, close),
        ]
        shapes = np.array(list(map(_shapes, self.words)))
        alone = np.column_stack([self.idf, self.alike.max(1), self.like_head, shapes, 2 * self.vectors[:, :_VECTOR]])
        features = np.zeros((self.count, CANDIDATES, CANDIDATE_FEATURES), np.int8)
        features[lines.line[tokens], rank] = np.hstack(
            [_bytes(np.column_stack(in_context)[tokens]), _bytes(alone)[words[tokens]]]
        )
        return features

    def pair_features(self, anchors: np.ndarray) -> np.ndarray:
        lines, passage, words = self.sentences, self.passage, len(self.words)
        in_anchor = lines.marks(anchors, words)
        # A word that few sentences have, and the query lacks, is a bridge between them.
        bridging = self.idf**2 * (self.term < 0) / np.sqrt(np.bincount(lines.distinct, minlength=words).clip(2) - 1)
        subjects = self.openings.marks(passage[anchors], words) * self.idf[:, None]
        is_same = passage[:, None] == passage[anchors]
        steps = np.arange(self.count)[:, None] - anchors
        titled = self.held["titled"][:, 1]
        together = (np.maximum(titled[:, None], titled[anchors]) * self.weights[:, 1]).sum(2)
        texts = list(map(_phrase, self.texts))
        names = [name if name.strip() else "\n" for name in self.names]
        links_here = np.array([[name in texts[at] for at in anchors] for name in names])[passage] & ~is_same
        links_there = np.array([[names[at] in text for at in passage[anchors]] for text in texts]) & ~is_same
        columns = [
            np.ones(steps.shape),
            links_here,
            links_here * ~self.is_named[:, None],
            links_there,
            steps == 0,
            is_same / np.sqrt(abs(steps).clip(1)),
            is_same & (steps == 1),
            is_same & (steps == -1),
            ~is_same * self.titles.share(in_anchor, self.idf)[passage] ** 2,
            ~is_same * self.openings.share(in_anchor, self.idf)[passage] ** 2,
            ~is_same * self.openings.total(in_anchor * bridging[:, None])[passage],
            ~is_same * (lines.total(subjects) / (subjects.sum(0) + 0.05)) ** 2,
            (steps != 0) * np.tanh(lines.total(in_anchor * bridging[:, None])),
            together,
            2 * (together - self.cover["titled"][anchors]),
        ]
        return np.pad(_bytes(np.stack(columns, -1)), [(0, 0), (0, ANCHORS - len(anchors)), (0, 0)])


def _name_in(words: list[str]) -> list[str]:
    """Of a passage's subject, from its title or its first words."""
    return list(takewhile(lambda word: word not in _AFTER_NAME, words[words[:1] == ["the"] :]))


def _phrase(words: list[str]) -> str:
    return f" {' '.join(filter(stem, words))} "


@remembered
def _shapes(word: str) -> tuple[bool, ...]:
    return tuple(word[:1].isdigit() and bool(shape.fullmatch(word[:20])) for shape in _SHAPES)


def _idf(words: list[str]) -> np.ndarray:
    vocabulary = public_vocabulary()
    return vocabulary.idf[vocabulary.encode(words)]


def _local_idf(holders: int | np.ndarray, sentences: int) -> np.ndarray:
    return np.log1p((sentences - holders + 0.5) / (holders + 0.5))


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values * BYTE).clip(-127, 127).astype(np.int8)
