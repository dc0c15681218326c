"""Each sentence of a transcript has one speaker, and says something."""

import pytest

from rl_summ import Summarizer
from rl_summ.io.documents import read_documents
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
        "12/03/2024, 10:01 - {}: {}\n",
        "[3/12/24, 10:01:11\u202fAM] {}: {}\n",
        "[{}] 10:01:11\n{}\n\n",
        "10:01:11 From {} to Everyone:\n{}\n",
        "[3/12 10:02 AM] {}\n{}\n\n",
        "{} — Today at 10:02 AM\n{}\n",
    ],
)
def test_a_new_speaker_ends_a_sentence(turn):
    assert lines("".join(turn.format(*each) for each in TURNS)) == SAID


def test_speakers_are_found_without_line_breaks():
    text = "ADA: We like rubber. BEN: I prefer wood. It lasts. ADA: Wood costs more than BEN: We can pay."
    text += " BEN: I checked."
    assert [line[:3] for line in lines(text)] == ["ADA", "BEN", "BEN", "ADA", "BEN", "BEN"]


def test_a_name_that_is_only_mentioned_takes_no_turn():
    said = [
        "Ann: I have bad news for Bob: I am resigning.",
        "Bob: I will stay here.",
        "Ann: We can talk later.",
        "Bob: I hate that idea.",
    ]
    assert lines("\n".join(said)) == said


@pytest.mark.parametrize("name", ["cy dunn", "Cy | Acme", "+44 7700 900123", "Ahmed bin Salem", "राहुल शर्मा"])
def test_any_name_may_join_a_chat(name):
    text = "\n".join(
        map(": ".join, [*TURNS, ("Ada", "I approve the budget"), (name, "I refuse. Lawyers found errors.")])
    )
    assert lines(text)[-3:] == ["Ada: I approve the budget", f"{name}: I refuse.", f"{name}: Lawyers found errors."]


@pytest.mark.parametrize(
    "name, head, cue",
    [
        ("teams.vtt", "WEBVTT\n\nNOTE made by a model\n\n", "a-1/2\n00:00:01.000 --> 00:00:02.000\n<v {}>{}</v>\n\n"),
        ("zoom.vtt", "WEBVTT\r\n\r\n", "1\r\n00:00:01.000 --> 00:00:02.000 align:start\r\n{}: {}\r\n\r\n"),
        ("film.srt", "", "1\n00:00:01,000 --> 00:00:02,000\n{}: <i>{}</i> \n \n"),
    ],
)
def test_captions_are_read_as_a_transcript(save, name, head, cue):
    cues = [("Ada", "We will not"), ("Ada", "pay Orr &amp; Sons."), ("Ben Orr", "I must cancel the order.")]
    [document] = read_documents([save(name, head + "".join(cue.format(*each) for each in cues))])
    assert lines(document.text) == ["Ada: We will not pay Orr & Sons.", "Ben Orr: I must cancel the order."]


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
