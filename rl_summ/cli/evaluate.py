"""`rl-summ evaluate`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rl_summ.cli import options
from rl_summ.common.console import printable, say
from rl_summ.common.credentials import shareable, without_credentials
from rl_summ.common.errors import InputError

if TYPE_CHECKING:
    from rl_summ.evaluation.measures import Output
    from rl_summ.io.sources import Source

_ColumnOption = Annotated[str | None, typer.Option(metavar="NAME", help="Default: found by its usual names.")]


def evaluate(
    data: Annotated[str, typer.Option(metavar="SOURCE", help="A file, folder, URI or hub id.")],
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: validation, or all of a source without splits.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Repeat to compare. Default: builtin, the package's own.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Score only the first N documents.")] = None,
    text_column: _ColumnOption = None,
    summary_column: _ColumnOption = None,
    query_column: _ColumnOption = None,
    no_summaries: Annotated[bool, typer.Option("--no-summaries", help="Ignore the data's summaries.")] = False,
    format: options.FormatOption = None,
    encoding: options.EncodingOption = None,
    coherence_model: Annotated[
        str | None, typer.Option(metavar="DIR", help="Default: the first model that has a coherence network.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Also write the models' summaries there.")
    ] = None,
    reward: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=FILE.py:NAME]", help="Also a reward: built in, or your own.")
    ] = None,
    reward_option: Annotated[
        list[str] | None, typer.Option(metavar="NAME.KEY=VALUE", help="An argument of your reward.")
    ] = None,
    meteor: options.MeteorOption = False,
    as_json: options.JsonOption = False,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=DIR,DIR", help="Seeds of one model, for their mean and spread. Repeat to compare."),
    ] = None,
    sentences: options.SentencesOption = None,
    words: options.WordsOption = None,
    ratio: options.RatioOption = None,
    copy_only: options.CopyOnlyOption = False,
    teacher: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="A function that writes the references.")
    ] = None,
    teacher_option: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="An argument of it.")] = None,
) -> None:
    """Score models beside the lead baselines and the oracle, with paired bootstrap intervals."""
    from rl_summ.config.loading import parse_overrides
    from rl_summ.data.request import Request
    from rl_summ.data.teacher import TaughtSource, Teacher
    from rl_summ.evaluation.groups import group_figures, parse_groups
    from rl_summ.evaluation.references import with_teachers_references
    from rl_summ.evaluation.training_overlap import part_to_score

    request = Request(sentences=sentences, words=words, ratio=ratio, copy_only=copy_only)
    columns = {"text_column": text_column, "summary_column": summary_column, "query_column": query_column}
    summaries = False if no_summaries or teacher else None
    source = _open(data, **columns, summaries=summaries, format=format, encoding=encoding, limit=limit)
    groups = parse_groups(group or [])
    names = list(dict.fromkeys([*(model or []), *(name for own in groups.values() for name in own)])) or ["builtin"]
    source, split, warnings = part_to_score(source, split, names)
    for warning in warnings:
        say(f"warning: {warning}")
    if teacher:
        source = TaughtSource(source, Teacher.find(teacher, _teacher_options(teacher_option or [])))
    elif teacher_option:
        raise InputError("--teacher-option needs --teacher.")
    elif not no_summaries:
        source = with_teachers_references(source, split, names)
    say(source.describe())
    if not source.has_summaries and not no_summaries:
        say("Found no summaries. If a column has them, name it with --summary-column.")
    source.rows(split)  # Refuses an unknown split before the slow imports.

    from rl_summ.evaluation.comparison import compare
    from rl_summ.evaluation.meteor import running_meteor
    from rl_summ.policies.stored import load_model

    models = {name: load_model(name) for name in names}
    coherence = None
    if coherence_model:
        if (network := (models.get(coherence_model) or load_model(coherence_model)).coherence) is None:
            raise InputError(
                f"{coherence_model} has no coherence network: "
                "train with coherence.kind=arc2 and coherence_training.always=true."
            )
        coherence = (coherence_model, network)
    with (
        running_meteor() if meteor else nullcontext() as jar,
        _writing(predictions, data) if predictions else nullcontext() as write,
    ):
        result = compare(
            source,
            split,
            models,
            coherence=coherence,
            meteor=jar,
            rewards=reward or (),
            reward_options=parse_overrides(reward_option or [], are_reward_options=True),
            on_output=write,
            request=request,
        )
    if groups:
        result["groups"] = group_figures(groups, result["systems"])
    result = shareable(result)
    for note in result["notes"]:
        say(note)
    if as_json:
        print(json.dumps(result))
    else:
        _print_tables(result)


def _teacher_options(words: list[str]) -> dict[str, str]:
    """Read as training reads `data.teacher_options`, so that the two share their answers."""
    from rl_summ.config.loading import parse_overrides, validate

    return validate({"data": {"teacher": "any:name", "teacher_options": parse_overrides(words)}}).data.teacher_options


def _open(data: str, **reading: Any) -> Source:
    from rl_summ.io.columns import MissingColumnError
    from rl_summ.io.sources import open_source

    try:
        return open_source(data, **reading)
    except MissingColumnError as error:  # Its advice names training's settings.
        raise InputError(re.sub(r"data\.(text|summary|query)_column", r"--\1-column", str(error))) from error


@contextmanager
def _writing(path: Path, data: str) -> Iterator[Callable[[str, Output], None]]:
    from rl_summ.inference.summary import sentence_fields, source_text
    from rl_summ.io.outputs import output_file

    def write(system: str, output: Output) -> None:
        document, summary = output.document, output.summary
        system = without_credentials(system)
        line = {"id": document.id, "system": system, "prediction": summary.text, "reference": document.reference}
        sentences = [
            sentence_fields(each) | ({"source": source_text(summary, each)} if each.action == "rewrite" else {})
            for each in summary.sentences
        ]
        file.write(json.dumps({**line, "sentences": sentences}).encode() + b"\n")

    with output_file(path, lambda line: line.startswith(b'{"id": ') and b', "system": ' in line, [data]) as file:
        yield write


def _print_tables(result: dict[str, Any]) -> None:
    from rl_summ.data.teacher import model_written
    from rl_summ.evaluation.tables import print_tables, tables_of

    part = f"the {result['split']} split" if result["split"] else "all"
    print(printable(f"{result['documents']:,} documents from {part} of {result['data']}"))
    if "teacher" in result:
        print(printable(model_written(result["teacher"])))
    print_tables(tables_of(result))
    print(f"\n{result['signature']}")
