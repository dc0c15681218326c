"""`rl-summ summarize`."""

from __future__ import annotations

import json
import re
import sys
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from rl_summ.cli import options
from rl_summ.common.console import printable, say
from rl_summ.common.iterables import document_batches

if TYPE_CHECKING:
    from rl_summ.inference.summary import Summary, SummarySentence


def summarize(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Documents, tables or folders; - is standard input.")
    ] = None,
    model: options.ModelOption = None,
    sentences: options.SentencesOption = None,
    words: options.WordsOption = None,
    ratio: options.RatioOption = None,
    max_sentences: options.MaxSentencesOption = None,
    max_words: options.MaxWordsOption = None,
    query: options.QueryOption = None,
    copy_only: options.CopyOnlyOption = False,
    text_column: options.TextColumnOption = None,
    format: options.FormatOption = None,
    encoding: options.EncodingOption = None,
    marks: Annotated[bool, typer.Option("--marks", help="Show each sentence's action and source offsets.")] = False,
    show_document: Annotated[
        bool,
        typer.Option("--document", help="Print the extracted text, which offsets index: alone, or in --json's lines."),
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Summarize documents: one sentence a line, and an empty line between documents."""
    from rl_summ.io.bounded import prepare

    prepare(files or [])

    from rl_summ import Summarizer
    from rl_summ.data.request import Request
    from rl_summ.inference.inputs import json_line, summarize_inputs
    from rl_summ.io.documents import read_documents

    request = Request(max_sentences, max_words, sentences, words, ratio, query, copy_only)
    summarizer = Summarizer.load(model)
    separator, named, has_failed = "", "", False
    refused: set[str] = set()
    for batch in document_batches(read_documents(files or ["-"], text_column, format, encoding), attrgetter("text")):
        for document, summary in summarize_inputs(summarizer, batch, request):
            if document.file in refused:  # Its later rows would no longer line up with the output.
                continue
            if document.problem:
                say(f"error: {document.problem}")
                has_failed = True
            if summary is None:
                refused.add(document.file)
                continue
            if as_json:
                print(json.dumps(json_line(document.id, summary, show_document)))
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
