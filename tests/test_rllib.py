"""Our envs and modules under RLlib's own checker, runner and learner."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from documents import SAMPLE, random_networks
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

from rl_summ import InputError, Summarizer
from rl_summ.config.loading import changed
from rl_summ.io.storage import Folder
from rl_summ.policies.stored import load_model, save_model
from rl_summ.rllib import ManagerWorkerEnv, module_spec
from rl_summ.text.sentences import one_line

AGENTS = ("manager", "worker")


def two_agents(env_config, specs):
    config = PPOConfig().environment(ManagerWorkerEnv, env_config=env_config)
    config.multi_agent(policies=set(specs), policy_mapping_fn=lambda agent, *_, **__: agent)
    return config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=specs)).env_runners(num_env_runners=0)


@pytest.mark.parametrize("settings", [{}, {"manager.sees_draft": True}, {"task": "take_or_skip"}])
def test_rllib_accepts_the_env_and_random_agents_stay_inside_its_spaces(settings):
    env = ManagerWorkerEnv({"settings": settings})
    check_multiagent_environments(env)
    for seed in range(5):
        observations, done = env.reset(seed=seed)[0], False
        while not done:
            [(agent, seen)] = observations.items()
            assert seen in env.observation_spaces[agent]
            action = ("Ça va.", "") if agent == "worker" else env.action_spaces[agent].sample(seen["action_mask"])
            assert action in env.action_spaces[agent]
            observations, _, terminateds, _, infos = env.step({agent: action})
            assert not any(info["invalid_action"] for info in infos.values())
            done = terminateds["__all__"]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="not 'source'"):
        ManagerWorkerEnv({"source": "news.csv"})
    with pytest.raises(InputError, match="not 'critic'"):
        module_spec("critic")


@pytest.mark.parametrize(
    "overrides",
    [
        {"manager.sees_draft": False, "decoding.stop_rule": "best_pick", "worker.may_copy": True},
        {"manager.sees_draft": True, "decoding.stop_rule": "going_on", "worker.may_copy": False},
    ],
    ids=["blind", "drafts first"],
)
def test_the_stock_runner_gives_the_greedy_summaries_that_validation_and_users_get(tmp_path, overrides):
    networks = random_networks(overrides | {"worker.break_even": 0.9, "decoding.rewrite_bias": 5})
    networks.manager.head.markers.data *= -1  # So that this manager favours rewriting.
    save_model(networks.blueprint, networks.weights(), Folder.at(tmp_path))
    config = two_agents({"model": tmp_path}, {agent: module_spec(agent, model=tmp_path) for agent in AGENTS})
    episodes = MultiAgentEnvRunner(config.env_runners(num_envs_per_env_runner=4)).sample(num_episodes=24, explore=False)

    articles, model, actions = {row["id"]: row["article"] for row in SAMPLE}, Summarizer.load(tmp_path), set()
    for episode in episodes:
        opening, *_, last = episode.agent_episodes["manager"].get_infos()
        expected = model.summarize(articles[opening["id"]])
        assert last["summary"] == expected.text
        actions.update(sentence.action for sentence in expected.sentences)
    assert actions == {"copy", "rewrite"}


TOWNS = {"Marlow": 900, "Pellam": 4000, "Orrby": 75}
MODELS = {
    "planner": lambda: load_model(None),
    "pointer": lambda: random_networks({"manager.sees_draft": False, "decoding.stop_bias": -1}),
    "pointer with drafts": lambda: random_networks({"decoding.stop_bias": -1}),
    "take or skip": lambda: random_networks({"coherence_weight": 0, "decoding.stop_bias": -1}, "rnes"),
}


def at_a_beam_of_one(location):
    summarizer = Summarizer.load(location)
    summarizer._model.config = changed(summarizer._model.config, {"decoding.beam_size": 1})
    return summarizer


def player(name, model, **options):
    env, spec = gymnasium.make(f"rl_summ.envs:{name}", model=model, **options), module_spec(model=model)
    module = replace(spec, observation_space=env.observation_space, action_space=env.action_space).build()

    def play(**asked):
        (seen, about), done = env.reset(options=asked), False
        while not done:
            assert seen in env.observation_space
            batch = {key: [each] if isinstance(each, str) else torch.tensor(each)[None] for key, each in seen.items()}
            seen, _, done, _, info = env.step(module.forward_inference({"obs": batch})["actions"].item())
        assert not info["invalid_action"]
        return about["id"], info["summary"]

    return play


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_plays_the_gymnasium_env_as_summarizer_does_at_a_beam_of_one(tmp_path, kind):
    networks, location = MODELS[kind](), "builtin" if kind == "planner" else tmp_path
    if kind != "planner":
        save_model(networks.blueprint, networks.weights(), Folder.at(tmp_path))
    name = "TakeOrSkip-v0" if kind == "take or skip" else "CopyOrRewrite-v0"
    summarizer, play = at_a_beam_of_one(location), player(name, location)
    # For a length or a query, `Summarizer` lets a take-or-skip model pick in any order, which its env cannot.
    steered = [{"words": 50}, {"sentences": 2}, {"query": "Who said what?"}, {"query": "the town", "max_words": 60}]
    steered.append({"sentences": 5, "max_sentences": 2})
    articles, lengths = {row["id"]: row["article"] for row in SAMPLE}, set()
    for index, asked in enumerate([{}, {}, {"max_words": 45}, *([{}] * 4 if kind == "take or skip" else steered)]):
        id, summary = play(index=index, **asked)
        expected = summarizer.summarize(articles[id], **asked).sentences
        assert summary.split("\n") == [one_line(each.text) for each in expected]
        lengths.add(len(expected))
    assert max(lengths) > 1


def test_the_packaged_model_plays_passages_as_summarizer_does(save):
    passages = [f"{town}\n\nIt has {size} people. The market opens on Fridays." for town, size in TOWNS.items()]
    rows = [
        {"id": town, "passages": passages, "query": f"How many people has {town}?", "summary": "Few."} for town in TOWNS
    ]
    for split in ("train", "validation"):
        data = Path(save(f"{split}.jsonl", "\n".join(map(json.dumps, rows)))).parent
    summarizer, play = at_a_beam_of_one(None), player("CopyOrRewrite-v0", "builtin", data=data)
    for index, row in enumerate(rows):
        town, summary = play(index=index, max_sentences=1)
        assert summary == summarizer.summarize(passages, query=row["query"], max_sentences=1).text
        assert summary == f"{town}: It has {TOWNS[town]} people."


def test_the_programs_of_the_docs_run(capsys):
    page = (Path(__file__).parents[1] / "docs/rllib.md").read_text(encoding="utf-8")
    programs = [each for each in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "print(" in each]
    assert len(programs) == 2
    for program in programs:
        exec(program, {})
        assert len(capsys.readouterr().out.split()) > 10


def test_stock_ppo_trains_the_manager_beside_an_exploring_worker(embedded_ray):
    settings = {"manager": {"sees_draft": True, "hidden_size": 4}, "worker": {"may_copy": False, "hidden_size": 4}}
    config = two_agents({"settings": settings}, {agent: module_spec(agent, settings=settings) for agent in AGENTS})
    config.multi_agent(policies_to_train=["manager"]).training(train_batch_size=64, minibatch_size=32, num_epochs=1)
    algorithm = config.env_runners(batch_mode="complete_episodes").build_algo()
    try:
        weight = algorithm.get_module("manager").network.scorer.pick_score.weight
        before, result = weight.clone(), algorithm.train()
        assert (weight != before).any()
    finally:
        algorithm.stop()
    assert result["env_runners"]["agent_steps"]["worker"] > 0


@pytest.mark.parametrize("name", ["CopyOrRewrite-v0", "TakeOrSkip-v0"])
def test_stock_ppo_learns_which_sentence_is_wanted(embedded_ray, tmp_path, name):
    rng = random.Random(0)
    with (tmp_path / "toy.jsonl").open("w") as file:
        for number in range(40):
            wanted = f"Keep this item {number}."
            sentences = rng.sample([wanted, "Skip all junk here.", "Drop such noise now.", "Pass over those words."], 4)
            print(json.dumps({"text": " ".join(sentences), "summary": wanted}), file=file)
    env_config = {"data": tmp_path / "toy.jsonl", "settings": {"data": {"max_sentences": 8, "max_tokens": 8}}}
    config = PPOConfig().environment(f"rl_summ.envs:{name}", env_config=env_config).debugging(seed=0)
    config.rl_module(rl_module_spec=module_spec(settings={"manager.hidden_size": 8}))
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=16)
    algorithm = config.training(lr=0.01, train_batch_size=256, minibatch_size=64, num_epochs=3).build_algo()
    try:
        for _ in range(8):
            algorithm.train()
        episodes = algorithm.env_runner.sample(num_episodes=20, explore=False)
    finally:
        algorithm.stop()
    infos = [episode.get_infos() for episode in episodes]
    assert not any(info["invalid_action"] for _, *steps in infos for info in steps)
    assert np.mean([steps[-1]["summary"] == steps[0]["reference"] for steps in infos]) > 0.8


def test_a_module_that_is_shown_numbers_answers_as_if_it_read_each_row_alone_and_anew():
    env, spec = gymnasium.make("rl_summ.envs:CopyOrRewrite-v0"), module_spec(settings={"manager.hidden_size": 8})
    spec.observation_space, spec.action_space = env.observation_space, env.action_space
    seen = [each for index in (0, 1) for each in (env.reset(options={"index": index})[0], env.step(1)[0])]
    module = spec.build()

    def logits(module, *rows):
        batch = {"obs": {key: torch.as_tensor(np.stack([seen[row][key] for row in rows])) for key in seen[0]}}
        return module.forward_exploration(batch)["action_dist_inputs"]

    with torch.no_grad():
        alone = torch.cat([logits(module, row) for row in range(4)])
        torch.testing.assert_close(logits(module, 3, 0, 1, 2, 1), alone[[3, 0, 1, 2, 1]])
        logits(module, 0)
        module.network.encoder.sentence.bias += 1  # In the middle of an episode.
        fresh = spec.build()
        fresh.load_state_dict(module.state_dict())
        assert not torch.allclose(logits(fresh, 1), alone[1])
        torch.testing.assert_close(logits(module, 1), logits(fresh, 1))
