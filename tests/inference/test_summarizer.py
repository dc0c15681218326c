import json
import shutil

import numpy as np
import pytest
from conftest import tiny_config
from documents import SAMPLE, random_networks, settings

from rl_summ import InputError, Summarizer
from rl_summ.data.passages import Passages
from rl_summ.data.prepare import prepare, source_of
from rl_summ.data.request import Request
from rl_summ.inference.parts import DocumentParts, _inputs
from rl_summ.inference.windows import most_salient
from rl_summ.policies.networks import Networks
from rl_summ.store.blueprint import Blueprint
from rl_summ.store.model_folder import BUILTIN
from rl_summ.text.layout.document import Document
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.readability import points_back

ARTICLES = [row["article"] for row in SAMPLE]
ODD_TEXTS = [
    "Yes. No.",
    "Steps:\n- drain the tank\n- replace the seal\n- test it",
    "The pump failed at\r\nnight and the tank overflowed into the yard behind\r\nthe depot.",
    "Мост открыт. Все рады 🎉",
    "桥开通了。人们很高兴！",
    "It has [SEP] and </s> and <unk> in it. They are only text.",
    "word " * 2000,
]


@pytest.fixture(scope="module")
def builtin():
    return Summarizer.load()


@pytest.fixture(scope="module", params=["builtin", "hysum", "hysum-pointer", "rnes"])
def summarizer(request, builtin):
    """The shipped model, and untrained ones of both tasks that never want to stop."""
    if request.param == "builtin":
        return builtin
    return Summarizer(random_networks({"decoding.stop_bias": -50, "manager.max_picks": 20}, request.param))


def test_every_sentence_is_traceable(summarizer):
    texts = ARTICLES[:10] + ODD_TEXTS
    for text, summary in zip(texts, summarizer.summarize_many(texts)):
        spans = [(sentence.start, sentence.end) for sentence in summary.sentences]
        assert spans and spans == sorted(set(spans)) and set(spans) <= set(split_sentences(text))
        assert summary.text.count("\n") == len(spans) - 1
        for sentence in summary.sentences:
            assert (sentence.text == text[sentence.start : sentence.end]) == (sentence.action == "copy")


def test_a_summary_is_the_same_alone_and_in_a_batch(summarizer):
    texts = [*ODD_TEXTS, "", *ARTICLES[:12], " ".join(ARTICLES[:20])]
    assert summarizer.summarize_many(iter(texts)) == [summarizer.summarize(text) for text in texts]


@pytest.mark.parametrize("limit", [1, 5, 50])
def test_limits_always_hold(summarizer, limit):
    texts = ARTICLES[:6] + ODD_TEXTS
    assert all(1 <= len(each.sentences) <= limit for each in summarizer.summarize_many(texts, max_sentences=limit))
    for text, summary in zip(texts, summarizer.summarize_many(texts, max_words=limit)):
        assert 1 <= len(summary.text.split()) <= limit
        assert all(each.text == text[each.start : each.end] for each in summary.sentences if each.action == "copy")


@pytest.mark.parametrize("place", [0, 130, 199, 1999])
def test_any_sentence_of_a_long_document_can_be_picked(summarizer, place):
    sentences = ["Scroll down for video."] * max(200, place + 1)
    sentences[place] = "The dam held through the night."
    assert summarizer.summarize(" ".join(sentences)).text == sentences[place]


def test_the_shortlist_of_a_long_document_keeps_the_most_salient_of_each_window(monkeypatch):
    networks, longer = random_networks(), {7, 99, 100, 150, 230, 299}
    monkeypatch.setattr(networks, "run", lambda _, rows: {"salience": rows["lengths"], "prior": 0})
    text = " ".join(f"Gate {number} is {'still ' * (number in longer)}shut." for number in range(300))
    assert most_salient(networks, text, split_sentences(text), 6) == sorted(longer)


def test_a_word_limit_prefers_the_start_of_a_sentence_to_a_fragment(builtin):
    assert builtin.summarize(f"{ARTICLES[1].split('. ')[0]}. Why?", max_words=9).text.startswith("A ferry carrying")


def test_pick_order_only_reorders():
    by_place, by_pick = (
        Summarizer(random_networks({"decoding": {"order": order, "stop_bias": -50}})).summarize_many(ARTICLES)
        for order in ("document", "pick")
    )
    assert by_pick != by_place
    for ordered, picked in zip(by_place, by_pick):
        assert list(ordered.sentences) == sorted(picked.sentences, key=lambda sentence: sentence.start)


@pytest.mark.parametrize("rerank, different", [(False, 1), (True, 2)])
def test_reranking_takes_a_later_beam_to_avoid_repetition(rerank, different):
    blind = {"actions": "rewrite", "sees_draft": False}
    networks = random_networks({"manager": blind, "decoding": {"rerank": rerank, "stop_bias": -50}})
    networks.worker.rewrite = lambda sentences, _: [["The same words.", "Something else here."] for _ in sentences]
    summary = Summarizer(networks).summarize(ARTICLES[0], max_sentences=2)
    assert len({sentence.text for sentence in summary.sentences}) == different


def test_a_summary_does_not_open_with_a_pronoun_that_points_nowhere(summarizer):
    text = "A nurse won the prize. " + " ".join(f"She thanked ward {number} for its help." for number in range(9))
    assert not points_back(summarizer.summarize(text, max_sentences=2).text)


@pytest.mark.parametrize("text", ["", " \n", "..."])
def test_a_text_without_words_has_an_empty_summary(builtin, text):
    assert builtin.summarize(text).sentences == ()


def test_misuse_is_named(builtin):
    with pytest.raises(InputError, match="max_words"):
        builtin.summarize("Yes.", max_words=0)
    with pytest.raises(InputError, match="must be a str, not NoneType"):
        builtin.summarize(None)
    with pytest.raises(InputError, match="several texts"):
        builtin.summarize_many("Yes.")


def test_the_shipped_model_copies_and_rewrites_and_is_small(builtin):
    actions = [sentence.action for summary in builtin.summarize_many(ARTICLES) for sentence in summary.sentences]
    assert 0.05 < actions.count("rewrite") / len(actions) < 0.9
    assert sum(path.stat().st_size for path in BUILTIN.iterdir()) < 20e6


def test_training_and_summarizing_read_a_text_alike():
    config = tiny_config()
    corpus = prepare(source_of(config.data), config.data)
    networks = Networks(Blueprint(settings(), corpus.vocabulary))
    raw = {row["id"]: row["article"] for row in SAMPLE}
    for stored in corpus.splits["train"].examples(range(5)):
        part = next(DocumentParts(networks, Passages([Document(raw[stored.id])]), Request()).parts())
        live = _inputs(networks, [part])[0].example
        np.testing.assert_equal(*(networks.run("encode", networks.encoder_rows([each])) for each in (live, stored)))
        for name in ("spans", "tokens", "token_features", "sentence_features", "overlap"):
            np.testing.assert_array_equal(getattr(live, name), getattr(stored, name))


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("config.json", json.dumps({"format_version": 99}), "newer rl-summ"),
        ("config.json", "{}", "lacks 'format_version'"),
        ("weights.safetensors", "cut short", "Cannot load the model"),
    ],
)
def test_a_model_that_cannot_be_read_says_why(tmp_path, name, content, message):
    shutil.copytree(BUILTIN, tmp_path / "model")
    (tmp_path / "model" / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Summarizer.load(tmp_path)
