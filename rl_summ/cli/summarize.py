"""`rl-summ summarize`."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from rl_summ.cli.options import EncodingOption, FormatOption, JsonOption
from rl_summ.common.console import printable, say
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import document_batches

if TYPE_CHECKING:
    from rl_summ.inference.summary import Summary, SummarySentence
    from rl_summ.io.documents import Input

_SummarizeMany = Callable[..., "list[Summary]"]


def summarize(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Documents, tables or folders; - is standard input.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="DIR", help="Default: the model inside the package.")] = None,
    max_sentences: Annotated[int | None, typer.Option(min=1, metavar="N")] = None,
    max_words: Annotated[int | None, typer.Option(min=1, metavar="N")] = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="Default: found by its usual names.")] = None,
    format: FormatOption = None,
    encoding: EncodingOption = None,
    marks: Annotated[bool, typer.Option("--marks", help="Show each sentence's action and source offsets.")] = False,
    show_document: Annotated[
        bool,
        typer.Option("--document", help="Print the extracted text, which offsets index: alone, or in --json's lines."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Summarize documents: one sentence a line, and an empty line between documents."""
    from rl_summ import Summarizer
    from rl_summ.io.documents import read_documents

    summarize_many = partial(Summarizer.load(model).summarize_many, max_sentences=max_sentences, max_words=max_words)
    separator, named, has_failed = "", "", False
    refused: set[str] = set()
    for batch in document_batches(read_documents(files or ["-"], text_column, format, encoding), attrgetter("text")):
        for document, summary in _summaries(batch, summarize_many):
            if document.file in refused:  # Its later rows would no longer line up with the output.
                continue
            if document.problem:
                say(f"error: {document.problem}")
                has_failed = True
            if summary is None:
                refused.add(document.file)
                continue
            if as_json:
                print(_as_json(document.id, summary, show_document))
            else:
                title = f"==> {document.file} <==\n" if document.file != named else ""
                body = _as_document(summary.document) if show_document else printable(_as_text(summary, marks))
                print(separator + printable(title) + body)
                separator, named = "\n", document.file
            if not summary.sentences and any(map(str.isalpha, document.text)):
                say(f"warning: {document.id} has no sentences to summarize, only headings, code, tables or the like.")
        sys.stdout.flush()
    if has_failed:
        raise typer.Exit(2)


def _summaries(batch: Iterable[Input], summarize_many: _SummarizeMany) -> Iterator[tuple[Input, Summary | None]]:
    """In order. What could not be read, or is refused, has a problem and no summary."""
    for is_markdown, run in groupby(batch, attrgetter("is_markdown")):
        documents = list(run)
        try:
            summaries = summarize_many([each.text for each in documents], format="markdown" if is_markdown else None)
        except InputError as error:
            if len(documents) == 1:
                yield documents[0]._replace(problem=InputError(f"Document {documents[0].id}: {error}")), None
            else:
                yield from (result for each in documents for result in _summaries([each], summarize_many))
        else:
            yield from ((each, summary if each.id else None) for each, summary in zip(documents, summaries))


def _as_json(id: str, summary: Summary, with_document: bool) -> str:
    from rl_summ.inference.summary import sentence_fields

    line = {"id": id, "summary": summary.text, "sentences": [sentence_fields(each) for each in summary.sentences]}
    return json.dumps(line | ({"document": summary.document} if with_document else {}))


def _as_document(text: str) -> str:
    """Line and page ends stay as they are, so that offsets hold in a saved copy."""
    return "".join(part if at % 2 else printable(part) for at, part in enumerate(re.split(r"(\r\n|\f)", text)))


def _as_text(summary: Summary, marks: bool) -> str:
    if not marks:
        return summary.text
    return "\n".join(f"[{_marks(sentence)}] {line}" for sentence, line in zip(summary.sentences, summary.lines))


def _marks(sentence: SummarySentence) -> str:
    page = f", page {sentence.page}" if sentence.page else ""
    return f"{sentence.action} {sentence.start}:{sentence.end}{page}"
