import json
import subprocess
import sys

import pytest
from rouge_score.rouge_scorer import RougeScorer

from rl_summ.cli.score import score
from rl_summ.common.errors import InputError
from rl_summ.evaluation import meteor
from rl_summ.evaluation.metrics import ROUGE_TYPES


@pytest.fixture
def table(tmp_path):
    def write(*pairs):
        path = tmp_path / "pairs.jsonl"
        path.write_text("".join(json.dumps({"prediction": one, "reference": other}) + "\n" for one, other in pairs))
        return str(path)

    return write


@pytest.fixture
def scores(capsys):
    def run(path, **options):
        score(str(path), as_json=True, **options)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("a b c", "a b d e", (400 / 7, 40, 400 / 7)),
        ("c d\na b", "a b\nc d", (100, 200 / 3, 100)),
        ("c d\r\na b", "a b\r\nc d", (100, 200 / 3, 100)),
        ("Rain fell. Dogs barked.", "Dogs barked. Rain fell.", (100, 200 / 3, 100)),
        ("Rain fell. Dogs barked.\nx", "Dogs barked. Rain fell.\nx", (100, 50, 60)),
        ("Running cats", "run cat", (100, 100, 100)),
        ("", "a b", (0, 0, 0)),
        ("...", "a b", (0, 0, 0)),
        ("x y", "a b", (0, 0, 0)),
    ],
)
def test_values_by_hand(table, scores, prediction, reference, expected):
    result = scores(table((prediction, reference)))
    assert [result[name] for name in ROUGE_TYPES] == pytest.approx(expected)
    assert "tok:ascii|stem:yes|L:lines-or-split" in result["signature"]


@pytest.mark.parametrize("text", ["Кошка спит на окне.", "Η γάτα κοιμάται στο παράθυρο."])
def test_other_scripts_match_themselves(table, scores, text):
    result = scores(table((text, text)))
    assert [result[name] for name in ROUGE_TYPES] == [100, 100, 100]
    assert "tok:unicode|stem:no" in result["signature"]


def test_the_mean_equals_rouge_score(table, scores):
    pairs = [
        ("Dr. Lee's cafés opened.\n\nPrices fell 3.5%.", "prices are falling\nlee opens a café, and lee left"),
        ("the the the cat", "the cat\nthe dog\nthe end"),
        ("", "nothing was written"),
    ]
    scorer = RougeScorer(ROUGE_TYPES, use_stemmer=True)
    result = scores(table(*pairs))
    for name in ROUGE_TYPES:
        expected = sum(scorer.score(reference, prediction)[name].fmeasure for prediction, reference in pairs) / 3
        assert result[name] == pytest.approx(100 * expected)
    assert result["pairs"] == 3


def test_the_command_prints_text_without_slow_imports(table):
    command = [sys.executable, "-X", "importtime", "-m", "rl_summ", "score", table(("a b c", "a b d e"))]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[:3] == ["ROUGE-1  57.14", "ROUGE-2  40.00", "ROUGE-L  57.14"]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"torch", "numba", "pandas", "ray", "rl_summ.config.schema"}


def test_meteor_names_the_missing_extra(table, monkeypatch):
    monkeypatch.setattr(meteor, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[meteor\]"):
        score(table(("a", "a")), meteor=True)


def test_meteor_names_a_missing_or_broken_java(table, monkeypatch, tmp_path):
    monkeypatch.setattr(meteor, "find_spec", lambda name: json.__spec__)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="no `java`"):
        score(table(("a", "a")), meteor=True)
    (tmp_path / "java").write_text("#!/bin/sh\necho out of memory >&2\n")
    (tmp_path / "java").chmod(0o755)
    with pytest.raises(InputError, match="Java stopped: out of memory"):
        score(table(("a", "a")), meteor=True)


@pytest.mark.slow
def test_meteor_reads_its_separators_as_text():
    pytest.importorskip("pycocoevalcap")
    with meteor.running_meteor() as jar:

        def pair_score(prediction, reference):
            return jar.corpus_score([jar.statistics(prediction, reference)])

        assert pair_score("the café ||| opened\r\nEVAL ||| 1", "the café ||| opened\nEVAL ||| 1") == 100
        assert pair_score("", "the café opened") == 0
        assert pair_score("кошка", "собак") == 0
        assert 0 < pair_score("the café", "the café opened") < 100


def test_several_references_score_as_score_multi(save, scores):
    prediction, references = "a b c d", ["d c b a", "a b x y z"]
    result = scores(save("a.jsonl", json.dumps({"prediction": prediction, "references": references})))
    expected = RougeScorer(ROUGE_TYPES, use_stemmer=True).score_multi(references, prediction)
    assert [result[name] for name in ROUGE_TYPES] == pytest.approx([100 * each.fmeasure for each in expected.values()])


def test_both_unicode_forms_of_a_text_are_the_same(table, scores):
    assert scores(table(("le the\u0301 est pre\u0302t", "le thé est prêt")))["rouge2"] == 100
