import time

import pytest
from documents import prepared, rules_of, settings

from rl_summ.evaluation.outcome import outcome_tables
from rl_summ.rewards.protocol import Term
from rl_summ.training import reachable


def validated(update, total, words):
    figures = {"reward/total": total, "reward/mine": total / 2, "reward/worker": 9, "words": words}
    return {"stage": "rl", "update": update} | {f"validation/{name}": value for name, value in figures.items()}


LOG = [{"stage": "manager", "update": 5, "validation/loss": 1}, validated(0, 1, 50), validated(5, 3, 20)]
LOG += [{"stage": "rl", "update": 7, "words": 1}, validated(9, 2, 60)]


@pytest.mark.parametrize(
    "keep, update, mine, total, words",
    [
        ("best", 5, ["1.500", "+1.000"], ["3.000", "+2.000"], ["20.00", "-60%"]),
        ("last", 9, ["1.000", "+0.500"], ["2.000", "+1.000"], ["60.00", "+20%"]),
    ],
)
def test_after_is_the_validation_of_the_weights_that_were_kept(keep, update, mine, total, words):
    [table] = outcome_tables({"settings": {"rl": {"keep": keep}}}, LOG)
    assert f"update {update} of 9" in table.title
    assert table.rows == [
        ["reward: mine", "0.500", *mine],
        ["reward: total", "1.000", *total],
        ["words", "50.00", *words],
    ]


def test_the_share_of_the_reachable_gain():
    figures = {name: {"reward/total": value} for name, value in {"before": 1, "after": 4, "search": 5}.items()}
    _, table = outcome_tables({"settings": {}, "reachable": {"documents": 3, **figures}}, LOG)
    assert table.rows == [["reward: total", "1.000", "4.000", "5.000", "75%"]]


def test_a_run_without_rl_has_no_outcome():
    assert not outcome_tables({"settings": {}}, LOG[:1])


def test_a_slow_reward_is_not_searched():
    asked = []

    class Slow:
        def score(self, candidates):
            asked.extend(candidates)
            time.sleep(0.04)
            return [0] * len(candidates)

    context = rules_of(settings(), summary_terms=[Term("judge", 1, Slow())])
    assert reachable.reachable([prepared("It rained. It froze. It thawed.", "It froze.")], context) == (0, {})
    assert len(asked) == 1
