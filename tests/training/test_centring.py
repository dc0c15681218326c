from itertools import zip_longest

import numpy as np
import pytest
from documents import prepared, random_networks, rules_of, vocabulary

from rl_summ.envs.batched import BatchedEnv
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.options import with_drafts
from rl_summ.forecast.reading import read
from rl_summ.training.centring import centre_rewards

STOP = -1
EXAMPLE = prepared("Red fox runs. Blue bird sings. Green frog sits.", "Red fox runs\nBlue bird sings")


def paid_beyond_rouge(overrides, *plays, coherence=None):
    """Each play's rewards, less those of the same play when only ROUGE is paid."""
    rewards = []
    for each in (overrides, {}):
        networks = random_networks({"manager.actions": "copy", "decoding.readable": False, **each})
        env = BatchedEnv(rules_of(config := networks.config, coherence=coherence))
        env.reset(with_drafts(read(networks, [ManagerInput.of(EXAMPLE, vocabulary())]), {}), len(plays))
        for sentences in zip_longest(*plays, fillvalue=STOP):
            env.step(np.array([[0 if each == STOP else 1 + 2 * each for each in sentences]]))
        bonuses = centre_rewards(env.groups, config, steps=3)
        rewards.append([sum(both) for each, own in zip(env.episodes, bonuses) for both in zip(each.rewards, own)])
    return [with_it - without for with_it, without in zip(*rewards)]


def test_a_pick_earns_only_what_its_workers_reward_has_over_the_others_at_that_step():
    overrides = {"worker_reward_weight": 0.6, "rl.centre_worker_reward": True}
    half = 0.6 * (7 / 3) / 2  # A whole match scores 7 / 3, and the frog 0.
    assert paid_beyond_rouge(overrides, [0, 1, STOP], [2, STOP]) == pytest.approx([half, 0, 0, -half, 0], abs=1e-6)


def test_a_pair_earns_only_what_it_has_over_the_mean_and_the_opening_nothing():
    def coherence(pairs):
        return [0.9 if earlier is None else 0.5 if "Blue" in later else 0.2 for earlier, later in pairs]

    overrides = {"coherence_weight": 2, "rl.centre_coherence": True}
    paid = paid_beyond_rouge(overrides, [0, 1, 2], [2, 0, STOP], [1, STOP], coherence=coherence)
    assert paid == pytest.approx([0, 0.4, -0.2, 0, -0.2, 0, 0, 0], abs=1e-6)
