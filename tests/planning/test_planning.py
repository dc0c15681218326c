"""The arithmetic of planning, on forecasts that are written by hand."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from documents import SAMPLE, asking, mixed_lengths, prepared, random_networks, sampled, settings, vocabulary
from scipy.stats import poisson

from rl_summ.data.batch import join
from rl_summ.forecast.stemmed import Stemmed
from rl_summ.planning import outlook
from rl_summ.planning.board import set_out
from rl_summ.planning.brief import Brief, Reading
from rl_summ.planning.plans import Plans
from rl_summ.planning.search import GAIN_SHARPNESS, plan
from rl_summ.text.stems import TOKENIZERS
from rl_summ.text.tokens import tokenize
from rl_summ.training.random_requests import steer


class Clairvoyant:
    """Forecasts the very reference, and drafts as it is told."""

    def __init__(self, overrides=None, drafts=None):
        self.config, self.vocabulary, self._drafts = settings(overrides, "hysum"), vocabulary(), drafts or {}

    def read(self, briefs):
        return [self._read(brief.example, brief.text.numbers) for brief in briefs]

    def _read(self, example, numbers):
        reference = Stemmed([tokenize(example.summary)], numbers)
        keys, nothing = np.unique(reference.grams.keys), np.zeros((len(example), 1))
        return Reading(
            nothing[:, 0], nothing, keys, np.full(len(keys), 50.0), np.zeros(len(keys)), reference.lengths[0]
        )

    def draft(self, sentences):
        return [self._drafts.get(sentence.text, sentence.text) for sentence in sentences]

    def judge(self, view, encodings):
        logits = np.pad(GAIN_SHARPNESS * view.options[..., 0], ((0, 0), (0, 0), (1, 0)))
        return logits, np.zeros(logits.shape[:2])


@pytest.fixture(autouse=True)
def only_the_forecast(monkeypatch):
    monkeypatch.setattr(outlook, "_COUNTED_SHARE", 0)


def briefs(examples):
    return [Brief.of(example, vocabulary()) for example in examples]


def planned(text, reference, model=None, **request):
    [example] = asking([prepared(text, reference)], **request)
    [choices] = plan(model or Clairvoyant(), briefs([example]))
    return [each.draft or example.sentence_texts[each.sentence] for each in sorted(choices)]


def test_a_reference_is_counted_by_stem_and_across_marks():
    text = Stemmed([["dogs", "bark", ",", "cats", "run"], ["cats"]])
    reference = Stemmed([["a", "dog", "barks", "cat", "and", "cats"]], text.numbers)
    assert text.counts_in(reference).tolist() == [[1, 0], [1, 1], [0, 0], [2, 1], [0, 0], [2, 0]]


def test_further_uses_of_a_word_are_poisson():
    chances = outlook._at_least(np.array([np.log(2)]), np.array([1.25]), depth=5)
    np.testing.assert_allclose(chances[0], [0.5, *(0.5 * poisson.sf([0, 1, 2], 1.5)), 0], rtol=1e-5)


def test_a_gain_leaves_out_what_the_summary_has_already():
    example = prepared("The red fox ran home. The red fox slept well.", "The red fox ran and slept.")
    board = set_out(Clairvoyant(), briefs([example])).rows
    plans, order = Plans(board, 1), board["sentence"][0].argsort()
    # Four words and three bigrams; then four words and two bigrams, of which only "slept" is new after the first.
    np.testing.assert_allclose(plans.view().hits[0, 0, 2 * order], [4 + 0.8 * 3, 4 + 0.8 * 2], atol=1e-4)
    plans.add(np.array([[2 * order[0]]]), np.array([[6.4]]))
    assert plans.view().hits[0, 0, 2 * order[1]] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("row", SAMPLE[:6], ids=lambda row: row["id"])
def test_the_search_comes_near_the_best_of_all_summaries(row):
    def grams(text):
        stems = TOKENIZERS["ascii"].tokenize(text)
        return Counter(stems), Counter(pairwise(stems))

    def score(texts):
        words, bigrams = (sum(each, Counter()) for each in zip(*map(grams, texts)))
        return (len(words & wanted[0]) + 0.8 * len(bigrams & wanted[1])) / (words.total() + wanted[0].total())

    wanted, sentences = grams(row["summary"]), prepared(row["article"], "x").sentence_texts
    best = max(score(some) for count in (1, 2, 3) for some in combinations(sentences, count))
    found = planned(row["article"], row["summary"], Clairvoyant({"decoding.readable": False}))
    assert score(found) >= 0.95 * best


def test_a_draft_is_taken_only_where_it_gains():
    first, second = "The dam held, to the relief of every farmer nearby.", "Repairs begin in May, says the board."
    model = Clairvoyant(drafts={first: "The dam held.", second: "Repairs begin."})
    reference = "The dam held. Repairs begin in May, says the board."
    assert planned(f"{first} {second}", reference, model) == ["The dam held.", second]
    assert planned(f"{first} {second}", reference, model, copy_only=True, sentences=2) == [first, second]


def test_a_pronoun_comes_only_with_the_sentence_before_it():
    text = "The mayor spoke first today. A nurse stood up after that. She won the first prize for courage."
    assert planned(text, "She won the first prize for courage.")[-2:] == [
        "A nurse stood up after that.",
        "She won the first prize for courage.",
    ]
    assert "She" not in planned(text, "She won the first prize for courage.", sentences=1)[0]


def test_a_caption_is_passed_over_unless_its_draft_is_none():
    caption, plain = (
        "The keeper (left) saved two penalties in the final.",
        "The keeper saved two penalties in the final.",
    )
    text = f"The final was played on Sunday. {caption}"
    assert caption not in planned(text, plain)
    assert plain in planned(text, plain, Clairvoyant(drafts={caption: plain}))


def test_a_repeat_is_taken_only_to_reach_a_number_of_sentences():
    text = "The pump failed on Monday night. " * 2
    assert len(planned(text, text, words=12)) == 1
    assert len(planned(text, text, sentences=2)) == 2


def test_the_learner_rescores_a_steered_batch_as_it_was_sampled():
    networks = random_networks({"rl.length_share": 0.5, "rl.query_share": 0.5}, "hysum")
    examples = steer(mixed_lengths() * 2, networks.config, seed=1)
    assert {(each.request.has_length, bool(each.request.query)) for each in examples} >= {(True, False), (False, True)}
    rows = join([sampled(networks, part).rows["manager"] for part in (examples[:1], examples[1:])])
    replay = networks.manager.replay(networks.manager.tensors(rows))
    np.testing.assert_allclose(replay.log_probs.detach()[rows["active"]], rows["log_probs"][rows["active"]], atol=1e-4)
    (replay.log_probs * torch.tensor(rows["active"])).sum().backward()
    reached = {name.split(".")[0] for name, each in networks.manager.named_parameters() if each.grad is not None}
    assert reached == {"head"}


def test_sampled_episodes_have_the_length_that_was_asked_for():
    networks = random_networks({"manager.actions": "copy"}, "hysum")
    totals = sampled(networks, asking(mixed_lengths()[:4], sentences=3)).totals
    assert totals["sentences"] == 3 * totals["episodes"]


def test_a_practice_query_is_rewarded_against_the_sentence_that_it_came_from():
    example = replace(mixed_lengths()[0], summary="red green blue\nup down left")
    steered = steer([example] * 20, settings({"rl.query_share": 1}, "hysum"), seed=0)
    assert {each.summary for each in steered} == {"red green blue", "up down left"}
    assert all(set(each.request.query.split()) <= set(each.summary.split()) for each in steered)
