"""When the pointer stops, and what a sentence's second version does to that."""

import pytest
import torch
from documents import mixed_lengths, random_networks


@pytest.mark.parametrize(
    "rule, stop, expected", [("best_pick", 0.4, 0), ("going_on", 0.4, 4), ("going_on", 0.6, 0), ("best_pick", 0.2, 4)]
)
def test_stopping_is_compared_with_the_best_pick_or_with_going_on(rule, stop, expected):
    head = random_networks({"manager.sees_draft": False, "decoding.stop_rule": rule}).manager.head
    copy_and_rewrite_of_two_sentences = (1 - stop) * torch.tensor([0.35, 0.05, 0.28, 0.32])
    assert head.greedy(torch.cat([torch.tensor([stop]), copy_and_rewrite_of_two_sentences]).log()) == expected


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
