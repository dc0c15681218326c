import random
import subprocess
import sys

import numpy as np
import pytest

from rl_summ.rewards.dependence import HELPERS, Needs, find_needs, needs_of, unmet
from rl_summ.text.tokens import tokenize

FILLER = ["Coffee will be served in the foyer from nine.", "About forty people work in the building on most days."]


def cost(sentences, *picks):
    return float(unmet(find_needs(sentences), np.isin(np.arange(len(sentences)), picks)))


def test_unmet_by_hand():
    helpers, chances = np.zeros((2, HELPERS), np.int32), np.zeros((2, HELPERS), np.float32)
    helpers[0, :2], chances[0, :2] = (1, 0), (0.9, 0.5)
    helpers[1, 0], chances[1, 0] = 3, 0.75
    needs = Needs(np.array([2, 1]), np.array([0.8, 4]), helpers, chances)
    picked = np.array([[[0, 0, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]], [[1, 1, 0, 0], [0, 1, 0, 1], [1, 0, 0, 1]]], bool)
    assert unmet(needs, picked) == pytest.approx(np.array([[0.8, 0.4, 0.8 * 0.1 * 0.5 + 4], [4, 1, 0]]))


@pytest.mark.parametrize("form", [str, lambda text: " ".join(tokenize(text))], ids=["raw", "tokenized"])
@pytest.mark.parametrize(
    ("helper", "pick"),
    [
        ("Susan Clarke has won a prize for poetry.", "Judges praised her use of dialect and rhyme."),
        ("Two otters were seen below a weir in May.", "By June, they had moved to a quieter stretch."),
        ("A valve stuck open during a routine test.", "This flooded a cellar with warm water overnight."),
        ("David Murphy runs a ferry on weekdays.", "Fares will stay low for now, Murphy said on Monday."),
        ("A new tower was finished in early spring.", "The tower has a lift and twelve floors."),
        ("Wheat did well in a dry summer.", "However, barley yields fell by a fifth on light soil."),
        ("Wheat did well in a dry summer.", "Barley yields, however, fell by a fifth on light soil."),
        ("Wheat did well in a dry summer.", "Um, and so barley gets less land from next spring."),
        ("Wheat did well in a dry summer.", "Because deep roots can reach water in heavy clay."),
        ("A farmer spoke about a dry summer.", '"Barley yields fell by a fifth on light soil."'),
    ],
)
def test_a_word_that_points_back_needs_its_sentence(form, helper, pick):
    sentences = list(map(form, [*FILLER, helper, pick]))
    assert cost(sentences, 3) >= 0.5
    assert cost(sentences, 2, 3) - cost(sentences, 2) < 0.2 * cost(sentences, 3)


@pytest.mark.parametrize(
    "sentence",
    [
        "In her first season, Laura Bennett scored eleven goals.",
        "Sales of bicycles rose by a tenth this year.",
        "Farmers said that rain had delayed sowing by two weeks.",
        "Root crops such as beet and swede keep well in sand.",
        "Because rain came late in spring, sowing was put off.",
        "Section 21 of a housing act lets landlords end a lease.",
        "Yields rose on heavy soil in all three years (Table 2).",
    ],
)
def test_a_sentence_that_stands_alone_is_free(sentence):
    assert cost([*FILLER, sentence], 2) == 0


@pytest.mark.parametrize(
    "sentence",
    [
        "Farmers could speed up sowing by cutting back on the amount of",
        "Table 2 shows yields on heavy soil over three years.",
        "Growers can prepare a seedbed for barley as follows.",
        "We uh we could uh sow um barley on on light soil uh later.",
    ],
)
def test_nothing_mends_a_sentence_that_breaks_off_stumbles_or_points_at_an_exhibit(sentence):
    sentences = [*FILLER, sentence]
    assert cost(sentences, 0, 1, 2) - cost(sentences, 0, 1) > 0.7


def test_lines_without_stops_are_whole_where_none_has_one():
    assert cost([each.removesuffix(".") for each in FILLER], 1) == 0


def test_a_pronoun_skips_a_name_of_the_other_gender():
    sentences = ["Emma Collins opened a bakery in May.", "Peter Hughes supplies flour from a nearby mill."]
    sentences.append("She bakes two hundred loaves every morning.")
    assert cost(sentences, 0, 2) - cost(sentences, 0) < 0.1 < 0.9 < cost(sentences, 1, 2) - cost(sentences, 1)


def test_a_wrong_referent_costs_more_than_a_missing_one():
    first, last = "Thomas Reed was elected to lead a sailing club.", "Last spring, he was fined for reckless driving."
    assert cost([first, FILLER[0], last], 0, 2) < 0.1
    assert cost([first, "A boat was lent by Martin Ellis for a regatta.", last], 0, 2) > 2


