import pytest

from rl_summ.rewriting.amounts import find_amounts
from rl_summ.rewriting.guards import statements
from rl_summ.rewriting.house_style import Habit, HouseStyle
from rl_summ.rewriting.periods import contexts
from rl_summ.rewriting.support import Reading
from rl_summ.rewriting.verifier import Verifier
from rl_summ.text.tokens import tokenize

STYLE = HouseStyle(
    {
        "q2": Habit(["second quarter"], "second quarter"),
        "q3": Habit(["third quarter"], "third quarter"),
        "fy": Habit(["full year", "guidance"], "year"),
        "sees": Habit(["expect", "range"], "forecast"),
        **{word: Habit(["eps"]) for word in ("earnings", "per", "share")},
    },
    optional=["total", "diluted", "reported", "related", "quarter", "third", "full", "year", "guidance", "range"],
)
BOTH = "EBITDA was $880 million and EPS was $1.20."
ADJUSTED = "Diluted EPS of $1.74 rose 20%, and adjusted EPS was $2.12."
FELL = "Total sales fell $78 million or 6% to $1.25 billion."


OPENING = "Welcome to our call on the third quarter."


def passes(source, rewrite, before=(OPENING,)):
    """By the guards and a verifier that has learnt nothing, as in a model that was stored without one."""
    support = Reading([tokenize(sentence) for sentence in (*before, source)], STYLE).support(len(before))
    words = tokenize(rewrite)
    return support.bears_out(words) and all(Verifier().score(each, support) > 0.5 for each in statements(words))


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (BOTH, "Q3 earnings per share $1.20.", "Q3 earnings per share $880 million."),
        (BOTH, "EBITDA $880 million.", "EBITDA $1.20."),
        (BOTH, "EBITDA $880 million.", "EBITDA $880."),
        (BOTH, "EBITDA $880 million.", "EBITDA $881 million."),
        (BOTH, "Q3 EBITDA $880 million.", "Q2 EBITDA $880 million."),
        (BOTH, "EBITDA $880 million in Q3.", "EBITDA $880 million in 2021."),
        (BOTH, "EBITDA $880 million.", "Sees EBITDA $880 million."),
        (BOTH, "EBITDA was $880 million.", "EBITDA was over $880 million."),
        (ADJUSTED, "Adjusted earnings per share $2.12.", "Adjusted earnings per share $1.74."),
        (ADJUSTED, "Earnings per share $1.74. Adjusted EPS $2.12.", "Earnings per share $2.12."),
        (FELL, "Sales declined 6 percent to $1.25 billion.", "Sales rose 6 percent to $1.25 billion."),
        (FELL, "Sales $1.25 billion.", "Sales $78 million."),
        ("EPS was $0.90 against $0.64 a year ago.", "EPS $0.90.", "EPS $0.64."),
        ("We reported net interest income of $5.", "Net interest income $5.", "Net income $5."),
        ("Sales in Europe were $5 million.", "Europe sales $5 million.", "Sales $5 million."),
        ("EPS was $1.56, up from the second quarter.", "Q3 EPS $1.56.", "Q2 EPS $1.56."),
        ("For the second quarter we expect EPS of $1 to $2.", "Sees Q2 EPS $1 to $2.", "Sees Q3 EPS $1 to $2."),
        ("We expect orders of 900 in the second quarter.", "Sees orders of 900 in Q2.", "Sees orders of 900 in Q3."),
        ("For the first nine months, EPS was $6.", "Nine months EPS $6.", "Q3 EPS $6."),
        ("For the first nine months, EPS was $6.", "Nine months EPS $6.", "EPS $6."),
        ("Third quarter EPS was $2, which led to full year EPS of $9.", "FY EPS $9.", "Q3 EPS $9."),
        ("EPS was $2 in the third quarter of fiscal 2021.", "Q3 EPS $2.", "FY EPS $2."),
        ("EPS was $2, up from Q2.", "Q3 EPS $2.", "Q2 EPS $2."),
        ("We estimate third quarter EPS of $1 to $2.", "Estimate Q3 EPS $1 to $2.", "Q3 EPS $1 to $2."),
        ("Our guidance was a range of $1 to $2.", "Guidance was $1 to $2.", "Sees $1 to $2."),
        ("Our EPS guidance is $1.", "EPS guidance $1.", "FY EPS guidance $1."),
        ("We increased EPS by $0.10.", "Increased EPS by $0.10.", "EPS $0.10."),
        ("EPS rose 25% from $0.72.", "EPS rose 25% from $0.72.", "EPS $0.72."),
        ("The loss was $6 million, or $0.13 per share.", "Loss per share $0.13.", "Per share $0.13."),
        ("A gain of $1.09 is from the sale.", "Gain of $1.09.", "Sale $1.09."),
        ("Testing-related sales were $2.", "Testing-related sales $2.", "Sales $2."),
        ("EPS over the first six months was $2.", "EPS over six months $2.", "Q3 EPS over $2."),
        ("This compares to EPS of $2.", "Compares to EPS $2.", "EPS $2."),
        ("EPS was $1.77, or $1.93 excluding costs.", "EPS $1.77.", "EPS $1.77 excluding costs."),
        ("EPS includes $0.18 of costs.", "EPS includes $0.18 of costs.", "EPS $0.18."),
        ("Growth in EPS was 15%.", "EPS growth 15%.", "EPS 15%."),
        ("We expect EPS of $1 to $2.", "Sees EPS $1 to $2.", "Sees EPS $1."),
        ("EPS of $2 was cut by second quarter costs.", "Q3 EPS $2.", "Q2 EPS $2."),
        ("An improvement in our EPS of $0.08.", "Improvement in EPS of $0.08.", "EPS $0.08."),
        ("EPS was $0.89, and $0.97 a year ago.", "EPS $0.89.", "$0.89."),
        ("Income at December 31 was $257 million.", "Income at December 31 $257 million.", "Income at December 31."),
        ("Rail income and EPS set records.", "Rail income and EPS set records.", "EPS from rail income set records."),
        ("Adjusted diluted EPS was $3.", "Adjusted EPS $3.", "EPS $3."),
        ("Core diluted EPS was $3.", "Core EPS $3.", "EPS $3."),
        ("Sales were up $68 million, or 51%.", "Sales rose $68 million.", "Sales rose 51% to $68 million."),
        ("Sales grew 8%.", "Sales rose 8%.", "Sales rose 8% to 8%."),
        ("Operating EPS was $1.", "Operating earnings $1.", "Operating earnings earnings $1."),
        ("Excluding items, EPS was $2.", "EPS $2 excluding items.", "EPS $2."),
        ("EPS was down from last year's $0.71.", "EPS down from last year's $0.71.", "EPS $0.71."),
        ("It is a $0.05 decrease in EPS.", "EPS decrease of $0.05.", "It is $0.05."),
        ("EBITDA was $6, down 9% compared to adjusted EBITDA.", "EBITDA $6.", "Adjusted EBITDA $6."),
        ("The prior rent was $1 to $3, and rent is $1 to $2.", "Rent $1 to $2.", "Rent $1 to $3."),
        ("We repurchased $2 of stock.", "Repurchased $2 of stock.", "Stock $2."),
        ("The board authorized $2 in repurchases.", "Board authorized $2 in repurchases.", "Board authorized $2."),
        ("Income was $427 million.", "Income $427 million.", "Income -427 million."),
        ("Non-GAAP EPS was $1.", "Non-GAAP EPS $1.", "GAAP EPS $1."),
        ("Sales were $4 as we expect.", "Sales $4.", "Sees sales $4."),
        ("Sales grew 10%, and costs 12% to 14%.", "Sales grew 10%.", "Sales grew 10% to 14%."),
        ("On an adjusted basis, costs were $4 and EPS $1.", "Adjusted EPS $1.", "Adjusted costs $1."),
    ],
)
def test_a_rewrite_keeps_each_amount_with_its_unit_quantity_direction_and_period(source, right, wrong):
    assert passes(source, right)
    assert not passes(source, wrong)


