"""From what was read out of files to summaries, or to the reason that there is none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rl_summ.common.errors import InputError
from rl_summ.data.passages import Passages
from rl_summ.data.request import Request
from rl_summ.inference.summary import Summary, sentence_fields
from rl_summ.io.extracted import Extracted
from rl_summ.text.layout.document import Document

if TYPE_CHECKING:
    from rl_summ.inference.summarizer import Summarizer
    from rl_summ.io.documents import Input


def summarize_inputs(
    summarizer: Summarizer, inputs: Iterable[Input], request: Request
) -> list[tuple[Input, Summary | None]]:
    """In order. What is unread or refused has a problem and no summary. The request's query outranks a row's."""
    return summarize_each(summarizer, [(each, request) for each in inputs])


def summarize_each(
    summarizer: Summarizer, pairs: Sequence[tuple[Input, Request]]
) -> list[tuple[Input, Summary | None]]:
    """The same, with a request for each input."""
    checked, asked = [each for each, _ in pairs], {}
    for index, (each, request) in enumerate(pairs):
        try:
            if each.id:
                own = replace(request, query=request.query or each.query)
                asked[index] = _passages(each), own
        except InputError as error:
            checked[index] = each._replace(problem=InputError(f"Document {each.id}: {error}"))
    summaries = dict(zip(asked, summarizer._summarize(asked.values())))
    return [(each, summaries.get(index)) for index, each in enumerate(checked)]


def json_line(source: Input, summary: Summary, with_document: bool = False) -> dict[str, Any]:
    sentences = [sentence_fields(each) for each in summary.sentences]
    line = {"id": source.id, "summary": summary.text, "sentences": sentences}
    texts = {"documents": list(summary.documents)} if source.passages else {"document": summary.document}
    return (
        line
        | ({} if summary.relevance is None else {"relevance": summary.relevance})
        | (texts if with_document else {})
    )


def together(inputs: Sequence[Input], query: str | None) -> Input:
    """Several as the passages of one. Each keeps its own format. `query` outranks those of a table's rows."""
    if problem := next((each.problem for each in inputs if each.problem), None):
        raise problem
    queries = {query or each.query for each in inputs} - {""}
    if len(queries) > 1:
        raise InputError(f"The rows have {len(queries):,} different queries, and one summary needs one: give --query.")
    passages = tuple(passage for each in inputs for passage in texts_of(each))
    return inputs[0]._replace(id="together", text="", file="", query=min(queries, default=""), passages=passages)


def texts_of(each: Input) -> list[Extracted]:
    """What each passage's offsets index."""
    texts = each.passages or [each.text]
    return [text if isinstance(text, Extracted) else Extracted(text, each.is_markdown) for text in texts]


def _passages(each: Input) -> Passages:
    if each.passages:
        return Passages.of(texts_of(each))
    return Passages([Document(each.text, each.is_markdown)])
