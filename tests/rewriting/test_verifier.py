import math
import random

import pytest

from rl_summ.rewriting.corruptions import corruptions
from rl_summ.rewriting.house_style import Habit, HouseStyle
from rl_summ.rewriting.support import Reading
from rl_summ.rewriting.verifier import Verifier, judged_statements, learn_verifier
from rl_summ.text.tokens import tokenize

STYLE = HouseStyle(
    {
        "s1": Habit(["first"], "first season"),
        "s2": Habit(["second"], "second season"),
        "sees": Habit(["expect"], "forecast"),
    }
)
WHOLE, WARD = 1, 4


def report(admitted, in_ward, more=""):
    """A hospital's. Its summaries leave out "emergency", and never give a ward's figure as the whole's."""
    sentences = [
        "This is the report on the second season.",
        f"Emergency {more} admissions were {admitted}.",
        "It rained.",
        "Now to the north ward.",
        f"Admissions were {in_ward}.",
    ]
    return Reading(list(map(tokenize, sentences)), STYLE)


def lessons(count, more=""):
    rng = random.Random(0)
    figures = [(rng.randrange(500, 999), rng.randrange(10, 99)) for _ in range(count)]
    return [judged_statements(report(*each, more), [(WHOLE, ["s2", "admissions", str(each[0])])]) for each in figures]


def test_it_learns_what_may_go_unsaid_and_whose_figure_an_amount_is():
    learnt, reading = Verifier.from_json(learn_verifier(lessons(120)).to_json()), report(640, 32)

    def passes(verifier, amount, index):
        return verifier.score(["s2", "admissions", amount], reading.support(index)) > 0.5

    assert (passes(Verifier(), "640", WHOLE), passes(Verifier(), "32", WARD)) == (False, True)
    assert (passes(learnt, "640", WHOLE), passes(learnt, "32", WARD)) == (True, False)


def test_it_keeps_no_number_and_no_word_of_a_few_documents():
    few, enough = (learn_verifier(lessons(30) + lessons(count, "zorp")).to_json().decode() for count in (19, 20))
    assert "zorp" in enough and "zorp" not in few
    same = [judged_statements(report(640, 32), [(WHOLE, ["admissions", "640"])])] * 25
    assert not any("640" in feature or "32" in feature for feature in learn_verifier(same).weights)
    assert learn_verifier(lessons(19)).weights == learn_verifier([]).weights == {}


def test_a_sentence_is_as_likely_as_all_its_claims_together():
    support = Reading([tokenize("Rent was $9 and heating was $7.")], STYLE).support(0)
    verifier = Verifier({"claim": math.log(3), "later $0": math.log(3)})
    assert verifier.score(tokenize("Rent $9, heating $7"), support) == pytest.approx(3 / 4 * 9 / 10)


def test_corruptions_swap_in_what_the_document_says_of_something_else():
    sentences = [
        "This is the report on the second season.",
        "For the first season we expect net rent of $9 million, and heating of $7 million.",
        "Net rent will be $9.1 million, so we expect a good first season.",
    ]
    support = Reading(list(map(tokenize, sentences)), STYLE).support(1)
    true = tokenize("sees s1 net rent $9 million")
    made = {" ".join(words) for seed in range(20) for words, _ in corruptions(true, support, random.Random(seed))}
    assert made >= {
        "sees s1 net rent $ 7 million",
        "s1 net rent $ 9 million",
        "sees net rent $ 9 million",
        "sees s1 rent $ 9 million",
        "sees s1 net heating $ 9 million",
    }
    assert not any("9.1" in each for each in made)  # That may be the same amount, rounded.
