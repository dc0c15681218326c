import math

import documents
import pytest
import torch
from documents import asking, mixed_lengths, prepared, random_networks, settings

from rl_summ.data.batch import join
from rl_summ.training import rewrites
from rl_summ.training.objectives.a2c import A2C
from rl_summ.training.objectives.advantages import discounted_returns, group_baseline
from rl_summ.training.objectives.ppo import PPO
from rl_summ.training.sample_batches import RunnerBatch, deal

BLIND = {"manager.sees_draft": False, "worker.may_copy": True}
REVIEWING = {"manager.sees_draft": True, "worker.may_copy": False}
VARIANTS = [
    ("hysum", {}),
    ("hysum", {"manager.actions": "copy"}),
    ("hysum-pointer", {**BLIND, "worker.break_even": 0.5}),
    ("hysum-pointer", REVIEWING),
    ("hysum-pointer", {**BLIND, "manager.history": False, "marker_scale": 100, "worker.kind": "pointer_generator"}),
    (
        "hysum-pointer",
        {"manager.actions": "rewrite", "manager.words": "lstm", "manager.features": False, "worker.break_even": 0.5},
    ),
    ("rnes", {"manager.words": "cnn", "manager.context": "gru"}),
]


def with_cuts():
    """Documents in which each sentence can be cut in several ways, among the others."""
    deeds = [
        ("Ann Lee", "shop", "opened a farm"),
        ("Bob Hall", "hotel", "sold a boat"),
        ("Carl Smith", "mill", "won a prize"),
    ]
    text = " ".join(f"{name}, who runs the {place}, {deed} on Monday." for name, place, deed in deeds)
    first, last = (
        prepared(text, summary) for summary in ("Ann Lee opened a farm on Monday.", "Bob Hall runs the hotel.")
    )
    return [first, *mixed_lengths()[1:], last]


def sampled(networks, examples, seed=0):
    return documents.sampled(networks, examples, seed).rows


def manager_terms(outputs, batch, config):
    return A2C(config).terms("manager", outputs if isinstance(outputs, dict) else outputs._asdict(), batch)


def worker_terms(outputs, batch):
    return A2C(settings()).terms("worker", outputs, batch)


def log_prob_errors(replay, batch):
    return (replay.log_probs - batch["log_probs"])[batch["active"]].abs()


def test_returns_by_hand():
    assert discounted_returns(torch.tensor([1.0, 2.0, 4.0]), 0.5).tolist() == [3, 4, 4]


def test_group_baseline_by_hand():
    """The last episode has ended after one step."""
    errors = torch.tensor([[[2.0, 1.0], [4.0, 3.0], [6.0, 9.0]]])
    active = torch.tensor([[[True, True], [True, True], [True, False]]])
    assert group_baseline(errors, active)[active].tolist() == [5, 3, 4, 1, 3]


def test_identical_episodes_have_no_advantage_under_any_discount():
    returns = discounted_returns(torch.tensor([1.0, 0.0, 4.0]).expand(1, 3, 3), 0.5)
    assert group_baseline(returns, torch.ones(1, 3, 3, dtype=torch.bool)).tolist() == returns.tolist()


def pick_by_pick(values):
    """Of one episode, with nothing for the finished summary."""
    return torch.tensor([[[[value, 0.0] for value in values]]])


def one_episode(ratios, rewards, values):
    log_probs = torch.tensor([[ratios]]).log().sub(1).requires_grad_()
    outputs = dict.fromkeys(("entropy", "version_entropy"), torch.zeros_like(log_probs))
    outputs |= {"log_probs": log_probs, "values": pick_by_pick(values), "supervised_loss": torch.zeros(1)}
    batch = {"rewards": pick_by_pick(rewards), "bonus": 0, "count": 1, "log_probs": -torch.ones_like(log_probs)}
    return outputs, batch | {"active": torch.ones_like(log_probs, dtype=torch.bool)}


