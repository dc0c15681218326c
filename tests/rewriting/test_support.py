import pytest

from rl_summ.rewriting.amounts import find_amounts
from rl_summ.rewriting.guards import statements
from rl_summ.rewriting.house_style import Habit, HouseStyle
from rl_summ.rewriting.periods import contexts
from rl_summ.rewriting.support import Reading
from rl_summ.rewriting.verifier import Verifier
from rl_summ.store.migrations.models import verifier_dropping
from rl_summ.text.tokens import tokenize

STYLE = HouseStyle(
    {
        "q2": Habit(["second quarter"], "second quarter"),
        "q3": Habit(["third quarter"], "third quarter"),
        "q4": Habit(["fourth quarter"], "fourth quarter"),
        "fy": Habit(["full year", "guidance"], "year"),
        "sees": Habit(["expect", "range"], "forecast"),
        **{word: Habit(["eps"]) for word in ("earnings", "per", "share")},
    },
)
VERIFIER = Verifier.from_json(
    verifier_dropping(["total", "diluted", "related", "range", "led", "basis", "net", "over"])
)
"""As in a model that was stored without one."""
BOTH = "EBITDA was $880 million and EPS was $1.20."
ADJUSTED = "Diluted EPS of $1.74 rose 20%, and adjusted EPS was $2.12."
FELL = "Total sales fell $78 million or 6% to $1.25 billion."


OPENING = "Welcome to our call on the third quarter."


def passes(source, rewrite, before=(OPENING,)):
    support = Reading([*before, source], STYLE).support(len(before))
    words = tokenize(rewrite)
    return support.bears_out(words) and all(VERIFIER.score(each, support) > 0.5 for each in statements(words))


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
        ("For the fourth quarter we expect EPS of $1 to $2.", "Sees Q4 EPS $1 to $2.", "Sees Q3 EPS $1 to $2."),
        ("We expect orders of 900 in the fourth quarter.", "Sees orders of 900 in Q4.", "Sees orders of 900 in Q3."),
        ("For the first nine months, EPS was $6.", "Nine months EPS $6.", "Q3 EPS $6."),
        ("For the first nine months, EPS was $6.", "Nine months EPS $6.", "EPS $6."),
        ("Third quarter EPS was $2, which led to nine months EPS of $9.", "Nine months EPS $9.", "Q3 EPS $9."),
        ("EPS was $2 in the third quarter of fiscal 2021.", "Q3 EPS $2.", "FY EPS $2."),
        ("EPS was $2, up from Q2.", "Q3 EPS $2.", "Q2 EPS $2."),
        ("We estimate fourth quarter EPS of $1 to $2.", "Estimate Q4 EPS $1 to $2.", "Q4 EPS $1 to $2."),
        ("Our EPS guidance was a range of $1 to $2.", "EPS guidance was $1 to $2.", "Sees EPS $1 to $2."),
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
        ("Operating EPS was $1.", "Operating EPS $1.", "Operating EPS EPS $1."),
        ("Excluding items, EPS was $2.", "EPS $2 excluding items.", "EPS $2."),
        ("EPS was down from last year's $0.71.", "EPS down from last year's $0.71.", "EPS $0.71."),
        ("It is a $0.05 decrease in EPS.", "EPS decrease of $0.05.", "It is $0.05."),
        ("EBITDA was $6, down 9% compared to adjusted EBITDA.", "EBITDA $6.", "Adjusted EBITDA $6."),
        ("The prior rent was $1 to $3, and we expect rent of $1 to $2.", "Sees rent $1 to $2.", "Sees rent $1 to $3."),
        ("We repurchased $2 of stock.", "Repurchased $2 of stock.", "Stock $2."),
        ("The board authorized $2 in repurchases.", "Board authorized $2 in repurchases.", "Board authorized $2."),
        ("Income was $427 million.", "Income $427 million.", "Income -427 million."),
        ("Non-GAAP EPS was $1.", "Non-GAAP EPS $1.", "GAAP EPS $1."),
        ("Sales were $4 as we expect.", "Sales $4.", "Sees sales $4."),
        ("Sales grew 10%, and costs 12% to 14%.", "Sales grew 10%.", "Sales grew 10% to 14%."),
        ("On an adjusted basis, costs were $4 and EPS $1.", "Adjusted EPS $1.", "Adjusted costs $1."),
        ("In rail and sea freight, we had sales of $5.", "Rail and sea freight sales $5.", "Rail sales $5."),
        ("Rail had $5 million in sales.", "Rail sales $5 million.", "Sales $5 million."),
        ("Rail sales were $5 million and margin 9%.", "Rail sales $5 million.", "Margin 9%."),
        ("EPS, adjusted for fees, was $2.", "EPS, adjusted for fees, $2.", "EPS $2."),
        ("EPS was $2 or $3 on an adjusted basis.", "Adjusted EPS $3.", "Adjusted EPS $2."),
        ("A fee of $5 million, or $1 of EPS.", "Fee of $5 million.", "EPS $1."),
        ("Rent was $5 million, or $1 per share.", "Rent per share $1.", "Q3 per share $1."),
        ("Sales were $5, up 9% at constant prices.", "Sales $5.", "Sales rose 9% to $5."),
        ("Sales were $5, up 9% from the second quarter.", "Q3 sales $5.", "Q3 sales rose 9% to $5."),
        ("Sales were $5 and costs were $4, up 9%.", "Sales $5.", "Sales rose 9% to $5."),
        ("EPS was $2, reflecting year-over-year growth of 5%.", "Q3 EPS $2.", "FY EPS $2."),
        ("EPS for the six months to June 30, 2021 was $2.", "Six months EPS $2.", "FY EPS $2."),
        ("In 2021 we expect EPS of $1, and in 2025 EPS of $2.", "Sees 2025 EPS $2.", "Sees 2021 EPS $2."),
        ("You will note that EPS was $2.", "EPS $2.", "Sees EPS $2."),
        ("We beat the top of our guidance, and we reported EPS of $2.", "EPS $2.", "Sees EPS $2."),
        (
            "We raised EPS guidance from a range of $1 to $2 to a range of $3 to $4.",
            "Sees EPS $3 to $4.",
            "Sees EPS $1 to $2.",
        ),
        ("After adjusting for fees, EPS was $2.", "After adjusting for fees, EPS was $2.", "EPS $2."),
        ("EPS would have been $2.", "EPS would have been $2.", "EPS $2."),
        ("It is a $0.08 improvement in EPS.", "EPS improvement of $0.08.", "EPS $0.08."),
        ("We expect EPS of $1 a share to $2 a share.", "Sees EPS $1 a share to $2 a share.", "Sees EPS $1 a share."),
        ("Quarter-end cash was $2.", "Quarter-end cash $2.", "End cash $2."),
        ("We expect that sales will be $2.", "Sees sales $2.", "Sees sales will be $2."),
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


