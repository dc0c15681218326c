import re

import pytest
from documents import SAMPLE

from rl_summ.serving.http.view import Source, marks_of


def shown(text, marks=(), is_markdown=True):
    """A block's kind and text. A sentence of the summary is in <>, and a cut in {}."""

    def written(piece):
        return piece.text if piece.sentence is None else ("{%s}" if piece.is_cut else "<%s>") % piece.text

    return [
        (block.kind, "\n".join(";".join("".join(map(written, cell)) for cell in row) for row in block.rows))
        for block in Source(text, is_markdown, list(marks)).blocks()
    ]


def test_markup_goes_and_structure_stays():
    text = (
        "## The *old* pier\n\nIt fell\nin 2019 \\[sic\\].\n\n---\n\n3. Close it.\n4. Mend it.\n\n- Pay.\n\n"
        "| a | b \\| c | d |\n|---|:-:|---|\n| **1** | | 3 |\n\n```py\nif a:\n    b *= 2\n```\n"
    )
    assert shown(text) == [
        ("heading", "The old pier"),
        ("prose", "It fell in 2019 [sic]."),
        *(("item", each) for each in ("3. Close it.", "4. Mend it.", "• Pay.")),
        ("table", "a;b | c;d\n1;;3"),
        ("code", "if a:\n    b *= 2"),
    ]


def test_marks_keep_their_places_when_markup_goes():
    text = "A [storm](a.html) came. **The pier**, which was _old_, fell. It is shut."
    sentence, cut = (re.search(pattern, text).span() for pattern in (r"\*\*The.*fell\.", ", which.*_,"))
    assert shown(text, marks_of(0, sentence, [cut])) == [
        ("prose", "A storm came. <The pier>{, which was old,}< fell.> It is shut.")
    ]


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE[0]["article"],
        "From: Ann\n\nDear Bo,\n\n> It fell.\n\n(a) one\n(b) two\n--\nAnn",
        "ANN: It fell.\nBO: When?\nANN: Today.\nBO: Oh.",
    ],
)
def test_plain_text_loses_no_word(text):
    words = re.findall(r"\w+", " ".join(each for _, each in shown(text, is_markdown=False)))
    assert words == re.findall(r"\w+", text)
