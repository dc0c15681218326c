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


@pytest.mark.parametrize(
    "asked", [{}, {"words": 40}, {"sentences": 3}, {"max_words": 60}, {"query": "pump", "max_words": 60}]
)
def test_what_passages_repeat_is_said_once(builtin, asked):
    passages = [PUMP, f"{PUMP} Engineers fitted a new seal the next day.", PUMP.replace("Monday night", "Monday")]
    assert builtin.summarize(passages, **asked).text.count("pump failed") == 1


@pytest.mark.parametrize(
    "wording, one, other",
    [
        ("The new drug {} safe for children under the age of five.", "is", "is not"),
        ("The fire at the north depot killed {} people on Monday.", "12", "30"),
        ("The bridge over the river will close for repairs on {}.", "Monday", "Tuesday"),
        ("Sales at the north depot {} in the spring of last year.", "rose", "fell"),
        ("{} can cause bleeding in the stomach of older people.", "Aspirin", "Warfarin"),
    ],
)
@pytest.mark.parametrize("has_query", [False, True])
def test_passages_that_disagree_are_no_repeats(builtin, wording, one, other, has_query):
    asked = {"query": wording.format(""), "max_words": 60} if has_query else {}
    passages = [wording.format(one), wording.format(other)]
    for each in (passages, passages[::-1]):
        assert list(builtin.summarize(each, copy_only=True, **asked).lines) == each


@pytest.mark.parametrize("asked", [{}, {"query": "What is the usual dose?", "max_words": 40}])
def test_a_sentence_that_could_be_another_passages_gets_its_title(builtin, asked):
    passages = [
        "Aspirin\n\nAspirin thins the blood at its usual dose.",
        "Warfarin\n\nAdults usually take a dose of 5 mg a day.",
    ]
    assert builtin.summarize(passages, copy_only=True, **asked).lines == (
        "Aspirin thins the blood at its usual dose.",
        "Warfarin: Adults usually take a dose of 5 mg a day.",
    )


@pytest.mark.parametrize(
    "opening, title",
    [
        ("The Tokyo Television Tower\n", "The Tokyo Television Tower"),
        ("C#\n", "C#"),
        ("# **Tokyo** Tower\n\n", "Tokyo Tower"),
        ("== Tokyo Tower ==\n", "Tokyo Tower"),
        ("iPhone 4\n\n", "iPhone 4"),
        ("Pellam Dairies Inc.\n\n", "Pellam Dairies Inc."),
    ],
)
def test_titles_as_people_write_them(builtin, opening, title):
    summary = builtin.summarize([PUMP, f"{opening}It first appeared in 1958."], copy_only=True)
    assert summary.lines[1:] == (f"{title}: It first appeared in 1958.",)


@pytest.mark.parametrize(
    "passage",
    [
        "- Cancel the launch\n\n- Tell the customers about the delay before the end of the week",
        "Ann: Cancel the launch\nBob: I will tell the customers about the delay today\nAnn: Do that today please",
    ],
)
def test_a_first_item_or_turn_is_no_title(builtin, passage):
    summary = builtin.summarize([passage], ratio=1, copy_only=True)
    assert summary.sentences[0].text == "Cancel the launch" and summary.sentences[0].section is None


@pytest.mark.parametrize(
    "line",
    [
        "She said: “The county council paid for the repairs.”",
        "The county council paid for the repairs.[1]",
        "**The county council paid for the repairs.**",
        "The repairs were paid for by the county council",
        "and so the county council paid for the repairs",
    ],
)
def test_a_short_first_sentence_is_no_title(builtin, line):
    passage = f"{line}\n\nThe ferry runs every hour."
    summary = builtin.summarize([passage], query="Who paid for the repairs?", max_sentences=1)
    assert "county council" in summary.text and "ferry" not in summary.text


def test_a_query_may_match_only_a_title(builtin):
    passages = [f"Depot report\n\n{PUMP}", "Warfarin\n\nThis medicine prevents clots from forming."]
    summary = builtin.summarize(passages, query="What does warfarin do?", max_sentences=1)
    assert summary.relevance > 0.1 and [each.passage for each in summary.sentences] == [1]


def test_an_answer_that_is_too_long_is_cut_short_rather_than_replaced(builtin):
    answer = (
        "The repairs cost 3.8 million pounds, which is a million more than the council had planned to spend on them."
    )
    passages = ["Gulls nest on the old roof.", answer]
    summary = builtin.summarize(passages, query="How much did the repairs cost?", max_words=8)
    assert summary.text == "The repairs cost 3.8 million pounds, which is…"


def test_long_passages_make_up_for_short_ones_in_any_order(builtin):
    passages = [ARTICLES[0], PUMP, "The bakery opens at six."]
    for summary in builtin.summarize_many([passages, passages[::-1]], words=120):
        assert abs(len(summary.text.split()) - 120) <= 15


@pytest.mark.parametrize("text", ["🎉🎉", ["🎉", PUMP]])
def test_a_text_may_have_no_words(builtin, text):
    assert builtin.summarize(text).lines[0].startswith("🎉")


@pytest.mark.parametrize("asked", [{"sentences": 5}, {"max_sentences": 5, "max_words": 500}])
def test_five_articles_in_five_sentences_cover_at_least_four(builtin, asked):
    for summary in builtin.summarize_many([ARTICLES[start : start + 5] for start in (0, 5, 10)], **asked):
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
