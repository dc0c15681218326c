"""What may be a summary sentence, and how it reads."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import one_line

FIRST, LAST = "The upload fails for large files.", "We will fix it on Monday."
BETWEEN = [
    "Root cause of the outage",
    "What went wrong",
    "2.1 Scope and aims",
    "3. Limit of Liability.",
    "Next steps:",
    "**Impact**",
    "Steps we took\n=============",
    "```\nIt is code. It stays out.\n```",
    "~~~python\nIt is code.\n~~~",
    "def upload(path):\n    return send(path)",
    'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    upload()\nValueError: too large',
    "2024-03-04 10:00:01 ERROR The upload was refused.",
    "| Size | Result |\n|---|---|\n| 5 GB | It failed. |",
    "Size\tResult\n5 GB\tIt failed.",
    "[docs]: https://example.org/docs",
    "[^1]: A footnote says more.",
    "octo-cat commented on Mar 4, 2024",
    "ada opened this issue on Mar 3, 2024 · 4 comments",
    "ada added the help wanted label on Mar 4",
    "ada closed this as completed in #45 yesterday",
    "👍 3",
    "**Ada Quill** commented 3 days ago",
    "From: Ada <ada@example.org>\nDate: 4 March 2024\nSubject: Uploads fail",
    "Status: open\nOpen since: two days",
    "By Ada Quill",
    "    for f in *.log; do\n        gzip $f\n    done",
    "    server:\n      port: 80",
    "Page 2 of 9",
    "Introduction ........ 3",
    "https://example.org/a",
]
UNDER = [
    "Best regards,\nAda Quill\nHead of Support, Acme Ltd.\nTel: 01632 960000",
    "Thanks, Ada",
    "Ada Quill\nAccount Manager\nAcme Inc.\n+44 1632 960000\n\nAcme is not liable for the views in this email.",
    "Cheers,\nAda\nAcme Inc.\nacme.example\nWe make the best anvils.",
    "-- \nAda Quill | Support | Acme",
    "Sent from my phone",
    "CONFIDENTIALITY NOTICE: This message may contain\nprivileged information. Any use of it is forbidden.",
    "You are receiving this because you were mentioned.",
    "© 2024 Acme Ltd. All rights reserved.",
    "On Mon, 4 Mar 2024, Ben <ben@example.org> wrote:\n> Is it fixed yet? We need it today.",
    "-----Original Message-----\nFrom: Ben\nSent: Monday\n\nIs it fixed yet? We need it today.",
    "Am Di., 4. Mai 2027 um 09:12 Uhr schrieb Ben <\nben@example.org>:\n\n> Is it fixed yet? We need it today.",
    "вт, 4 мая 2027 г. в 09:12, Ben\n<ben@example.org>:\n> Is it fixed yet?",
    "Ben 于2027年5月4日周二 09:12写道：\n\n> Is it fixed yet?",
    "Op 04.05.27 om 09:12 schreef Ben:\n> Is it fixed yet?",
    "> Il giorno 4 mag 2027, alle ore 09:12, Ben ha scritto:\n>\n> Is it fixed yet?",
    "-----Ursprüngliche Nachricht-----\nVon: Ben\nGesendet: 4. Mai 2027 09:12\nAn: Ada\nBetreff: A\n\nIs it fixed?",
]


def sentences(text, is_markdown=False):
    return [one_line(each.text) for each in Document(text, is_markdown).sentences]


def with_lead_ins(text, is_markdown=False):
    return [" ".join([*each.lead_in.parts, each.text]) for each in Document(text, is_markdown).sentences]


@pytest.mark.parametrize("is_markdown", [False, True])
@pytest.mark.parametrize("other", BETWEEN)
def test_what_is_not_prose_is_left_out(other, is_markdown):
    assert sentences(f"{FIRST}\n\n{other}\n\n{LAST}", is_markdown) == [FIRST, LAST]


@pytest.mark.parametrize("other", ["Root cause", "ada commented on 4 March", "$ upload --all"])
def test_it_needs_no_blank_lines_around_it(other):
    assert sentences(f"{FIRST}\n{other}\n{LAST}") == [FIRST, LAST]


def test_a_thread_of_comments_without_stops():
    thread = "ada commented on Jan 6\nworks for me now\nBen Orr commented 2 days ago\nsame here"
    assert sentences(thread) == ["works for me now", "same here"]


@pytest.mark.parametrize("other", UNDER)
def test_what_stands_under_a_message_is_left_out(other):
    assert sentences(f"Dear team,\n\n{FIRST} {LAST}\n\n{other}\n") == [FIRST, LAST]


@pytest.mark.parametrize(
    "lines",
    [
        ["Printer broken on floor 3"],
        ["The server is down", "We restarted it twice."],
        ["Server went down at noon", "Restarted it", "All fine now"],
        ["Ada: can you send it", "Ben: sure"],
        ["09:04 - Alerts fire for the error rate of the checkout", "09:31 - Engineers find the expired key."],
        ["Ada closed this gap on 4 March"],
        [FIRST, "The minister commented on Monday that it was late.", "Customers cannot unsubscribe."],
        [FIRST, "Thanks to the patch, it works.", "Status: the fix is live."],
        ["This message was confidential until it leaked.", LAST],
    ],
)
def test_prose_that_resembles_it_is_kept(lines):
    assert sentences("\n".join(lines)) == sentences("\n\n".join(lines)) == lines


@pytest.mark.parametrize(
    "source, shown",
    [
        ("See [the *new* guide](https://example.org/a_(b) 'T') ![logo](a.png)now.", "See the new guide now."),
        ("It is ***very* bold**, _slanted_ and __strong__.", "It is very bold, slanted and strong."),
        ("It takes ~~five~~ three days.[^1]", "It takes three days."),
        ("Keep `**a**`, `[b](c)` and ``d`e`` whole.", None),
        ("It is 2*3*4 or 2 ** 8 for a_b_c, *.txt, *args and x[i](y), see [2][3] [sic].", None),
        ("It is at https://example.org/_a_/b today.", None),
        (
            r"A \*star\* &amp; <kbd>Tab</kbd> at <https://example.org> by <T>.",
            "A *star* & Tab at https://example.org by <T>.",
        ),
        ("See the [Packager\nRFC](a.md) first.", "See the Packager RFC first."),
        ("*Note: edit **/app/a.ts** or .css` files.", "Note: edit /app/a.ts or .css files."),
        ("> It goes\n> on.", "It goes on."),
    ],
)
def test_markup_is_shown_as_its_text(source, shown):
    assert sentences(source, is_markdown=True) == [shown or source]


def test_plain_text_keeps_what_may_be_meant_literally():
    text = r"Call __init__ with C:\*, &amp; and <b>."
    assert sentences(text) == [text]


def test_a_reply_header_takes_no_line_of_the_reply():
    text = f"SV: Uploads\n===\n\n{FIRST}\nDen 4 maj 2027 skrev Ben:\n> Is it fixed?\n\n{LAST}"
    assert sentences(text) == [FIRST, LAST]


def test_a_reply_header_is_known_by_the_subject_that_it_repeats():
    text = f"Vá: Uploads\n===\n\n{FIRST}\n\nFeladó: ben@example.org\nKüldve: ma\nCímzett: Ada\nTárgy: Uploads\n\n{LAST}"
    assert sentences(text) == [FIRST]
    assert sentences(text.replace("Tárgy: Uploads", "Tárgy: Other"))[-1] == LAST


@pytest.mark.parametrize(
    "text, expected",
    [
        (
            "行くと決めた。「行く。」と言った。本当?はい．",
            ["行くと決めた。", "「行く。」と言った。", "本当?", "はい．"],
        ),
        ("价格是3.5元（含税。不含运费）。见a.txt。", ["价格是3.5元（含税。不含运费）。", "见a.txt。"]),
        ("见https://example.org/a。他走了。", ["见https://example.org/a。", "他走了。"]),
        (
            "老城区的供水管道将从下个月开始分段进行更\n换。他走了。",
            ["老城区的供水管道将从下个月开始分段进行更换。", "他走了。"],
        ),
        ("会议取消了。" * 20_000, ["会议取消了。"] * 20_000),
    ],
    ids=range(5),
)
def test_chinese_and_japanese_end_at_their_own_stops(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize("marks", ["“”", "「」"])
def test_a_chinese_quotation_gets_the_marks_that_it_lacks(marks):
    text = "他说：{}水不安全。别喝。{}官员否认了。".format(*marks)
    assert [each.quotes for each in Document(text).sentences] == [("", marks[1]), (marks[0], ""), ("", "")]


@pytest.mark.parametrize(
    "other",
    [
        ".. code-block:: python\n   :linenos:\n\n   # It is code.\n\n   It stays out.",
        ".. image:: a.png\n   :alt: A picture of the fault.",
        ".. _target:\n\n.. A comment says more.\n   It goes on.",
        ":Author: Ada wrote this.\n:param size: It is the size\n    of the file.",
        ".. |name| replace:: It is a name.\n.. [1] A footnote says more.",
        "::\n\n    It is literal.\n\n.. toctree::\n\n   The first page.",
    ],
)
def test_restructured_text_is_read_without_directives_and_fields(other):
    assert (
        sentences(f"{FIRST}\n\n{other}\n\n.. note:: {LAST}")
        == sentences(f"{FIRST}\n\n{other}\n\n{LAST}")
        == [FIRST, LAST]
    )


def test_restructured_text_is_shown_as_it_reads():
    text = "See `the guide <https://a.org>`_ [1]_, Python_, :func:`~a.b` and ``c_`` at 10\\ :sup:`5`::\n\n  Code."
    assert sentences(text) == ["See the guide, Python, a.b and ``c_`` at 10^5:"]


def test_a_number_stays_with_the_abbreviation_before_it():
    text = "It is in the annex of Reg. No. 679 as well."
    assert sentences(text) == [text]


def test_a_span_takes_in_its_markup():
    text = "**Stop. Go [home](a.md).** *Now* rest."
    assert [text[each.start : each.end] for each in Document(text).sentences] == [
        "**Stop.",
        "Go [home](a.md).**",
        "*Now* rest.",
    ]


@pytest.mark.parametrize("is_markdown", [False, True])
@pytest.mark.parametrize(
    "text, expected",
    [
        ("Do not:\n- run\n- shout\n\nWalk out.", ["Do not: run", "Do not: shout", "Walk out."]),
        ("It is hot. Avoid these steps.\n\n1. Add water. Use a lid.", ["Avoid these steps: Add water."]),
        ("If it is full:\n\n* Stop it. Then wait.", ["If it is full: Stop it.", "If it is full: Then wait."]),
        ("Staff must never:\n(a) smoke;\n(b) drink.", ["Staff must never: smoke;", "Staff must never: drink."]),
        ("Never do this:\nAdd water.\n  Lift it.", ["Never do this: Add water.", "Never do this: Lift it."]),
        ("  Never bring:\n  Phones.\n  Doors open at nine", ["Never bring: Phones."]),
        ("Never bring:\nPhones\nSmart watches", ["Never bring: Phones", "Never bring: Smart watches"]),
        ("Never do this:\nAdd water.\nCall us for help.", ["Never do this: Add water."]),
        (
            "Never bring:\nPhones.\nA pen is needed.\nIt helps.",
            ["Never bring: Phones.", "A pen is needed.", "It helps."],
        ),
        ("If it fails:\nStop, wait and call.\nIt will end.", ["If it fails: Stop, wait and call.", "It will end."]),
        ("If it fails:\nStop it. It will end in May.\nIt is new.", ["If it fails: Stop it."]),
        ("If it fails:\n- Stop it.\nThe shop shuts in May.", ["If it fails: Stop it.", "The shop shuts in May."]),
        ("Do not bring the following: phones.\nBring a pen.", ["Bring a pen."]),
        ("The following day he did not come.\nHe was ill.", ["He was ill."]),
        ("禁止以下行为：\n- 在室内吸烟。", ["禁止以下行为： 在室内吸烟。"]),
        ("At night:\n- do not:\n  - run\n- sleep", ["At night: do not: run", "At night: sleep"]),
        ("Never:\n\nIn bed:\n- smoke\n\nAt work:\n- nap", ["Never: In bed: smoke", "Never: At work: nap"]),
        ("A breach means\n\n(a) that it is late; or\n(b) lost.", ["A breach means: lost."]),
        ("Ann: it does not work\nBen: it does", ["Ann: it does not work", "Ben: it does"]),
        ("You must not do the following.\nAdd water.", ["You must not do the following: Add water."]),
        ("Never do the following:\n\nAdd water.\n\nLift it.", ["Never do the following: Add water."]),
        ("1. Install it:\n   ```\n   make\n   ```\n2. Run it.", ["Install it:", "Run it."]),
        ("Ben:\nI will pay.\nCause:\nIt broke.", ["Ben: I will pay.", "It broke."]),
        ("If it is full:\nDelete the logs.\n\nThen rest.", ["If it is full: Delete the logs.", "Then rest."]),
        ("# Myth\n\nIt cures colds.\n\n# Fact\n\nIt is food.", ["Myth: It cures colds.", "It is food."]),
        ("## Non-goals\n\n- Support Windows.", ["Non-goals: Support Windows."]),
        ("## Non-goals\n\nIt is small.\n\n- Run.\n\nIt is new.", ["Non-goals: Run.", "It is new."]),
        ("## Do not\n\n### Indoors\n\n- Run.\n\n### Outdoors\n\n- Swim.", ["Do not: Run.", "Do not: Swim."]),
        ("## Do not\n\n### Indoors\n\n- Run.\n\n## Do\n\n### Indoors\n\n- Walk.", ["Do not: Run.", "Walk."]),
        ("## Rules\n\nNever:\n\n### Indoors\n\n- Run.\n\n## Tips\n\n- Walk.", ["Never: Run.", "Walk."]),
        ("## What you must never do\n\nIt is wet.\n\n- Run.", ["What you must never do: Run."]),
        ("# No plastic\n\n## Steps\n\n- Buy paper bags.", ["Buy paper bags."]),
        ("## Non-goals\n\n- Run.\n\n## Goals\n\nIt is small.\n\n- Walk.", ["Walk."]),
        ("Never do the following. It is a risk.\n\n- Run.", ["Never do the following: Run."]),
        ("Some acts are banned. For example:\n\n- Run.", ["Some acts are banned. For example: Run."]),
        ("Never do these:\n\nIn bed:\n- smoke\n\nCall us for help.", ["Call us for help."]),
        ("It is hot.\n\nProhibited:\n\nWe add water.", ["Prohibited: We add water."]),
        ("Never:\n1. Run.\n\nIt is wet.\n\n2. Jump.", ["It is wet.", "Never: Jump."]),
        ("Never:\n1. Run.\n\nIt is wet.\n\n1. Walk.", ["It is wet.", "Walk."]),
        ("You may not: (a) Copy it. (b) Lend it. It is ours.", ["You may not: (b) Lend it.", "It is ours."]),
        ("Never do this: 1. Copy it. 2. Lend it.", ["Never do this: 1. Copy it.", "Never do this: 2. Lend it."]),
        ("It is full. Do not run this:\n```\nrm a\n```\n- Use the tool.", ["It is full.", "Do not run this:"]),
        ("## Goals\n\n- Support Windows.", ["Support Windows."]),
        ("It was sold.\n\n- [ ] Pay the tax.\n- [x] Sign it.", ["To do: Pay the tax.", "Sign it."]),
        ("The seller claims:\n\n> It is safe.", ["The seller claims: It is safe."]),
    ],
)
def test_an_item_keeps_the_lead_in_that_governs_it(text, expected, is_markdown):
    assert with_lead_ins(text, is_markdown)[-len(expected) :] == expected


@pytest.mark.parametrize("ending", ["funds' said Mr Lee.", "funds'.", "players' funds,' he said."])
def test_a_quotation_may_end_in_an_s(ending):
    text = f"'We will close. The mayor is a thief. He stole the {ending}"
    assert Document(text).sentences[1].quotes == ("'", "'")


@pytest.mark.parametrize("marks", ['""', "“”", "''", "«»"])
def test_each_sentence_of_a_quotation_gets_the_marks_that_it_lacks(marks):
    opener, closer = marks
    text = f"It ended. {opener}We lost. He cheated. That is all,{closer} she said. The 12\" disc is the players' own."
    assert [each.quotes for each in Document(text).sentences] == [
        *[("", ""), ("", closer), (opener, closer)],
        *[(opener, ""), ("", "")],
    ]


PIECES = [
    *'\n\n\r\t\f *_`[]()<>|#-.!:\\"',
    *(
        "```",
        "~~",
        "**",
        "](a.b)",
        "![",
        "&amp;",
        "&nbsp;",
        "<b>",
        "<br>",
        "- ",
        "1. ",
        "> ",
        "---",
        "    ",
        "\xa0",
        "\x00",
    ),
    *("Word ", "word", "The end. ", "a-\nb", "Thanks,", "<h1>a</h1>", "\u00ad", "[ ] "),
]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_passages_are_in_order_and_hold_only_their_source(text, is_markdown):
    document = Document(text, is_markdown)
    offsets = [offset for each in document.sentences for offset in (each.start, each.end)]
    assert offsets == sorted(offsets)
    reading, spans = document.reading
    for passage, (start, end) in zip(document.sentences, spans, strict=True):
        source = iter(text[passage.start : passage.end])
        assert reading[start:end] == passage.text == passage.text.strip()
        assert all(letter in source for letter in passage.text if letter.isalnum())
