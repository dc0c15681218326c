"""From a source to a cached corpus, in shards that can be made on any machine."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rl_summ.common.console import progress
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import chunks, document_batches
from rl_summ.config.schema import MAX_READ_SENTENCES, Data
from rl_summ.data.corpus import Corpus, Split, to_arrow
from rl_summ.data.example import encode_documents
from rl_summ.data.labels import add_labels
from rl_summ.data.passages import Passages
from rl_summ.data.request import Request
from rl_summ.data.teacher import TaughtSource, Teacher
from rl_summ.io.cache import cached, key_of
from rl_summ.io.sources import READING_SETTINGS, Row, Source, open_source
from rl_summ.text.features import MATCH_WEIGHTS
from rl_summ.text.layout.splitting import summary_sentences
from rl_summ.text.sentences import one_line
from rl_summ.text.stems import RougeTokenizer, choose_tokenizer
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import Vocabulary

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`, and in order, but free to work in parallel."""

_LAYOUT = 5
"""Part of the cache key: raise it when the same input would be prepared differently."""
_ENCODED_TOGETHER = 32
_COUNTED_ROWS = 60_000
_MEASURED_ROWS = 2_000
_FEWEST_READ_SENTENCES = 100
"""By a model whose training documents were shorter."""
_OPENING_CHARS = 600
_ORACLE_COUNTS = ("oracle_words", "matches", "matches_with_previous", "matches_with_next")


def source_of(data: Data) -> Source:
    if data.teacher:
        unlabelled = data.model_copy(update={"summaries": False})
        documents = open_source(data.source, **unlabelled.model_dump(include=READING_SETTINGS))
        return TaughtSource(documents, Teacher.find(data.teacher, data.teacher_options))
    reading = data.model_dump(include=READING_SETTINGS)
    try:
        return open_source(data.source, **reading)
    except InputError as error:
        with suppress(InputError):
            if data.summaries and not open_source(data.source, **reading | {"summaries": None}).has_summaries:
                error = InputError(f"{error} For documents without summaries, use `rl-summ train adapt`.")
        raise error from None


def prepare(source: Source, data: Data, mapper: Mapper = map, vocabulary: Vocabulary | None = None) -> Corpus:
    """`vocabulary` is an existing model's, to fine-tune it; otherwise the training split gives one."""
    reading = {"source", "teacher", "teacher_options", *READING_SETTINGS}  # The fingerprint covers these.
    vocabulary = vocabulary or _own_vocabulary(source, data, mapper)
    shaping = data.model_dump(exclude={*reading, "vocabulary_size", "vocabulary_min_documents"})
    identity = key_of(source.fingerprint, source.shown, shaping, vocabulary.to_json().decode())
    folder = cached("corpora", f"{identity}-{_LAYOUT}", partial(_build, source, data, mapper, vocabulary))
    return Corpus(folder)


def prepare_split(source: Source, data: Data, corpus: Corpus, split: str) -> Split:
    """Any of the source's splits, in the corpus's words. Training reads only the two that the corpus has."""
    if split in corpus.splits:
        return corpus.splits[split]
    source.size(split)  # Refuses an unknown one.
    encode = partial(_encode_shard, data, corpus.vocabulary, corpus.rouge_tokenizer)

    def build(folder: Path) -> None:
        _write_split(source, split, partial(map, encode), folder / "rows.arrow")

    return Split.open(cached("splits", key_of(corpus.key, split), build) / "rows.arrow")


def opening_of(row: Row) -> str:
    """Stands in for a summary where there is none: it tells the script, and the length of a sentence."""
    return row.text.lstrip()[:_OPENING_CHARS]


def describe(corpus: Corpus) -> str:
    facts = corpus.facts
    lines = [f"{facts['train']:,} training and {facts['validation']:,} validation documents."]
    if facts["skipped"]:
        lines.append(facts["skipped"])
    if facts["wordless"]:
        lines.append(f"Skipped {facts['wordless']:,} rows whose text has no words, or only headings, code and tables.")
    if facts["cut_documents"] or facts["cut_sentences"]:
        lines.append(
            f"Training reads only the start of {facts['cut_documents']:,} documents (data.max_sentences) "
            f"and of {facts['cut_sentences']:,} sentences (data.max_tokens)."
        )
    return "\n".join(lines)


def _build(source: Source, data: Data, mapper: Mapper, vocabulary: Vocabulary, folder: Path) -> None:
    measured = list(islice((row.summary or opening_of(row) for row in source.rows("train")), _MEASURED_ROWS))
    tokenizer = choose_tokenizer(measured, data.rouge_tokenizer)
    encode = partial(_encode_shard, data, vocabulary, tokenizer)
    tally = Counter(train=0, validation=0, wordless=0, cut_documents=0, cut_sentences=0, sentences=0, tokens=0)
    for split in ("train", "validation"):
        tally.update(_write_split(source, split, partial(mapper, encode), folder / f"{split}.arrow"))
    words, *matches = (tally.pop(name) for name in _ORACLE_COUNTS)
    longest = max(int(Split.open(folder / f"{split}.arrow").sentence_counts.max()) for split in ("train", "validation"))
    facts = {
        **tally,
        **_suitable_lengths(measured, tally["tokens"] / tally["sentences"]),
        # A word raises F1 when its chance of matching is over half the F1 itself.
        "break_even": round(float(np.dot(matches, MATCH_WEIGHTS)) / max(words, 1) / 2, 2),
        "max_sentences": max(longest, _FEWEST_READ_SENTENCES),
        "rouge_tokenizer": tokenizer,
        "skipped": source.skipped_report(),
    }
    (folder / "facts.json").write_text(json.dumps(facts))
    (folder / "vocabulary.json").write_bytes(vocabulary.to_json())


