"""`rl-summ summarize`."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from rl_summ.cli import options
from rl_summ.common.console import printable, say
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import document_batches
from rl_summ.common.limits import MAX_DOCUMENT_CHARS

if TYPE_CHECKING:
    from rl_summ.inference.summary import Summary, SummarySentence
    from rl_summ.io.documents import Input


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
    max_tokens: options.MaxTokensOption = None,
    tokenizer: options.TokenizerOption = None,
    query: options.QueryOption = None,
    copy_only: options.CopyOnlyOption = False,
    is_together: Annotated[bool, typer.Option("--together", help="Write one summary of all the documents.")] = False,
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
    from rl_summ.inference.inputs import json_line, summarize_inputs, together
    from rl_summ.io.documents import read_documents

    counter = options.load_tokenizer(tokenizer)
    request = Request(max_sentences, max_words, sentences, words, ratio, query, copy_only, max_tokens, counter)
    summarizer = Summarizer.load(model)
    separator, named, has_failed = "", "", False
    refused: set[str] = set()
    documents = read_documents(files or ["-"], text_column, format, encoding)
    if is_together:
        documents = (together(each, query) for each in [_within_limit(documents)] if each)
    for batch in document_batches(documents, attrgetter("text")):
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
                print(json.dumps(json_line(document, summary, show_document)))
            else:
                title = f"==> {document.file} <==\n" if document.file != named else ""
                body = (
                    _as_document("\n\n".join(summary.documents))
                    if show_document
                    else printable(_as_text(summary, marks))
                )
                print(separator + printable(title) + body)
                separator, named = "\n", document.file
            name = "the text" if is_together else document.id
            if not summary.sentences and any(map(str.isalpha, "".join(summary.documents))):
                say(f"warning: {name} has no sentences to summarize, only headings, code, tables or the like.")
            elif summary.seems_unanswered:
                say(f"warning: Nothing in {name} seems to answer the query (relevance {summary.relevance:.2f}).")
        sys.stdout.flush()
    if has_failed:
        raise typer.Exit(2)


def _within_limit(documents: Iterable[Input]) -> list[Input]:
    """Stops reading as soon as they are too much for one request."""
    read, size = [], 0
    for each in documents:
        read.append(each)
        if (size := size + (len(each.text) or 1)) > MAX_DOCUMENT_CHARS:
            raise InputError(f"Together the documents pass the limit of {MAX_DOCUMENT_CHARS:,} characters.")
    return read


def _as_document(text: str) -> str:
    """Line and page ends stay as they are, so that offsets hold in a saved copy."""
    return "".join(part if at % 2 else printable(part) for at, part in enumerate(re.split(r"(\r\n|\f)", text)))


def _as_text(summary: Summary, marks: bool) -> str:
    if not marks:
        return summary.text
    is_one = len(summary.documents) == 1
    return "\n".join(f"[{_marks(each, is_one)}] {line}" for each, line in zip(summary.sentences, summary.lines))


def _marks(sentence: SummarySentence, is_one_text: bool) -> str:
    page = f", page {sentence.page}" if sentence.page else ""
    passage = "" if is_one_text else f", passage {sentence.passage}"
    return f"{sentence.action} {sentence.start}:{sentence.end}{passage}{page}"
