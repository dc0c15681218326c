"""`rl-summ batch`."""

import json
from typing import Annotated

import typer

from rl_summ.cli import options
from rl_summ.common.console import printable, say
from rl_summ.common.errors import InputError


def batch(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Documents, tables or folders; or URIs.")],
    out: options.OutOption,
    workers: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: one for each CPU.")] = None,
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
    text_column: options.TextColumnOption = None,
    format: options.FormatOption = None,
    encoding: options.EncodingOption = None,
    marks: Annotated[bool, typer.Option("--marks", help="Changes nothing: `sentences` always has them.")] = False,
    with_document: Annotated[
        bool, typer.Option("--document", help="Add a column with the extracted text, which offsets index.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the totals as JSON.")] = False,
) -> None:
    """Summarize many documents on Ray, into DIR/*.parquet with the columns id, summary, sentences, error, relevance."""
    from rl_summ.data.request import Request
    from rl_summ.io.reading import ReadOptions
    from rl_summ.io.storage import Folder

    counter = options.load_tokenizer(tokenizer)
    request = Request(max_sentences, max_words, sentences, words, ratio, query, copy_only, max_tokens, counter)
    reading, folder = ReadOptions(format, encoding), Folder.at(out)

    from rl_summ.serving.batch.job import run_batch

    totals = run_batch(
        sources,
        folder,
        request,
        reading,
        model=model,
        text_column=text_column,
        with_document=with_document,
        workers=workers,
    )
    if totals.errors == totals.documents:
        raise InputError(f"Nothing was summarized. {totals.first_error or 'The source has no documents.'}")
    earlier = f", {totals.found_done:,} of them by an earlier run" if totals.found_done else ""
    say(f"Finished {totals.documents:,} document(s){earlier}.")
    if totals.errors:
        say(f"warning: {totals.errors:,} got an error in place of a summary. For example: {totals.first_error}")
    counts = {"documents": totals.documents, "errors": totals.errors, "found_done": totals.found_done}
    print(json.dumps({"out": str(folder), **counts}) if as_json else printable(str(folder)))
