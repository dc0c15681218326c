"""Several texts in one summary, and a budget in tokens."""

import random
import re

import pytest
from documents import SAMPLE, random_networks
from tokenizers import Tokenizer, models, pre_tokenizers

from rl_summ import InputError, Summarizer
from rl_summ.data.request import Request

ARTICLES = [row["article"] for row in SAMPLE]
PUMP = "The pump failed at the north depot on Monday night."


@pytest.fixture(scope="module")
def builtin():
    return Summarizer.load()


@pytest.mark.parametrize("asked", [{}, {"words": 120}, {"query": "Who was rescued?", "max_words": 80}])
def test_offsets_refer_to_a_sentences_own_passage(builtin, asked):
    passages = [f"Harbour news\r\n\r\n{ARTICLES[0]}", "", f"  {ARTICLES[1]}", f"# Café\n\n{ARTICLES[2]}"]
    summary = builtin.summarize(passages, **asked)
    assert summary.sentences and summary.documents == tuple(passages)
    for each in summary.sentences:
        source = passages[each.passage][each.start : each.end]
        remaining = iter(re.findall(r"\w+", source.lower()))
        assert all(word in remaining for word in re.findall(r"\w+", each.text.lower()))
        assert (each.text == source) == (each.action == "copy")


def test_a_title_is_printed_only_where_a_sentence_needs_it(builtin):
    passages = ["Marlow Bridge\n\nIt opened to traffic in 1832.", f"Depot report\n\n{PUMP}"]
    summary = builtin.summarize(passages, copy_only=True)
    assert summary.text == f"Marlow Bridge: It opened to traffic in 1832.\n{PUMP}"
    assert [each.section for each in summary.sentences] == ["Marlow Bridge", "Depot report"]


def test_a_passage_does_not_seem_to_take_its_subject_from_the_one_before(builtin):
    passages = ["Tom Lee runs the bakery.", "He was jailed for fraud on Monday. A court in Leeds heard the case."]
    assert builtin.summarize(passages, copy_only=True).lines[1] == "A court in Leeds heard the case."


@pytest.mark.parametrize("title", ["Never do any of the following", "# Myths"])
def test_a_title_that_denies_its_list_is_printed_with_the_item(builtin, title):
    summary = builtin.summarize([f"{title}\n\n- Pour water on the burning oil.", PUMP])
    assert summary.lines[0] == f"{title.strip('# ')}: Pour water on the burning oil."


@pytest.mark.parametrize("asked", [{}, {"words": 40}, {"max_words": 60}, {"query": "pump", "max_words": 60}])
def test_what_passages_repeat_is_said_once(builtin, asked):
    passages = [PUMP, f"{PUMP} Engineers fitted a new seal the next day.", PUMP.replace("Monday night", "Monday")]
    assert builtin.summarize(passages, **asked).text.count("pump failed") == 1


def test_five_articles_in_five_sentences_cover_at_least_four(builtin):
    for summary in builtin.summarize_many([ARTICLES[start : start + 5] for start in (0, 5, 10)], sentences=5):
        assert len(summary.sentences) == 5 and len({each.passage for each in summary.sentences}) >= 4


@pytest.mark.parametrize("passages", [[], [""], ["", "..."]])
def test_passages_without_sentences_have_an_empty_summary(builtin, passages):
    assert builtin.summarize(passages).sentences == ()


TOKENIZERS = [
    str.split,
    len,
    lambda text: re.findall(r"\w{1,3}|\W", text),
    lambda text: 2 + len(text.split()) + 5 * text.count("\n") ** 2,  # The whole has more than its lines do.
]


def test_a_budget_in_tokens_always_holds(builtin):
    rng, filled = random.Random(0), []
    blind = Summarizer(random_networks({"manager.sees_draft": False, "decoding.stop_bias": -50}))
    texts = [
        *ARTICLES[:6],
        "Never do this:\n- Pour `cold water` on it.\n- Run.",
        "桥开通了。人们很高兴！",
        "word " * 300,
    ]
    for _ in range(50):
        text, tokenizer = rng.choice([rng.choice(texts), rng.sample(texts, 3)]), rng.choice(TOKENIZERS)
        asked = rng.choice([{}, {"query": "Who paid for the ferry?"}, {"words": 400}, {"sentences": 4}])
        budget = rng.choice([1, 3, 8, 20, 60, 200])
        summary = rng.choice([builtin, blind]).summarize(text, max_tokens=budget, tokenizer=tokenizer, **asked)
        if summary.sentences:
            tokens = tokenizer(summary.text)
            filled.append((tokens if isinstance(tokens, int) else len(tokens)) / budget)
        assert summary.sentences or budget < 20
    assert 0.9 < max(filled) <= 1


def test_a_tokenizer_that_truncates_and_pads_still_counts_the_whole_text():
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=4)
    assert list(map(Request(max_tokens=9, tokenizer=tokenizer).count_tokens, ["It rained.", PUMP])) == [2, 10]


def test_a_budget_needs_a_tokenizer(builtin):
    with pytest.raises(InputError, match="go together"):
        builtin.summarize(PUMP, max_tokens=5)
