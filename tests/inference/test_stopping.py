"""When the pointer stops, and what a sentence's second version does to that."""

import numpy as np
import pytest
from documents import SAMPLE, mixed_lengths, random_networks

from rl_summ import Summarizer
from rl_summ.config.schema import Decoding
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.options import set_out
from rl_summ.policies.greedy import Greedy


@pytest.mark.parametrize(
    "rule, stops, expected",
    [
        ("best_pick", [0.4], 0),
        ("best_pick", [0.4, 0.2], 4),
        ("going_on", [0.4], 4),
        ("going_on", [0.6], 0),
        ("going_on", [0.2, 0.3], 4),  # 0.8 * 0.7 of sampled episodes would go on.
        ("going_on", [0.3, 0.3], 0),
    ],
)
def test_stopping_is_compared_with_the_best_pick_or_with_going_on(rule, stops, expected):
    greedy, copy_and_rewrite_of_each = Greedy(Decoding(stop_rule=rule), np.array([False])), [0.35, 0.05, 0.28, 0.32]
    for stop in stops:
        log_probs = np.log([[[stop, *np.multiply(1 - stop, copy_and_rewrite_of_each)]]])
        preferred = greedy.prefer(log_probs, np.ones((1, 1, 5), bool), np.zeros((1, 1, 1), int))
    assert preferred.action == expected


@pytest.mark.parametrize("share_odds", [True, False])
def test_two_versions_can_share_the_odds_that_pretraining_gave_one(share_odds):
    def chance_of_stopping(settings):
        networks = random_networks({"manager.sees_draft": False, "decoding.readable": False, **settings})
        networks.manager.head.markers.data.zero_()
        options = set_out(networks, [ManagerInput.of(each, networks.vocabulary) for each in mixed_lengths()[:4]])
        allowed = np.insert(options.limits["exists"], 0, True, 1)[:, None]
        state = {"picks": np.ones((4, 1, 1), int), "allowed": allowed, "history": np.zeros((4, 1, 2), np.float32)}
        return np.exp(networks.run("judge", options.rows | options.outputs | state)["log_probs"][:, 0, 0])

    one, two = chance_of_stopping({"manager.actions": "copy"}), chance_of_stopping({"manager.share_odds": share_odds})
    assert two == pytest.approx(one if share_odds else one / (2 - one), rel=1e-4 if share_odds else 0.1)


def test_a_word_limit_does_not_leave_only_a_sentence_that_points_back():
    text = "The harbour board voted on Friday to dredge the north channel before winter. They gave no other details."
    summary = Summarizer(random_networks({"manager.actions": "copy"})).summarize(text, max_words=8)
    assert summary.text == "The harbour board voted on Friday to dredge…"


@pytest.mark.parametrize("sees_draft", [True, False])
def test_a_rewrite_appears_once(sees_draft):
    networks = random_networks({"manager": {"actions": "rewrite", "sees_draft": sees_draft}, "decoding.stop_bias": -99})
    networks.worker.rewrite = lambda sentences, _: [["Sales rose."]] * len(sentences)
    assert Summarizer(networks).summarize(SAMPLE[0]["article"]).lines.count("Sales rose.") == 1
