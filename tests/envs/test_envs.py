import json

import gymnasium
import numpy as np
import pytest
from documents import SAMPLE, prepared, problem_of, settings
from gymnasium.utils.env_checker import check_env
from rouge_score.rouge_scorer import RougeScorer

from rl_summ.common.errors import InputError
from rl_summ.envs.multi_agent import TurnTakingEnv, step_together

N, STOP = 100, 200
DOCUMENT = ("Red fox runs far away. Blue bird sings. Green frog sits.", "Red fox runs\nBlue bird sings")
ORACLE = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)


BLIND = {"manager.sees_draft": False}


def start(overrides=None, document=DOCUMENT, preset="hysum-pointer", **more):
    config = settings(BLIND | (overrides or {}), preset)
    env = TurnTakingEnv({"problem": problem_of(config, [prepared(*document)], **more)})
    env.reset()
    return env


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
    assert np.flatnonzero(env.episode.mask).tolist() == [0, 1, 2, N, N + 1, N + 2]
    observation = play(env, N + 1)[0].observations["manager"]
    assert np.flatnonzero(observation["action_mask"]).tolist() == [0, 2, N, N + 2, STOP]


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
    assert env.episode.rewards == pytest.approx([first + 7 / 6, both - first + 7 / 6, all_three - both])
    assert sum(step.rewards["manager"] for step in steps) == pytest.approx(sum(env.episode.rewards))
    assert steps[-1].rewards["worker"] == pytest.approx((0.8 / 3 + 2 / 3 + 0.8) - 7 / 3)


def test_the_summary_objective_compares_whole_summaries():
    env = start({"rl.worker_objective": "summary"})
    steps = play(env, N, 1, STOP, ("Red fox.", "Red fox runs."))
    assert steps[-1].rewards["worker"] == pytest.approx(7 / 3 - (10 / 11 / 3 + 6 / 9 + 10 / 11))


def test_coherence_scores_the_final_text_in_its_final_order_in_one_batch():
    calls = []

    def coherence(pairs):
        calls.append(pairs)
        return [0.5 if earlier is None else -0.25 for earlier, _ in pairs]

    envs = [start({"coherence_weight": weight}, coherence=coherence) for weight in (2, 0)]
    for action in [1, N, STOP, ("Fox.", "Fox.")]:
        step_together([env.episode for env in envs], [action] * 2)
    assert calls == [[(None, "Fox."), ("Fox.", "Blue bird sings.")] * 2]
    assert np.subtract(*(env.episode.rewards for env in envs)) == pytest.approx([0, 1 - 0.5, 0])


@pytest.mark.parametrize("score, expected", [(0.4, [0.4] * 6 + [0, 0]), (0.9, [0.9, 0.9, 0.9, 0.3, 0, 0, 0, 0])])
def test_rnes_pays_coherence_at_each_take_up_to_its_caps(score, expected):
    document = (" ".join(f"Item {number} is here." for number in range(8)), "Zebra")
    overrides = {"coherence_weight": 1, "manager.max_picks": 8}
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


def test_the_manager_reviews_each_draft_that_differs_from_its_source():
    env = start({"manager.sees_draft": True, "rl.worker_objective": "summary"})
    assert np.flatnonzero(env.episode.mask).tolist() == [N, N + 1, N + 2]
    *_, drafted = play(env, N, N + 1, N + 2, ("Red fox runs.", "Red fox."))
    seen = drafted.observations["manager"]
    assert seen in env.observation_spaces["manager"]
    assert (seen["draft"], np.flatnonzero(seen["action_mask"]).tolist()) == ("Red fox runs.", [0, N])
    _, unchanged, _, last = play(env, N, ("Blue bird sings.",) * 2, ("Frog.", "Frog."), 2)
    assert list(unchanged.observations) == ["worker"] and last.terminateds["__all__"]
    assert last.infos["manager"]["summary"] == "Red fox runs.\nBlue bird sings.\nGreen frog sits."
    assert env.episode.rewrites == [True, False, False]

    def score(words, bigrams):  # All 6 words of the reference match, and that many of its 5 bigrams.
        return 12 / (6 + words) * 4 / 3 + 2 * bigrams / (5 + words - 1)

    assert env.episode.review_gains() == pytest.approx([score(9, 5) - score(11, 4), score(9, 5) - score(7, 5)])


def test_keeping_an_empty_draft_leaves_the_sentence_out_and_is_no_rewrite():
    env = start({"manager.sees_draft": True})
    *_, last = play(env, N, N + 2, STOP, ("Red fox runs.",) * 2, N, ("", ""), N + 2)
    assert last.infos["manager"]["summary"] == "Red fox runs." and env.episode.rewrites == [True, False]


@pytest.mark.parametrize(("second", "is_kept"), [("Q3 sales rose 9%.", False), ("Q4 sales rose 9%.", True)])
def test_a_rewrite_that_contradicts_another_is_dropped(second, is_kept):
    env = start({"manager.sees_draft": True, "manager.actions": "rewrite"})
    *_, last = play(env, N, N + 1, STOP, ("Q3 sales rose 4.5%.",) * 2, (second,) * 2)
    assert last.infos["manager"]["summary"].split("\n") == ["Q3 sales rose 4.5%.", second][: 1 + is_kept]


def test_a_rewrite_that_repeats_another_is_dropped():
    env = start({"manager.sees_draft": True, "manager.actions": "rewrite"})
    *_, last = play(env, N, N + 1, STOP, ("Birds sing.",) * 2, ("birds sing",) * 2)
    assert last.infos["manager"]["summary"] == "Birds sing."
    assert env.episode.rewards[1] == 0
