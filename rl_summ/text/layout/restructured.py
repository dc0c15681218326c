"""What reStructuredText does not show as prose. The rest reads as plain text."""

import re
from collections.abc import Iterator

from rl_summ.text.layout.blocks import Block

_SIGNS = re.compile(
    r"""^[ ]{0,8}(?:\.\.\ (?:(?:\|[^|\n]++\|\ )?[\w.+-]++(?::[\w-]++)*::|_[^\n]*:|\[[\w\#*-]++\]\ )
        | :(?:[A-Z][\w -]*+|(?:param|type|returns?|raises|author|date|version)\b[^:\n]*+):\s)
    | >`_ | :`[^`\n]++` | [\w ]::[ ]*+\r?\n\s*?\n[ \t]++\S""",
    re.MULTILINE | re.VERBOSE,
)
_OPENER = re.compile(
    r"""^(?P<indent>[ \t]*+)(?:
    \.\.\ (?:(?:attention|caution|danger|error|hint|important|note|tip|warning|seealso|epigraph|highlights|pull-quote)
        ::[ ]*+(?P<said>)
      | (?:admonition|topic|sidebar|container|only|glossary|version\w++|deprecated|(?:\w++:)?(?:function|class|method))
        ::[^\r\n]*+(?P<titled>))
    | (?:\.\.|:[^\s:`][^:`\r\n]*+:)(?=\s|$)[^\r\n]*+
    | (?P<literal>(?:[-*+]|\d++\.)?[ ]*+)[^\r\n]*::[ ]*+(?![^\r\n])
    )""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)


def looks_like_restructured(text: str) -> bool:
    is_likely = any(sign in text for sign in ("::", ".. ", "`", "\n:")) or text.startswith(":")
    return is_likely and "```" not in text and "](http" not in text and _SIGNS.search(text) is not None


def unshown_blocks(text: str) -> Iterator[Block]:
    """Directives, comments, targets, fields and literal blocks. Of a note or the like, only the opening."""
    at = 0
    while opener := _OPENER.search(text, at):
        at = opener.end()
        if opener["said"] is not None or opener["titled"] is not None:
            yield Block("metadata", opener.start(), at)
            continue
        indent = len(opener["indent"] + (opener["literal"] or ""))
        body = re.compile(rf"(?:(?:[ \t]*+\r?\n)++(?:[ ]{{{indent + 1}}}|[ ]*+\t)[^\r\n]*+)*+").match(text, at)
        start, at = at if opener["literal"] is not None else opener.start(), body.end() if body else at
        if at > start:
            yield Block("metadata" if opener[0].lstrip().startswith(":") else "code", start, at)