@pytest.mark.parametrize("baseline, advantages", [("critic", [1.5, 1.0]), ("none", [2.0, 2.0])])
def test_advantages_by_hand(baseline, advantages):
    outputs, batch = one_episode([1.0] * 3, [1.0, 2.0, 0.0], [0.5, 1.0, 9.0])
    log_probs = torch.tensor([[[-1.0, -2.0, -9.0]]], requires_grad=True)
    outputs |= {"log_probs": log_probs, "entropy": torch.ones(1, 1, 3)}
    batch |= {"log_probs": log_probs.detach(), "active": torch.tensor([[[True, True, False]]])}
    config = settings({**BLIND, "discount": 0.5, "rl.baseline": baseline, "rl.entropy_weight": 0.25})
    terms = manager_terms(outputs, batch, config)
    terms["loss"].backward()
    assert (-log_probs.grad).flatten().tolist() == [*advantages, 0]
    assert terms["critic_error"].item() == sum(advantage**2 for advantage in advantages)
    assert terms["loss"].item() == advantages[0] + 2 * advantages[1] + terms["critic_error"].item() - 0.5


def figures_of(objective, terms):
    return objective.figures({f"manager/{name}": term.item() for name, term in terms.items()})


def test_ppo_by_hand():
    """The returns are 1, 1, -1 and -1. A ratio stops gaining once it has moved past the clip in its advantage's way."""
    ratios = [1.5, 0.9, 1.5, 0.5]
    outputs, batch = one_episode(ratios, [0.0, 2.0, 0.0, -1.0], [0.0] * 4)
    ppo = PPO(settings({**BLIND, "rl.baseline": "critic", "rl.critic_weight": 0.5}))
    terms = ppo.terms("manager", outputs, batch)
    terms["loss"].backward()
    assert terms["loss"].item() == pytest.approx(-(1.2 + 0.9 - 1.5 - 0.8) + 0.5 * 4)
    assert outputs["log_probs"].grad.flatten().tolist() == pytest.approx([0, -0.9, 1.5, 0])
    figures = figures_of(ppo, terms)
    assert figures["manager/clipfrac"] == 0.75
    assert figures["manager/approx_kl"] == pytest.approx(sum(ratio - 1 - math.log(ratio) for ratio in ratios) / 4)

    later = ppo.terms("manager", outputs | {"values": pick_by_pick([1.0] * 4)}, batch)
    assert later["policy_loss"] == terms["policy_loss"] and later["critic_error"] == 8


@pytest.mark.parametrize("values, explained", [([3.0, 1.0], 1), ([7.0, 7.0], 0), ([2.5, 1.5], 0.75), ([1.0, 3.0], -3)])
def test_explained_variance_by_hand(values, explained):
    a2c = A2C(settings({**BLIND, "rl.baseline": "critic"}))
    terms = a2c.terms("manager", *one_episode([1.0, 1.0], [2.0, 1.0], values))
    assert figures_of(a2c, terms)["manager/explained_variance"] == pytest.approx(explained)


def test_an_error_that_the_critic_makes_everywhere_moves_no_policy():
    """Two documents earn 3 and 1. Whether the critic says 2 or -5 of both, each is 2 from the other."""
    for value in (2.0, -5.0):
        halves = [one_episode([1.0], [reward], [value]) for reward in (3.0, 1.0)]
        outputs, batch = (
            {key: torch.cat([one[key], other[key]]) if torch.is_tensor(one[key]) else one[key] for key in one}
            for one, other in zip(*halves)
        )
        A2C(settings({**BLIND, "rl.baseline": "critic"})).terms("manager", outputs, batch)["loss"].sum().backward()
        assert [-own["log_probs"].grad.item() for own, _ in halves] == [2, -2]


def test_a_picks_bonus_moves_its_own_advantage_alone():
    outputs, batch = one_episode([1.0, 1.0], [0.0, 1.0], [0.0, 0.0])
    config = settings({**BLIND, "rl.baseline": "critic"})
    manager_terms(outputs, batch | {"bonus": torch.tensor([0, 0.5])}, config)["loss"].backward()
    assert (-outputs["log_probs"].grad).flatten().tolist() == [1, 1.5]


def test_self_critic_by_hand():
    log_probs = torch.tensor([[-1.0, -2.0]])
    batch = {"gains": torch.tensor([[0.5, -1.0]]), "log_probs": log_probs, "count": torch.ones(1)}
    assert worker_terms({"log_probs": log_probs}, batch)["loss"].tolist() == [-1.5]


