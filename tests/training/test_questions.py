"""The relevance network, its labels, and `train questions`."""

import json
import math
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import TINY
from documents import asking, prepared
from tiny_models import tiny_encoder

from rl_summ import InputError, Summarizer
from rl_summ.config.loading import load_config
from rl_summ.data.batch import stack
from rl_summ.data.corpus import Split, to_arrow
from rl_summ.forecast.query_features import bm25, query_rows
from rl_summ.io.storage import Folder
from rl_summ.policies.manager.relevance import Relevance
from rl_summ.policies.stored import load_model
from rl_summ.text.tokens import tokenize
from rl_summ.training.pipeline import train
from rl_summ.training.questions import Question, check_questions

QUERY = tokenize("Who built the old bridge?")
TEXTS = ["The bridge is old.", "Ann Lee built the bridge.", "Bridges rust.", "Fares rose.", "Nobody rides the ferry."]
SENTENCES, PASSAGES = list(map(tokenize, TEXTS)), np.array([0, 0, 0, 1, 2])


def batch_of(*requests):
    rows = [query_rows(*each) | {"lengths": np.ones(len(each[1]))} for each in requests]
    return {name: torch.tensor(array) for name, array in stack(rows).items()}


def test_bm25_by_hand():
    scores = bm25(["who", "pumps"], [["pump", "pump", "ran"], ["who"]])  # A question word is no term.
    assert scores.tolist() == pytest.approx([math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)), 0])


def test_untrained_it_ranks_as_bm25_does():
    [logits], [answers] = Relevance().eval()(batch_of((QUERY, SENTENCES, PASSAGES, [[], [], []])))
    assert logits.argsort(stable=True).tolist() == bm25(QUERY, SENTENCES).argsort(stable=True).tolist()
    assert answers == 0


@pytest.mark.parametrize("query, sentences", [(QUERY, SENTENCES[:2]), ([], [[]]), (["?", "who"], [["("], ["."]])])
def test_a_request_is_judged_the_same_beside_a_longer_one(query, sentences):
    network, own = load_model(None).manager.relevance, (query, sentences, np.zeros(len(sentences), int), [["("]])
    alone = network(batch_of(own))
    beside = network(batch_of(own, (QUERY * 9, SENTENCES * 9, np.arange(45) // 5, [["bridge"]] * 9)))
    torch.testing.assert_close((beside[0][:1, : len(sentences)], beside[1][:1]), alone, atol=1e-4, rtol=1e-4)


def test_rows_come_with_and_without_the_answering_passages():
    question = Question.of("Who built it?", ["Ann Lee"], SENTENCES, PASSAGES, ["", "", "Ann Lee"])
    rng = np.random.default_rng(0)
    drawn = [question.rows(rng) for _ in range(60)]
    forms = {(len(each["lengths"]), tuple(np.flatnonzero(each["holds_answer"]))) for each in drawn}
    assert {(5, (1,)), (3, (1,)), (1, ())} <= forms <= {(5, (1,)), (4, (1,)), (3, (1,)), (1, ())}


def test_only_a_row_without_answers_counts_as_unanswered():
    assert Question.of("Who built it?", ["Bo"], SENTENCES, PASSAGES, [""] * 3) is None
    assert not Question.of("Who built it?", [], SENTENCES, PASSAGES, [""] * 3).holds.any()


def test_rows_that_cannot_be_labelled_are_counted_and_some_must_be_left(capsys):
    def split(*answers):
        [example] = asking([prepared(" ".join(TEXTS), "")], query="Who built it?")
        return Split([to_arrow([replace(example, columns={"answers": each})]) for each in answers])

    check_questions({"train": split("Ann Lee", "yes", "no", []), "validation": split([])}, map)
    [said] = [line for line in capsys.readouterr().err.splitlines() if "skips" in line]
    assert "2 of the 4 train rows" in said
    for name, useless in [("train", split("yes")), ("train", split("yes", [])), ("validation", split("yes"))]:
        with pytest.raises(InputError, match=f"No {name} row has both"):
            check_questions({name: useless}, map)


def notices(count):
    """The answer is always in the last notice, which shares no word with the query."""
    rng = np.random.default_rng(count)
    for number in range(count):
        thing, place = rng.choice(["pump", "lift", "boiler", "gate"]), rng.choice(["Leeds", "Hull", "York"])
        passages = [
            f"Depot {place}\nThe {thing} in {place} was fixed by the night crew. It had failed {number + 2} times.",
            f"Payments go out under reference {7000 + number} as usual.",
        ]
        yield {"asked": f"Who fixed the {thing} in {place}?", "passages": passages, "answers": [str(7000 + number)]}


def test_training_on_questions_learns_where_their_answers_are(embedded_ray, save, tmp_path):
    own = {
        "data": {"source": save("rows.jsonl", "\n".join(map(json.dumps, notices(40)))), "query_column": "asked"},
        "resources": TINY["resources"],
        "target_words": 14,
        "manager_pretraining": {"epochs": 3, "min_updates": 0, "batch_size": 8, "learning_rate": 0.01},
        "rl": {"epochs": 0.4, "min_updates": 0, "batch_size": 8},
    }
    log = train(load_config("questions", own), Folder.at(run := tmp_path / "run"))
    assert log[-1]["stage"] == "rl" and log[-1]["validation/reward/answer"] == 1 and log[-1]["validation/words"] <= 14
    [row] = notices(1)
    before, after = (
        Summarizer.load(model).summarize(row["passages"], query=row["asked"], max_words=14) for model in (None, run)
    )
    assert "night crew" in before.text and "7000" in after.text
    shipped, taught = load_model(None).weights(), load_model(str(run / "pretrained")).weights()
    assert {name.split(".")[1] for name in shipped if not np.array_equal(shipped[name], taught[name])} == {"relevance"}


def test_questions_without_answers_are_refused_before_training(save, tmp_path):
    config = load_config("questions", {"data.source": save("rows.csv", "text,query\nIt rained.,What?")})
    with pytest.raises(InputError, match="'answer' needs the column 'answers'"):
        train(config, Folder.at(tmp_path / "run"))
    assert not (tmp_path / "run").exists()


def test_the_reader_example_answers_from_the_summary(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "reader.py"))
    assert example["f1"]("The night crew", "crew.") == pytest.approx(2 / 3)
    reader = example["Reader"](tiny_encoder(tmp_path, positions=384))
    summaries = ["library", "council", "", "week " * 500]
    scores = reader.score_batch(summaries, [], [], query=["What will open?"] * 4, answers=[["the library"]] * 4)
    assert scores == [1, 0, 0, 0]
