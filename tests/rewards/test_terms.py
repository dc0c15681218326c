"""The rewards' values, and how an episode and validation pay them."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from documents import asking, mixed_lengths, prepared, problem_of, random_networks, rules_of, sampled, settings
from scipy.stats import poisson
from tiny_models import tiny_encoder

from rl_summ.common.errors import InputError
from rl_summ.config.loading import load_config
from rl_summ.envs.multi_agent import TurnTakingEnv
from rl_summ.io.sources import Row
from rl_summ.rewards.figures import UsualFigures
from rl_summ.rewards.protocol import Candidate, score_terms
from rl_summ.rewards.terms import (
    REFERENCE_FREE,
    check_payable,
    check_selectable,
    for_collection,
    stepwise_terms,
    summary_terms,
)
from rl_summ.training.validation import means, summary_sums

DOCUMENT = ("Red fox runs far away. Blue bird sings. Green frog sits.", "Red fox runs\nBlue bird sings")
BATCH_REWARD = """
import numpy as np

class Counting:
    made, batches = 0, []

    def __init__(self):
        Counting.made += 1

    def score_batch(self, summaries, documents, references):
        self.batches.append(list(zip(summaries, documents, references)))
        return np.array([len(summary.split()) for summary in summaries])
"""


def score(name, summary, sentences=(), words=6):
    candidate = Candidate(summary, " ".join(sentences), sentences, "", "doc", words, "ascii")
    return REFERENCE_FREE[name].score([candidate])[0]


def test_coverage_is_the_f1_to_expect_against_words_drawn_from_the_document():
    sentences = ["Pistol pistol gun.", "Rocket 7."]
    weights = np.array([2, 3 / 6, 2**-0.3, 2**-0.3])  # A short word and a later sentence count less.
    pistol, gun, _, seven = 6 * weights / weights.sum()
    hits = poisson.sf([0, 1], pistol).sum() + poisson.sf(0, gun) + poisson.sf(0, seven)
    assert score("coverage", "Pistols, pistol, gun, 7 zebras", sentences) == pytest.approx(2 * hits / (5 + 6))


def test_repeating_the_topic_does_not_pay():
    sentences = ["The bridge closed.", "The bridge needs repairs.", "Repairs start Monday."]
    assert score("coverage", "bridge " * 6, sentences) < score("coverage", "\n".join(sentences[::2]), sentences) / 2


REPORTS = [f"See the Act of 1995 now. Our team worked hard again. Sales were ${n}.5 million." for n in range(4)]


def test_a_figure_is_usual_if_many_documents_have_it_and_it_varies():
    figures = UsualFigures.count([*REPORTS, "No figures."], "ascii")
    assert figures.shares == {("sale", "were", ""): 3 / 5, ("were", "", "million"): 3 / 5}
    assert figures.total(["sale", "were", "7", "25", "million", "in", "2020"]) == 6 / 5


def test_coverage_prefers_the_figures_that_its_collection_reports():
    sentences = ["Our team worked hard again.", "See the Act of 1995 now.", "Sales were $9 million."]
    candidates = [Candidate(each, "", sentences, "", "doc", 6, "ascii") for each in sentences]
    alone = summary_terms(settings({"rewards.coverage.weight": 1}).rewards)
    shown = for_collection(alone, [Row("id", text, "") for text in REPORTS], "ascii")
    assert [np.argmax(score_terms(terms, candidates)["coverage"]) for terms in (alone, shown)] == [0, 2]


def test_a_length_that_is_asked_for_is_the_target():
    rules, example = rules_of(settings()), prepared(*DOCUMENT)
    assert [rules.candidate(each, "").target_words for each in (example, *asking([example], words=9))] == [60, 9]


def test_redundancy_and_length():
    assert score("redundancy", "The pump failed twice.\nThen the pumps failed.") == -2 / 6
    assert score("redundancy", "No no no no.") == 0
    assert [score("length", "word " * count) for count in (3, 6, 9)] == [-0.5, 0, -0.5]


def finished(overrides, actions, document=DOCUMENT, preset="hysum", **more):
    config = settings({"manager.actions": "copy"} | overrides if preset == "hysum" else overrides, preset)
    terms = summary_terms(config.rewards)
    env = TurnTakingEnv({"problem": problem_of(config, [prepared(*document)], summary_terms=terms, **more)})
    env.reset()
    for action in actions:
        env.step({"manager": action})
    assert env._one.episode.done
    return env._one.episode


@pytest.mark.parametrize("preset, actions", [("hysum", [0, 2, 200]), ("rnes", [1, 0, 1])])
def test_what_an_episode_is_paid_is_what_its_summary_scores(preset, actions):
    def coherence(pairs):
        return [0.5 if earlier is None else -0.2 for earlier, _ in pairs]

    weights = {"rouge": 0.5, "coherence": 2, "length": 3, "coverage": 0}
    overrides = {f"rewards.{name}.weight": weight for name, weight in weights.items()}
    episode = finished(overrides | {"coherence.kind": "arc2"}, actions, preset=preset, coherence=coherence)
    rules = episode.article.context
    terms = [*stepwise_terms(rules.config, True, coherence), *rules.summary_terms]
    scores = score_terms(terms, [rules.candidate(episode.article.example, episode.summary)])
    assert episode.terms == pytest.approx({name: value for name, [value] in scores.items()})
    assert all(episode.terms.values())
    assert sum(episode.rewards) == pytest.approx(sum(episode.terms[name] * each for name, each in weights.items()))


def test_without_a_reference_there_is_no_rouge_term():
    episode = finished({"rewards.length.weight": 1, "target_words": 10}, [0, 200], (DOCUMENT[0], ""))
    assert episode.terms == {"length": -0.5, "coherence": 0}


def test_with_a_weight_of_zero_rouge_teaches_nobody():
    rollout = sampled(random_networks({"rewards.rouge.weight": 0}), mixed_lengths())
    assert rollout.totals["reward/rouge"] > 0
    taught = [(name, rows[name]) for rows in rollout.rows.values() for name in rows]
    assert not any(array.any() for name, array in taught if name.endswith(("rewards", "gains", "bonus")))


def test_a_users_function_keeps_a_name_that_is_now_built_in(save):
    function = save("own.py", "def coverage(summary, document, reference): return 7") + ":coverage"
    assert finished({"rewards.coverage.function": function}, [0, 200]).terms["coverage"] == 7


def test_a_class_is_made_once_and_gets_each_batchs_distinct_summaries_in_one_call(save):
    networks = random_networks({"rewards.words.function": save("counting.py", BATCH_REWARD) + ":Counting"})
    terms, examples = summary_terms(networks.config.rewards), mixed_lengths()
    counting = terms[0].reward.load()
    assert counting.made == 0
    totals = [sampled(networks, examples, seed, summary_terms=terms).totals for seed in (0, 1)]
    validated = means([summary_sums(networks, examples, rules_of(networks.config, summary_terms=terms))])
    assert (counting.made, len(counting.batches)) == (1, 3)
    assert len(examples) < len(counting.batches[0]) == len(set(counting.batches[0])) < totals[0]["episodes"]
    assert {given[1:] for given in counting.batches[0]} == {(each.text, each.summary) for each in examples}
    assert totals[0]["reward/words"] == totals[0]["words"]
    assert validated["reward/words"] == validated["words"]
    assert validated["reward/total"] == pytest.approx(validated["reward/rouge"] + validated["words"])


@pytest.mark.parametrize(
    "body, message",
    [
        ("def score_batch(self, *_): return [1, 2]", r"returned \[1, 2\] instead of a list of 1 numbers"),
        ("def score_batch(self, *_): return [None]", "on document doc, returned None instead of a finite number"),
        ("def score_batch(self, *_): 1 / 0", "starts with document doc, raised ZeroDivisionError"),
        ("score_batch = print\n    def __init__(self): open('absent.bin')", "as it started, raised FileNotFoundError"),
    ],
)
def test_a_faulty_class_is_named(save, body, message):
    with pytest.raises(InputError, match=f"The reward 'mine', .*{message}"):
        finished({"rewards.mine.function": save("faulty.py", f"class Faulty:\n    {body}") + ":Faulty"}, [0, 200])


@pytest.mark.parametrize(
    "preset, overrides, message",
    [
        ("hysum", {"rewards.coverge.weight": 1}, "rewards.coverge.function is needed.* coverage"),
        ("hysum", {"rewards.rouge.weight": 0}, "Every reward has the weight 0"),
        ("hysum", {"rl.select_by": "coverage"}, "validation has mean, .*, total, not 'coverage'"),
        ("hysum", {"rl.select_by": "length", "rewards.length.weight": -1}, "its weight is negative"),
        ("hysum", {"data.summaries": False}, "set rewards.rouge.weight=0"),
        ("adapt", {"rl.select_by": "rouge1"}, "validation has coherence, coverage, .*total, not 'rouge1'"),
    ],
)
def test_rewards_that_cannot_work_are_refused(preset, overrides, message):
    with pytest.raises(InputError, match=message):
        config = load_config(preset, overrides)
        check_payable(config)
        check_selectable(config)


def test_the_similarity_example_scores_a_batch_as_it_would_each_summary(tmp_path):
    similarity = runpy.run_path(os.fspath(Path(__file__).parents[2] / "examples" / "similarity.py"))["Similarity"]
    similarity.model = tiny_encoder(tmp_path, positions=256)
    documents = ["The library will open.", "The council said it is a week.", "The library will open."]
    summaries = [documents[0], "A year.\nIt was.", "It was."]
    together = similarity().score_batch(summaries, documents, [""] * 3)
    alone = [similarity().score_batch([summary], [document], [""]) for summary, document in zip(summaries, documents)]
    torch.testing.assert_close(together, torch.cat(alone))
    assert together[0] == pytest.approx(1) and together[1:].max() < 0.999
