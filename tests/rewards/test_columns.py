"""Rewards that read their row's columns, and the built-in one that reads its answers."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rl_summ.common.errors import InputError
from rl_summ.config.loading import load_config, parse_overrides
from rl_summ.io.sources import open_source
from rl_summ.rewards.answer import Answer, answers_of, holds
from rl_summ.rewards.protocol import Candidate, Term, score_terms
from rl_summ.rewards.terms import summary_terms, with_columns
from rl_summ.rewards.user import load_reward

ROWS = [
    {
        "text": "The pump failed twice.",
        "query": "What failed?",
        "Key Words": ["pump", "twice"],
        "summary": "It failed.",
    },
    {"text": "The pump failed twice.", "query": "How often?", "Key Words": ["twice"], "summary": "It failed."},
]
REWARDS = """
import functools
import numpy as np

def plain(summary, document, reference): return 1
def wrapper(*args, **kwargs): return plain(*args, **kwargs)
def named(summary, document, reference, *, query, key_words): return len(query) + 100 * len(key_words)
def every(summary, document, reference, **columns): return sorted(columns) == ["Key Words", "query"]
def optional(summary, document, reference, absent=7, query=""): return absent + len(query)
def typed(summary, document, reference, scale, on, code="", *, key_words):
    return scale * len(key_words) * (on is True) * (code == "12")
def truth(summary, document, reference, key_words): return np.any([word == 'pump' for word in key_words])
def array(summary, document, reference): return np.array(0.5)
def lacking(summary, document, reference, topic): return 0
bound = functools.partial(lacking, topic="pumps")

class Batch:
    def __init__(self, scale): self.scale = scale
    def score_batch(self, summaries, documents, references, key_words, extra=0):
        return [self.scale * len(words) + extra for words in key_words]

class Static:
    @staticmethod
    def score_batch(summaries, documents, references, query): return list(map(len, query))