@pytest.mark.parametrize("preset, overrides", VARIANTS)
def test_the_learner_reproduces_the_samplers_log_probabilities(preset, overrides):
    networks, examples = random_networks(overrides | {"rl.episodes": 16}, preset), with_cuts()
    examples[1:3] = asking(examples[1:2], words=30) + asking(examples[2:3], query="Who said it?")
    for tensor in networks.worker.parameters() if networks.worker else ():
        tensor.data *= 0.3  # A worker that is sure of itself would draw one rewrite every time.
    parts = [sampled(networks, examples[:3]), sampled(networks, examples[3:])]
    batch = networks.manager.tensors(join([part["manager"] for part in parts]))
    error = log_prob_errors(networks.manager.replay(batch), batch)
    assert batch["log_probs"].min() < -0.5 and error.abs().max() < 1e-4
    if networks.worker:
        batch = networks.worker.tensors(join([part["worker"] for part in parts]))
        assert batch["log_probs"].min() < -1e-3 and batch["log_probs"].std(1).max() > 0
        assert (networks.worker.log_probs(batch) - batch["log_probs"]).abs().max() < 1e-4


@pytest.mark.parametrize("preset, overrides", VARIANTS)
def test_mixed_precision_stays_close_to_the_sampler(preset, overrides):
    networks = random_networks(overrides, preset)
    batch = networks.manager.tensors(sampled(networks, mixed_lengths())["manager"])
    # oneDNN refuses bfloat16 on a CPU without such instructions.
    with torch.autocast("cpu", torch.bfloat16), torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        outputs = networks.manager.replay(batch)
    assert 0 < log_prob_errors(outputs, batch).mean() < 0.05


@pytest.mark.parametrize("is_critic", [False, True])
def test_the_critic_and_the_policy_learn_only_from_their_own_loss(is_critic):
    networks = random_networks(preset="hysum")
    batch = networks.manager.tensors(sampled(networks, mixed_lengths())["manager"])
    replay = networks.manager.replay(batch)
    (replay.values if is_critic else manager_terms(replay, batch, networks.config)["policy_loss"]).sum().backward()
    weights = networks.manager.named_parameters()
    reached = {name.split(".")[0] for name, each in weights if each.grad is not None and each.grad.any()}
    policy = {"encoder", "ranker", "forecaster", "gain", "scorer", "log_gain_weight"}
    assert reached == ({"critic"} if is_critic else policy)


