"""Input that is read as plain text for want of an extension, but looks like something else."""

import csv
import io
import re
from itertools import islice

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.io.columns import TEXT_NAMES, plain_name

_HTML_PAGE = re.compile(r"\s*+(?:<\?xml[^<>]*+>\s*+)?<(?:!doctype html|html[\s>])", re.IGNORECASE)
_EMAIL_HEADER = re.compile(r"^(?:mime-version|content-transfer-encoding): ", re.IGNORECASE | re.MULTILINE)
_JSON_LINES = re.compile(r'\s*+\{".*\}\r?\n\{"')
_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:')
_SAMPLED_CHARS, _SAMPLED_ROWS = 1_000_000, 6


def check_plain_text(text: str, name: str) -> None:
    if _HTML_PAGE.match(text):
        raise InputError(f"{name} is an HTML page. Read it with --format html, or as it is with --format text.")
    if kind := _likely_format(text[:_SAMPLED_CHARS]):
        what = "an e-mail" if kind == "eml" else "a table"
        say(f"warning: {name} is read as one plain text, but looks like {what}. If it is one, give --format {kind}.")


def _likely_format(text: str) -> str | None:
    if _JSON.match(text):
        return "jsonl" if _JSON_LINES.match(text) else "json"
    if _EMAIL_HEADER.search(text, 0, 5000):
        return "eml"
    for delimiter in ",\t;|":
        try:
            rows = list(islice(filter(None, csv.reader(io.StringIO(text, ""), delimiter=delimiter)), _SAMPLED_ROWS))
        except csv.Error:
            continue
        if any(_is_table(rows[titles:], delimiter) for titles in range(3)):
            return "tsv" if delimiter == "\t" else "csv"
    return None


def _is_table(rows: list[list[str]], delimiter: str) -> bool:
    """A row of names, and rows as wide under it."""
    if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    names = rows[0]
    if len(names) == 1:
        return delimiter == "," and names[0] in TEXT_NAMES
    are_names = all(len(name.split()) <= 3 and not name.endswith(".") for name in names)
    is_tight = len(rows) > 2 and all(name and name[0] != " " for name in names)
    return are_names and (is_tight or any(plain_name(name) in TEXT_NAMES for name in names))