"""


@pytest.fixture(params=["jsonl", "parquet"])
def scores(request, save, tmp_path):
    path = tmp_path / f"rows.{request.param}"
    if request.param == "parquet":
        pq.write_table(pa.Table.from_pylist(ROWS), path)
    else:
        path.write_text("\n".join(map(json.dumps, ROWS)))

    def score(function, **options):
        terms = [Term("mine", 1, load_reward("mine", f"{save('own.py', REWARDS)}:{function}", "flag", options))]
        rows = with_columns(open_source(str(path)), terms).rows(None)
        candidates = [Candidate("Same.", row.text, [], "", row.id, 9, "ascii", row.columns) for row in rows]
        return score_terms(terms, candidates)["mine"]

    return score


def test_a_reward_gets_the_columns_that_it_names(scores):
    assert scores("plain") == scores("wrapper") == scores("every") == [1, 1]
    assert scores("named") == [212, 110]  # The summaries and the documents are alike, but not the rows.
    assert scores("optional") == [19, 17]
    assert scores("bound") == [0, 0]
    assert scores("Static") == [12, 10]


def test_options_go_to_the_function_or_the_constructor(scores):
    assert scores("typed", scale=0.5, on=True, code=12) == [1, 0.5]
    assert scores("Batch", scale=2, extra=1) == [5, 3]
    assert scores("Batch", scale=3) == [6, 3]
    assert scores("lacking", topic="pumps") == [0, 0]


def test_a_reward_may_return_numpys_scalars(scores):
    assert (scores("truth"), scores("array")) == ([1, 0], [0.5, 0.5])


@pytest.mark.parametrize(
    "written, value",
    [
        ('"2020"', "2020"),
        ("'true'", "true"),
        ("2020", 2020),
        ("1e-3", 0.001),
        ("True", True),
        ("2020-01-31", "2020-01-31"),
    ],
)
def test_an_option_arrives_as_it_was_written(save, written, value):
    function = save("own.py", f"def same(summary, document, reference, x): return repr(x) == {repr(value)!r}") + ":same"
    file = save("own.yaml", f"rewards.mine.function: {function}\nrewards.mine.options.x: {written}")
    words = [f"rewards.mine.function={function}", f"rewards.mine.options.x={written}"]
    rewards = [
        summary_terms(each.rewards)[0].reward
        for each in (load_config(file), load_config("hysum", parse_overrides(words)))
    ]
    rewards += [load_reward("mine", function, "flag", parse_overrides([f"x={written}"], are_reward_options=True))]
    assert [each.score([Candidate("", "", [], "", "a", 9, "ascii")]) for each in rewards] == [[1]] * 3


@pytest.mark.parametrize("written", ["{1: 0.5}", "[!!set {a}]", "[.nan]"])
def test_an_option_that_a_run_cannot_store_is_refused(written):
    with pytest.raises(InputError, match=r"rewards\.mine\.options: a run stores them as JSON"):
        load_config("hysum", parse_overrides(["rewards.mine.function=a.py:f", f"rewards.mine.options.x={written}"]))


@pytest.mark.parametrize(
    "function, options, message",
    [
        (
            "lacking",
            {},
            "'mine' needs the column 'topic', which .* lacks. Its columns are: 'text', 'query', 'Key Words'",
        ),
        ("optional", {"absnet": 1}, "no argument for the option 'absnet'. It has: absent, query"),
        ("typed", {"code": 1.10}, "'code' takes a text, not 1.1. Quote it"),
        ("Batch", {}, "needs the option 'scale'"),
    ],
)
def test_what_is_missing_is_named(scores, function, options, message):
    with pytest.raises(InputError, match=message):
        scores(function, **options)


def test_a_row_has_its_passages_and_the_named_query(save):
    path = save("rows.jsonl", json.dumps({"Question": " Who? ", "passages": ["Ann\r\nShe sang.", "Bo ran."], "x": 1}))
    [row] = open_source(path, summaries=False, query_column="question").showing(["query"]).rows(None)
    assert (row.query, row.passages, row.columns) == ("Who?", ("Ann\nShe sang.", "Bo ran."), {"query": "Who?"})
    with pytest.raises(InputError, match="has no column 'asked'"):
        open_source(path, summaries=False, query_column="asked")


def test_only_the_splits_that_are_read_need_a_column(save, tmp_path):
    save("data/train.csv", "text,asked,answers\n" + "".join(f"It rained {day} days.,What?,rain\n" for day in range(5)))
    save("data/test.csv", "text\nIt snowed.")
    source = open_source(str(tmp_path / "data"), summaries=False, query_column="asked")
    terms = [Term("answer", 1, Answer())]
    [row] = with_columns(source, terms, ["train", "validation"]).rows("validation")
    assert row.columns.keys() == {"query", "answers"}
    for split in ("test", None):
        with pytest.raises(InputError, match="'answers', which the test split of .* lacks. Its columns are: 'text'"):
            with_columns(source, terms, [split])
    with pytest.raises(InputError, match="the test split of .* has no column 'asked'"):
        next(source.rows("test"))


@pytest.mark.parametrize(
    "answer, is_held",
    [
        *((each, True) for each in ["US", "a nobel prize", "1000", "3.5", "Curie", "“Nobel Prize”."]),
        *((each, False) for each in ["Nob", "35", "3", "prize Nobel", "the", ""]),
    ],
)
def test_an_answer_is_whole_words_in_order(answer, is_held):
    assert holds("Curie's Nobel\nPrize drew 1,000 people in the U.S. within 3.5 days.", [answer]) == is_held


def test_answers_as_tables_store_them():
    stored = [["Ann", "Bo"], '["Ann", "Bo"]', {"text": ["Ann", "Bo"], "answer_start": [0, 4]}, [{"text": "Ann"}, "Bo"]]
    assert all(answers_of({"answers": each}) == ["Ann", "Bo"] for each in stored)
    assert [answers_of({"answers": each}) for each in ("Ann", 1989.0, None)] == [["Ann"], ["1989"], []]
    with pytest.raises(InputError, match="not a JSON list"):
        answers_of({"answers": "['Ann' 'Bo']"})