@pytest.mark.parametrize("preset, first", [("hysum", {1}), ("hysum-pointer", {1, 2})])
def test_one_sentence_beside_eighty_never_picks_padding_and_has_finite_gradients(preset, first):
    networks = random_networks({**BLIND, "rl.entropy_weight": 0.1, "rl.episodes": 32}, preset)
    long = prepared(" ".join(f"Item {number} is here." for number in range(80)), "Item 7")
    batch = networks.manager.tensors(sampled(networks, [prepared("Just this.", "This"), long])["manager"])
    assert set(batch["actions"][0, :, 0].tolist()) == first
    assert not batch["active"][0, :, 1:].any()
    for actions in batch["actions"][1].tolist():
        picked = [(action - 1) // 2 for action in actions if action]
        assert len(picked) == len(set(picked))
    manager_terms(networks.manager.replay(batch), batch, networks.config)["loss"].sum().backward()
    assert all(weight.grad.isfinite().all() for weight in networks.manager.parameters() if weight.grad is not None)


def test_a_generated_rewrite_that_falls_back_to_the_copy_earns_nothing(monkeypatch):
    networks = random_networks({"worker.kind": "pointer_generator", "manager.actions": "rewrite"})
    explore = networks.worker.explore

    def failing(sentences, samples, generator):
        copies = [[sentence.text] * samples for sentence in sentences]
        return explore(sentences, samples, generator)._replace(greedy=["Nothing."] * len(sentences), sampled=copies)

    monkeypatch.setattr(networks.worker, "explore", failing)
    assert sampled(networks, mixed_lengths())["worker"]["gains"].max() == 0


def test_the_logged_rewrites_are_those_that_changed_the_sentence(monkeypatch):
    networks = random_networks({**REVIEWING, "manager.actions": "rewrite", "manager.max_picks": 1})
    explore = networks.worker.explore

    def changing_yes_and_no(sentences, samples, generator):
        drafts = ["Maybe." if len(sentence.text) < 5 else sentence.text for sentence in sentences]
        return explore(sentences, samples, generator)._replace(greedy=drafts)

    monkeypatch.setattr(networks.worker, "explore", changing_yes_and_no)
    totals = documents.sampled(networks, mixed_lengths()[-2:]).totals
    assert (totals["sentences"], totals["rewrites"]) == (16, 8)


def gradients(network, loss):
    network.zero_grad()
    loss.backward()
    return {name: weight.grad for name, weight in network.named_parameters()}


def test_episodes_that_share_a_path_replay_as_each_does_alone():
    networks = random_networks({**BLIND, "rl.episodes": 24, "rl.entropy_weight": 0.1, "rl.baseline": "none"})
    manager = networks.manager
    manager.head.history.data.normal_()
    batch = manager.tensors(sampled(networks, mixed_lengths())["manager"])
    assert all(1 < len(actions[:, 0].unique()) < 24 for actions in batch["actions"][1:])
    assert batch["active"][..., -1].any() and not batch["active"][..., -1].all()

    def loss(episodes):
        part = batch | {
            key: batch[key][:, episodes] for key in ("actions", "action_masks", "active", "rewards", "bonus")
        }
        part["log_probs"] = batch["log_probs"][:, episodes]
        replay = manager.replay(part)
        return (manager_terms(replay, part, networks.config)["loss"].mean() + replay.values[part["active"]].sum()) / 24

    together, alone = loss(slice(None)), sum(loss([episode]) for episode in range(24))
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(gradients(manager, together), gradients(manager, alone))


def test_documents_whose_episodes_are_over_can_be_left_out_of_later_steps():
    networks, examples = random_networks({}, "hysum"), with_cuts()
    examples = [*asking(examples[:1], sentences=3), *asking(examples[1:], sentences=1)]
    manager, rows = networks.manager, sampled(networks, examples)["manager"]
    assert rows["active"][:, :, -1].any(1).tolist() == [True] + [False] * (len(examples) - 1)

    def loss(documents):
        batch = manager.tensors({key: array[documents] for key, array in rows.items()})
        return manager_terms(manager.replay(batch), batch, networks.config)["loss"].sum()

    together, alone = loss(slice(None)), sum(loss([document]) for document in range(len(examples)))
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(gradients(manager, together), gradients(manager, alone), rtol=1e-3, atol=1e-3)


def test_the_worker_learns_the_same_without_the_sentences_whose_samples_tie(monkeypatch):
    networks = random_networks({**BLIND, "worker.break_even": 0.5})
    for tensor in networks.worker.parameters():
        tensor.data *= 0.02  # So that it samples several sets of cuts.

    def update():
        parts = [sampled(networks, examples) for examples in (with_cuts()[:3], with_cuts()[3:])]
        [share] = deal([RunnerBatch.of(rows, {}) for rows in parts], 1)
        batch = networks.worker.tensors(dict(share.batch()["worker"]))
        losses = worker_terms({"log_probs": networks.worker.log_probs(batch)}, batch)["loss"]
        return len(losses), gradients(networks.worker, (losses * batch["weight"]).sum())

    few, tuned = update()
    monkeypatch.setattr(rewrites, "_with_gradient", lambda rows: rows)
    many, plain = update()
    assert few < many and plain["adjustment.weight"].abs().max() > 1e-4
    torch.testing.assert_close(tuned, plain, atol=1e-7, rtol=1e-4)


def test_aligned_sentences_teach_the_worker_whatever_the_manager_picks(monkeypatch):
    monkeypatch.setattr(rewrites, "_with_gradient", lambda rows: rows)
    networks, examples = random_networks({"rl.worker_sentences": "aligned"}), mixed_lengths()
    expected = [int(example.lengths[index]) for example in examples for index, _ in example.rewrite_pairs()]
    rows = sampled(networks, examples)["worker"]
    assert sorted(rows["lengths"][rows["count"] > 0].tolist()) == sorted(expected)