def test_only_the_last_quarters_report_has_the_years_results_and_none_forecasts_its_own_quarter():
    last = ["Welcome to our call on the fourth quarter."]
    assert [passes("EPS was $3 in 2021.", "FY EPS $3.", before) for before in (last, [OPENING])] == [True, False]
    assert [passes(f"EPS was $3, up on {year}.", "Q4 EPS $3.", last) for year in ("last year", 2020)] == [True, False]
    forecast = "We expect fourth quarter EPS of $1.", "Sees Q4 EPS $1."
    assert passes(*forecast) and not passes(*forecast, last)


def test_a_figure_that_another_outdoes_or_precedes_may_be_a_parts():
    before = [OPENING, "Sales were $50 million.", "Margin was 9%.", "Now to rail."]
    assert not passes("Sales were $20 million.", "Sales $20 million.", before)
    assert passes("Our total sales were $70 million.", "Sales $70 million.", before)
    assert not passes("Margin was 12%.", "Margin 12%.", before) and passes("Margin was 9%.", "Margin 9%.", before)


def test_a_year_other_than_the_documents_own_must_be_said():
    opening = ["Welcome to the third quarter of 2021."]
    assert passes("In the third quarter of 2021, EPS was $2.", "Q3 EPS $2.", opening)
    assert not passes("In the third quarter of 2019, EPS was $2.", "Q3 EPS $2.", opening)
    assert passes("We expect 2022 EPS of $2.", "Sees FY EPS $2.", opening)
    assert not passes("We expect 2025 EPS of $2.", "Sees FY EPS $2.", opening)


def test_a_forecast_gets_the_period_of_the_forecast_before_it():
    source, before = "We expect EPS of $1.", [OPENING, "For the fourth quarter we expect sales of $5."]
    assert passes(source, "Sees Q4 EPS $1.", before)
    assert not passes(source, "Sees Q3 EPS $1.", before)
    assert not passes(source, "Sees Q4 EPS $1.", [*before, *["It rained."] * 8])
    assert not passes(source, "Sees Q3 EPS $1.") and passes(source, "Sees EPS $1.")


@pytest.mark.parametrize(
    ("ordinals", "main"),
    [("second 2nd third", ("quarter", "second")), ("second third third", None), ("", None)],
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
        ("on May 31 of fiscal '22, a Boeing-747 and 3 more", [("", "3", "")]),
        ("fell €2 to 40%", [("€", "2", ""), ("", "40", "%")]),
    ],
)
def test_the_ends_of_a_range_share_a_unit(text, expected):
    assert [(each.currency, each.number, each.unit) for each in find_amounts(tokenize(text))] == expected
