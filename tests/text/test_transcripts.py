"""Each sentence of a transcript has one speaker, and says something."""

import pytest

from rl_summ import Summarizer
from rl_summ.text.layout.document import Document
from rl_summ.text.layout.transcripts import is_filler
from rl_summ.text.sentences import one_line

TURNS = [
    ("Ada", "I think the case should be rubber . Plastic cracks in the cold ."),
    ("Ben Orr", "Yeah . So the"),
    ("Ada", "We can order rubber samples from the"),
    ("Ben Orr", "um , we must never do the following:"),
    ("Ada", "The budget is twelve euros ."),
]
SAID = [
    "Ada: I think the case should be rubber .",
    "Ada: Plastic cracks in the cold .",
    "Ada: We can order rubber samples from the",
    "Ben Orr: um , we must never do the following:",
    "Ada: The budget is twelve euros .",
]


def lines(text):
    return [one_line(" ".join([*each.lead_in.parts, each.text])) for each in Document(text).sentences]


@pytest.mark.parametrize(
    "turn",
    [
        "{}: {}\n",
        "{}:\xa0{}\n",
        "{}: {}\r\n\r\n",
        "[00:01:02] {}: {}\n",
        "**{}:** {}\n\n",
        "{}:\n{}\n\n",
        "{}  0:03\n{}\n\n",
    ],
)
def test_a_new_speaker_ends_a_sentence(turn):
    assert lines("".join(turn.format(*each) for each in TURNS)) == SAID


def test_speakers_are_found_without_line_breaks():
    text = "ADA: We like rubber. BEN: I prefer wood. It lasts. ADA: Wood costs more than BEN: We can pay."
    text += " BEN: I checked."
    assert [line[:3] for line in lines(text)] == ["ADA", "BEN", "BEN", "ADA", "BEN", "BEN"]


def test_a_turn_goes_on_over_paragraphs_but_not_past_a_stage_direction_or_the_end():
    text = "Dr. Ada Quill (Chair): I object.\n\nIt costs more.\n\nBen: We agree.\n\n[Vote]\n\nIt passed.\n\n"
    assert lines(text + "Ben: I voted.\n\nThe room closed.") == [
        *("Dr. Ada Quill (Chair): I object.", "Dr. Ada Quill (Chair): It costs more.", "Ben: We agree."),
        *("It passed.", "Ben: I voted.", "The room closed."),
    ]


def test_labels_in_minutes_are_no_speakers():
    minutes = ["Action: Ada to call.", "The board met.", "Decision: Buy it.", "Action: Ben to pay.", "Decision: Wait."]
    assert lines("\n".join(minutes)) == minutes


def test_keys_in_code_are_no_speakers():
    text = (
        "We add a field.\n\n```\nName: we\nKind: you\nName: me\nKind: us\n```\n\nIt holds the name.\n\nName: Your own."
    )
    assert lines(text) == ["We add a field.", "It holds the name.", "Name: Your own."]


def test_filler():
    assert all(map(is_filler, ["Yeah , okay .", "Mm-hmm .", "So the", "Uh , I mean , the thing , right ?", "Thanks."]))
    assert not any(map(is_filler, ["That is wrong.", "I quit.", "Uh , it costs 12 euros .", "No, it was cancelled."]))


def test_each_line_of_a_summary_names_its_speaker():
    summary = Summarizer.load().summarize("\n".join(map(": ".join, TURNS)), sentences=3, copy_only=True)
    assert len(set(summary.text.splitlines()).intersection(SAID)) == 3
