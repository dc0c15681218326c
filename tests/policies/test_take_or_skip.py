"""RNES's searches against exhaustive ones."""

import itertools

import pytest
import torch
from documents import SAMPLE, asking, mixed_lengths, prepared, random_networks

from rl_summ.forecast.inputs import ManagerInput
from rl_summ.inference.search import search


def step_log_probs(manager, example, takes):
    """[episodes, sentences] of each take or skip, by the paper's eq. 1."""
    batch = manager.tensors(manager.encoder_rows([example]))
    batch |= manager.encode(batch)
    actions = takes * (1 + 2 * torch.arange(len(example)))
    earlier = actions[:, None].expand(-1, len(example), -1).tril(-1).flatten(0, 1)
    logits = manager.head._take_logits(batch | {"picks": earlier[None]})[0].unflatten(0, takes.shape).diagonal(0, 1, 2)
    return torch.nn.functional.logsigmoid(logits * (2 * takes - 1)).detach()


@pytest.mark.parametrize("bias", [-3, -2, 0])
def test_rnes_beam_search_equals_exhaustive_search(bias):
    networks = going_on({"decoding.beam_size": 32, "decoding.stop_rule": "best_pick"})
    networks.manager.head.output[-1].bias.data -= bias
    for row, size in zip(SAMPLE, [5, 3, 4, 5]):
        takes, _, log_probs = every_episode(networks.manager, example := opening(row, size), 1000)
        best = log_probs.masked_fill((takes.sum(1) < 1) | (takes.sum(1) > 4), -torch.inf).argmax()
        assert picks(networks, example) == takes[best].nonzero()[:, 0].tolist()


def going_on(overrides=None):
    return random_networks({"decoding.stop_rule": "going_on", "decoding.readable": False, **(overrides or {})}, "rnes")


def opening(row, sentences):
    return prepared(" ".join(prepared(row["article"], "x").sentence_texts[:sentences]), "x")


def all_picks(networks, examples, **limits):
    found = search(networks, [ManagerInput.of(each, networks.vocabulary) for each in asking(examples, **limits)])
    return [[choice.sentence for choice in each.choices] for each in found]


def picks(networks, example, **limits):
    return all_picks(networks, [example], **limits)[0]


def with_fixed_chances(networks, chances, monkeypatch):
    """A policy that takes each sentence with its own chance, whatever it took before."""
    logits = torch.tensor(chances).logit()
    monkeypatch.setattr(
        networks.manager.head, "_take_logits", lambda batch: logits.expand(*batch["picks"].shape[:2], -1)
    )
    return networks


# An episode takes at least one, two, three and four of these with chances 0.94, 0.72, 0.40 and 0.14.
UNSURE = [0.45, 0.3, 0.35, 0.48, 0.4, 0.25]


@pytest.mark.parametrize(
    "chances, overrides, expected",
    [
        (UNSURE, {"decoding.stop_rule": "best_pick"}, [3]),
        (UNSURE, {}, [0, 3]),
        (UNSURE, {"decoding.beam_size": 1}, [0, 1]),  # The likeliest second take, though not the likeliest ending.
        (UNSURE, {"decoding.stop_bias": -0.5}, [0, 3, 4]),  # Three takes now have 0.64, and four 0.32.
        (UNSURE, {"decoding.stop_bias": 50}, [3]),
        (UNSURE, {"decoding.stop_bias": -50}, [0, 1, 2, 3]),  # The most that an episode may take.
        ([0.01, 0.99, 0.01, 0.99, 0.01, 0.99], {}, [1, 3, 5]),
    ],
)
def test_summaries_of_a_policy_worked_out_by_hand(monkeypatch, chances, overrides, expected):
    networks = with_fixed_chances(going_on({"decoding.beam_size": 10, **overrides}), chances, monkeypatch)
    assert picks(networks, opening(SAMPLE[0], 6)) == expected


@pytest.mark.parametrize("beam_size", [1, 3, 10])
@pytest.mark.parametrize("chance, median", [(0.05, 2), (0.1, 4), (0.25, 10)])
def test_a_narrow_beam_still_counts_the_episodes_that_it_dropped(monkeypatch, beam_size, chance, median):
    networks = going_on({"decoding.beam_size": beam_size, "manager.max_picks": 40})
    example = prepared(" ".join(f"The bus stops at gate {gate} today." for gate in range(40)), "x")
    assert len(picks(with_fixed_chances(networks, [chance] * 40, monkeypatch), example)) == median


def every_episode(manager, example, max_words):
    """Each episode's takes, its chance when it must skip what no longer fits, and its log-probability when free."""
    takes = torch.tensor(list(itertools.product([0, 1], repeat=len(example))))
    log_probs = step_log_probs(manager, example, takes)
    words = torch.tensor([len(text.split()) for text in example.sentence_texts])
    is_running = takes.cumsum(1) - takes < 4
    is_open = is_running & ((takes * words).cumsum(1) - takes * words + words <= max_words)
    chances = torch.where(is_open, log_probs.exp(), 1 - takes).prod(1)
    return takes, chances, (log_probs * is_running).sum(1)


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("max_words", [50, 1000])
def test_going_on_finds_the_median_length_of_an_exhaustive_search(features, max_words):
    networks, medians = going_on({"decoding.beam_size": 64, "manager.features": features}), set()
    for row in SAMPLE[:8]:
        networks.manager.head.output[-1].bias.data += 0.3
        example = opening(row, 7)
        takes, chances, log_probs = every_episode(networks.manager, example, max_words)
        assert chances.sum().item() == pytest.approx(1, abs=1e-4)
        half = chances[takes.sum(1) >= 1].sum() / 2  # Of the episodes that the env allows.
        median = max(count for count in range(1, 5) if chances[takes.sum(1) >= count].sum() > half)
        found = picks(networks, example, max_words=max_words)
        assert len(found) == median
        assert sum(len(example.sentence_texts[index].split()) for index in found) <= max_words
        if max_words == 1000:
            best = log_probs.masked_fill(takes.sum(1) != median, -torch.inf).argmax()
            assert found == takes[best].nonzero()[:, 0].tolist()
        medians.add(median)
    assert len(medians) > 1


@pytest.mark.parametrize("limits", [{}, {"max_sentences": 1}, {"max_words": 40}])
def test_going_on_gives_a_document_the_same_summary_alone_and_in_a_batch(limits):
    networks, examples = going_on({"decoding.stop_bias": -1.5, "decoding.readable": True}), mixed_lengths()
    summaries = all_picks(networks, examples, **limits)
    assert summaries == [picks(networks, example, **limits) for example in examples]
    assert all(1 <= len(summary) <= limits.get("max_sentences", 4) for summary in summaries)
