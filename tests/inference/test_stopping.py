"""When the pointer stops, and what a sentence's second version does to that."""

import pytest
import torch
from documents import asking, mixed_lengths, prepared, random_networks

from rl_summ.inference.decoding import decode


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
    manager = random_networks({"manager.sees_draft": False, "decoding.stop_rule": rule}).manager
    batch = manager.tensors(manager.rows([prepared("Yes. No.", "Yes.")]))
    decoder = manager.head.start(manager.encode(batch), batch, 1)
    copy_and_rewrite_of_each = torch.tensor([0.35, 0.05, 0.28, 0.32])
    *earlier, now = (
        torch.cat([torch.tensor([p]), (1 - p) * copy_and_rewrite_of_each]).log()[None, None] for p in stops
    )
    for log_probs in earlier:
        decoder.advance(torch.tensor([[1]]), log_probs)
    assert manager.head.greedy(decoder, now) == expected


@pytest.mark.parametrize("share_odds", [True, False])
def test_two_versions_can_share_the_odds_that_pretraining_gave_one(share_odds):
    def chance_of_stopping(settings):
        manager = random_networks({"manager.sees_draft": False, **settings}).manager
        manager.head.markers.data.zero_()
        manager.head.history.data.zero_()
        batch = manager.tensors(manager.rows(mixed_lengths()[:4]))
        decoder = manager.head.start(manager.encode(batch), batch, 1)
        manager.head.follow(decoder, torch.ones(4, 1, dtype=torch.long))
        return decoder.log_probs()[:, 0, 0].exp()

    one, two = chance_of_stopping({"manager.actions": "copy"}), chance_of_stopping({"manager.share_odds": share_odds})
    assert two.tolist() == pytest.approx(
        (one if share_odds else one / (2 - one)).tolist(), rel=1e-4 if share_odds else 0.1
    )


def test_a_word_limit_does_not_leave_only_a_sentence_that_points_back():
    text = "The harbour board voted on Friday to dredge the north channel before winter. They gave no other details."
    [summary] = decode(random_networks({"manager.actions": "copy"}), asking([prepared(text, "x")], max_words=8))
    assert summary.text == "The harbour board voted on Friday to dredge"


def test_a_rewrite_appears_once(monkeypatch):
    networks = random_networks({"manager.actions": "rewrite", "decoding.stop_bias": -99})
    monkeypatch.setattr(networks.worker, "rewrite", lambda sentences, _: [["Sales rose."]] * len(sentences))
    [summary] = decode(networks, mixed_lengths()[:1])
    assert summary.text == "Sales rose."
