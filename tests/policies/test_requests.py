"""Episodes that are asked for a length or a query."""

from dataclasses import replace

import numpy as np
from documents import asking, mixed_lengths, random_networks, sampled, settings

from rl_summ.data.batch import join
from rl_summ.training.random_requests import with_random_requests


def test_the_learner_rescores_a_steered_batch_as_it_was_sampled():
    networks = random_networks({"rl.length_share": 0.5, "rl.query_share": 0.5}, "hysum")
    examples = with_random_requests(mixed_lengths() * 2, networks.config, seed=1)
    assert {(each.request.has_length, bool(each.request.query)) for each in examples} >= {(True, False), (False, True)}
    rows = join([sampled(networks, part).rows["manager"] for part in (examples[:1], examples[1:])])
    replay = networks.manager.replay(networks.manager.tensors(rows))
    np.testing.assert_allclose(replay.log_probs.detach()[rows["active"]], rows["log_probs"][rows["active"]], atol=1e-4)


def test_sampled_episodes_have_the_length_that_was_asked_for():
    networks = random_networks({"manager.actions": "copy"}, "hysum")
    totals = sampled(networks, asking(mixed_lengths()[:4], sentences=3)).totals
    assert totals["sentences"] == 3 * totals["episodes"]


def test_a_practice_query_is_rewarded_against_the_sentence_that_it_came_from():
    example = replace(mixed_lengths()[0], summary="red green blue\nup down left")
    steered = with_random_requests([example] * 20, settings({"rl.query_share": 1}, "hysum"), seed=0)
    assert {each.summary for each in steered} == {"red green blue", "up down left"}
    assert all(set(each.request.query.split()) <= set(each.summary.split()) for each in steered)
