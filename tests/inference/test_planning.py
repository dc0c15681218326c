"""The search, on a forecast that is the very reference."""

from collections import Counter
from itertools import combinations, pairwise

import pytest
from clairvoyant import Clairvoyant
from documents import SAMPLE, asking, prepared

from rl_summ.inference.search import search
from rl_summ.policies.manager.view import OPTION_FEATURES
from rl_summ.text.stems import TOKENIZERS


def planned(text, reference, overrides=None, drafts=None, **request):
    [example] = asking([prepared(text, reference)], **request)
    model = Clairvoyant(example, overrides, drafts)
    [found] = search(model, [model.source])
    return [each.draft or example.sentence_texts[each.sentence] for each in sorted(found.choices)]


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
    found = planned(row["article"], row["summary"], {"decoding.readable": False, "coherence_weight": 0})
    assert score(found) >= 0.95 * best


def test_a_draft_is_taken_only_where_it_gains():
    first, second = "The dam held, to the relief of every farmer nearby.", "Repairs begin in May, says the board."
    drafts = {first: "The dam held.", second: "Repairs begin."}
    reference = "The dam held. Repairs begin in May, says the board."
    assert planned(f"{first} {second}", reference, drafts=drafts) == ["The dam held.", second]
    assert planned(f"{first} {second}", reference, drafts=drafts, copy_only=True, sentences=2) == [first, second]


def test_a_pronoun_brings_the_sentence_that_it_needs_as_far_as_coherence_is_paid():
    nurse, prize = "Susan Clarke runs a hospital ward in Leeds.", "She won the first prize for courage."
    text = f"The council met on Monday. {nurse} {prize}"
    assert planned(text, prize, {"coherence_weight": 0}) == [prize]
    assert planned(text, prize, {"coherence_weight": 0.2})[-2:] == [nurse, prize]
    assert "She" not in planned(text, prize, {"coherence_weight": 0.5}, sentences=1)[0]


def test_a_caption_is_passed_over_unless_its_draft_is_none():
    caption, plain = (
        "The keeper (left) saved two penalties in the final.",
        "The keeper saved two penalties in the final.",
    )
    text = f"The final was played on Sunday. {caption}"
    assert caption not in planned(text, plain)
    assert plain in planned(text, plain, drafts={caption: plain})


def test_a_repeat_is_taken_only_to_reach_a_number_of_sentences():
    text = "The pump failed on Monday night. " * 2
    assert len(planned(text, text, words=12)) == 1
    assert len(planned(text, text, sentences=2)) == 2


def test_a_policy_that_has_learnt_to_ignore_its_gain_still_states_nothing_that_is_taken_back():
    plan, retraction = "A zoo will open an aquarium in 2030.", "The project has since been abandoned."
    text = f"{plan} Tickets cost nine pounds in winter. About forty keepers work on most days. {retraction}"
    [example] = asking([prepared(text, plan)], sentences=1)

    def picks(coherence_weight):
        model = Clairvoyant(example, {"decoding.beam_size": 1, "coherence_weight": coherence_weight})
        model.manager.log_gain_weight.data.fill_(-5)
        model.manager.scorer.pick_score.weight.data[0, -OPTION_FEATURES] = 1  # It wants the reference's words.
        return [each.sentence for each in search(model, [model.source])[0].choices]

    assert picks(0) == [0] != picks(0.1)