def test_two_lists_that_are_paired_get_no_rewrite():
    assert not passes("GAAP and adjusted EPS were $1.12 and $1.09 respectively.", "Adjusted EPS $1.12.")


def test_results_get_the_documents_period_only_while_no_other_is_being_talked_about():
    the_year = [OPENING, "Now to the full year."]
    assert passes(BOTH, "Q3 EPS $1.20.")
    assert not passes(BOTH, "Q3 EPS $1.20.", before=[])
    assert passes(BOTH, "EPS $1.20.", before=[])
    assert not any(passes(BOTH, f"{period}EPS $1.20.", the_year) for period in ("Q3 ", "FY ", ""))
    assert passes(BOTH, "Q3 EPS $1.20.", [*the_year, "Back to the quarter."])
    assert passes(BOTH, "Q3 EPS $1.20.", [OPENING, "Sales were $5, up 3% from last year."])


def test_a_forecast_gets_the_period_of_the_forecast_before_it():
    source, before = "We expect EPS of $1.", [OPENING, "For the second quarter we expect sales of $5."]
    assert passes(source, "Sees Q2 EPS $1.", before)
    assert not passes(source, "Sees Q3 EPS $1.", before)
    assert not passes(source, "Sees Q2 EPS $1.", [*before, *["It rained."] * 8])
    assert not passes(source, "Sees Q3 EPS $1.") and passes(source, "Sees EPS $1.")


@pytest.mark.parametrize(
    ("ordinals", "main"),
    [("second second third", ("quarter", "second")), ("second third third", None), ("", None)],
)
def test_a_documents_period_is_the_one_that_it_clearly_names_most(ordinals, main):
    document = [tokenize(f"The {ordinal} quarter.") for ordinal in ordinals.split()]
    assert contexts([*document, tokenize("We expect more in the third quarter.")])[0].main == main


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("between $250 and 300 million in 2021", [("$", "250", "million"), ("$", "300", "million")]),
        ("$995 million to $1.005 billion", [("$", "995", "million"), ("$", "1.005", "billion")]),
        ("up 3 to 5 percent", [("", "3", "%"), ("", "5", "%")]),
        ("rose 5% to 7 million", [("", "5", "%"), ("", "7", "million")]),
        ("fell €2 to 40%", [("€", "2", ""), ("", "40", "%")]),
    ],
)
def test_the_ends_of_a_range_share_a_unit(text, expected):
    assert [(each.currency, each.number, each.unit) for each in find_amounts(tokenize(text))] == expected
