"""Arguments that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rl_summ.common.errors import InputError
from rl_summ.data.request import MEANINGS

if TYPE_CHECKING:
    from rl_summ.config.schema import Config


def _asking(field: str, **settings: Any) -> Any:
    return typer.Option(f"--{field.replace('_', '-')}", help=MEANINGS[field], **settings)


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
MaxSentencesOption = Annotated[int | None, _asking("max_sentences", min=1, metavar="N")]
MaxWordsOption = Annotated[int | None, _asking("max_words", min=1, metavar="N")]
MaxTokensOption = Annotated[
    int | None, typer.Option("--max-tokens", min=1, metavar="N", help="Never more tokens, by --tokenizer.")
]
TokenizerOption = Annotated[
    str | None, typer.Option("--tokenizer", metavar="NAME_OR_FILE", help="A hub id, a tokenizer.json or its folder.")
]
SentencesOption = Annotated[int | None, _asking("sentences", min=1, metavar="N")]
WordsOption = Annotated[int | None, _asking("words", min=1, metavar="N")]
RatioOption = Annotated[float | None, _asking("ratio", metavar="R")]
QueryOption = Annotated[str | None, _asking("query", metavar="TEXT")]
CopyOnlyOption = Annotated[bool, _asking("copy_only")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MeteorOption = Annotated[bool, typer.Option("--meteor", help="Also METEOR. Needs the `meteor` extra and Java.")]


def load_tokenizer(name: str | None) -> Any:
    if name is None:
        return None
    try:
        from tokenizers import Tokenizer
    except ModuleNotFoundError:
        raise InputError("--tokenizer needs the library tokenizers: pip install tokenizers") from None
    path = Path(name, "tokenizer.json") if Path(name).is_dir() else Path(name)
    try:
        is_file = path.exists() or path.suffix == ".json"
        tokenizer = Tokenizer.from_file(str(path)) if is_file else Tokenizer.from_pretrained(name)
    except Exception as error:  # It raises no narrower kind.
        raise InputError(f"Cannot load the tokenizer {name}: {error}") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def overrides_from(
    data: str | None, words: list[str] | None, format: str | None = None, encoding: str | None = None
) -> dict[str, Any]:
    from rl_summ.config.loading import parse_overrides

    flags = {"data.source": data, "data.format": format, "data.encoding": encoding}
    return parse_overrides(words or []) | {key: value for key, value in flags.items() if value}


def with_absolute_paths(config: Config) -> Config:
    """Resolved once, here: Ray's workers run in other folders."""
    from rl_summ.config.loading import changed
    from rl_summ.io.sources import is_hub_id
    from rl_summ.io.storage import absolute

    paths = {}
    if config.data.source and not is_hub_id(config.data.source):
        paths["data.source"] = absolute(config.data.source)
    if config.data.teacher and ".py:" in config.data.teacher:
        paths["data.teacher"] = absolute(config.data.teacher)
    if config.init_from not in (None, "builtin"):
        paths["init_from"] = absolute(str(config.init_from))
    for name, reward in config.rewards.items():
        if reward.function and ".py:" in reward.function:
            paths[f"rewards.{name}.function"] = absolute(reward.function)
    for name, section in (("manager", config.manager), ("worker", config.worker)):
        if Path(section.transformer).is_dir():
            paths[f"{name}.transformer"] = absolute(section.transformer)
    return changed(config, paths)
