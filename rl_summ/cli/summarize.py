"""`rl-summ summarize`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

import typer

from rl_summ.cli.options import JsonOption
from rl_summ.common.console import printable
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import document_batches

if TYPE_CHECKING:
    from rl_summ.inference.summary import Summary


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
    from rl_summ.io.sources import read_documents

    summarize_many = partial(Summarizer.load(model).summarize_many, max_sentences=max_sentences, max_words=max_words)
    separator = ""
    for batch in document_batches(read_documents(files or ["-"], text_column), itemgetter(1)):
        for id, summary in _summaries(batch, summarize_many):
            print(_as_json(id, summary) if as_json else separator + printable(_as_text(summary, marks)))
            separator = "\n"
        sys.stdout.flush()


def _summaries(
    batch: list[tuple[str, str]], summarize_many: Callable[[Iterable[str]], list[Summary]]
) -> Iterator[tuple[str, Summary]]:
    """A refused document is named, after the summaries of those before it."""
    ids, texts = zip(*batch)
    try:
        yield from zip(ids, summarize_many(texts))
    except InputError as error:
        if len(batch) == 1:
            raise InputError(f"Document {ids[0]}: {error}") from None
        for document in batch:
            yield from _summaries([document], summarize_many)


def _as_json(id: str, summary: Summary) -> str:
    return json.dumps({"id": id, "summary": summary.text, "sentences": [asdict(each) for each in summary.sentences]})


def _as_text(summary: Summary, marks: bool) -> str:
    if not marks:
        return summary.text
    lines = zip(summary.sentences, summary.text.split("\n"))
    return "\n".join(f"[{sentence.action} {sentence.start}:{sentence.end}] {line}" for sentence, line in lines)
