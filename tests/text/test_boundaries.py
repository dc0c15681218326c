"""Each kind of fault in finding sentences."""

import textwrap

import pytest

from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import one_line

WHOLE = {
    "law": ["It is barred by Cal. Civ. Code § 1714 and Sched. 2, para. 4 of the Act.", "See Fed. R. Civ. P. 12."],
    "cases": ["The court followed Hale v. Marsh, 12 F. Supp. 2d 40, at p. 44.", "Costs were awarded."],
    "cooking": ["Melt 3 lbs. butter with 1 qt. milk for approx. 5 min. over a low flame.", "Serve it warm."],
    "amounts": ["Add 2 tsp. Dijon mustard and 8 oz. Cheddar.", "The sauce is done."],
    "bare code": ["Use concat!() or vec![] here.", "It works."],
    "in a hurry": ["It broke again.", "please send another :)", "We are waiting.", "nobody came."],
    "time stamps": ["Ada Quill 03/04/2024 09:11 AM", "We met on 03/01/2024 10:00 AM Eastern time."],
    "initials": ["It was drawn by W.H.S. Orr in the U.S.", "The rest is lost."],
    "Dutch": ["Hij woont o.a. in Utrecht, d.w.z. Nederland.", "Dat is alles."],
    "exclamation": ["Shares in Zap! rose after the band Wow! signed.", "Fans cheered."],
    "German": ["Am 12. Mai kamen z. B. Lehrer und ggf. Eltern, vgl. Abs. 3.", "Sie fingen an.", "Das war gut."],
    "French": ["Mme. Roux habite av. Foch depuis env. 20 ans.", "Elle ne part pas.", "Il a dit « Non. »", "Voilà."],
    "Spanish": ["La Sra. Ortega vive en la Avda. Central, pág. 4.", "Todo va bien.", "El tren llega hoy."],
    "Russian": ["Дом на ул. Мира построил проф. Орлов.", "Он стоит до сих пор."],
    "ordinary ends": ["It opened in May.", "Police came at 9.", "Nobody saw the thief.", "20 people left."],
    "brackets as notes": ["It fell.[12]", 'He said "no."[a][3]', "It rose.[citation needed]", "It stayed. [4]", "So."],
    "raised notes": ["Rates fell.¹²", "Costs rose.³⁻⁵", "Few trials agree.6,7", "More are planned.†", "We wait."],
    "asides": ["The mill (It shut in 1990. Nobody came.) was sold [He signed. She did not.] today.", "It is gone."],
    "a stray bracket": ["It broke :( and we left.", "It works now :) at last.", "One (two is open.", "Three."],
    "inline code": ["Use `concat!()` or `a. B? c` to join `Foo.The` parts.", "`vec!` is next.", "It works."],
    "names in code": ["We use strings.Builder and Ember.Object in main.Run here.", "See example.org/A.The page."],
}


def sentences(text):
    return [one_line(each.text) for each in Document(text).sentences]


@pytest.mark.parametrize("kind", WHOLE)
def test_sentences_come_out_whole(kind):
    assert sentences(" ".join(WHOLE[kind])) == WHOLE[kind]


@pytest.mark.parametrize(
    "expected",
    [
        ["The ferry sank near Orla.", "Twelve people swam ashore.", "Why?", "Nobody knows.", "Divers start at dawn."],
        ['She said "it is over."', "The crowd left.", '"We lost," he said.'],
        ["The bridge shut at noon.", "Police diverted the buses."],
    ],
)
def test_a_missing_space_still_ends_a_sentence(expected):
    assert sentences("".join(expected)) == expected


@pytest.mark.parametrize("width", range(18, 100, 3))
def test_no_width_of_wrapping_changes_a_sentence(width):
    expected = [
        "Last week Mayor Ada Quill told Harbour Trust Chairman Dr. Ben Orr that the toll had risen to 47.",
        "Divers from North Sea Rescue - a charity - searched under rule 4 (b) until 3 May 2024.",
        "Parliament will debate the Coastal Safety Bill in March, and I expect it to pass by 12.",
        "Nobody has resigned.",
    ]
    assert sentences(textwrap.fill(" ".join(expected), width)) == expected


@pytest.mark.parametrize(
    "broken, whole",
    [
        ("The treat-\nment works.", "The treatment works."),
        ("The treat-\r\n  ment works.", "The treatment works."),
        ("The treat\u00adment is well-\nknown.", "The treatment is well-known."),
        (
            "It is an anti-\nNazi, twenty-\nfive page, 3-\nday plan.",
            "It is an anti-Nazi, twenty-five page, 3-day plan.",
        ),
        ("We co-own it and co-\nown more.", "We co-own it and co-own more."),
        ("Both pre-\nand post-war maps exist.", "Both pre- and post-war maps exist."),
    ],
)
def test_a_hyphen_at_a_line_end(broken, whole):
    assert sentences(broken) == [whole]


@pytest.mark.parametrize("joint", [" ", "\n"])
def test_speech_without_punctuation_is_cut_between_statements(joint):
    said = [
        "hello again this week we are looking at how to patch the inner tube of a bicycle",
        "so take the wheel off and lever one side of the tyre over the rim with care",
        "now pump a little air in and listen for the hiss but do not use glue if you see a split",
        "okay press the patch down for a whole minute and leave it to dry in the shade",
    ]
    assert sentences(joint.join(textwrap.wrap(" ".join(said), 40))) == said


def test_a_long_sentence_with_a_stop_stays_whole():
    sentence = "The tenant shall " + "keep the roof and the walls in repair and " * 8 + "pay the rent."
    assert sentences(sentence) == [sentence]
