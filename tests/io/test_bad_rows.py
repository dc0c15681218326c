import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rl_summ import InputError
from rl_summ.io.documents import read_file, read_past_bad_rows
from rl_summ.io.files import File


def table(name, content):
    return File(name, name, name, content=content)


def read(name, content):
    return [(each.id, each.text, str(each.problem or "")) for each in read_past_bad_rows(table(name, content))]


@pytest.mark.parametrize(
    "name, row, id, cause",
    [
        ("t.jsonl", b'{"id": "b", "text": "It', "t.jsonl:2", "not valid JSON"),
        ("t.jsonl", b"[1, 2]", "t.jsonl:2", "expected a JSON object"),
        ("t.jsonl", b'{"id": "b", "text": {"a": 1}}', "b", "nested data"),
        ("t.jsonl", b'{"id": "b", "text": "The caf\xe9 shut."}', "b", "--encoding"),
        ("t.csv", b"b,It hailed, hard.", "t.csv:3", "3 cell(s)"),
        ("t.csv", b'b,"It" hailed.', "t.csv:3", "after its closing quote"),
        ("t.csv", b"b,The caf\xe9 shut.", "b", "--encoding"),
    ],
)
def test_a_bad_row_spoils_only_itself(name, row, id, cause):
    before, after = b'{"id": "a", "text": "It rained."}', b'{"id": "c", "text": "It froze."}'
    if name == "t.csv":
        before, after = b"id,text\na,It rained.", b"c,It froze."
    content = b"\n".join([before, row, after])
    first, bad, last = read(name, content)
    assert (first, last) == (("a", "It rained.", ""), ("c", "It froze.", ""))
    assert bad[:2] == (id, "") and cause in bad[2]
    with pytest.raises(InputError):
        list(read_file(table(name, content)))


def test_the_first_and_last_lines_may_be_bad():
    rows = read("t.jsonl", b'oops\n{"text": "It rained."}\n{"text": "It')
    assert [(id, bool(problem)) for id, _, problem in rows] == [(f"t.jsonl:{n}", n != 2) for n in (1, 2, 3)]


def test_bytes_that_are_no_text_in_parquet_spoil_one_row():
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"text": [b"It rained.", b"\xff", b"It froze."]}), sink)
    assert [text for _, text, _ in read("t.parquet", sink.getvalue().to_pybytes())] == ["It rained.", "", "It froze."]


def test_a_file_of_nothing_but_bad_rows_is_given_up():
    rows = read("t.jsonl", b"oops\n" * 5_000)
    assert len(rows) == 1_001 and "not read further" in rows[-1][2]