@pytest.mark.parametrize(
    ("sentences", "target", "qualifier"),
    [
        (["Moths ruined a set of tapestries in 1990.", "That belief turned out to be untrue.", *FILLER], 0, 1),
        (["A zoo will open an aquarium in 2030.", *FILLER, "The project has since been abandoned."], 0, 3),
        (["A choir sold 900 tickets in a week.", *FILLER, "Sorry, the correct number is 90."], 0, 3),
        ([*FILLER, "Imagine a fictional dairy.", "Hilltop Milk loses 300 cows to a fever in one winter."], 3, 2),
        ([*FILLER, "Leverage is best grasped through an invented firm.", "Ashby Tools borrows 2 million."], 3, 2),
        ([*FILLER, "The buyer's lawyer set out his allegations.", "Orchard Cars wound back forty odometers."], 3, 2),
    ],
)
def test_a_pick_needs_what_takes_it_back_or_frames_it(sentences, target, qualifier):
    assert cost(sentences, target) > 3
    assert cost(sentences, target, qualifier) - cost(sentences, qualifier) < 0.5


def test_a_plan_that_goes_ahead_needs_nothing():
    assert cost(["A zoo will open an aquarium in 2030.", *FILLER, "The project has been approved."], 0) == 0


def test_a_correction_at_the_end_of_a_long_document_reaches_its_opening():
    sentences = ["A choir sold 900 tickets in a week.", *FILLER * 150, "Correction: the true figure is 90 tickets."]
    assert cost(sentences, 0) > 1 > cost(sentences, 0, 301) - cost(sentences, 301)


def test_any_sentences_give_well_formed_needs():
    draw = random.Random(0)
    words = [
        "he",
        "She",
        "it",
        "this",
        "that",
        "the",
        "a",
        "firm",
        "Ann",
        "Lee",
        "But",
        "was",
        "false",
        "12",
        ",",
        "中",
    ]
    for size in [0, 1, 2, 3, 250, *[8] * 40]:
        needs = find_needs([" ".join(draw.choices(words, k=draw.randrange(9))) for _ in range(size)])
        assert [each.dtype for each in needs] == [np.int32, np.float32, np.int32, np.float32]
        assert needs.helpers.shape == needs.chances.shape == (len(needs.cost), HELPERS)
        assert ((needs.chances >= 0) & (needs.chances < 1) & (needs.helpers >= 0) & (needs.helpers < size)).all()
        assert (needs.cost > 0).all()
        assert not needs.chances[needs.helpers == needs.sentence[:, None]].any()


def test_the_judge_runs_in_the_slim_install():
    code = "import sys, rl_summ.rewards.dependence as d; d.find_needs(['Ann came.', 'She left.']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numba", "ray", "scipy"} & set(loaded)


def test_a_very_long_sentence_is_judged_by_its_own_end():
    opening = "A council in Leeds listed " + "roads, parks, " * 80
    assert not len(find_needs(["Leeds has a new budget for next year.", f"{opening}and libraries."]).cost)
    assert find_needs(["Leeds has a new budget for next year.", f"{opening}and the"]).cost.tolist() == [1.5]


def test_needs_do_not_depend_on_what_the_process_read_before():
    """Or a run would give other weights after a resume, or with another number of runners."""
    program = """import sys
from rl_summ.rewards.dependence import find_needs
from rl_summ.rewards.qualifiers import roles_of
words = "the mayor said that the bridge would open in may . that plan was dropped on friday".split()
for word in words * int(sys.argv[1]):
    find_needs([word, word])
print(roles_of([words])[1].tobytes().hex())"""
    fresh, used = (subprocess.check_output([sys.executable, "-c", program, each]) for each in "01")
    assert fresh == used


def test_a_documents_needs_are_the_same_among_others():
    """Capitals make "Hope" and "Mark" names in one document, and that must not reach the next."""
    documents = [
        ["The choir hired Hope last year.", "She sings at night, and so does Mark.", "He does not."],
        [],
        ["They have no hope of a good mark.", "", "It is lost, said Ann.", "Sorry, that was untrue."],
        ["the plan was approved in may .", "that plan was dropped on friday .", *FILLER * 250],
    ]
    together = needs_of((each, list(map(tokenize, each))) for each in documents)
    for sentences, found in zip(documents, together, strict=True):
        assert bool(sentences) == bool(len(found.cost))
        for own, alone in zip(found, find_needs(sentences)):
            np.testing.assert_allclose(own, alone, atol=1e-4)
