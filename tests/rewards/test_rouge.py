import shutil
import subprocess
import sys

import pytest
from documents import prepared
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from rl_summ.common.errors import InputError
from rl_summ.rewards import rouge_kernels
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.text.stems import choose_tokenizer

TYPES = {"rouge1": (1, 0, 0), "rouge2": (0, 1, 0), "rougeLsum": (0, 0, 1)}
ORACLE = RougeScorer(list(TYPES), use_stemmer=True)
WORDS = st.sampled_from(["a", "b", "c", "the", "runs", "running", "Run", "cats", "cat", "3.5", "no-go", "...", "é"])
SENTENCES = st.lists(st.lists(WORDS, max_size=9).map(" ".join), min_size=1, max_size=4)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(SENTENCES, SENTENCES)
def test_every_prefix_scores_as_rouge_score_does(summary, reference):
    text = "\n".join(reference)
    for name, weights in TYPES.items():
        scorer = Reference(text, "ascii", weights)
        state = scorer.empty_state()
        for length, sentence in enumerate(summary, 1):
            expected = ORACLE.score(text, "\n".join(summary[:length]))[name].fmeasure
            assert scorer.add(state, sentence) == pytest.approx(expected)
        each = [ORACLE.score(line, summary[0])[name].fmeasure for line in reference]
        assert scorer.sentence_scores(summary[0]) == pytest.approx(each)


def test_summary_level_lcs_ignores_sentence_order():
    assert Reference("a b\nc d", "ascii", (0, 0, 1)).score(["c d", "a b"]) == 1
    assert Reference("a b c d", "ascii", (0, 0, 1)).score(["c d a b"]) == 0.5


@pytest.mark.parametrize("candidate", ["", "...", "x y"])
def test_nothing_in_common_scores_zero(candidate):
    assert Reference("a b", "ascii", HYSUM_WEIGHTS).score([candidate]) == 0


@pytest.mark.parametrize("text", ["Совет одобрил новый мост", "Το συμβούλιο ενέκρινε τη γέφυρα"])
def test_other_scripts_never_score_zero_in_silence(text):
    assert Reference(text, choose_tokenizer([text]), (1, 1, 1)).score([text]) == pytest.approx(3)
    with pytest.raises(InputError, match="rouge_tokenizer"):
        choose_tokenizer([text], "ascii")


def test_labels_of_a_document_worked_by_hand():
    example = prepared("Red fox runs. Blue bird sings loudly. Nothing else.", "Blue bird sings\nRed fox\nZebra")
    assert example.path.tolist() == [1, 0]
    assert example.takes.tolist() == [0, 1]
    assert example.aligned.tolist() == [1, 0, -1]
    # "Blue bird sings loudly" shares 3 of 4 + 6 words, and 2 of 3 + 5 bigrams.
    assert example.gains[0, 1] == pytest.approx(0.6 / 3 + 0.5 + 0.6, abs=1e-3)
    assert example.token_labels[:4].tolist() == [[1, 1, 0, 1], [1, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]


def test_alignment_never_reuses_a_sentence():
    assert prepared("Red fox runs far. Red hen.", "Red fox\nRed fox runs").aligned.tolist() == [0, 1]


def test_the_kernels_work_where_nothing_can_be_written(tmp_path):
    shutil.copy(rouge_kernels.__file__, tmp_path)
    (tmp_path / "__pycache__").touch()  # A file in a folder's place stops root too.
    code = "import numpy, rouge_kernels; print(rouge_kernels.index_reference(numpy.array([0, 1, 0]), 2)[1])"
    home = {"HOME": str(tmp_path / "__pycache__")}
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=home, capture_output=True, check=False)
    assert (result.stdout, result.stderr) == (b"[2 1 1 1]\n", b"")