def _write_split(source: Source, split: str, encode: Callable[..., Iterable[Any]], path: Path) -> Counter[str]:
    tally: Counter[str] = Counter()
    with (
        progress(f"prepare {split}", source.size(split)) as advance,
        pa.ipc.new_file(path, to_arrow([]).schema) as writer,
    ):
        for shard, counts in encode(_shards(source.rows(split))):
            if len(shard):
                writer.write_batch(shard)
            tally.update(counts, **{split: len(shard)})
            advance(len(shard))
    if not tally[split]:
        raise InputError(f"No text in the {split} split of {source.name} has any words.")
    return tally


def _shards(rows: Iterable[Row]) -> Iterator[list[Row]]:
    return document_batches(rows, lambda row: row.text)


def _own_vocabulary(source: Source, data: Data, mapper: Mapper) -> Vocabulary:
    """Cached apart from the corpus, which a resumed run then finds by its stored vocabulary."""

    def build(folder: Path) -> None:
        (folder / "vocabulary.json").write_bytes(_count_vocabulary(source, data, mapper).to_json())

    folder = cached(
        "vocabularies", key_of(source.fingerprint, data.vocabulary_size, data.vocabulary_min_documents), build
    )
    return Vocabulary.from_json((folder / "vocabulary.json").read_bytes())


def _count_vocabulary(source: Source, data: Data, mapper: Mapper) -> Vocabulary:
    counts: Counter[str] = Counter()
    documents = 0
    with progress("count words", min(source.size("train"), _COUNTED_ROWS)) as advance:
        for shard_counts, rows in mapper(_count_shard, _shards(islice(source.rows("train"), _COUNTED_ROWS))):
            counts.update(shard_counts)
            documents += rows
            advance(rows)
    return Vocabulary.from_counts(counts, documents, data.vocabulary_size, data.vocabulary_min_documents)


def _count_shard(rows: list[Row]) -> tuple[Counter[str], int]:
    counts: Counter[str] = Counter()
    for row in rows:
        counts.update(set(tokenize(f"{row.text} {row.summary}")))
    return counts, len(rows)


def _encode_shard(
    data: Data, vocabulary: Vocabulary, tokenizer: RougeTokenizer, rows: list[Row]
) -> tuple[pa.RecordBatch, Counter[str]]:
    counts: Counter[str] = Counter()
    examples = []
    for group in chunks(rows, _ENCODED_TOGETHER):
        read = [each for each in map(_read, group) if each[1].spans]
        counts["wordless"] += len(group) - len(read)
        kept = [passages.spans[: data.max_sentences or MAX_READ_SENTENCES] for _, passages, _ in read]
        texts = [(row.id, passages.text[: own[-1][1]], own) for (row, passages, _), own in zip(read, kept)]
        encoded = encode_documents(texts, vocabulary, data)
        add_labels(encoded, ["\n".join(map(one_line, summary_sentences(row.summary))) for row, *_ in read], tokenizer)
        for (row, passages, request), example in zip(read, encoded):
            example.request, example.columns = request, dict(row.columns)
            if row.passages:
                example.passages, example.titles = passages.owners[: len(example)], passages.titles
            counts["cut_documents"] += len(example) < len(passages.spans)
            counts["cut_sentences"] += sum(map(data.max_tokens.__lt__, map(len, example.sentence_words)))
            counts.update(sentences=len(example), tokens=len(example.tokens))
            picked = np.concatenate(
                [example.token_labels[example.token_range(index)] for index in example.path.tolist()]
            )
            counts.update(dict(zip(_ORACLE_COUNTS, picked.sum(0).tolist())))
            del example.sentence_words, example.sentence_texts  # The collector would walk them again and again.
        examples += encoded
    return to_arrow(examples), counts


def _read(row: Row) -> tuple[Row, Passages, Request]:
    try:
        return row, Passages.of_row(row), Request(query=row.query or None)
    except InputError as error:
        raise InputError(f"Document {row.id}: {error}") from None


def _suitable_lengths(summaries: list[str], source_sentence_tokens: float) -> dict[str, int]:
    """Caps that leave room for nearly every reference, however its length compares with the documents' sentences."""
    lengths = [[len(tokenize(sentence)) for sentence in summary_sentences(summary)] for summary in summaries]
    picks = [max(len(tokens), sum(tokens) / source_sentence_tokens) for tokens in lengths]
    longest = np.percentile([length for tokens in lengths for length in tokens], 99)
    return {
        "max_picks": min(math.ceil(np.percentile(picks, 95)) + 1, 100),
        "rewrite_tokens": min(math.ceil(longest) + 10, 200),
    }
