"""Counting words, and choosing what to read closely."""

import numpy as np
from documents import vocabulary

from rl_summ.forecast.needs import passage_needs
from rl_summ.forecast.shortlist import shortlist
from rl_summ.forecast.stemmed import Stemmed, bigram_key
from rl_summ.forecast.word_counts import WordCounts
from rl_summ.text.tokens import tokenize


def test_a_reference_is_counted_by_stem_and_across_marks():
    text = Stemmed([["dogs", "bark", ",", "cats", "run"], ["cats"]])
    reference = Stemmed([["a", "dog", "barks", "cat", "and", "cats"]], text.numbers)
    words = text.stems[[0, 1, 3, 4]]
    assert reference.counts_of(words).tolist() == [1, 1, 2, 0]
    assert reference.counts_of(bigram_key(words[:-1], words[1:])).tolist() == [1, 1, 0]
    assert text.counts_of(bigram_key(words[[1, 3]], words[[2, 2]])).tolist() == [1, 0]  # None crosses a sentence's end.


def test_relevance_is_highest_at_the_querys_rare_words_and_reaches_their_neighbours():
    text = Stemmed([tokenize(f"The {each} is here.") for each in ("pump", "roof", "zebra", "gate", "wall")])
    far, near, at, *_ = WordCounts(text, tokenize("zebras"), vocabulary()).relevance
    assert 0 == far < near < at == 1
    assert not WordCounts(text, tokenize("quagga"), vocabulary()).relevance.any()


def test_the_shortlist_prefers_relevance_to_salience_and_holds_no_padding():
    rows = {"lengths": np.array([[3, 3, 3], [3, 0, 0]]), "facts": np.array([[0, 0, 1], [0, 0, 0]])[..., None]}
    chosen = shortlist(rows, np.array([[1.0, 2, 0], [0, 9, 9]]), 2)
    assert chosen.tolist() == [[False, True, True], [True, False, False]]


def test_what_was_cut_off_before_a_passage_has_no_needs_of_its_own():
    """A qualifier may bear on it, and that need would fall to the passage before, or to no sentence."""
    sentences = ["They sold 900 tickets in a week.", "Sorry, the correct number is 90.", "That belief was untrue."]
    needs = passage_needs([*sentences, "Rain fell on the hills all night."], np.array([0, 0, 0, 1]), ["", ""]).needs
    assert set(needs.sentence.tolist()) <= {0, 1, 2} and needs.cost[needs.sentence == 0].max() > 3
