"""A length, a query and `copy_only`, for the packaged model and for both of the papers' kinds."""

import json
import re

import numpy as np
import pytest
from documents import SAMPLE, random_networks

from rl_summ import InputError, Summarizer
from rl_summ.data.request import Request
from rl_summ.inference.inputs import summarize_inputs
from rl_summ.io.documents import read_documents
from rl_summ.text.layout.splitting import split_sentences

ARTICLES = [row["article"] for row in SAMPLE]
BOOK = "\n\n".join(f"# Part {number}\n\n" + "\n\n".join(ARTICLES[number::6]) for number in range(6))


@pytest.fixture(scope="module", params=["builtin", "hysum", "hysum-pointer", "rnes"])
def summarizer(request):
    return Summarizer.load() if request.param == "builtin" else Summarizer(random_networks(preset=request.param))


@pytest.fixture(scope="module")
def builtin():
    return Summarizer.load()


@pytest.mark.parametrize("count", [1, 4, 150])
def test_sentences_gives_exactly_so_many_where_there_are(summarizer, count):
    texts = [*ARTICLES[:4], "Yes. No.", "Scroll down for video. " * 5, "\n\n".join(ARTICLES[:20])]
    for text, summary in zip(texts, summarizer.summarize_many(texts, sentences=count)):
        assert len({each.start for each in summary.sentences}) == min(count, len(split_sentences(text)))


@pytest.mark.parametrize("words", [30, 80])
def test_words_lands_near_for_nine_in_ten(summarizer, words):
    lengths = np.array([len(each.text.split()) for each in summarizer.summarize_many(ARTICLES[:30], words=words)])
    assert np.mean(abs(lengths - words) <= max(0.15 * words, 10)) >= 0.9


def test_limits_outrank_a_length(summarizer):
    assert len(summarizer.summarize(ARTICLES[0], words=100, max_sentences=2).sentences) == 2
    assert len(summarizer.summarize(ARTICLES[0], sentences=5, max_words=30).text.split()) <= 30
    assert len(summarizer.summarize(BOOK, ratio=0.1, max_words=400).text.split()) <= 400


def test_a_long_summary_covers_the_sections_and_does_not_repeat_itself(builtin):
    summary = builtin.summarize(f"{BOOK}\n\n# Again\n\n{ARTICLES[0]}", ratio=0.08, format="markdown")
    assert len(summary.text.split()) == pytest.approx(0.08 * len(BOOK.split()), rel=0.15)
    assert {each.section for each in summary.sentences} >= {f"Part {number}" for number in range(6)}
    assert len(set(summary.lines)) == len(summary.lines)


def test_a_ratio_of_one_paragraph_over_and_over_says_each_sentence_at_most_once(summarizer):
    paragraph = " ".join(ARTICLES[0].split("\n\n")[:3])
    for ratio in (0.02, 0.3, 1):
        sentences = summarizer.summarize("\n\n".join([paragraph] * 40), ratio=ratio).sentences
        sources = [each.start % (len(paragraph) + 2) for each in sentences]
        assert sources and len(sources) == len(set(sources))


@pytest.mark.parametrize("words", [20, 40])
def test_in_chinese_two_characters_count_as_a_word(builtin, words):
    text = (
        "市议会周二决定延长图书馆的开放时间。新的大桥将在明年春天正式通车。附近的居民担心夜里噪音太大。"
        "工程队已经更换了全部旧的水管。学校计划招收更多外地来的学生。医院上个月购买了两台新设备。"
        "农民今年的小麦收成比去年好。港口因为台风关闭了整整三天。博物馆展出了一批古代的瓷器。"
        "铁路公司答应降低周末的票价。消防员很快扑灭了仓库的大火。球队在最后一分钟赢得了比赛。"
    )
    assert abs(len(builtin.summarize(text, words=words).text.replace("\n", "")) / 2 - words) <= 10
    assert 0 < len(re.findall(r"\w", builtin.summarize(text, max_words=words).text)) <= 2 * words


def test_a_query_finds_its_answer_in_a_long_document(builtin):
    found = 0
    for row in SAMPLE[::6]:
        start = BOOK.index(row["article"])
        [best] = builtin.summarize(BOOK, query=" ".join(row["summary"].split()[:8]), sentences=1).sentences
        found += start <= best.start < start + len(row["article"])
    assert found >= 0.9 * len(SAMPLE[::6])


def test_a_query_without_a_word_changes_nothing(builtin):
    plain = builtin.summarize(ARTICLES[0], words=40)
    assert [builtin.summarize(ARTICLES[0], words=40, query=query) for query in ("", " ", "?")] == [plain] * 3


def test_a_query_without_a_word_of_the_text_changes_nothing(builtin):
    plain = builtin.summarize(ARTICLES[0], words=40)
    assert [builtin.summarize(ARTICLES[0], words=40, query=query) for query in ("", "?", "zzzz")] == [plain] * 3
    assert builtin.summarize(ARTICLES[0], query="zzzz").relevance == 0


def test_a_tables_query_column_steers_each_row(builtin, save):
    text = "The pump failed at the north depot. The roof leaks over the main store. The fence fell in the storm."
    rows = [{"text": text, "Query": query} for query in ("What about the roof?", "fence")]
    inputs = list(read_documents([save("rows.jsonl", "\n".join(map(json.dumps, rows)))]))

    def subjects(request):
        return [summary.text.split()[1] for _, summary in summarize_inputs(builtin, inputs, request)]

    assert subjects(Request(sentences=1)) == ["roof", "fence"]
    assert subjects(Request(sentences=1, query="pump")) == ["pump", "pump"]


@pytest.mark.parametrize("length", [{}, {"words": 50}])
def test_copy_only_never_rewrites_and_every_sentence_has_a_score(summarizer, length):
    for text, summary in zip(ARTICLES, summarizer.summarize_many(ARTICLES[:12], copy_only=True, **length)):
        assert all(each.text == text[each.start : each.end] and 0 <= each.score <= 1 for each in summary.sentences)


def test_the_score_ranks_the_answer_first(builtin):
    sentences = builtin.summarize(ARTICLES[0], sentences=99).sentences
    weakest = min(sentences, key=lambda each: each.score)
    steered = builtin.summarize(ARTICLES[0], sentences=99, query=weakest.text).sentences
    assert max(steered, key=lambda each: each.score).start == weakest.start


@pytest.mark.parametrize(
    "options, message",
    [
        ({"words": 10, "sentences": 2}, "one length"),
        ({"ratio": 1.5}, "at most 1"),
        ({"ratio": float("nan")}, "at most 1"),
        ({"max_words": 10.0}, "whole number"),
        ({"sentences": True}, "whole number"),
        ({"query": 3}, "must be a string"),
        ({"query": "x" * 10_001}, "limit is 10,000"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(builtin, options, message):
    with pytest.raises(InputError, match=message):
        builtin.summarize("Yes.", **options)
