"""One bound on time and memory holds for every file that can unpack to more than its size."""

import gzip
import os
import signal
import sys
import time

import made_files as made
import pyarrow as pa
import pytest
from made_files import CAUSE, read_sentences
from pyarrow import parquet

from rl_summ import InputError
from rl_summ.common import limits
from rl_summ.io.bounded import bounded
from rl_summ.io.documents import read_past_bad_rows
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File
from rl_summ.io.predictions import read_predictions
from rl_summ.io.sources import open_source

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces both limits.")
FILE = File("a.pdf", "a.pdf", "a.pdf", content=b"")


def work(file, steps, characters):
    for _ in range(steps):
        start = time.process_time()
        while time.process_time() < start + 0.02:
            pass
        yield Extracted("x" * characters)


def crash(file):
    os.kill(os.getpid(), signal.SIGSEGV)


def process(file):
    yield Extracted(str(os.getpid()))


def test_time_is_earned_by_text(monkeypatch):
    monkeypatch.setattr(limits, "READ_SECONDS", 0.1)
    assert len(list(bounded(work, FILE, 10, 3_000))) == 10
    with pytest.raises(InputError, match="a.pdf .* limit on time"):
        list(bounded(work, FILE, 10, 1))


def test_rows_that_share_a_huge_value_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "READ_MEMORY_MB", 200)
    shared = pa.DictionaryArray.from_arrays(pa.array([0] * 2_000), pa.array(["x" * 4_000_000]))
    content = made.saved(lambda out: parquet.write_table(pa.table({"text": shared}), out, compression="zstd"))
    [found] = read_past_bad_rows(File("a.parquet", "a.parquet", "a.parquet", content=content))
    assert "limit on memory" in str(found.problem)
    (tmp_path / "a.parquet").write_bytes(content)
    with pytest.raises(InputError, match="limit on memory"):  # As train and evaluate read it.
        open_source(str(tmp_path), summaries=False)
    parquet.write_table(pa.table({"prediction": shared, "reference": shared}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="limit on memory"):
        read_predictions(str(tmp_path))


@pytest.mark.parametrize("limit, most", [("MAX_SCORED_ROWS", 2), ("MAX_SCORED_CHARS", 12)])
def test_the_files_to_score_have_one_limit_together(monkeypatch, tmp_path, limit, most):
    monkeypatch.setattr(f"rl_summ.io.predictions.{limit}", most)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"prediction,reference\nab,cde\nfg,hij\n"))
    assert read_predictions(str(tmp_path)) == (["ab", "fg"], [["cde"], ["hij"]])
    (tmp_path / "b.csv").write_text("prediction,reference\n,k\n")
    with pytest.raises(InputError, match="over the limit of"):
        read_predictions(str(tmp_path))


def test_a_crash_spoils_only_its_file():
    with pytest.raises(InputError, match="a.pdf is damaged"):
        list(bounded(crash, FILE))
    assert read_sentences("a.txt.gz", gzip.compress(CAUSE.encode())) == [CAUSE]


def test_one_process_reads_file_after_file():
    assert next(bounded(process, FILE)) == next(bounded(process, FILE)) != next(process(FILE))


def test_a_long_table_keeps_its_order_and_a_reader_may_leave_it():
    content = gzip.compress("\n".join(["id,text", *(f"{at},It rained." for at in range(1_200))]).encode())
    table = File("a.csv.gz", "a.csv.gz", "a.csv.gz", content=content)
    assert next(read_past_bad_rows(table)).id == "0"
    assert [each.id for each in read_past_bad_rows(table)] == list(map(str, range(1_200)))
