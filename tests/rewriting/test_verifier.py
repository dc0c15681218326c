import math
import random

import pytest

from rl_summ.rewriting.corruptions import corruptions
from rl_summ.rewriting.house_style import Habit, HouseStyle
from rl_summ.rewriting.support import Reading
from rl_summ.rewriting.verifier import Verifier, judged_statements, learn_verifier
from rl_summ.store.migrations.models import verifier_dropping
from rl_summ.text.tokens import tokenize

STYLE = HouseStyle(
    {
        "s1": Habit(["first"], "first season"),
        "s2": Habit(["second"], "second season"),
        "sees": Habit(["expect"], "forecast"),
    }
)
WHOLE, WARD = 1, 4
COMMON = {*tokenize("emergency admissions now north ward rained report were"), "planned"}


def report(admitted, in_ward, more=""):
    """A hospital's. Its summaries leave out "emergency", and never give a ward's figure as the whole's."""
    sentences = [
        "This is the report on the second season.",
        f"Emergency {more} admissions were {admitted}.",
        "It rained.",
        "Now to the north ward.",
        f"Admissions were {in_ward}.",
    ]
    return Reading(sentences, STYLE)


def lessons(count, more=""):
    rng = random.Random(0)
    figures = [(rng.randrange(500, 999), rng.randrange(10, 99)) for _ in range(count)]
    return [judged_statements(report(*each, more), [(WHOLE, ["s2", "admissions", str(each[0])])]) for each in figures]


def test_it_learns_what_may_go_unsaid_and_whose_figure_an_amount_is():
    learnt, reading = Verifier.from_json(learn_verifier(lessons(120), COMMON).to_json()), report(640, 32)

    def passes(verifier, amount, index):
        return verifier.score(["s2", "admissions", amount], reading.support(index)) > 0.5

    assert (passes(Verifier(), "640", WHOLE), passes(Verifier(), "32", WARD)) == (False, True)
    assert (passes(learnt, "640", WHOLE), passes(learnt, "32", WARD)) == (True, False)


def test_no_word_goes_on_the_strength_of_others():
    learnt = learn_verifier(lessons(120), COMMON)
    assert learnt.score(["s2", "admissions", "640"], report(640, 32, "planned").support(WHOLE)) < 0.5


@pytest.mark.parametrize(("keeping", "may_go"), [(10, True), (110, False)])
def test_a_word_may_go_unless_summaries_mostly_keep_it(keeping, may_go):
    kept = judged_statements(report(640, 32), [(WHOLE, ["s2", "emergency", "admissions", "640"])])
    learnt = learn_verifier([kept] * keeping + lessons(120 - keeping), COMMON)
    assert (learnt.score(["s2", "admissions", "640"], report(640, 32).support(WHOLE)) > 0.5) == may_go


def test_it_keeps_no_number_and_only_common_words():
    taught = [judged_statements(report(640, 32, "zorp"), [(WHOLE, ["admissions", "640"])])] * 25
    rare, common = (" ".join(learn_verifier(taught, words).weights) for words in (COMMON, {"zorp", "640", *COMMON}))
    assert "zorp" in common and "zorp" not in rare and "640" not in common
    assert learn_verifier(lessons(2), COMMON).weights == learn_verifier([], COMMON).weights == {}


def test_a_sentence_is_as_likely_as_its_worst_departure():
    support = Reading(["Total net rent was $9."], STYLE).support(0)
    odds = {"drops near: total": 9, "drops near: net": 3, "joins: , rent": 99}
    verifier = Verifier({feature: 2.5 + math.log(each) for feature, each in odds.items()})  # Doubts start at -2.5.
    assert verifier.score(tokenize("Rent $9"), support) == pytest.approx(3 / 4)


def test_a_statement_without_an_amount_is_a_run_of_whole_clauses():
    support = Reading(["As a result, we will close the old wing and the yard, as planned."], STYLE).support(0)
    lenient = Verifier.from_json(verifier_dropping(["yard"]))
    assert lenient.score(tokenize("Will close the old wing and the yard"), support) > 0.5
    assert lenient.score(tokenize("Will close the old wing"), support) == 0


def test_corruptions_swap_in_what_the_document_says_of_something_else():
    sentences = [
        "This is the report on the second season.",
        "For the first season we expect net rent of $9 million, and heating of $7 million.",
        "Net rent will be $9.1 million, so we expect a good first season.",
    ]
    support = Reading(sentences, STYLE).support(1)
    true = tokenize("sees s1 net rent $9 million")
    made = {" ".join(words) for seed in range(20) for words, _ in corruptions(true, support, random.Random(seed))}
    assert made == {
        "sees s1 net rent $ 7 million",
        "s1 net rent $ 9 million",
    }
    assert not any("9.1" in each for each in made)  # That may be the same amount, rounded.
