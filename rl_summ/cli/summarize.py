"""`rl-summ summarize`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rl_summ.cli.options import JsonOption
from rl_summ.console import printable
from rl_summ.errors import InputError

if TYPE_CHECKING:
    from rl_summ.inference.decoding import Summary

_BATCH_DOCUMENTS = 256
_BATCH_CHARS = 2_000_000


def summarize(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Texts, tables or folders; - is standard input.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="DIR", help="Default: the model inside the package.")] = None,
    max_sentences: Annotated[int | None, typer.Option(min=1, metavar="N")] = None,
    max_words: Annotated[int | None, typer.Option(min=1, metavar="N")] = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="Default: found by its usual names.")] = None,
    marks: Annotated[bool, typer.Option("--marks", help="Show each sentence's action and source offsets.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Summarize documents: one sentence a line, and an empty line between documents."""
    from rl_summ import Summarizer
    from rl_summ.data.sources import read_documents

    summarizer = Summarizer.load(model)
    separator = ""
    for batch in _batches(read_documents(files or ["-"], text_column)):
        ids, texts = zip(*batch)
        for id, summary in zip(ids, summarizer.summarize_many(texts, max_sentences=max_sentences, max_words=max_words)):
            print(_as_json(id, summary) if as_json else separator + printable(_as_text(summary, marks)))
            separator = "\n"
        sys.stdout.flush()


def _batches(documents: Iterable[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    batch: list[tuple[str, str]] = []
    characters = 0
    try:
        for document in documents:
            batch.append(document)
            characters += len(document[1])
            if len(batch) == _BATCH_DOCUMENTS or characters > _BATCH_CHARS:
                yield batch
                batch, characters = [], 0
    except InputError:
        if batch:  # The documents before a bad one still get their summaries.
            yield batch
        raise
    if batch:
        yield batch


def _as_json(id: str, summary: Summary) -> str:
    return json.dumps({"id": id, "summary": summary.text, "sentences": [asdict(each) for each in summary.sentences]})


def _as_text(summary: Summary, marks: bool) -> str:
    if not marks:
        return summary.text
    lines = zip(summary.sentences, summary.text.split("\n"))
    return "\n".join(f"[{sentence.action} {sentence.start}:{sentence.end}] {line}" for sentence, line in lines)
