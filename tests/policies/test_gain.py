"""What an option should add to a summary, against values worked out by hand."""

import numpy as np
import pytest
import torch
from clairvoyant import Clairvoyant
from documents import prepared
from scipy.stats import poisson

from rl_summ.policies.manager import gain
from rl_summ.policies.manager.view import view_of
from rl_summ.rewards.dependence import HELPERS, Needs, unmet

FOXES = ("The red fox ran home. The red fox slept well.", "The red fox ran and slept.")


def hits(model, *taken):
    """That each option would add to each summary, and that each has."""
    matches = model.manager.gain.matches(model.batch(), torch.tensor([taken], dtype=torch.float32))
    return model.manager.gain.hits(matches.expected)[0].detach().numpy(), matches.total[0].detach().numpy()


def test_further_uses_of_a_word_are_poisson():
    chances = gain._at_least(gain.Forecast(torch.tensor([[np.log(2)]]), torch.tensor([[1.25]]), None, None))
    np.testing.assert_allclose(chances[0, 0, :4], [0.5, *(0.5 * poisson.sf([0, 1, 2], 1.5))], rtol=1e-4)


def test_a_gain_leaves_out_what_the_summary_has_already():
    model = Clairvoyant(prepared(*FOXES), drafts={"The red fox slept well.": "The fox slept."})
    added, totals = hits(model, [0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0])
    # Four words and three bigrams; four words and two bigrams; three words. After the first, only "slept" is new.
    np.testing.assert_allclose(added[0, [0, 2, 3]], [4 + 0.8 * 3, 4 + 0.8 * 2, 3], atol=1e-3)
    np.testing.assert_allclose(added[1, [2, 3]], [1, 1], atol=1e-3)
    np.testing.assert_allclose(totals, [0, 6.4, 7.4], atol=1e-3)


def test_a_word_that_a_sentence_repeats_matches_only_as_often_as_the_reference_has_it():
    added, _ = hits(Clairvoyant(prepared("Rain, rain, rain.", "Rain fell.")), [0, 0])
    assert added[0, 0] == pytest.approx(1, abs=1e-3)


def test_words_have_a_price_and_a_summary_has_an_expected_score():
    model = Clairvoyant(prepared(*FOXES), {"coherence_weight": 0})
    view = view_of(
        model.manager.gain,
        model.batch() | {"allowed": torch.ones(1, 2, 5, dtype=torch.bool)},
        torch.tensor([[[0.0, 0, 0, 0], [1, 0, 0, 0]]]),
    )
    price = 0.5 * (6.4 + 5.6) / 10  # It takes both sentences, of five words each, to reach the reference's six.
    assert view.rouge_gain[0, 0, ::2].tolist() == pytest.approx([6.4 - 5 * price, 5.6 - 5 * price], abs=1e-3)
    assert view.outcome[0].tolist() == pytest.approx([0, 6.4 / (5 + 6)], abs=1e-3)


def test_the_gains_needs_are_those_that_the_env_charges_for():
    rng, documents, sentences, count = np.random.default_rng(0), 2, 9, 7
    chances = rng.random((documents, count, HELPERS), np.float32) * (rng.random((documents, count, HELPERS)) < 0.6)
    own = rng.integers(sentences, size=(documents, count))
    helpers = (
        own[..., None] + 1 + rng.permuted(np.tile(np.arange(HELPERS), (documents, count, 1)), axis=2)
    ) % sentences
    needs = Needs(own, 3 * rng.random((documents, count), np.float32), helpers, chances)
    picked = rng.random((documents, 20, sentences)) < 0.4
    batch = {f"need_{name}": torch.tensor(array) for name, array in needs._asdict().items()}
    found = gain.dependence(batch, torch.tensor(picked).float())
    for number, summaries in enumerate(picked):
        its_needs = Needs(*(array[number] for array in needs))
        now = unmet(its_needs, summaries)
        with_each = unmet(its_needs, summaries[:, None] | np.eye(sentences, dtype=bool))
        np.testing.assert_allclose(found.total[number], now, atol=1e-5)
        change = (found.own - found.relief)[number].numpy()
        np.testing.assert_allclose(change[~summaries], (with_each - now[:, None])[~summaries], atol=1e-5)
