import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from documents import SAMPLE, prepared, problem_of, settings
from gymnasium.utils.env_checker import check_env
from rouge_score.rouge_scorer import RougeScorer

from rl_summ.common.errors import InputError
from rl_summ.envs.batched import BatchedEnv
from rl_summ.envs.multi_agent import TurnTakingEnv
from rl_summ.forecast.options import with_drafts

N, STOP = 100, 200
DOCUMENT = ("Red fox runs far away. Blue bird sings. Green frog sits.", "Red fox runs\nBlue bird sings")
ORACLE = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)

BLIND = {"manager.sees_draft": False}


def start(overrides=None, document=DOCUMENT, preset="hysum-pointer", **more):
    config = settings(BLIND | (overrides or {}), preset)
    env = TurnTakingEnv({"problem": problem_of(config, [prepared(*document)], **more)})
    env.first, _ = env.reset()
    return env


def allowed(observations):
    return np.flatnonzero(observations["manager"]["action_mask"]).tolist()


def gym(save, text, name="CopyOrRewrite-v0", **options):
    for split in ("train", "validation"):
        path = save(f"{split}.jsonl", json.dumps({"text": text, "summary": "Red fox runs."}))
    return gymnasium.make(f"rl_summ.envs:{name}", data=Path(path).parent, **options)


def play(env, *actions):
    return [env.step({"worker" if isinstance(action, tuple) else "manager": action}) for action in actions]


@pytest.mark.parametrize("name", ["CopyOrRewrite-v0", "TakeOrSkip-v0"])
def test_gymnasium_accepts_the_env(name):
    check_env(gymnasium.make(f"rl_summ.envs:{name}").unwrapped)


@pytest.mark.parametrize(
    "name, options, weights",
    [
        ("CopyOrRewrite-v0", {"rewriter": lambda text: " ".join(text.split()[:6])}, (1 / 3, 1, 1)),
        ("CopyOrRewrite-v0", {}, (1 / 3, 1, 1)),
        ("CopyOrRewrite-v0", {"settings": {"decoding.order": "pick"}}, (1 / 3, 1, 1)),
        ("TakeOrSkip-v0", {}, (0.4 / 3, 1 / 3, 0.5 / 3)),
    ],
)
def test_a_random_agents_rewards_sum_to_its_summarys_score(name, options, weights):
    env = gymnasium.make(f"rl_summ.envs:{name}", **options)
    env.action_space.seed(0)
    for seed in range(20):
        observation, about = env.reset(seed=seed)
        total, done = 0, False
        while not done:
            observation, reward, done, _, info = env.step(env.action_space.sample(observation["action_mask"]))
            assert observation in env.observation_space and not info["invalid_action"]
            total += reward
        scores = ORACLE.score(about["reference"], info["summary"]).values()
        assert info["summary"]
        assert total == pytest.approx(sum(weight * score.fmeasure for weight, score in zip(weights, scores)))


def test_rewards_read_a_passages_title_where_a_reader_would(save):
    passages = ["Marlow Bridge\n\nIt opened in 1832. It closed in 1990.", "Depot\n\nThe depot burnt down."]
    rows = [{"passages": [*passages, f"Row {number} ends here."], "summary": "It opened."} for number in range(12)]
    env = gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", data=save("rows.jsonl", "\n".join(map(json.dumps, rows))))
    env.reset(options={"index": 0, "sentences": 3})
    *_, info = [env.step(action) for action in (0, 1, 2)][-1]
    assert info["summary"] == "Marlow Bridge: It opened in 1832.\nIt closed in 1990.\nThe depot burnt down."


