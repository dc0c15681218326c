import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

from rl_summ import InputError, Summarizer, SummarySentence
from rl_summ.cli.evaluate import evaluate
from rl_summ.evaluation import significance
from rl_summ.evaluation.documents import Document
from rl_summ.evaluation.metrics import ROUGE_TYPES
from rl_summ.io.sources import SAMPLE, Row, open_source
from rl_summ.rewards.coherence import adjacent_pairs

TEXT = "She left early. Click here for more. Rain fell hard. Markets rose today."


@pytest.fixture
def table(tmp_path):
    def write(*pairs, name="rows.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps({"text": text, "summary": summary}) + "\n" for text, summary in pairs))
        return str(path)

    return write


@pytest.fixture
def evaluated(tiny_run, capsys):
    """The JSON result, with what went to standard error under "said"."""

    def run(data, *models, **options):
        evaluate(str(data), model=[str(model) for model in models or [tiny_run]], as_json=True, **options)
        out, err = capsys.readouterr()
        return {**json.loads(out), "said": err}

    return run


def test_baselines_by_hand(table, evaluated):
    result = evaluated(table((TEXT, "Markets rose today.")))
    first, three, oracle, _ = result["systems"].values()
    assert list(result["systems"])[:3] == ["lead-1", "lead-3", "oracle"]
    assert (first["rouge1"], first["words"], first["pronoun_openings"], first["page_furniture"]) == (0, 3, 1, 0)
    assert (three["sentences"], three["words"], three["copy_rate"], three["page_furniture"]) == (3, 10, 1, 1 / 3)
    assert (oracle["rouge2"], oracle["intervals"]["rouge2"], oracle["pronoun_openings"]) == (100, [100, 100], 0)
    assert [each["baseline"] for each in result["differences"]] == ["lead-1", "lead-3"]


def test_references_are_put_one_sentence_a_line(table, evaluated):
    result = evaluated(table((TEXT, "Rain fell hard. Click here for more. She left early.")))
    assert [name for name in result["systems"] if name.startswith("lead")] == ["lead-3"]
    assert result["systems"]["lead-3"]["rougeLsum"] == 100


def test_other_scripts_are_not_scored_zero(table, evaluated):
    result = evaluated(table(("Кошка спит дома. Собака лает громко.", "Кошка спит дома.")))
    assert result["systems"]["lead-1"]["rouge2"] == result["systems"]["oracle"]["rouge2"] == 100


def test_models_are_scored_on_what_users_get(table, evaluated, tiny_run, pointer_run, tmp_path):
    pairs = [(f"{row.text} That is all.", row.summary) for row in open_source(None, limit=5).rows(None)]
    pairs.append((" ".join(f"Ship number {number} sailed at dawn." for number in range(120)), "Ships sailed."))
    result = evaluated(table(*pairs), tiny_run, pointer_run, predictions=tmp_path / "out.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    scorer = RougeScorer(ROUGE_TYPES, use_stemmer=True)
    for model in map(str, (tiny_run, pointer_run)):
        figures, own = result["systems"][model], [line for line in lines if line["system"] == model]
        summaries = Summarizer.load(model).summarize_many([text for text, _ in pairs])
        assert [line["prediction"] for line in own] == [summary.text for summary in summaries]
        for name in ROUGE_TYPES:
            scores = [scorer.score(line["reference"], line["prediction"])[name].fmeasure for line in own]
            assert figures[name] == pytest.approx(100 * np.mean(scores))
        adjacent = [pair for summary in summaries for pair in adjacent_pairs(summary.text.split("\n"))]
        assert figures["coherence"] == pytest.approx(
            np.mean(Summarizer.load(pointer_run).coherence(adjacent)), abs=1e-5
        )
        actions = [sentence.action for summary in summaries for sentence in summary.sentences]
        assert 0 < figures["copy_rate"] == pytest.approx(actions.count("copy") / len(actions))

    assert min(figures["copy_rate"] for figures in result["systems"].values()) < 1
    difference = result["differences"][-1]
    assert (difference["system"], difference["baseline"], result["coherence_model"]) == (model, str(tiny_run), model)
    assert difference["rouge1"] == pytest.approx(figures["rouge1"] - result["systems"][str(tiny_run)]["rouge1"])


def test_novel_ngrams_by_hand():
    document = Document.of(Row("", "The old cat sat down. Dogs bark.", "x"))
    assert document.novel_ngrams(SummarySentence("The cat sat there.", "rewrite", 0, 21)) == [
        (1, 4),
        (2, 3),
        (2, 2),
        (1, 1),
    ]
    assert document.novel_ngrams(SummarySentence("Dogs bark.", "copy", 22, 32)) == [(0, 2), (0, 1), (0, 0), (0, 0)]


def test_the_bootstrap_is_paired_seeded_and_of_the_right_width(monkeypatch):
    scores = np.random.default_rng(1).normal(40, 10, 400)
    totals = np.stack([scores, scores + 0.1], axis=1)
    means = significance.resampled_means(totals, np.ones_like(totals))
    low, high = significance.interval(means[:, 0])
    assert high - low == pytest.approx(2 * 1.96 * scores.std() / 20, rel=0.08)
    assert significance.interval(means[:, 1] - means[:, 0]) == pytest.approx([0.1, 0.1])
    monkeypatch.setattr(significance, "_WEIGHTS_AT_ONCE", 3000)
    np.testing.assert_allclose(significance.resampled_means(totals, np.ones_like(totals)), means)


def test_the_default_split(table, evaluated, tmp_path):
    rows = [(f"Ship {number} sailed.", "It sailed.") for number in range(20)]
    whole = table(*rows, name="data/train.jsonl")
    table(*rows[:3], name="data/validation.jsonl")
    cases = [
        evaluated(whole),
        evaluated(whole, limit=4),
        evaluated(whole, split="validation"),
        evaluated(tmp_path / "data"),
    ]
    assert [(each["split"], each["documents"]) for each in cases] == [
        (None, 20),
        (None, 4),
        ("validation", 2),
        ("validation", 3),
    ]


@pytest.mark.parametrize("inside", ["", "model", "pretrained"])
def test_a_model_is_not_scored_on_its_own_training_rows(evaluated, tiny_run, tmp_path, inside):
    result = evaluated(shutil.copy(SAMPLE, tmp_path / "renamed.jsonl"), tiny_run / inside, limit=2)
    assert result["split"] == "validation"
    assert "trained on" in result["said"]


def test_without_summaries_the_rewards_stand_beside_the_baseline(save, evaluated, tiny_run):
    path = save("notes.csv", "text,gist\nRain fell hard. Rain fell again. Markets rose. It was late.,Rain.")
    result = evaluated(path)
    assert list(result["systems"]) == ["lead-3", str(tiny_run)] and "--summary-column" in result["said"]
    lead, model = result["systems"].values()
    assert lead["reward/redundancy"] == -1 / 5 and not {"rouge1", "meteor"} & lead.keys()
    assert result["differences"][0]["reward/coverage"] == model["reward/coverage"] - lead["reward/coverage"]


def test_any_reward_can_be_reported(table, save, evaluated):
    own = save("own.py", "def shared(summary, document, reference): return (reference in summary) + len(document)")
    systems = evaluated(table((TEXT, "Markets rose today.")), reward=["rouge", f"shared={own}:shared"])["systems"]
    assert [systems[name]["reward/shared"] - len(TEXT) for name in ("lead-3", "oracle")] == [0, 1]
    assert systems["oracle"]["reward/rouge"] == pytest.approx(7 / 3) and "reward/coverage" not in systems["oracle"]


def test_without_a_network_coherence_is_the_cost_of_unmet_needs(table, evaluated):
    text = "# News\n\nAnn Lee opened a **shop**. Rain fell hard. She sells bread and cakes."
    systems = evaluated(table((text, "She sells bread and cakes.")), reward=["coherence"])["systems"]
    assert systems["oracle"]["reward/coherence"] < systems["lead-3"]["reward/coherence"] - 0.2
    assert systems["lead-1"]["reward/coherence"] == 0


def test_passages_are_scored_as_users_get_them(save, evaluated, tmp_path):
    passages = ["Marlow Bridge\n\nIt opened to traffic in 1832.", "Depot report\n\nThe pump failed on Monday."]
    rows, out = save("rows.jsonl", json.dumps({"passages": passages, "summary": "It opened."})), tmp_path / "out.jsonl"
    evaluated(rows, "builtin", predictions=out)
    line = json.loads(out.read_text())
    assert line["prediction"] == Summarizer.load().summarize(passages).text
    assert line["prediction"].startswith("Marlow Bridge: It opened")
    assert [(each["passage"], each["start"]) for each in line["sentences"]] == [(0, 15), (1, 14)]


def test_a_reward_gets_its_columns_and_options(save, evaluated):
    own = save(
        "own.py", "def has(summary, document, reference, word, query, pay): return pay * (word + query in summary)"
    )
    rows = save("rows.csv", f"text,Word,asked\n{TEXT},Ra,in\n{TEXT} Again.,Snow,ed")
    options = {"reward": [f"has={own}:has"], "reward_option": ["has.pay=3"]}
    assert evaluated(rows, query_column="asked", **options)["systems"]["lead-3"]["reward/has"] == 3 / 2
    with pytest.raises(InputError, match="'has' needs the column 'query'.*'Word', 'asked'.*--query-column"):
        evaluated(rows, **options)


def test_skipped_rows_are_reported(table, evaluated):
    result = evaluated(table((TEXT, ""), ("...", "No words."), (TEXT, "Markets rose today.")))
    assert (result["documents"], result["skipped"], result["systems"]["oracle"]["rouge1"]) == (1, 2, 100)
    assert "rows.jsonl:1" in result["said"]
    assert "has no words" in result["said"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "later"}, "no split 'later'"),
        ({"text_column": "body"}, "with --text-column"),
        ({"reward": ["coverge"]}, "one of rouge, .*coverage"),
        ({"reward": ["mine=absent.py:f"]}, "--reward mine: cannot load"),
        ({"reward": ["rouge"], "no_summaries": True}, "needs summaries"),
        ({"coherence_model": "nowhere"}, "nowhere holds no model"),
        ({"predictions": Path("rows.jsonl")}, "would change the input"),
        ({"predictions": Path("missing/out.jsonl")}, "Cannot write"),
    ],
)
def test_mistakes(table, evaluated, monkeypatch, tmp_path, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        evaluated(table((TEXT, "Rain fell.")), **options)


def test_the_command_fits_80_columns_keeps_names_as_text_and_needs_no_ray(table, tiny_run, tmp_path, monkeypatch):
    names = ["[red]:cat:\x1b[2J", "oracle", "long-" * 20]
    for name in names:
        shutil.copytree(tiny_run / "model", tmp_path / name)
    table((TEXT, "Rain fell."), (TEXT, "She left early."))
    monkeypatch.setenv("COLUMNS", "80")
    command = [sys.executable, "-X", "importtime", "-m", "rl_summ", "evaluate", "--data", "rows.jsonl"]
    command += [f"--model={name}" for name in names]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "[red]:cat:\\x1b[2J" in done.stdout
    assert "./oracle" in done.stdout
    assert not {"\x1b", "…"} & set(done.stdout)
    assert "ray" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
