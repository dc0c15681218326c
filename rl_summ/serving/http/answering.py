"""A replica's work: a batch of requests in, a reply for each out."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from itertools import islice
from typing import TYPE_CHECKING, Any

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_UPLOADED_ROWS
from rl_summ.inference.inputs import json_line
from rl_summ.inference.summary import Summary
from rl_summ.io.documents import Input, read_file
from rl_summ.io.files import File
from rl_summ.io.formats import string_reader
from rl_summ.io.reading import ReadOptions
from rl_summ.io.tables import is_table
from rl_summ.rewriting.diff import cut_spans
from rl_summ.serving.http.messages import HttpRequest, Options, Reply, Text, Upload
from rl_summ.serving.outcomes import describe, outcomes

if TYPE_CHECKING:
    from rl_summ.inference.summarizer import Summarizer


class _TooLargeError(InputError):
    pass


def answer(summarizer: Summarizer, jobs: Sequence[HttpRequest]) -> list[Reply]:
    read = [_read(job) for job in jobs]
    asked = [(each, job.asked.request()) for job, own in zip(jobs, read) if isinstance(own, list) for each in own]
    results = iter(outcomes(summarizer, asked))
    return [
        _reply(job, own, list(islice(results, len(own)))) if isinstance(own, list) else _refusal(own)
        for job, own in zip(jobs, read)
    ]


def _read(job: HttpRequest) -> list[Input] | Exception:
    try:
        if isinstance(job.asked, Text):
            return _within_limits([Input(job.name, *string_reader(job.asked.format)(job.asked.text))])
        with redirect_stderr(io.StringIO()):  # The choice of columns is not for the service's log.
            return _within_limits(read_file(_file(job.name, job.asked), job.asked.text_column))
    except Exception as error:
        return error


def _file(name: str, upload: Upload) -> File:
    return ReadOptions(upload.format, upload.encoding).applied_to(File(name, name, f"/{name}", content=upload.file))


def _within_limits(inputs: Iterable[Input]) -> list[Input]:
    kept, characters = [], 0
    for each in inputs:
        kept.append(each)
        if len(kept) > MAX_UPLOADED_ROWS:
            raise _TooLargeError(f"The table has over {MAX_UPLOADED_ROWS:,} rows. Split it, or use rl-summ batch.")
        if (characters := characters + len(each.text)) > MAX_DOCUMENT_CHARS:
            raise _TooLargeError(f"The text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters.")
    if not kept:
        raise InputError("The table has no rows.")
    return kept


def _reply(job: HttpRequest, inputs: Sequence[Input], results: Sequence[Summary | Exception]) -> Reply:
    lines = []
    for each, result in zip(inputs, results):
        if isinstance(result, Exception):
            return _refusal(result)
        lines.append(json.dumps(_line(each.id, result, job.asked)) + "\n")
    is_several = isinstance(job.asked, Upload) and is_table(_file(job.name, job.asked))
    return Reply(200, "".join(lines), "application/x-ndjson" if is_several else "application/json")


def _line(id: str, summary: Summary, options: Options) -> dict[str, Any]:
    line = json_line(id, summary, options.document)
    if options.marks:
        for fields, each in zip(line["sentences"], summary.sentences):
            cuts = cut_spans(summary.document[each.start : each.end], each.text) if each.action == "rewrite" else []
            fields["cuts"] = [(each.start + start, each.start + end) for start, end in cuts]
    return line


def _refusal(error: Exception) -> Reply:
    status = 413 if isinstance(error, _TooLargeError) else 422 if isinstance(error, InputError) else 500
    cause = describe(error)
    for field in Upload.model_fields:  # The readers' advice names the command's flags.
        cause = cause.replace(f" --{field.replace('_', '-')}", f" `{field}`")
    return Reply(status, cause)