def test_the_test_split_is_read_in_the_training_splits_words(tmp_path):
    for split, rows in {"train": SAMPLE[:8], "validation": SAMPLE[8:10], "test": SAMPLE[:1]}.items():
        (tmp_path / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    train, test = (gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", data=tmp_path, split=s) for s in ("train", "test"))
    assert test.unwrapped.document_count == 1
    np.testing.assert_equal(test.reset(), train.reset(options={"index": 0}))
    with pytest.raises(InputError, match="has no split 'test'"):
        gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", split="test")


def test_an_unknown_setting_is_named():
    with pytest.raises(InputError, match="discont"):
        gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", settings={"discont": 1})


def test_the_mask_hides_padding_an_early_stop_and_both_versions_of_a_pick():
    env = start()
    assert allowed(env.first) == [0, 1, 2, N, N + 1, N + 2]
    assert allowed(play(env, N + 1)[0].observations) == [0, 2, N, N + 2, STOP]


def test_a_forbidden_action_ends_the_episode_unpaid():
    step = play(start(), 50)[0]
    assert step.terminateds["__all__"] and step.rewards["manager"] == 0


def test_rewards_worked_by_hand():
    env = start({"worker_reward_weight": 0.5, "rl.worker_objective": "sentence"})
    steps = play(env, N, 1, 2, ("Red fox runs.", "Red fox."))
    assert list(steps[2].observations) == ["worker"] and steps[2].observations["worker"]["sentence"] == 0
    first = (2 / 3) / 3 + 4 / 7 + 2 / 3  # 3 of 3 + 6 words, 2 of 2 + 5 bigrams
    both, all_three = 7 / 3, 0.8 / 3 + 10 / 13 + 0.8
    # Each of the first two matches a reference sentence in full; none is left for the third.
    assert env._one.episode.rewards == pytest.approx([first + 7 / 6, both - first + 7 / 6, all_three - both])
    assert sum(step.rewards["manager"] for step in steps) == pytest.approx(sum(env._one.episode.rewards))
    assert steps[-1].rewards["worker"] == pytest.approx((0.8 / 3 + 2 / 3 + 0.8) - 7 / 3)


def test_the_summary_objective_compares_whole_summaries():
    env = start({"rl.worker_objective": "summary"})
    steps = play(env, N, 1, STOP, ("Red fox.", "Red fox runs."))
    assert steps[-1].rewards["worker"] == pytest.approx(7 / 3 - (10 / 11 / 3 + 6 / 9 + 10 / 11))


def test_coherence_scores_the_final_text_in_its_final_order_in_one_call():
    calls = []

    def coherence(pairs):
        calls.append(pairs)
        return [0.5 if earlier is None else -0.25 for earlier, _ in pairs]

    def rewards(weight):
        problem = start({"coherence_weight": weight}, coherence=coherence).problem
        env, reading = BatchedEnv(problem.context), problem.draw(np.random.default_rng(0), None)
        env.reset(with_drafts(reading, {}), episodes=2)
        for actions in ([3, 5], [2, 0], [0, 0]):  # One episode copies the second sentence and rewrites the first.
            env.step(np.array([actions]))
        env.supply({env.episodes[0]: "Fox."})
        return env.episodes[0].rewards

    assert np.subtract(rewards(2), rewards(0)) == pytest.approx([0, 1 - 0.5, 0])
    assert calls == [[(None, "Green frog sits.")], [(None, "Fox."), ("Fox.", "Blue bird sings.")]] * 2


@pytest.mark.parametrize("score, expected", [(0.4, [0.4] * 6 + [0, 0]), (0.9, [0.9, 0.9, 0.9, 0.3, 0, 0, 0, 0])])
def test_rnes_pays_coherence_at_each_take_up_to_its_caps(score, expected):
    document = (" ".join(f"Item {number} is here." for number in range(8)), "Zebra")
    overrides = {"coherence_weight": 1, "manager.max_picks": 8, "decoding.readable": False}
    env = start(overrides, document, "rnes", coherence=lambda pairs: [score] * len(pairs))
    assert [step.rewards["manager"] for step in play(env, *[1] * 8)] == pytest.approx(expected)


def test_rnes_must_take_the_last_sentence_if_it_took_none():
    assert play(start(preset="rnes"), 0, 0)[-1].observations["manager"]["action_mask"].tolist() == [0, 1]


def test_the_conventions_of_gymnasium_and_stable_baselines():
    assert gymnasium.make("rl_summ.envs:TakeOrSkip-v0", render_mode=None).unwrapped.render() is None
    env = gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", render_mode="ansi")
    _, about = env.reset(options={"index": 0})
    observation, *_ = env.step(1)
    mask = env.get_wrapper_attr("action_masks")()
    assert mask.dtype == bool and mask.tolist() == observation["action_mask"].astype(bool).tolist()
    lines = env.render().split("\n")
    assert lines[1] == f"  1 copy    {about['sentences'][1]}" and lines[-1] == about["sentences"][1]


def drafting(*drafts, overrides=None):
    """The env, and its last step, after the worker has drafted each sentence."""
    env = start({"manager.sees_draft": True, "rl.worker_objective": "summary"} | (overrides or {}))
    seen = env.first
    while "worker" in seen:
        draft = drafts[seen["worker"]["sentence"]]
        [step] = play(env, (draft, draft) if isinstance(draft, str) else draft)
        seen = step.observations
    return env, seen


def test_the_manager_chooses_with_the_drafts_in_view_and_the_worker_earns_by_those_that_it_keeps():
    env, seen = drafting(("Red fox runs.", "Red fox."), "Blue bird sings.", ("Frog.", "Blue bird."))
    assert seen["manager"] in env.observation_spaces["manager"]
    assert seen["manager"]["drafts"] == "Red fox runs.\n\nFrog.\n"
    assert allowed(seen) == [0, 1, 2, N, N + 2]  # A draft that changes nothing is no option.
    *_, last = play(env, N, 1, 2)
    assert last.terminateds["__all__"]
    assert last.infos["manager"]["summary"] == "Red fox runs.\nBlue bird sings.\nGreen frog sits."

    def score(matches, words, bigrams):  # The reference has 6 words and 5 bigrams.
        return 2 * matches / (6 + words) * 4 / 3 + 2 * bigrams / (5 + words - 1)

    assert last.rewards["worker"] == pytest.approx(score(5, 8, 3) - score(6, 9, 5))


def test_an_empty_draft_is_no_option():
    assert allowed(drafting("Red fox runs.", "", "")[1]) == [0, 1, 2, N]


@pytest.mark.parametrize(
    "first, second, is_allowed",
    [
        ("Q3 sales rose 4.5%.", "Q3 sales rose 9%.", False),
        ("Q3 sales rose 4.5%.", "Q4 sales rose 9%.", True),
        ("Birds sing.", "birds sing", False),
    ],
)
def test_a_rewrite_that_repeats_or_contradicts_a_pick_is_forbidden(first, second, is_allowed):
    env, _ = drafting(first, second, "Frog.", overrides={"manager.actions": "rewrite"})
    assert (N + 1 in allowed(play(env, N)[0].observations)) == is_allowed


def test_a_pick_pays_for_a_need_until_a_later_one_meets_it():
    document = ("A nurse from Leeds spoke at the meeting. She won the first prize for courage. It rained.", "Zebra")
    env = start({"coherence": {"kind": "dependence"}, "coherence_weight": 2}, document)
    charged, repaid = (step.rewards["manager"] for step in play(env, 1, 0))
    assert charged < -1 and 0.7 * -charged < repaid <= -charged


@pytest.mark.parametrize("settings, expected", [({}, [1, 1, 1]), ({"decoding.readable": True}, [0, 1, 1])])
def test_a_byline_is_masked_only_under_the_reading_rules(save, settings, expected):
    seen, _ = gym(save, "Scroll down for video. Red fox runs far away. Blue bird sings.", settings=settings).reset()
    assert seen["action_mask"][:3].tolist() == expected


def test_the_length_and_the_query_are_observed(save):
    env = gym(save, DOCUMENT[0])
    plain, _ = env.reset()
    assert plain["length_left"].tolist() == [-1, -1] and not plain["relevance"].any()
    seen, _ = env.reset(options={"words": 20, "max_sentences": 3, "query": "Where do frogs sit?"})
    assert seen["length_left"].tolist() == [20, 3] and seen["relevance"].argmax() == 2
    seen, *_ = env.step(0)
    assert seen["length_left"].tolist() == [15, 2] and not seen["action_mask"][STOP]
    with pytest.raises(InputError, match="not 'length'"):
        env.reset(options={"length": 3})


@pytest.mark.parametrize("asked", [{"words": 12}, {"sentences": 3}, {"query": "fox", "max_words": 20}])
def test_taking_or_skipping_always_leaves_an_action_whatever_is_asked(save, asked):
    env = gym(save, DOCUMENT[0], "TakeOrSkip-v0")
    env.reset(options=asked)
    steps = [env.step(action) for action in (0, 0, 1)]
    assert [done for _, _, done, _, _ in steps] == [False, False, True]
    assert steps[-1][4] == {"summary": "Green frog sits.", "reward_terms": {"rouge": 0}, "invalid_action": False}


def test_the_default_rewriter_makes_only_safe_cuts(save):
    claim = "A discredited study found that the vaccine causes autism in young children."
    env = gym(save, f"{claim} Helen Brown, 39, was taken to the clinic by her husband.")
    env.reset()
    *_, info = [env.step(action) for action in (N, N + 1)][-1]
    kept, cut = info["summary"].split("\n")
    assert kept.startswith("A discredited study found") and cut.startswith("Helen Brown was taken")


def test_a_judge_of_coherence_that_is_given_is_used_with_a_model_too():
    options = {"model": "builtin", "coherence": lambda pairs: [0.25] * len(pairs)}
    env = gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", settings={"coherence_weight": 1}, **options)
    seen, _ = env.reset(seed=0)
    env.step(seen["action_mask"].argmax())
    assert env.step(len(seen["action_mask"]) - 1)[4]["reward_terms"]["coherence"] == 0.25
