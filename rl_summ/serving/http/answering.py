"""A worker's job: a batch of requests in, a reply for each out."""

import json
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_UPLOADED_ROWS
from rl_summ.inference.inputs import json_line, texts_of, together
from rl_summ.inference.summarizer import Summarizer
from rl_summ.inference.summary import Summary, SummarySentence, source_text
from rl_summ.io.documents import Input, read_file, read_past_bad_rows
from rl_summ.io.files import File
from rl_summ.io.formats import string_reader
from rl_summ.io.reading import ReadOptions
from rl_summ.io.tables import is_table
from rl_summ.io.watch import Watch
from rl_summ.rewriting.diff import cut_spans
from rl_summ.serving.http.messages import HttpRequest, Options, Reply, Text, Upload, View
from rl_summ.serving.http.view import Mark, Source, marks_of
from rl_summ.serving.outcomes import describe, outcomes
from rl_summ.text.sentences import Span


class _TooLargeError(InputError):
    pass


class _Read(NamedTuple):
    inputs: list[Input]
    warnings: Sequence[str] = ()
    is_table: bool = False
    names: Sequence[str] = ()
    """Of the passages, where several files give them."""


def answer(summarizer: Summarizer, requests: Sequence[HttpRequest]) -> list[Reply]:
    read = [(request.asked, _read(request.asked)) for request in requests]
    pairs = [(each, asked.request()) for asked, own in read if isinstance(own, _Read) for each in own.inputs]
    results = iter(outcomes(summarizer, pairs))
    return [
        _reply(asked, own, list(islice(results, len(own.inputs)))) if isinstance(own, _Read) else _refusal(own)
        for asked, own in read
    ]


def _read(asked: Text | Upload) -> _Read | Exception:
    try:
        with Watch() as watch:
            read = _read_text(asked) if isinstance(asked, Text) else _read_files(asked)
        return read._replace(warnings=watch.warnings)
    except Exception as error:
        return error


def _read_text(asked: Text) -> _Read:
    extract = string_reader(asked.format)
    inputs = _within_limits(Input(asked.id, *extract(text)) for text in asked.passages or [asked.text or ""])
    return _Read([together(inputs, asked.query)._replace(id=asked.id)] if asked.passages else inputs)


def _read_files(asked: Upload) -> _Read:
    options = ReadOptions(asked.format, asked.encoding)
    files = [options.applied_to(File(name, name, f"/{name}", content=content)) for name, content in asked.file]
    if len(files) == 1 and is_table(files[0]):
        return _Read(_within_limits(read_past_bad_rows(files[0], asked.text_column)), is_table=True)
    inputs = _within_limits(each for file in files for each in read_file(file, asked.text_column))
    if len(files) == 1:
        return _Read(inputs)
    return _Read([together(inputs, asked.query)], names=[each.id for each in inputs for _ in texts_of(each)])


def _within_limits(inputs: Iterable[Input]) -> list[Input]:
    kept, characters = [], 0
    for each in inputs:
        kept.append(each)
        if len(kept) > MAX_UPLOADED_ROWS:
            raise _TooLargeError(
                f"There are over {MAX_UPLOADED_ROWS:,} rows or passages. Split them, or use rl-summ batch."
            )
        if (characters := characters + len(each.text)) > MAX_DOCUMENT_CHARS:
            raise _TooLargeError(f"The text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters.")
    if not kept:
        raise InputError("The table has no rows.")
    return kept


def _reply(asked: Options, read: _Read, results: Sequence[Summary | Exception]) -> Reply:
    errors = [each for each in results if isinstance(each, Exception)]
    if len(errors) == len(results):
        return _refusal(errors[0])
    try:
        lines = [_line(each, result, asked) for each, result in zip(read.inputs, results)]
    except Exception as error:  # It must not cost the rest of the batch their answers.
        return _refusal(error)
    if read.names:
        lines[0]["names"] = read.names
    if read.warnings:
        lines[0]["warnings"] = [_naming_fields(each) for each in read.warnings]
    body = "".join(json.dumps(line) + "\n" for line in lines)
    return Reply(200, body, "application/x-ndjson" if read.is_table else "application/json")


def _line(source: Input, result: Summary | Exception, options: Options) -> dict[str, Any]:
    if isinstance(result, Exception):
        return json_line(source, Summary(()), options.document) | {"error": _naming_fields(describe(result))}
    line = json_line(source, result, options.document)
    if options.marks:
        for fields, each in zip(line["sentences"], result.sentences):
            fields["cuts"] = _cuts(result, each)
    if options.view:
        line["view"] = _view(source, result).model_dump()
    return line


def _view(source: Input, summary: Summary) -> View:
    marks: list[list[Mark]] = [[] for _ in summary.documents]
    for at, each in enumerate(summary.sentences):
        marks[each.passage] += marks_of(at, (each.start, each.end), _cuts(summary, each))
    passages = [Source(*text, own).blocks() for text, own in zip(texts_of(source), marks)]
    return View(passages=passages, seems_unanswered=summary.seems_unanswered)


def _cuts(summary: Summary, sentence: SummarySentence) -> list[Span]:
    cuts = cut_spans(source_text(summary, sentence), sentence.text) if sentence.action == "rewrite" else []
    return [(sentence.start + start, sentence.start + end) for start, end in cuts]


def _refusal(error: Exception) -> Reply:
    status = 413 if isinstance(error, _TooLargeError) else 422 if isinstance(error, InputError) else 500
    return Reply(status, _naming_fields(describe(error)))


def _naming_fields(message: str) -> str:
    """The readers' advice names the command's flags."""
    for field in Upload.model_fields:
        message = message.replace(f" --{field.replace('_', '-')}", f" `{field}`")
    return message


def main() -> None:
    """Takes a pickled model on standard input, and then answers each pickled batch with pickled replies."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among them.
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        summarizer = Summarizer(pickle.load(sys.stdin.buffer))
        while True:
            pickle.dump(answer(summarizer, pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
