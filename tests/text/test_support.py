import pytest

from rl_summ.text.amounts import find_amounts
from rl_summ.text.house_style import Context, Habit, HouseStyle
from rl_summ.text.support import Support
from rl_summ.text.tokens import tokenize

STYLE = HouseStyle(
    {
        "q2": Habit(["second quarter"], "document"),
        "q3": Habit(["third quarter"], "document"),
        "sees": Habit(["expect"], "nearby"),
        **{word: Habit(["eps"]) for word in ("earnings", "per", "share")},
    },
    optional=["total", "diluted", "reported"],
)
BOTH = "EBITDA was $880 million and EPS was $1.20."
ADJUSTED = "Diluted EPS of $1.74 rose 20%, and adjusted EPS was $2.12."
FELL = "Total sales fell $78 million or 6% to $1.25 billion."


def passes(source, rewrite, leading=("q3",), nearby=()):
    return Support(tokenize(source), STYLE, Context(leading, nearby, [])).bears_out(tokenize(rewrite))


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
        ("For the first nine months, EPS was $6.", "EPS $6.", "Q3 EPS $6."),
        ("Excluding items, EPS was $2.", "EPS $2 excluding items.", "EPS $2."),
        ("EPS was down from last year's $0.71.", "Last year's EPS $0.71.", "EPS $0.71."),
        ("It is a $0.05 decrease in EPS.", "A $0.05 decrease.", "It is $0.05."),
        ("Sales were $4 as we expect.", "Sales $4.", "Sees sales $4."),
        ("Sales grew 10%, and costs 12% to 14%.", "Sales grew 10%.", "Sales grew 10% to 14%."),
        ("On an adjusted basis, costs were $4 and EPS $1.", "Adjusted EPS $1.", "Adjusted costs $1."),
    ],
)
def test_a_rewrite_keeps_each_amount_with_its_unit_quantity_direction_and_period(source, right, wrong):
    assert passes(source, right)
    assert not passes(source, wrong)


def test_the_context_supports_a_period_or_a_forecast():
    assert not passes(BOTH, "Sees Q2 EPS $1.20.")
    assert passes(BOTH, "Sees Q2 EPS $1.20.", nearby=["q2", "sees"])
    assert not passes(BOTH, "Q2 EPS $1.20.", nearby=["q2", "sees"])
    assert not passes(BOTH, "Q3 EPS $1.20.", leading=[])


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
