"""Arguments that several commands share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rl_summ.config.schema import Config

DataOption = Annotated[
    str | None, typer.Option("--data", metavar="SOURCE", help="A file, folder, URI or hub id. Default: the sample.")
]
OutOption = Annotated[str, typer.Option("--out", metavar="DIR", help="A folder or URI. Running again resumes.")]
SettingsArgument = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Settings to change.")]
FormatOption = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="An extension, markdown or text. Default: each file's extension."),
]
EncodingOption = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="Of text files, such as cp1252. Default: UTF-8.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="DIR", help="Default: the model inside the package.")
]
TextColumnOption = Annotated[
    str | None, typer.Option("--text-column", metavar="NAME", help="Default: found by its usual names.")
]
MaxSentencesOption = Annotated[int | None, typer.Option("--max-sentences", min=1, metavar="N", help="Never more.")]
MaxWordsOption = Annotated[int | None, typer.Option("--max-words", min=1, metavar="N", help="Never more.")]
SentencesOption = Annotated[int | None, typer.Option("--sentences", min=1, metavar="N", help="Exactly so many.")]
WordsOption = Annotated[int | None, typer.Option("--words", min=1, metavar="N", help="About so many.")]
RatioOption = Annotated[float | None, typer.Option("--ratio", metavar="R", help="About this share of the words.")]
QueryOption = Annotated[
    str | None, typer.Option("--query", metavar="TEXT", help="A question or topic. Default: a table's query column.")
]
CopyOnlyOption = Annotated[bool, typer.Option("--copy-only", help="Never rewrite a sentence.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def overrides_from(
    data: str | None, words: list[str] | None, format: str | None = None, encoding: str | None = None
) -> dict[str, Any]:
    from rl_summ.config.loading import parse_overrides

    flags = {"data.source": data, "data.format": format, "data.encoding": encoding}
    return parse_overrides(words or []) | {key: value for key, value in flags.items() if value}


def with_absolute_paths(config: Config) -> Config:
    """Resolved once, here: Ray's workers run in other folders."""
    from pathlib import Path

    from rl_summ.config.loading import changed
    from rl_summ.io.sources import is_hub_id
    from rl_summ.io.storage import absolute

    paths = {}
    if config.data.source and not is_hub_id(config.data.source):
        paths["data.source"] = absolute(config.data.source)
    if config.init_from not in (None, "builtin"):
        paths["init_from"] = absolute(str(config.init_from))
    for name, reward in config.rewards.items():
        if reward.function and ".py:" in reward.function:
            paths[f"rewards.{name}.function"] = absolute(reward.function)
    for name, section in (("manager", config.manager), ("worker", config.worker)):
        if Path(section.transformer).is_dir():
            paths[f"{name}.transformer"] = absolute(section.transformer)
    return changed(config, paths)
